//! Events as the recorder takes them.

use std::sync::Arc;

use hodo_format::counter::{self, Count, Counter, Total};
use hodo_format::record::Record;
use hodo_record::{CounterReader, Counters, clock};

use crate::{Catalog, Error, Event, Kind, Options, Reader, Reading, Result, Scope, Target};

/// A recording holds whole numbers, so it keeps a float in this many parts of its unit.
const REAL_STEPS: f64 = 1e6;

/// Some events, each under the name that the user gave it.
#[derive(Clone)]
pub struct Chosen {
    catalog: Arc<Catalog>,
    events: Vec<Event>,
    counters: Vec<Counter>,
}

struct Open {
    reader: Box<dyn Reader>,
    readings: Vec<Reading>,
    kinds: Vec<Kind>,
}

/// Counters of a whole program.
pub struct Totals {
    open: Open,
    counters: Vec<Counter>,
    starts: Vec<Count>,
}

impl Chosen {
    /// None yet.
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, events: Vec::new(), counters: Vec::new() }
    }

    /// Adds the event of this name, if it opens, as `label`. A label that is there already changes nothing.
    pub fn add(&mut self, name: &str, label: &str) -> Result<()> {
        let event = self.catalog.find(name)?;
        self.catalog
            .open(std::slice::from_ref(&event), &Options::default())
            .map_err(|error| Error { cause: format!("cannot count {}: {}", event.name, error.cause), ..error })?;
        self.push(describe(&event, label), event);
        Ok(())
    }

    /// Whether one has this label.
    pub fn has(&self, label: &str) -> bool {
        self.counters.iter().any(|counter| counter.name == label)
    }

    fn push(&mut self, counter: Counter, event: Event) {
        if !self.has(&counter.name) {
            self.counters.push(counter);
            self.events.push(event);
        }
    }

    /// Each by itself.
    pub fn each(&self) -> impl Iterator<Item = Self> {
        self.events.iter().zip(&self.counters).map(|(event, counter)| Self {
            catalog: self.catalog.clone(),
            events: vec![event.clone()],
            counters: vec![counter.clone()],
        })
    }

    /// Adds those of `other`.
    pub fn extend(&mut self, other: Self) {
        other.counters.into_iter().zip(other.events).for_each(|(counter, event)| self.push(counter, event));
    }

    /// Starts counting them for a whole program.
    pub fn total(&self, target: Target) -> Result<Totals> {
        let (mut open, mut starts) = (self.start(target)?, vec![Count::default(); self.events.len()]);
        open.read(&mut starts)?;
        Ok(Totals { open, counters: self.counters.clone(), starts })
    }

    fn start(&self, target: Target) -> Result<Open> {
        let reader = self.catalog.open(&self.events, &Options { target, multiplex: true, ..Options::default() })?;
        let kinds = self.events.iter().map(|event| event.kind).collect();
        Ok(Open { reader, readings: vec![Reading::default(); self.events.len()], kinds })
    }
}

impl Counters for Chosen {
    fn describe(&self) -> &[Counter] {
        &self.counters
    }

    fn open(&self) -> std::result::Result<CounterReader, String> {
        let mut open = self.start(Target::Thread).map_err(|error| error.to_string())?;
        Ok(Box::new(move |counts| open.read(counts).map_err(|error| error.to_string())))
    }
}

impl Open {
    fn read(&mut self, counts: &mut [Count]) -> Result<()> {
        self.reader.read(&mut self.readings)?;
        for ((stored, &Reading { count, enabled_ns, running_ns }), kind) in
            counts.iter_mut().zip(&self.readings).zip(&self.kinds)
        {
            let count = if *kind == Kind::Real { (f64::from_bits(count) * REAL_STEPS).round() as u64 } else { count };
            *stored = Count { count, enabled_ns, running_ns };
        }
        Ok(())
    }
}

impl Totals {
    /// The records that must come before those of [`Self::read`].
    pub fn describe(&self) -> impl Iterator<Item = Record> {
        self.counters.iter().cloned().map(Record::Counter)
    }

    /// The counts since the start.
    pub fn read(&mut self) -> Result<Vec<Record>> {
        let mut counts = self.starts.clone();
        self.open.read(&mut counts)?;
        let ns = clock::monotonic_ns();
        let since = self.counters.iter().zip(self.starts.clone()).zip(counts);
        let since = since.map(|((counter, mut start), now)| counter.advance(&mut start, now));
        Ok((0..).zip(since).map(|(counter, count)| Record::Total(Total { counter, ns, count })).collect())
    }
}

fn describe(event: &Event, label: &str) -> Counter {
    Counter {
        name: label.into(),
        event: event.name.clone(),
        definition: event.formula(),
        unit: event.unit.clone(),
        scale: if event.kind == Kind::Real { event.scale / REAL_STEPS } else { event.scale },
        is_level: event.kind != Kind::Sum,
        scope: match event.scope {
            Scope::Thread => counter::Scope::Thread,
            Scope::Process => counter::Scope::Process,
            Scope::Machine => counter::Scope::Machine,
        },
    }
}
