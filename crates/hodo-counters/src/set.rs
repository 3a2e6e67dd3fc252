use crate::{Catalog, Event, Kind, Options, Reader, Reading, Result};

/// Open events with their counts since a start.
pub struct Set {
    reader: Box<dyn Reader>,
    readings: Vec<Reading>,
    tallies: Vec<Tally>,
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
    #[inline]
    fn advance(&mut self, now: Reading) -> u64 {
        if !self.is_sum {
            return now.count;
        }
        let count = now.count.wrapping_sub(self.latest.count).cast_signed();
        let enabled = now.enabled_ns.saturating_sub(self.latest.enabled_ns);
        let running = now.running_ns.saturating_sub(self.latest.running_ns);
        if running >= enabled {
            (self.estimate, self.latest) = (self.estimate.wrapping_add(count), now);
        } else if running > 0 {
            let scaled = (count as f64 * enabled as f64 / running as f64) as i64;
            (self.estimate, self.latest) = (self.estimate.wrapping_add(scaled), now);
        }
        // The terms of a difference are not counted at the same stage of the pipeline.
        self.estimate.max(0).cast_unsigned()
    }
}

impl Set {
    /// Opens the events, and starts from zero.
    pub fn open(catalog: &Catalog, events: &[Event], options: &Options) -> Result<Self> {
        let tallies =
            events.iter().map(|event| Tally { is_sum: event.kind == Kind::Sum, ..Tally::default() }).collect();
        let mut set =
            Self { reader: catalog.open(events, options)?, readings: vec![Reading::default(); events.len()], tallies };
        set.reset().map(|()| set)
    }

    /// Starts from zero again, at the cost of one read.
    #[inline]
    pub fn reset(&mut self) -> Result<()> {
        self.reader.read(&mut self.readings)?;
        self.zero();
        Ok(())
    }

    /// Starts from zero at the instant of the latest read, so that nothing falls between the two.
    #[inline]
    pub fn zero(&mut self) {
        for (tally, &now) in self.tallies.iter_mut().zip(&self.readings) {
            (tally.start, tally.latest, tally.estimate) = (now, now, 0);
        }
    }

    /// Stores each sum since the start, and each level. A sum that took turns is scaled up: see [`Self::coverage`].
    #[inline]
    pub fn read(&mut self, values: &mut [u64]) -> Result<()> {
        self.reader.read(&mut self.readings)?;
        for ((value, tally), &now) in values.iter_mut().zip(&mut self.tallies).zip(&self.readings) {
            *value = tally.advance(now);
        }
        Ok(())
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
