//! Caliper's kinds of rows, made from hodo's parts: totals, events and samples.
//!
//! A channel asks for the rows of its epochs through a [`Selection`]; a recording on disk offers all of its own.

mod directory;
mod events;
mod filter;
mod gpu;
mod names;
mod neighbours;
mod samples;
mod totals;
mod windows;

use std::ops::Range;

pub(crate) use directory::READER;
pub use directory::{RANK, export_cali, export_json_split, rank_entry};
#[cfg(feature = "cli")]
pub(crate) use directory::{read_parts, reading_order};
pub use events::{ADDRESSEE, push_events};
pub use filter::{Filter, MpiFilter, Pattern};
pub use gpu::{GpuTerms, push_gpu_operations, push_gpu_totals};
use hodo_format::record;
pub use names::{Metric, define, value};
pub use samples::{SampleColumns, push_samples};
pub use totals::push_totals;

use crate::NodeId;

/// Which stretch of a part becomes rows, and what they hold.
pub struct Selection<'a> {
    /// The epochs that count, in order.
    pub epochs: &'a [Range<u32>],
    /// The ticks at which the last epoch ends, if no later one has begun.
    pub now: u64,
    /// The monotonic time from which `time.offset.ns` counts.
    pub origin_ns: u64,
    /// The events that count.
    pub filter: &'a Filter,
    /// The attributes outside the path by which totals are kept apart.
    pub keeps: &'a dyn Fn(&record::Attribute) -> bool,
    /// The counters that rows show, by name.
    pub shows: &'a dyn Fn(&str) -> bool,
    /// Values that every row has, such as the run's metadata.
    pub base: Option<NodeId>,
    /// The channel that reads; snapshots addressed to others are left out.
    pub reader: Option<u64>,
    /// Whether the visits that are still open end now, because their process does.
    pub closes_open: bool,
    /// Whether the end of a visit that began before measuring is a call. In a forked child it is the parent's.
    pub counts_inherited: bool,
    /// See [`Columns`].
    pub columns: Columns,
}

/// The optional contents of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Columns {
    /// `time.duration.ns` and `time.offset.ns`.
    pub time: bool,
    /// Time and calls under the same names in totals as in events, and `time.duration` in seconds for Hatchet.
    pub plain_sums: bool,
    /// `time.inclusive.duration.ns`.
    pub inclusive: bool,
    /// `event.begin#NAME` and its kin.
    pub event_info: bool,
    /// Whether the end of a value outside the path, such as an iteration, adds to `region.count`.
    pub ends_are_calls: bool,
    /// `iter.duration.ns`.
    pub iterations: bool,
    /// `pthread.id` and `pthread.is_master`.
    pub threads: bool,
    /// The terms for the work of NVIDIA's GPUs, if it has rows.
    pub nvidia: Option<GpuTerms>,
    /// Likewise for AMD's.
    pub amd: Option<GpuTerms>,
    /// A further name for the time in totals, such as `cupti.host.duration`.
    pub host_duration: Option<&'static str>,
}

impl From<hodo_format::Error> for crate::Error {
    fn from(error: hodo_format::Error) -> Self {
        Self::Recording(format!("the recording {error}"))
    }
}
