//! Chooses the sizes of rings and stack copies, within what the kernel lets this user lock.

use std::time::Duration;

use super::perf::{PerfEvent, Target, cpu_clock};
use super::record::SAMPLE_OVERHEAD;
use super::ring::Ring;
use super::{Error, Settings, Trigger};
use crate::os;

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
    pub trigger: Option<Trigger>,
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
        Self { period, trigger: settings.trigger, ring_bytes, wanted_stack_bytes }
    }

    /// The shape for one more thread, when others have rings of these sizes.
    ///
    /// Nobody knows how many threads will come. Expect one per CPU and a few more, and always leave room for others.
    pub fn for_next_thread(self, cpus: usize, others: &[usize]) -> Self {
        // The allowance per CPU is the user's, and other ranks on this node need their part of it.
        let allowance =
            os::lock_limit().map_or(8 * TOTAL_BUDGET, |limit| limit.saturating_add(cpus * COMFORTABLE_RING));
        Self { ring_bytes: share(allowance, cpus, others).min(self.ring_bytes), ..self }
    }

    pub fn smallest(self) -> Self {
        Self { ring_bytes: SMALLEST_RING, ..self }
    }

    pub fn period_ns(&self) -> u64 {
        self.period.as_nanos() as u64
    }

    /// What one sample stands for: nanoseconds, or counts of the trigger.
    pub fn weight(&self) -> u64 {
        self.trigger.map_or(self.period_ns(), |trigger| trigger.period)
    }

    /// How many samples this CPU time would have given; 0 if that is unknown.
    pub fn samples_in(&self, ns: u64) -> u64 {
        if self.trigger.is_some() { 0 } else { ns / self.period_ns() }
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
        let clock = [cpu_clock()];
        let events = self.trigger.map_or(&clock[..], |trigger| trigger.events);
        let counts_kernel = events.iter().any(|event| event.flags & hodo_perf::flag::EXCLUDE_KERNEL == 0);
        loop {
            let open = |&target| {
                let event = PerfEvent::sampling(target, (events, self.weight()), self.stack_bytes() as u32, paused);
                Ring::map(event.map_err(|error| Error::from_open_of(error, counts_kernel))?, self.ring_bytes)
                    .map_err(Error::from_map)
            };
            match targets.iter().map(open).collect() {
                Err(Error::LockedMemory) if self.ring_bytes > smallest.unwrap_or(SMALLEST_RING) => self.ring_bytes /= 2,
                outcome => return outcome,
            }
        }
    }
}

fn share(allowance: usize, cpus: usize, others: &[usize]) -> usize {
    // The first thread is the likeliest to be busy.
    let least = if others.is_empty() { COMFORTABLE_RING / 2 } else { SMALLEST_RING };
    let expected = (cpus + 4).saturating_sub(others.len()).max(8);
    let share = allowance.saturating_sub(others.iter().sum()) / expected;
    1 << share.max(least).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rings_within(allowance: usize, cpus: usize) -> Vec<usize> {
        let mut rings = Vec::new();
        loop {
            let next = share(allowance, cpus, &rings);
            if rings.iter().sum::<usize>() + next > allowance {
                return rings;
            }
            rings.push(next);
        }
    }

    #[test]
    fn early_threads_leave_memory_for_later_ones() {
        let usual_limit = 8 << 20;
        assert!(rings_within(usual_limit + 2 * COMFORTABLE_RING, 2).len() >= 32);
        let large_node = rings_within(usual_limit + 128 * COMFORTABLE_RING, 128);
        assert!(large_node[..128].iter().all(|&ring| ring >= COMFORTABLE_RING) && large_node.len() >= 150);
    }
}
