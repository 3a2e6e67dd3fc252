//! Reads the open counters that wrap around often enough to see every lap.
//!
//! The poller thread ends when the last counter is closed or the program has ended.

use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use hodo_record::{KeepErrno, background};

use super::host::PerProcess;
use super::wrapping::Widened;
use super::{Advice, Source, list};
use crate::{Error, ErrorKind, Result};

/// Leaves room for late wake-ups.
const POLLS_PER_LAP: u32 = 4;
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);
/// Also the longest that a process outlives its last thread.
const LONGEST_PERIOD: Duration = Duration::from_millis(250);
const POLLER_STACK: usize = 64 << 10;

#[derive(Default)]
struct Poller {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    counters: Vec<Weak<Widened>>,
    is_running: bool,
}

static POLLER: PerProcess<Poller> = PerProcess::new();

impl Poller {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether it stopped because the program has ended.
    fn run(&self) -> bool {
        let mut buffer = Vec::new();
        loop {
            let mut state = self.lock();
            state.counters.retain(|counter| counter.strong_count() > 0);
            let Some(lap) = state.open().map(|counter| counter.wrap.shortest_lap()).min() else {
                state.is_running = false;
                return false;
            };
            let period = (lap / POLLS_PER_LAP).clamp(SHORTEST_PERIOD, LONGEST_PERIOD);
            let (state, _) = self.changed.wait_timeout(state, period).unwrap_or_else(PoisonError::into_inner);
            let counters = state.counters.clone();
            drop(state);
            // A failure that lasts shows at the owner's next read.
            counters.iter().filter_map(Weak::upgrade).for_each(|counter| _ = counter.advance(&mut buffer));
            if counters.iter().any(|counter| counter.strong_count() > 0) && program_has_ended() {
                self.lock().is_running = false;
                return true;
            }
        }
    }

    fn start(&'static self) -> std::io::Result<()> {
        background::spawn("poller", POLLER_STACK, || self.run())?.recv().map_err(std::io::Error::other)?
    }
}

impl State {
    fn open(&self) -> impl Iterator<Item = Arc<Widened>> {
        self.counters.iter().filter_map(Weak::upgrade)
    }
}

/// Whether main has called `pthread_exit`, and only hodo's threads are left.
fn program_has_ended() -> bool {
    let ended_and_own = |directory: &Path| {
        let status = Source::new(directory.join("stat"), &Advice::PROC).text().ok()?;
        let (name, rest) = status.split_once('(')?.1.rsplit_once(") ")?;
        Some((rest.starts_with('Z'), name.starts_with(background::PREFIX)))
    };
    let threads = Path::new("/proc/self/task");
    let is_done = |id: &String| ended_and_own(&threads.join(id)).is_some_and(|(has_ended, is_own)| has_ended || is_own);
    // Main is asked alone first, as the status of the whole process takes longer the more threads it has.
    ended_and_own(&threads.join(std::process::id().to_string())).is_some_and(|(has_ended, _)| has_ended)
        && list(threads, &Advice::PROC).is_ok_and(|all| all.iter().all(is_done))
}

/// Counters that are polled for as long as this lives.
pub struct Polled {
    counters: Vec<Arc<Widened>>,
    /// The process whose poller knows them.
    pid: u32,
}

impl Polled {
    /// A counter that is polled already takes the place of its twin, so that many threads cost no more than one.
    pub fn new(mut counters: Vec<Arc<Widened>>) -> Result<Self> {
        if !counters.is_empty() {
            let _errno = KeepErrno::new();
            let open: Vec<_> = POLLER.get().lock().open().collect();
            for counter in &mut counters {
                let twin = open.iter().find(|it| it.wrap.source == counter.wrap.source);
                if let Some(twin) = twin.filter(|it| it.wrap.range == counter.wrap.range) {
                    *counter = Arc::clone(twin);
                }
            }
        }
        let mut polled = Self { counters, pid: 0 };
        polled.counters()?;
        Ok(polled)
    }

    /// The counters. The first call in a forked child starts that child's poller.
    pub fn counters(&mut self) -> Result<&[Arc<Widened>]> {
        if !self.counters.is_empty() && self.pid != std::process::id() {
            self.enrol()?;
            self.pid = std::process::id();
        }
        Ok(&self.counters)
    }

    fn enrol(&self) -> Result<()> {
        let _errno = KeepErrno::new();
        let poller = POLLER.get();
        let mut state = poller.lock();
        for counter in self.counters.iter().map(Arc::downgrade) {
            if !state.counters.iter().any(|known| known.ptr_eq(&counter)) {
                state.counters.push(counter);
                poller.changed.notify_one();
            }
        }
        if !state.is_running {
            poller.start().map_err(|error| {
                Error::new(ErrorKind::System, format!("cannot start the thread that follows wrap-around: {error}"))
                    .cured_by("raise the limit on threads (ulimit -u)")
            })?;
            state.is_running = true;
        }
        Ok(())
    }
}

impl Drop for Polled {
    fn drop(&mut self) {
        if !self.counters.is_empty() {
            let _errno = KeepErrno::new();
            self.counters.clear();
            POLLER.get().changed.notify_one();
        }
    }
}

/// The value that the poller, or a reader, last saw in this file.
#[cfg(test)]
pub fn last_seen(path: &Path) -> Option<u64> {
    let counter = POLLER.get().lock().open().find(|counter| counter.wrap.source.path() == path)?;
    Some(counter.latest() % counter.wrap.range)
}
