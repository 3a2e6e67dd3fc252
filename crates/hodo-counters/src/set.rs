//! Events that are counted together, from a start.

use crate::{Catalog, Event, Kind, Options, Reader, Reading, Result};

/// Open events with their counts since a start.
pub struct Set {
    reader: Box<dyn Reader>,
    readings: Vec<Reading>,
    tallies: Vec<Tally>,
    took_turns: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    is_sum: bool,
    start: Reading,
    /// The reading up to which `estimate` goes.
    latest: Reading,
    estimate: i64,
}

impl Tally {
    /// Scales each stretch by its own coverage. Scaling the whole count would let it fall between two reads.
    #[inline(always)]
    fn advance(&mut self, now: Reading, took_turns: &mut bool) -> u64 {
        if !self.is_sum {
            return now.count;
        }
        let count = now.count.wrapping_sub(self.latest.count).cast_signed();
        let enabled = now.enabled_ns.saturating_sub(self.latest.enabled_ns);
        let running = now.running_ns.saturating_sub(self.latest.running_ns);
        if running >= enabled {
            (self.estimate, self.latest) = (self.estimate.wrapping_add(count), now);
        } else {
            *took_turns = true;
            if running > 0 {
                let scaled = (count as f64 * enabled as f64 / running as f64) as i64;
                (self.estimate, self.latest) = (self.estimate.wrapping_add(scaled), now);
            }
        }
        // The terms of a difference are not counted at the same stage of the pipeline.
        self.estimate.max(0).cast_unsigned()
    }
}

impl Set {
    /// Opens the events, and starts from zero.
    pub fn open(catalog: &Catalog, events: &[Event], options: &Options) -> Result<Self> {
        Self::of(catalog.open(events, options)?, events)
    }

    pub(crate) fn of(reader: Box<dyn Reader>, events: &[Event]) -> Result<Self> {
        let tally = |event: &Event| Tally { is_sum: event.kind == Kind::Sum, ..Tally::default() };
        let tallies = events.iter().map(tally).collect();
        let mut set = Self { reader, readings: vec![Reading::default(); events.len()], tallies, took_turns: false };
        set.reset().map(|()| set)
    }

    /// Starts from zero again, at the cost of one read.
    #[inline(always)]
    pub fn reset(&mut self) -> Result<()> {
        self.reader.read(&mut self.readings)?;
        self.zero();
        Ok(())
    }

    /// Starts from zero at the instant of the latest read, so that nothing falls between the two.
    #[inline(always)]
    pub fn zero(&mut self) {
        self.took_turns = false;
        for (tally, &now) in self.tallies.iter_mut().zip(&self.readings) {
            (tally.start, tally.latest, tally.estimate) = (now, now, 0);
        }
    }

    /// Stores each sum since the start, and each level. A sum that took turns is scaled up: see [`Self::coverage`].
    #[inline(always)]
    pub fn read(&mut self, values: &mut [u64]) -> Result<()> {
        self.reader.read(&mut self.readings)?;
        for ((value, tally), &now) in values.iter_mut().zip(&mut self.tallies).zip(&self.readings) {
            *value = tally.advance(now, &mut self.took_turns);
        }
        Ok(())
    }

    /// Whether any sum has lacked a counter between the start and the latest read. It costs less than a coverage.
    #[inline]
    pub fn took_turns(&self) -> bool {
        self.took_turns
    }

    /// The part of the time, from the start to the latest read, in which this event was counted. At 0, its value is unknown.
    pub fn coverage(&self, event: usize) -> f64 {
        let (start, now) = (self.tallies[event].start, self.readings[event]);
        match now.enabled_ns.saturating_sub(start.enabled_ns) {
            0 => 1.0,
            enabled => (now.running_ns.saturating_sub(start.running_ns) as f64 / enabled as f64).min(1.0),
        }
    }

    /// The events themselves.
    pub fn reader(&mut self) -> &mut dyn Reader {
        self.reader.as_mut()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Scope;

    pub fn seeded(cases: u32) -> ProptestConfig {
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
    }

    struct Script(std::vec::IntoIter<(u64, u64, u64)>);

    impl Reader for Script {
        fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
            let (count, enabled_ns, running_ns) = self.0.next().unwrap();
            readings[0] = Reading { count, enabled_ns, running_ns };
            Ok(())
        }
    }

    /// A set whose event reads as these counts and times, from its opening on.
    fn scripted(kind: Kind, script: &[(u64, u64, u64)]) -> Set {
        let event = Event { kind, ..Event::new("", "", "", Scope::Thread) };
        Set::of(Box::new(Script(Vec::from(script).into_iter())), &[event]).unwrap()
    }

    fn read(set: &mut Set) -> (u64, f64) {
        let mut value = [0];
        set.read(&mut value).unwrap();
        (value[0], set.coverage(0))
    }

    #[test]
    fn a_sum_starts_at_zero_and_wraps_but_a_level_does_neither() {
        let script = [(u64::MAX - 1, 0, 0), (3, 0, 0), (10, 0, 0)];
        let mut sum = scripted(Kind::Sum, &script);
        assert_eq!(read(&mut sum), (5, 1.0));
        sum.zero();
        assert_eq!(read(&mut sum), (7, 1.0));
        assert_eq!(read(&mut scripted(Kind::Level, &script)), (3, 1.0));
    }

    #[test]
    fn time_without_a_turn_is_unknown_until_the_next_turn() {
        let mut set = scripted(Kind::Sum, &[(50, 10, 10), (50, 40, 10), (57, 50, 20)]);
        assert_eq!([read(&mut set), read(&mut set)], [(0, 0.0), (28, 0.25)]);
        assert!(set.took_turns());
        set.zero();
        assert!(!set.took_turns());
    }

    #[test]
    fn a_difference_is_never_negative_and_forgets_nothing() {
        let mut set = scripted(Kind::Sum, &[(0, 0, 0), (3u64.wrapping_neg(), 0, 0), (4, 0, 0)]);
        assert_eq!([read(&mut set).0, read(&mut set).0], [0, 4]);
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn an_estimate_never_falls_nor_drops_below_the_count(
            start: u64,
            stretches in prop::collection::vec((0..1u64 << 30, 0..1000u64, 0..3u64), 1..30),
        ) {
            let mut script = vec![(start, 0, 0)];
            for &(count, running, turns_missed) in &stretches {
                let (total, enabled, ran) = script[script.len() - 1];
                script.push((total.wrapping_add(count * running), enabled + running + 400 * turns_missed, ran + running));
            }
            let (mut set, mut latest) = (scripted(Kind::Sum, &script), 0);
            for &(total, enabled, running) in &script[1..] {
                let ((value, coverage), counted) = (read(&mut set), total.wrapping_sub(start));
                prop_assert!(value >= latest && value >= counted && (0.0..=1.0).contains(&coverage));
                prop_assert!(enabled > running || value == counted);
                latest = value;
            }
        }
    }
}
