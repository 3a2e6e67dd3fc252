use hodo_format::Part;

use crate::profile::Profile;

/// Long enough to show a drift precisely.
const BASELINE_NS: u64 = 1 << 40;

/// Puts one part's times on the run's clock. Those before the run's start become 0.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    monotonic: Line,
    ticks: Line,
}

#[derive(Clone, Copy)]
struct Line {
    origin: u64,
    origin_ns: f64,
    slope: f64,
}

impl Line {
    #[inline(always)]
    fn at(&self, time: u64) -> f64 {
        self.origin_ns + self.slope * time.wrapping_sub(self.origin).cast_signed() as f64
    }
}

impl Clock {
    pub fn new(profile: &Profile, part: &Part) -> Self {
        let start_ns = part.writer.start_ns;
        let [from, to] = [start_ns, start_ns.saturating_add(BASELINE_NS)].map(|ns| {
            (i128::from(profile.timeline.common_ns(&part.writer.host, ns)) - i128::from(profile.run.start_unix_ns))
                as f64
        });
        let monotonic = Line { origin: start_ns, origin_ns: from, slope: (to - from) / BASELINE_NS as f64 };
        let origin = part.clock.instant_ticks(start_ns);
        let origin_ns = monotonic.at(part.clock.instant_ns(origin));
        Self { monotonic, ticks: Line { origin, origin_ns, slope: monotonic.slope * part.clock.length_ns(1) } }
    }

    pub fn of_monotonic(&self, ns: u64) -> u64 {
        (self.monotonic.at(ns) as i64).max(0).cast_unsigned()
    }

    #[inline(always)]
    pub fn of_ticks(&self, ticks: u64) -> u64 {
        (self.ticks.at(ticks) as i64).max(0).cast_unsigned()
    }
}
