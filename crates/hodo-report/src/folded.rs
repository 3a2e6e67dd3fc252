//! Folded stacks, the input of flame graph tools: the frames of a stack joined by `;`, a blank, and a number.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hodo_text::printable;

use crate::Selection;

/// Writes the sampled stacks, each with its weight in sampling periods; `with_regions` puts its regions in front.
///
/// A recording without samples gives its regions instead, each with its exclusive time in microseconds.
pub fn write(selection: &Selection<'_>, with_regions: bool, out: &mut dyn Write) -> io::Result<()> {
    let profile = selection.profile;
    let mut lines: BTreeMap<String, f64> = BTreeMap::new();
    let mut add = |frames: Vec<&str>, amount| {
        let frames: Vec<_> = frames.into_iter().map(|frame| printable(frame).replace(';', ":")).collect();
        *lines.entry(frames.join(";")).or_default() += amount;
    };
    if profile.samples.is_empty() {
        let visited = selection.regions().iter().filter(|region| region.threads > 0);
        visited.for_each(|region| add(profile.path_names(region.path), region.exclusive_s * 1e6));
    }
    let period = profile.run.sampling.as_ref().map_or(1, |sampling| sampling.period_ns.max(1)) as f64;
    let period = if profile.run.sampled_event.is_some() { period } else { period / 1e9 };
    for row in &selection.samples {
        let mut frames: Vec<_> = profile.stack(row.call).map(|call| &*profile.functions[call.function].name).collect();
        if with_regions {
            frames.extend(profile.path_names(row.path).into_iter().rev());
        }
        frames.reverse();
        add(frames, row.weight / period);
    }
    lines.iter().try_for_each(|(stack, amount)| writeln!(out, "{stack} {amount:.0}"))
}
