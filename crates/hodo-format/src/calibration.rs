//! Turns the recorder's ticks into time.

use crate::record::Clock;

/// Converts between the recorder's ticks and the monotonic clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Calibration {
    origin: Clock,
    ns_per_tick: f64,
}

impl Calibration {
    /// The line through two readings. The further apart they are, the better it is.
    pub fn between(first: Clock, last: Clock) -> Self {
        let ticks = last.ticks.saturating_sub(first.ticks).max(1);
        Self { origin: first, ns_per_tick: last.ns.saturating_sub(first.ns) as f64 / ticks as f64 }
    }

    /// The length of `ticks` in nanoseconds.
    pub fn length_ns(&self, ticks: u64) -> f64 {
        ticks as f64 * self.ns_per_tick
    }

    /// The length of `ns` in ticks.
    pub fn length_ticks(&self, ns: u64) -> u64 {
        (ns as f64 / self.ns_per_tick) as u64
    }

    /// The monotonic time at which the recorder's clock showed `ticks`.
    pub fn instant_ns(&self, ticks: u64) -> u64 {
        let after = ticks.wrapping_sub(self.origin.ticks).cast_signed();
        self.origin.ns.saturating_add_signed((after as f64 * self.ns_per_tick) as i64)
    }

    /// What the recorder's clock showed at monotonic time `ns`.
    pub fn instant_ticks(&self, ns: u64) -> u64 {
        let after = ns.wrapping_sub(self.origin.ns).cast_signed();
        self.origin.ticks.saturating_add_signed((after as f64 / self.ns_per_tick) as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_on_both_sides_of_the_origin() {
        let line = Calibration::between(Clock { ticks: 4000, ns: 500 }, Clock { ticks: 8000, ns: 1500 });
        assert_eq!((line.instant_ns(3600), line.instant_ns(12_000)), (400, 2500));
        assert_eq!((line.instant_ticks(400), line.instant_ticks(2500)), (3600, 12_000));
        assert_eq!((line.length_ns(40), line.length_ticks(10)), (10.0, 40));
    }
}
