//! From a GPU tracer's clock to hodo's.
//!
//! CUPTI could be given hodo's clock, but that cannot be undone for a tool that takes over, and is accurate only before
//! `cuInit`. Its own is `CLOCK_REALTIME`, which keeps its distance from the monotonic one until somebody sets it, or on
//! WSL `CLOCK_MONOTONIC_RAW`, which drifts slowly. So the distance is measured before each flush. ROCm's tracers count
//! from boot, so theirs stays as it is.
#![cfg_attr(not(feature = "cupti"), allow(dead_code))]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_record::clock::monotonic_ns;

/// A larger change is no drift.
const STEP_NS: u64 = 10_000_000;

/// What is added to the tracer's times, modulo 2⁶⁴.
pub struct Clock(AtomicU64);

/// The distance, and by how much it may be wrong.
fn measure(their_now: impl Fn() -> Option<u64>) -> Option<(u64, u64)> {
    let attempt = |_| {
        let (before, theirs, after) = (monotonic_ns(), their_now()?, monotonic_ns());
        Some((before.midpoint(after).wrapping_sub(theirs), after - before))
    };
    (0..8).filter_map(attempt).min_by_key(|&(_, doubt)| doubt)
}

impl Clock {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Takes the distance as it is now. Nothing if their clock cannot be read.
    pub fn set(&self, their_now: impl Fn() -> Option<u64>) -> Option<()> {
        measure(their_now).map(|(distance, _)| self.0.store(distance, Relaxed))
    }

    /// Returns whether their clock was set. Noise changes nothing: it would make a stream's operations overlap.
    pub fn adjust(&self, their_now: impl Fn() -> Option<u64>) -> bool {
        let Some((distance, doubt)) = measure(their_now) else { return false };
        let change = distance.wrapping_sub(self.0.load(Relaxed)).cast_signed().unsigned_abs();
        if change > doubt + 500 {
            self.0.store(distance, Relaxed);
        }
        change > doubt + STEP_NS
    }

    /// It keeps lengths exact, and 0, which stands for no time.
    pub fn converter(&self) -> impl Fn(u64) -> u64 + Copy + use<> {
        let distance = self.0.load(Relaxed);
        move |theirs| if theirs == 0 { 0 } else { theirs.wrapping_add(distance).cast_signed().max(0).cast_unsigned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_clock_that_is_set() {
        let ahead = |ns: u64| move || Some(monotonic_ns() + ns);
        let clock = Clock::new();
        clock.set(ahead(1 << 60)).unwrap();
        assert!(!clock.adjust(ahead(1 << 60)));
        assert!(clock.adjust(ahead(1 << 50)));
        let convert = clock.converter();
        assert!(convert((1 << 50) + (1 << 40)).abs_diff(1 << 40) < STEP_NS);
        assert_eq!([convert(0), convert(1)], [0, 0]);
    }
}
