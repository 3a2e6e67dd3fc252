//! Chooses the sizes of rings and stack copies, within what the kernel lets this user lock.

use std::time::Duration;

use super::perf::{PerfEvent, Target};
use super::record::SAMPLE_OVERHEAD;
use super::ring::Ring;
use super::{Error, Settings};

/// Larger rings only slow the start, since the kernel clears every page.
const LARGEST_RING: usize = 8 << 20;
const SMALLEST_RING: usize = 64 << 10;
/// A ring should hold this much CPU time, to outlast a reader that is busy or not scheduled.
const WANTED_SPAN: Duration = Duration::from_millis(60);
/// All rings together stay near this, though none shrinks below `COMFORTABLE_RING` for it.
const TOTAL_BUDGET: usize = 32 << 20;
/// What every user may lock per CPU by default.
pub(super) const COMFORTABLE_RING: usize = 512 << 10;

/// A record's length has 16 bits.
const LARGEST_STACK: usize = (63 << 10) + 512;
/// Small rings get shorter stack copies, down to this, so as to hold `FEWEST_SAMPLES`.
const SHORTENED_STACK: usize = 8 << 10;
const FEWEST_SAMPLES: usize = 16;
/// The kernel's timer goes no faster.
const SHORTEST_PERIOD: Duration = Duration::from_micros(10);

/// The shape of one event and its ring.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub period: Duration,
    pub ring_bytes: usize,
    wanted_stack_bytes: usize,
}

impl Shape {
    /// The shape to try first, where there are to be about `rings` of them.
    pub fn wanted(settings: &Settings, rings: usize) -> Self {
        let period = settings.period.clamp(SHORTEST_PERIOD, Duration::from_secs(3600));
        let wanted_stack_bytes = settings.stack_bytes.min(LARGEST_STACK) & !7;
        let samples = (WANTED_SPAN.div_duration_f64(period) as usize).max(FEWEST_SAMPLES);
        let share = (TOTAL_BUDGET / rings.next_power_of_two()).clamp(COMFORTABLE_RING, LARGEST_RING);
        let ring_bytes = (samples * wanted_stack_bytes).next_power_of_two().clamp(COMFORTABLE_RING, share);
        Self { period, ring_bytes, wanted_stack_bytes }
    }

    /// The number of threads to come is unknown, so each starts with a modest ring.
    pub fn for_one_thread(self) -> Self {
        Self { ring_bytes: 2 * COMFORTABLE_RING, ..self }
    }

    pub fn period_ns(&self) -> u64 {
        self.period.as_nanos() as u64
    }

    pub fn stack_bytes(&self) -> usize {
        self.wanted_stack_bytes.min((self.ring_bytes / FEWEST_SAMPLES).max(SHORTENED_STACK))
    }

    /// How long a busy CPU takes to fill the ring.
    pub fn span(&self) -> Duration {
        self.period * (self.ring_bytes / (self.stack_bytes() + SAMPLE_OVERHEAD)) as u32
    }

    /// Opens a ring for each target, and halves the size until all fit or it would fall below `smallest`.
    pub fn open(&mut self, targets: &[Target], paused: bool, smallest: Option<usize>) -> Result<Vec<Ring>, Error> {
        loop {
            let open = |&target| {
                let event = PerfEvent::sampling(target, self.period_ns(), self.stack_bytes() as u32, paused);
                Ring::map(event.map_err(Error::from_open)?, self.ring_bytes).map_err(Error::from_map)
            };
            match targets.iter().map(open).collect() {
                Err(Error::LockedMemory) if self.ring_bytes > smallest.unwrap_or(SMALLEST_RING) => self.ring_bytes /= 2,
                outcome => return outcome,
            }
        }
    }
}
