//! One module for each component.

pub mod perf_event;
mod perf_event_uncore;
pub mod sysdetect;

use crate::{Component, Sysroot};

/// The components of this build. PAPI's clients expect the CPU first and the uncore second.
pub fn all(root: &Sysroot) -> Vec<Box<dyn Component>> {
    vec![
        Box::new(perf_event::PerfEvent::new(root)),
        Box::new(perf_event_uncore::Uncore::new(root)),
        Box::new(sysdetect::Sysdetect),
    ]
}
