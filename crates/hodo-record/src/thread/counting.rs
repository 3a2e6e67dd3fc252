//! A thread's open counters, and what they counted in each interval.

use std::sync::Arc;

use hodo_format::counter::{Count, Counter, Scope};

use crate::{CounterReader, Counters, Shield, process};

struct Source {
    origin: Arc<dyn Counters>,
    /// Nothing while it fails.
    read: Option<CounterReader>,
    /// The reads that it has missed in a row.
    missed: u64,
    before: Vec<Count>,
    now: Vec<Count>,
}

#[derive(Default)]
pub struct Counting {
    sources: Vec<Source>,
    /// The latest interval's count for each counter of the epoch. One that failed has no running time.
    pub latest: Vec<Count>,
}

impl Source {
    fn open(origin: Arc<dyn Counters>) -> Self {
        let counts = vec![Count::default(); origin.describe().len()];
        let mut source = Self { origin, read: None, missed: 0, before: counts.clone(), now: counts };
        source.start();
        source
    }

    fn start(&mut self) {
        let started = self.origin.open().and_then(|mut read| read(&mut self.before).map(|()| read));
        self.read = started.map_err(|reason| self.warn(&reason)).ok();
    }

    fn warn(&self, reason: &str) {
        let names: Vec<_> = self.origin.describe().iter().map(|counter| &*counter.name).collect();
        process::lock().warn(format!("some intervals lack {}: {reason}", names.join(", ")));
    }

    /// Whether `now` is fresh. Failures pass, as when a program closes descriptors, so it starts anew ever more rarely.
    fn refresh(&mut self) -> bool {
        match self.read.as_mut().map(|read| read(&mut self.now)) {
            Some(Ok(())) => self.missed = 0,
            failed => {
                failed.and_then(Result::err).inspect(|reason| self.warn(reason));
                (self.read, self.missed) = (None, self.missed + 1);
                if self.missed.is_power_of_two() {
                    self.start();
                }
            }
        }
        self.missed == 0
    }

    fn counters(&mut self) -> impl Iterator<Item = (&Counter, (&mut Count, Count))> {
        self.origin.describe().iter().zip(self.before.iter_mut().zip(self.now.iter().copied()))
    }
}

impl Counting {
    /// Counts these from now on. Those that are open already stay so.
    pub fn choose(&mut self, wanted: &[Arc<dyn Counters>]) {
        let _shield = Shield::raise();
        let mut open = std::mem::take(&mut self.sources);
        open.retain(|source| wanted.iter().any(|origin| Arc::ptr_eq(origin, &source.origin)));
        for origin in wanted {
            let kept = open.iter().position(|source| Arc::ptr_eq(origin, &source.origin));
            self.sources.push(kept.map_or_else(|| Source::open(origin.clone()), |at| open.swap_remove(at)));
        }
        self.latest = vec![Count::default(); self.sources.iter().map(|source| source.now.len()).sum()];
    }

    /// Ends an interval of this length, and fills in [`Self::latest`].
    pub fn read(&mut self, length_ns: u64) {
        let _shield = Shield::raise();
        let mut latest = self.latest.iter_mut();
        for source in &mut self.sources {
            let is_fresh = source.refresh();
            for ((counter, (before, now)), count) in source.counters().zip(&mut latest) {
                *count = match is_fresh.then(|| counter.advance(before, now)) {
                    None => Count { count: 0, enabled_ns: length_ns, running_ns: 0 },
                    // A source that always counts gives no times.
                    Some(count) if now.enabled_ns == 0 => {
                        Count { enabled_ns: length_ns, running_ns: length_ns, ..count }
                    }
                    Some(count) => count,
                };
            }
        }
    }

    /// Runs the recorder's own `work`, and keeps it out of the thread's counts.
    pub fn excluding<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let _shield = Shield::raise();
        let is_own = |counter: &Counter| counter.scope == Scope::Thread && !counter.is_level;
        let read = |source: &mut Source| {
            source.read.is_some() && source.origin.describe().iter().any(is_own) && source.refresh()
        };
        let starts: Vec<_> = self.sources.iter_mut().map(|source| read(source).then(|| source.now.clone())).collect();
        let result = work();
        for (source, start) in self.sources.iter_mut().zip(starts) {
            let Some(start) = start.filter(|_| read(source)) else { continue };
            for ((counter, (before, now)), mut start) in source.counters().zip(start).filter(|((it, _), _)| is_own(it))
            {
                let own = counter.advance(&mut start, now);
                *before = Count { count: before.count.wrapping_add(own.count), ..counter.join(*before, own) };
            }
        }
        result
    }
}
