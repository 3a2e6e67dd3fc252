//! One ring, and what the sampler knows about it.

use super::buffers::Shape;
use super::perf::Totals;
use super::processes::RING_FULL;
use super::ring::Ring;
use crate::{Event, Sink};

pub(super) struct Source {
    pub ring: Ring,
    /// `None` for a ring without samples.
    pub shape: Option<Shape>,
    /// The process and thread, if only one writes here.
    pub thread: Option<(u32, u32)>,
    /// That thread's exit has been read.
    pub ended: bool,
    /// The losses that the ring's own records have told of.
    pub reported_lost: u64,
}

impl Source {
    pub fn new(ring: Ring, shape: Option<Shape>, thread: Option<(u32, u32)>) -> Self {
        Self { ring, shape, thread, ended: false, reported_lost: 0 }
    }

    /// The kernel tells of a loss only ahead of the next record, and after the last loss there may be none.
    pub fn report_last_losses(&self, sink: &mut dyn Sink) -> Option<Totals> {
        let totals = self.ring.event.totals().ok()?;
        if totals.lost > self.reported_lost {
            sink.event(Event::Lost { samples: totals.lost - self.reported_lost, cause: RING_FULL });
        }
        Some(totals)
    }
}
