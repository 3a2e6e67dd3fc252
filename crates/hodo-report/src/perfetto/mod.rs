//! A timeline in Perfetto's own format, written while the recording is read.

mod events;
mod fields;
mod lanes;
mod launches;
mod names;
mod packets;
mod plots;
mod stacks;
mod wire;

use std::io::{self, Write};
use std::ops::RangeInclusive;

use self::events::Timeline;
use self::packets::Packets;
use crate::Selection;

/// Writes what passes of the events in `window`, in nanoseconds since the run's start. Returns the trace's warnings.
pub fn write(selection: &Selection<'_>, window: RangeInclusive<u64>, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let (profile, warnings) = (selection.profile, selection.event_warnings());
    let mut timeline = Timeline::new(profile, Packets::start(out, profile.run.start_unix_ns)?, &window);
    selection.trace(window, &mut timeline)?;
    timeline.finish(warnings)
}
