//! Samples other processes through perf_event.
//!
//! ```no_run
//! # use hodo_sample::{Sink, outside::{Sampler, Settings}};
//! # fn profile(sink: &mut dyn Sink) -> Result<(), Box<dyn std::error::Error>> {
//! let mut sampler = Sampler::for_children(&Settings::default())?;
//! let mut program = std::process::Command::new("solver").spawn()?;
//! while program.try_wait()?.is_none() {
//!     sampler.drain(sink);
//!     std::thread::sleep(sampler.longest_pause());
//! }
//! sampler.finish(sink);
//! # Ok(())
//! # }
//! ```

mod buffers;
mod discovery;
mod error;
mod perf;
mod processes;
mod record;
mod ring;
mod source;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use self::buffers::{COMFORTABLE_RING, Shape};
use self::discovery::{ENDED_UNSEEN, Threads};
pub use self::error::Error;
use self::perf::{PerfEvent, Target};
use self::processes::Processes;
use self::record::{Record, Task};
use self::ring::Ring;
use self::source::Source;
use crate::{Event, Sink, os, procfs};

/// Each inherited event adds some microseconds to every thread creation; beyond this many, that shows.
const MOST_INHERITED_EVENTS: usize = 32;
/// A record this new may have an older one still being written on another CPU.
const HOLD_BACK_NS: u64 = 1_000_000;
/// How soon new threads are found where they do not inherit events, unless samples are rare.
const DISCOVERY_INTERVAL: Duration = Duration::from_millis(10);
const TOTALS_INTERVAL_NS: u64 = 100_000_000;
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

const OTHER_CPUS: &str = "the program ran on CPUs outside the affinity mask that it started with";
const UNCOUNTED: &str = "the event took turns on a counter, or the program left its first affinity mask";

/// How events are attached to the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// `PerCpu` for up to 32 CPUs where rings of 512 KiB can be had, else `PerThread`.
    #[default]
    Automatic,
    /// One event per CPU of the affinity mask, which every thread inherits. Sees each thread from its start.
    PerCpu,
    /// One event per thread, opened when the thread is found. Follows it to any CPU, and misses its first moments.
    PerThread,
}

/// How to sample.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The CPU time between a thread's samples; at least 10 µs. The default is 1 ms.
    pub period: Duration,
    /// How much of the stack to copy; the kernel allows just under 64 KiB. The default is 32 KiB.
    pub stack_bytes: usize,
    /// Take no samples until [`Sampler::resume`].
    pub start_paused: bool,
    /// How events are attached.
    pub mode: Mode,
    /// What to sample on instead of CPU time. `period` is then a guess of the time between samples.
    pub trigger: Option<Trigger>,
}

/// An event whose overflows take the samples. Their weights count that event.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    /// The event, for each type of core.
    pub events: &'static [hodo_perf::Attributes],
    /// The counts between two samples.
    pub period: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            period: Duration::from_millis(1),
            stack_bytes: 32 << 10,
            start_paused: false,
            mode: Mode::Automatic,
            trigger: None,
        }
    }
}

/// Samples all programs that the creating thread starts from now on, with their threads and children.
pub struct Sampler {
    sources: Vec<Source>,
    processes: Processes,
    per_thread: bool,
    /// Of the per-CPU rings, or the most that a thread gets.
    shape: Shape,
    cpus: usize,
    /// Empty except in per-thread mode.
    threads: Threads,
    /// The process that ran already, if that is sampled instead of children.
    attached: Option<u32>,
    paused_since_ns: Option<u64>,
    /// Records were missed, so /proc must tell what exists now.
    needs_survey: bool,
    next_totals_ns: u64,
}

impl Sampler {
    /// Prepares to sample. Start the program afterwards, from the same thread; the caller itself is not sampled.
    pub fn for_children(settings: &Settings) -> Result<Self, Error> {
        let cpus = os::allowed_cpus().map_err(Error::Other)?;
        let per_cpu = |smallest_ring| {
            let targets: Vec<_> = cpus.iter().map(|&cpu| Target::ChildrenOn { cpu }).collect();
            let mut shape = Shape::wanted(settings, cpus.len());
            let rings = shape.open(&targets, settings.start_paused, smallest_ring)?;
            Ok(Self::new(
                settings,
                rings.into_iter().map(|ring| Source::new(ring, Some(shape), None)).collect(),
                shape,
                cpus.len(),
                false,
            ))
        };
        let per_thread = || {
            let shape = Shape::wanted(settings, cpus.len());
            // Fail now, while the caller can still choose another way, if the threads' events would.
            shape.smallest().open(&[Target::Thread { tid: 0 }], true, None)?;
            let forks = Ring::map(PerfEvent::own_forks().map_err(Error::from_open)?, os::page_size());
            Ok(Self::new(
                settings,
                vec![Source::new(forks.map_err(Error::from_map)?, None, None)],
                shape,
                cpus.len(),
                true,
            ))
        };
        match settings.mode {
            Mode::PerCpu => per_cpu(None),
            // A thread's own event would count on one type of core only.
            _ if settings.trigger.is_some_and(|trigger| trigger.events.len() > 1) => per_cpu(None),
            Mode::PerThread => per_thread(),
            Mode::Automatic if cpus.len() > MOST_INHERITED_EVENTS => per_thread(),
            Mode::Automatic => match per_cpu(Some(COMFORTABLE_RING)) {
                Err(Error::LockedMemory | Error::Denied(hodo_perf::Denial::Descriptors)) => per_thread(),
                outcome => outcome,
            },
        }
    }

    /// Samples a running process and its descendants from the first [`drain`](Self::drain) on, with an event for each
    /// thread. They get no signal and never stop, and the kernel removes the events however the caller ends.
    pub fn for_process(pid: u32, settings: &Settings) -> Result<Self, Error> {
        let cpus = os::online_cpus();
        let shape = Shape::wanted(settings, cpus);
        let open = |tid| shape.smallest().open(&[Target::Thread { tid }], true, None);
        // The main thread may have ended before the others.
        procfs::threads(pid).into_iter().fold(open(pid), |tried, tid| tried.or_else(|_| open(tid)))?;
        let sampler = Self::new(settings, Vec::new(), shape, cpus, true);
        Ok(Self { attached: Some(pid), needs_survey: !settings.start_paused, ..sampler })
    }

    fn new(settings: &Settings, sources: Vec<Source>, shape: Shape, cpus: usize, per_thread: bool) -> Self {
        Self {
            sources,
            processes: Processes::new(shape.weight()),
            per_thread,
            shape,
            cpus,
            threads: Threads::default(),
            attached: None,
            paused_since_ns: settings.start_paused.then_some(0),
            needs_survey: false,
            next_totals_ns: 0,
        }
    }

    /// The mode in use; never `Automatic`.
    pub fn mode(&self) -> Mode {
        if self.per_thread { Mode::PerThread } else { Mode::PerCpu }
    }

    /// How much of each stack is copied, at least. Less than was asked for, where rings are small.
    pub fn stack_bytes(&self) -> usize {
        self.tightest_shape().stack_bytes()
    }

    fn tightest_shape(&self) -> Shape {
        self.sources.iter().filter_map(|source| source.shape).min_by_key(|shape| shape.ring_bytes).unwrap_or(self.shape)
    }

    /// How long the caller may wait before the next [`drain`](Self::drain). Ask anew each time.
    pub fn longest_pause(&self) -> Duration {
        let is_discovering = self.per_thread && self.paused_since_ns.is_none();
        // The record of the program's own start is only being held back.
        let discovery = match self.threads.known.is_empty() {
            true => Duration::from_nanos(HOLD_BACK_NS),
            false => DISCOVERY_INTERVAL.max(self.shape.period * 4).min(LONGEST_PAUSE),
        };
        (self.tightest_shape().span() / 3).min(if is_discovering { discovery } else { LONGEST_PAUSE })
    }

    /// Stops sampling. Until it resumes, threads may come and go unreported.
    pub fn pause(&mut self) {
        self.sources.iter().for_each(|source| source.ring.event.set_enabled(false));
        self.paused_since_ns.get_or_insert_with(os::monotonic_ns);
    }

    /// Samples again, or for the first time. Drain right afterwards: that finds what has started meanwhile.
    pub fn resume(&mut self) {
        if self.paused_since_ns.take().is_some() {
            self.sources.iter().for_each(|source| source.ring.event.set_enabled(true));
            self.needs_survey = true;
        }
    }

    /// Delivers what has happened, in order of time, apart from the last millisecond.
    pub fn drain(&mut self, sink: &mut dyn Sink) {
        let now_ns = os::monotonic_ns();
        if std::mem::take(&mut self.needs_survey) {
            self.survey(sink);
        }
        // A record from the far future means that a time namespace shifts our clock; holding it would stall the ring.
        let held_back = now_ns.saturating_sub(HOLD_BACK_NS)..now_ns + 1_000_000_000;
        let forks = self.merge(|time_ns| !held_back.contains(&time_ns), sink);
        if self.per_thread {
            self.tend_threads(forks, now_ns, sink);
        } else if now_ns >= self.next_totals_ns && self.cpus < os::online_cpus() {
            // A thread that ends on a CPU without an event adds its time to the totals only up to their last reading.
            self.next_totals_ns = now_ns + TOTALS_INTERVAL_NS;
            self.sources.iter().for_each(|source| drop(source.ring.event.totals()));
        }
        self.processes.sweep();
    }

    /// Stops sampling and delivers all that is left.
    pub fn finish(mut self, sink: &mut dyn Sink) {
        self.pause();
        if !self.merge(|_| true, sink).is_empty() {
            sink.event(Event::Lost { samples: 0, cause: ENDED_UNSEEN });
        }
        let totals: Vec<_> = self.sources.iter().filter_map(|source| source.report_last_losses(sink)).collect();
        if !self.per_thread && totals.len() == self.sources.len() {
            let anywhere_ns = totals.iter().map(|totals| totals.enabled_ns).min().unwrap_or(0);
            let elsewhere_ns = anywhere_ns.saturating_sub(totals.iter().map(|totals| totals.running_ns).sum());
            // The events start and stop a moment apart, which leaves a small difference.
            if elsewhere_ns > self.shape.period_ns().max(anywhere_ns / 50) {
                let cause = if self.shape.trigger.is_some() { UNCOUNTED } else { OTHER_CPUS };
                sink.event(Event::Lost { samples: self.shape.samples_in(elsewhere_ns), cause });
            }
        }
    }

    /// Reads all rings in order of time, and returns the new threads that need events of their own.
    fn merge(&mut self, is_ready: impl Fn(u64) -> bool, sink: &mut dyn Sink) -> Vec<Task> {
        let next = |index: usize, ring: &Ring| Some(Reverse((ring.next_time().filter(|&it| is_ready(it))?, index)));
        self.sources.iter_mut().for_each(|source| source.ring.refresh());
        let mut queue: BinaryHeap<_> =
            self.sources.iter().enumerate().filter_map(|(index, source)| next(index, &source.ring)).collect();
        let mut forks = Vec::new();
        while let Some(Reverse((time_ns, index))) = queue.pop() {
            let source = &mut self.sources[index];
            let popped = source.ring.pop(|bytes| {
                let Some(record) = Record::parse(bytes) else { return };
                match record {
                    // A program that starts during a pause enables its inherited events by itself.
                    Record::Sample { .. } if self.paused_since_ns.is_some_and(|since| time_ns > since) => return,
                    Record::Fork(task) if self.per_thread => {
                        if self.threads.known.contains(&task.tid) || task.pid == std::process::id() {
                            return;
                        }
                        forks.push(task);
                    }
                    Record::Exit(task) if self.per_thread => {
                        source.ended = true;
                        self.threads.known.remove(&task.tid);
                    }
                    // A thread that calls `exec` takes over the id of the main thread.
                    Record::Name { pid, tid, exec: true, .. } if self.per_thread => {
                        if let Some((_, former)) = source.thread.replace((pid, tid)) {
                            self.threads.known.remove(&former);
                        }
                        self.threads.known.insert(tid);
                    }
                    Record::Lost { records } => {
                        source.reported_lost += records;
                        self.needs_survey |= self.per_thread;
                    }
                    _ => {}
                }
                self.processes.apply(&record, time_ns, sink);
            });
            queue.extend(popped.and_then(|()| next(index, &source.ring)));
        }
        forks
    }
}
