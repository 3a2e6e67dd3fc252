//! Samples child processes through perf_event.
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
mod error;
mod perf;
mod processes;
mod record;
mod ring;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use foldhash::HashSet;

use self::buffers::{COMFORTABLE_RING, Shape};
pub use self::error::Error;
use self::perf::{PerfEvent, Target, Totals};
use self::processes::{Processes, RING_FULL};
use self::record::{Record, Task};
use self::ring::Ring;
use crate::{Event, Sink, os, procfs};

/// Each inherited event adds some microseconds to every thread creation; beyond this many, that shows.
const MOST_INHERITED_EVENTS: usize = 32;
/// A record this new may have an older one still being written on another CPU.
const HOLD_BACK_NS: u64 = 1_000_000;
/// How soon new threads are found where they do not inherit events.
const DISCOVERY_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

const OTHER_CPUS: &str = "the program ran on CPUs outside the affinity mask that it started with";
const FOUND_LATE: &str = "threads ran before the sampler found them";
const ENDED_UNSEEN: &str = "threads ended before the sampler found them";
const NO_RING: &str = "no lockable memory was left for a thread's sample buffer (ulimit -l)";
const NO_EVENT: &str = "perf_event could not be opened for a thread (ulimit -n, or a privileged program)";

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
}

impl Default for Settings {
    fn default() -> Self {
        Self { period: Duration::from_millis(1), stack_bytes: 32 << 10, start_paused: false, mode: Mode::Automatic }
    }
}

struct Source {
    ring: Ring,
    /// The losses that the ring's own records have told of.
    reported_lost: u64,
    /// The one thread that wrote here is gone.
    ended: bool,
}

impl From<Ring> for Source {
    fn from(ring: Ring) -> Self {
        Self { ring, reported_lost: 0, ended: false }
    }
}

/// Samples all programs that the creating thread starts from now on, with their threads and children.
pub struct Sampler {
    sources: Vec<Source>,
    processes: Processes,
    per_thread: bool,
    /// Of the smallest ring so far.
    shape: Shape,
    /// In per-thread mode, the threads that have been dealt with.
    attached: HashSet<u32>,
    paused_since_ns: Option<u64>,
    /// Records were missed, so /proc must tell what exists now.
    needs_survey: bool,
}

impl Sampler {
    /// Prepares to sample. Start the program afterwards, from the same thread; the caller itself is not sampled.
    pub fn for_children(settings: &Settings) -> Result<Self, Error> {
        let cpus = os::allowed_cpus().map_err(Error::Other)?;
        let per_cpu = |smallest_ring| {
            let targets: Vec<_> = cpus.iter().map(|&cpu| Target::ChildrenOn { cpu }).collect();
            let mut shape = Shape::wanted(settings, cpus.len());
            let rings = shape.open(&targets, settings.start_paused, smallest_ring)?;
            Ok(Self::new(settings, rings, shape, false))
        };
        let per_thread = || {
            let shape = Shape::wanted(settings, cpus.len()).for_one_thread();
            // Fail now, while the caller can still choose another way, if the threads' events would.
            shape.clone().open(&[Target::Thread { tid: 0 }], true, None)?;
            let forks = Ring::map(PerfEvent::own_forks().map_err(Error::from_open)?, os::page_size());
            Ok(Self::new(settings, vec![forks.map_err(Error::from_map)?], shape, true))
        };
        match settings.mode {
            Mode::PerCpu => per_cpu(None),
            Mode::PerThread => per_thread(),
            Mode::Automatic if cpus.len() > MOST_INHERITED_EVENTS => per_thread(),
            Mode::Automatic => match per_cpu(Some(COMFORTABLE_RING)) {
                Err(Error::LockedMemory | Error::Descriptors) => per_thread(),
                outcome => outcome,
            },
        }
    }

    fn new(settings: &Settings, rings: Vec<Ring>, shape: Shape, per_thread: bool) -> Self {
        Self {
            sources: rings.into_iter().map(Source::from).collect(),
            processes: Processes::new(shape.period_ns()),
            per_thread,
            shape,
            attached: HashSet::default(),
            paused_since_ns: settings.start_paused.then_some(0),
            needs_survey: false,
        }
    }

    /// The mode in use; never `Automatic`.
    pub fn mode(&self) -> Mode {
        if self.per_thread { Mode::PerThread } else { Mode::PerCpu }
    }

    /// How much of each stack is copied. Less than was asked for, where rings are small.
    pub fn stack_bytes(&self) -> usize {
        self.shape.stack_bytes()
    }

    /// How long the caller may wait before the next [`drain`](Self::drain). Ask anew each time.
    pub fn longest_pause(&self) -> Duration {
        let is_discovering = self.per_thread && self.paused_since_ns.is_none();
        (self.shape.span() / 3).min(if is_discovering { DISCOVERY_INTERVAL } else { LONGEST_PAUSE })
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
        self.retire_ended(sink);
        if self.paused_since_ns.is_none() {
            self.discover(forks, false, sink);
        }
        self.processes.sweep();
    }

    /// Stops sampling and delivers all that is left.
    pub fn finish(mut self, sink: &mut dyn Sink) {
        self.pause();
        if !self.merge(|_| true, sink).is_empty() {
            sink.event(Event::Lost { samples: 0, cause: ENDED_UNSEEN });
        }
        let totals: Vec<_> = self.sources.iter().filter_map(|source| report_last_losses(source, sink)).collect();
        if !self.per_thread && totals.len() == self.sources.len() {
            let anywhere_ns = totals.iter().map(|totals| totals.enabled_ns).min().unwrap_or(0);
            let elsewhere_ns = anywhere_ns.saturating_sub(totals.iter().map(|totals| totals.running_ns).sum());
            // The events start and stop a moment apart, which leaves a small difference.
            if elsewhere_ns > self.shape.period_ns().max(anywhere_ns / 50) {
                sink.event(Event::Lost { samples: elsewhere_ns / self.shape.period_ns(), cause: OTHER_CPUS });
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
                        if self.attached.contains(&task.tid) {
                            return;
                        }
                        forks.push(task);
                    }
                    Record::Exit(task) if self.per_thread => {
                        source.ended = true;
                        self.attached.remove(&task.tid);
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

    fn retire_ended(&mut self, sink: &mut dyn Sink) {
        for source in self.sources.extract_if(.., |source| source.ended) {
            report_last_losses(&source, sink);
        }
    }

    /// Looks at every descendant of the creating thread.
    fn survey(&mut self, sink: &mut dyn Sink) {
        self.discover(children_of(std::process::id(), os::thread_id()).collect(), true, sink);
    }

    /// Catches up with these threads, and with those that they have started unseen.
    fn discover(&mut self, mut tasks: Vec<Task>, revisit: bool, sink: &mut dyn Sink) {
        while let Some(task @ Task { pid, tid, .. }) = tasks.pop() {
            let needs_event = self.per_thread && !self.attached.contains(&tid);
            if pid == std::process::id() || !(needs_event || revisit) {
                continue;
            }
            let now_ns = os::monotonic_ns();
            if !self.processes.knows(pid, tid) {
                self.processes.spawn(task, now_ns, sink);
            }
            // Attach first: whatever the thread does is then either recorded or visible in /proc below.
            if needs_event && !self.attach(task, !revisit, sink) {
                self.processes.exit(pid, tid, now_ns, sink);
            } else {
                self.processes.catch_up(pid, tid, now_ns, sink);
            }
            tasks.extend(children_of(pid, tid));
            if pid == tid {
                let others = procfs::threads(pid).into_iter().filter(|&other| other != tid);
                tasks.extend(others.map(|tid| Task { pid, tid, parent_pid: pid, parent_tid: pid }));
            }
        }
    }

    /// Gives a thread its own event, and returns whether it is still alive.
    fn attach(&mut self, Task { pid, tid, .. }: Task, is_late: bool, sink: &mut dyn Sink) -> bool {
        let mut shape = self.shape.for_one_thread();
        let (samples, cause) = match shape.open(&[Target::Thread { tid }], false, None) {
            Ok(rings) => {
                self.sources.extend(rings.into_iter().map(Source::from));
                self.shape.ring_bytes = self.shape.ring_bytes.min(shape.ring_bytes);
                (procfs::thread_cpu_ns(pid, tid).filter(|_| is_late).unwrap_or(0) / shape.period_ns(), FOUND_LATE)
            }
            Err(Error::LockedMemory) => (0, NO_RING),
            Err(_) if procfs::Status::read(pid, tid).is_none_or(|status| status.has_ended()) => (0, ENDED_UNSEEN),
            Err(Error::Other(error)) if error.raw_os_error() == Some(libc::ESRCH) => (0, ENDED_UNSEEN),
            Err(_) => (0, NO_EVENT),
        };
        if samples > 0 || cause != FOUND_LATE {
            sink.event(Event::Lost { samples, cause });
        }
        let is_alive = cause != ENDED_UNSEEN;
        if is_alive {
            self.attached.insert(tid);
        }
        is_alive
    }
}

fn children_of(parent_pid: u32, parent_tid: u32) -> impl Iterator<Item = Task> {
    procfs::children(parent_pid, parent_tid).into_iter().map(move |pid| Task { pid, tid: pid, parent_pid, parent_tid })
}

/// The kernel tells of a loss only ahead of the next record, and after the last loss there may be none.
fn report_last_losses(source: &Source, sink: &mut dyn Sink) -> Option<Totals> {
    let totals = source.ring.event.totals().ok()?;
    if totals.lost > source.reported_lost {
        sink.event(Event::Lost { samples: totals.lost - source.reported_lost, cause: RING_FULL });
    }
    Some(totals)
}
