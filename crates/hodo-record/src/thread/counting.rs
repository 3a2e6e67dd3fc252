//! A thread's open counters, and what they counted in each interval.

use std::sync::Arc;

use hodo_format::counter::{Count, Counter, Scope};

use crate::{CounterReader, Counters, Shield, process};

struct Source {
    origin: Arc<dyn Counters>,
    /// Nothing once it has failed.
    read: Option<CounterReader>,
    before: Vec<Count>,
    now: Vec<Count>,
}

#[derive(Default)]
pub struct Counting {
    sources: Vec<Source>,
    /// The latest interval's count for each counter of the epoch, where it is known.
    pub latest: Vec<Option<Count>>,
}

impl Source {
    fn open(origin: Arc<dyn Counters>) -> Self {
        let counts = vec![Count::default(); origin.describe().len()];
        let mut source = Self { origin, read: None, before: counts.clone(), now: counts };
        let started = source.origin.open().and_then(|mut read| read(&mut source.before).map(|()| read));
        source.read = started.map_err(|reason| source.warn("a thread's regions lack", &reason)).ok();
        source
    }

    fn warn(&self, loss: &str, reason: &str) {
        let names: Vec<_> = self.origin.describe().iter().map(|counter| &*counter.name).collect();
        process::lock().warn(format!("{loss} {}: {reason}", names.join(", ")));
    }

    /// Whether `now` is fresh. Programs close descriptors that are not theirs, so a failure gets one new start.
    fn refresh(&mut self) -> bool {
        let Some(read) = &mut self.read else { return false };
        let Err(reason) = read(&mut self.now) else { return true };
        self.warn("some intervals lack", &reason);
        self.read = None;
        *self = Self::open(self.origin.clone());
        false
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
        self.latest = vec![None; self.sources.iter().map(|source| source.now.len()).sum()];
    }

    /// Ends an interval, and fills in [`Self::latest`].
    pub fn read(&mut self) {
        let _shield = Shield::raise();
        let mut latest = self.latest.iter_mut();
        for source in &mut self.sources {
            let is_fresh = source.refresh();
            for ((counter, (before, now)), count) in source.counters().zip(&mut latest) {
                *count = is_fresh.then(|| counter.advance(before, now));
            }
        }
    }

    /// Runs the recorder's own `work`, and keeps it out of the thread's counts.
    pub fn excluding<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let _shield = Shield::raise();
        let is_own = |counter: &Counter| counter.scope == Scope::Thread && !counter.is_level;
        let read = |source: &mut Source| source.origin.describe().iter().any(is_own) && source.refresh();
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
