//! Open events, with values in the form that PAPI's clients expect.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hodo_counters::{Catalog, Event, Kind, Options, Scope, Set};
use hodo_record::Shield;

use super::error::Result;
use super::system::image;

static IS_SCALING_TOLD: AtomicBool = AtomicBool::new(false);

pub struct Counters {
    set: Set,
    events: Vec<Arc<Event>>,
    values: Vec<u64>,
    /// The events with a [`factor`].
    factors: Vec<(usize, f64)>,
    /// The events for which a missing count was told.
    told: Vec<bool>,
    /// Whether reading may go through the C library, where a thread can be cancelled.
    reads_files: bool,
    /// Whether the program asked for multiplexing, and so expects estimates.
    may_take_turns: bool,
    is_enabled: bool,
}

/// What a count is multiplied by. Values are whole numbers, so a count that is worth less than a unit stays as it is.
pub fn factor(event: &Event) -> Option<f64> {
    (event.scale > 1.0 && event.kind != Kind::Real).then_some(event.scale)
}

pub fn units(event: &Event) -> String {
    if event.scale < 1.0 { format!("{:e} {}", event.scale, event.unit) } else { event.unit.clone() }
}

impl Counters {
    pub fn open(catalog: &Catalog, events: Vec<Arc<Event>>, options: &Options) -> Result<Self> {
        let plain: Vec<_> = events.iter().map(|event| Event::clone(event)).collect();
        Ok(Self {
            set: Set::open(catalog, &plain, options)?,
            values: vec![0; events.len()],
            factors: plain.iter().enumerate().filter_map(|(index, event)| Some((index, factor(event)?))).collect(),
            told: vec![false; events.len()],
            reads_files: events.iter().any(|event| event.component != "perf_event"),
            may_take_turns: options.multiplex,
            is_enabled: true,
            events,
        })
    }

    /// Takes the page faults of hodo's own code, stack and buffers now, so that they are not counted later.
    pub fn warm_up(&mut self) -> Result {
        if self.events.iter().any(|event| event.scope == Scope::Thread) {
            image::touch();
        }
        self.read()
    }

    pub fn events(&self) -> &[Arc<Event>] {
        &self.events
    }

    /// Starts from zero.
    #[inline(always)]
    pub fn restart(&mut self) -> Result {
        let _shield = self.reads_files.then(Shield::raise);
        Ok(self.set.reset()?)
    }

    /// Starts from zero at the instant of the latest read.
    #[inline]
    pub fn zero(&mut self) {
        self.set.zero();
    }

    /// Inlined, like all on its way: after a system call, each return is mispredicted.
    #[inline(always)]
    pub fn read(&mut self) -> Result {
        let _shield = self.reads_files.then(Shield::raise);
        self.set.read(&mut self.values)?;
        for &(index, factor) in &self.factors {
            self.values[index] = (self.values[index].cast_signed() as f64 * factor) as i64 as u64;
        }
        Ok(())
    }

    /// Those of the latest read.
    #[inline]
    pub fn values(&self) -> &[u64] {
        &self.values
    }

    /// Reads values that are meant for the program, which must not take "unknown" for zero, nor an estimate for a count.
    #[inline(always)]
    pub fn read_for_program(&mut self) -> Result<&[u64]> {
        self.read()?;
        if self.set.took_turns() {
            self.doubt_all();
        }
        Ok(&self.values)
    }

    #[cold]
    fn doubt_all(&mut self) {
        for index in 0..self.values.len() {
            if self.values[index] == 0 && self.set.coverage(index) == 0.0 {
                self.tell_missing(index);
            }
        }
        self.doubt_estimates();
    }

    /// Says so, once in a process, if a value is scaled though the program did not ask for multiplexing.
    pub fn doubt_estimates(&mut self) {
        if !self.set.took_turns() || self.may_take_turns || IS_SCALING_TOLD.load(Relaxed) {
            return;
        }
        let mut coverages = self.events.iter().enumerate().map(|(index, event)| (event, self.set.coverage(index)));
        if let Some((event, coverage)) = coverages.find(|&(_, coverage)| coverage > 0.0 && coverage < 1.0)
            && !IS_SCALING_TOLD.swap(true, Relaxed)
        {
            hodo_record::complain(&format!(
                "{} is an estimate, scaled up from {:.1}% of the time: other measurements took its hardware counter; \
                 count fewer events at once",
                event.name,
                (coverage * 1e3).floor() / 10.0
            ));
        }
    }

    /// Says so if an event that did not move over some stretch may have lacked a turn in it.
    pub fn doubt_standstill(&mut self, index: usize) {
        if self.set.coverage(index) < 1.0 {
            self.tell_missing(index);
        }
    }

    #[cold]
    fn tell_missing(&mut self, index: usize) {
        if !std::mem::replace(&mut self.told[index], true) {
            hodo_record::complain(&format!(
                "{} reads 0 where it had no turn on a hardware counter: that count is unknown; \
                 measure for longer, or fewer events at once",
                self.events[index].name
            ));
        }
    }

    /// Takes or gives back the hardware.
    #[inline(always)]
    pub fn set_enabled(&mut self, enabled: bool) -> Result {
        if self.is_enabled != enabled {
            let _shield = Shield::raise();
            self.set.reader().set_enabled(enabled)?;
            self.is_enabled = enabled;
        }
        Ok(())
    }

    pub fn overflow_sources(&mut self) -> Vec<(std::os::fd::RawFd, usize)> {
        self.set.reader().overflow_sources()
    }
}
