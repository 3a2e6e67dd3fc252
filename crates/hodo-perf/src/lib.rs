//! The kernel's perf_event interface, for sampling and for counting.

mod attributes;
mod calls;
mod denial;

pub use attributes::{Attributes, flag, kind, read_format, sample};
pub use calls::{id, open, set_enabled, signal_this_thread};
pub use denial::Denial;
