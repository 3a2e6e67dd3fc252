//! Events as the recorder takes them.

use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::Arc;

use hodo_format::counter::{Count, Counter, Total};
use hodo_format::record::Record;
use hodo_record::{CounterReader, Counters, clock};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, getrlimit};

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
    shares: Vec<Share>,
    start_ns: u64,
}

/// Those of one component, which fail together.
struct Share {
    open: Open,
    counters: Vec<Counter>,
    starts: Vec<Count>,
    /// The counts since the start at the latest good read, and when that was.
    latest: (Vec<Count>, u64),
    has_failed: bool,
}

impl Chosen {
    /// None yet.
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, events: Vec::new(), counters: Vec::new() }
    }

    /// Adds the event of this name, if it opens, as `label`. A label that is there already changes nothing.
    pub fn add(&mut self, name: &str, label: &str) -> Result<()> {
        let named = |error: Error| error.about("cannot count", name);
        let event = self.catalog.find(name).map_err(named)?;
        self.catalog.open(std::slice::from_ref(&event), &Options::default()).map_err(named)?;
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

    /// Those of each component by themselves, so that one that fails does not stop the others.
    pub fn by_component(&self) -> Vec<Self> {
        let mut shares: Vec<Self> = Vec::new();
        for one in self.each() {
            match shares.iter_mut().find(|share| share.events[0].component == one.events[0].component) {
                Some(share) => share.extend(one),
                None => shares.push(one),
            }
        }
        shares
    }

    /// The components' shares, for the recorder.
    pub fn sources(&self) -> impl Iterator<Item = Arc<dyn Counters>> + use<> {
        self.by_component().into_iter().map(|share| Arc::new(share) as _)
    }

    /// Adds those of `other`.
    pub fn extend(&mut self, other: Self) {
        other.counters.into_iter().zip(other.events).for_each(|(counter, event)| self.push(counter, event));
    }

    /// Starts counting them for a whole program.
    pub fn total(&self, target: Target) -> Result<Totals> {
        Totals::start(self.by_component(), |share| share.start(target))
    }

    /// Starts counting them for a running process: for these threads, and for all that they start.
    pub fn total_of_running(&self, pid: u32, threads: &[u32]) -> Result<Totals> {
        Totals::start(self.each().collect(), |one| {
            let inherit = one.events[0].scope == Scope::Thread;
            let mut readers = Vec::new();
            for &id in if inherit { threads } else { std::slice::from_ref(&pid) } {
                let options = Options { target: Target::Attached(id), inherit, multiplex: true, ..Options::default() };
                match one.catalog.open(&one.events, &options) {
                    Ok(reader) => readers.push(reader),
                    Err(_) if inherit && !Path::new(&format!("/proc/{id}/cwd")).exists() => {}
                    Err(error) => return Err(error.about("cannot count", &one.counters[0].name)),
                }
            }
            Ok(one.read_by(Box::new(Sum(readers))))
        })
    }

    fn start(&self, target: Target) -> Result<Open> {
        Ok(self.read_by(self.catalog.open(&self.events, &Options { target, multiplex: true, ..Options::default() })?))
    }

    fn read_by(&self, reader: Box<dyn Reader>) -> Open {
        let kinds = self.events.iter().map(|event| event.kind).collect();
        Open { reader, readings: vec![Reading::default(); self.events.len()], kinds }
    }
}

/// One event, open for several threads.
struct Sum(Vec<Box<dyn Reader>>);

impl Reader for Sum {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        let (mut sum, mut one) = (Reading::default(), [Reading::default()]);
        for reader in &mut self.0 {
            reader.read(&mut one)?;
            sum.count = sum.count.wrapping_add(one[0].count);
            sum.enabled_ns += one[0].enabled_ns;
            sum.running_ns += one[0].running_ns;
        }
        readings.fill(sum);
        Ok(())
    }
}

impl Counters for Chosen {
    fn describe(&self) -> &[Counter] {
        &self.counters
    }

    fn open(&self) -> std::result::Result<CounterReader, String> {
        if is_short_of_descriptors() {
            return Err("the program needs the descriptors that are left; raise `ulimit -n`".into());
        }
        let mut open = self.start(Target::Thread).map_err(|error| error.to_string())?;
        Ok(Box::new(move |counts| open.read(counts).map_err(|error| error.to_string())))
    }
}

/// Counters take high numbers while those last, and then the lowest free ones.
fn is_short_of_descriptors() -> bool {
    let Some(limit) = getrlimit(Resource::Nofile).current else { return false };
    let lowest = rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
    !lowest.is_ok_and(|file| (file.as_raw_fd() as u64) < limit / 2)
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
    fn start(shares: Vec<Chosen>, open: impl Fn(&Chosen) -> Result<Open>) -> Result<Self> {
        let start_ns = clock::monotonic_ns();
        let start = |share: Chosen| {
            let (mut open, zeros) = (open(&share)?, vec![Count::default(); share.events.len()]);
            let mut starts = zeros.clone();
            open.read(&mut starts)?;
            Ok(Share { open, counters: share.counters, starts, latest: (zeros, start_ns), has_failed: false })
        };
        Ok(Self { shares: shares.into_iter().map(start).collect::<Result<_>>()?, start_ns })
    }

    /// The records that must come before those of [`Self::read`].
    pub fn describe(&self) -> impl Iterator<Item = Record> {
        self.shares.iter().flat_map(|share| &share.counters).cloned().map(Record::Counter)
    }

    /// The counts since the start, and a warning for each component that fails for the first time.
    pub fn read(&mut self) -> Vec<Record> {
        let (ns, mut warnings) = (clock::monotonic_ns(), Vec::new());
        let counts = self.shares.iter_mut().flat_map(|share| share.read((self.start_ns, ns), &mut warnings));
        let totals: Vec<_> =
            (0..).zip(counts).map(|(counter, count)| Record::Total(Total { counter, ns, count })).collect();
        totals.into_iter().chain(warnings.into_iter().map(Record::Warning)).collect()
    }
}

impl Share {
    /// After a failure, the latest counts cover only a part of the time.
    fn read(&mut self, (start_ns, now_ns): (u64, u64), warnings: &mut Vec<String>) -> Vec<Count> {
        let mut counts = self.starts.clone();
        if let Err(error) = self.open.read(&mut counts) {
            if !std::mem::replace(&mut self.has_failed, true) {
                let names: Vec<_> = self.counters.iter().map(|counter| &*counter.name).collect();
                warnings.push(format!("a reading of {} for the whole run failed: {error}", names.join(", ")));
            }
            let (counts, read_ns) = &self.latest;
            let partial = |count: &Count| {
                let running_ns = ((read_ns - start_ns) as f64 * count.coverage()) as u64;
                Count { count: count.count, enabled_ns: now_ns - start_ns, running_ns }
            };
            return counts.iter().map(partial).collect();
        }
        let since = self.counters.iter().zip(self.starts.clone()).zip(counts);
        self.latest = (since.map(|((counter, mut start), now)| counter.advance(&mut start, now)).collect(), now_ns);
        self.latest.0.clone()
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
        scope: event.scope,
    }
}
