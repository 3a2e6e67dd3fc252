//! Finds threads through /proc: all of them in per-thread mode, and in either mode after a pause.

use foldhash::HashSet;

use super::perf::Target;
use super::record::Task;
use super::source::Source;
use super::{Error, Sampler};
use crate::{Event, Sink, os, procfs};

/// How often to retry threads that got no event, and to look for exits that went unrecorded.
const REVIEW_INTERVAL_NS: u64 = 250_000_000;

const FOUND_LATE: &str = "threads ran before the sampler found them";
pub(super) const ENDED_UNSEEN: &str = "threads ended before the sampler found them";
const NO_RING: &str = "no lockable memory was left for a thread's sample buffer (ulimit -l)";
const NO_EVENT: &str = "perf_event could not be opened for a thread (ulimit -n, or a privileged program)";

#[derive(Default)]
pub(super) struct Threads {
    /// Those that have an event or are waiting for one.
    pub known: HashSet<u32>,
    waiting: Vec<Task>,
    next_review_ns: u64,
}

enum Refusal {
    Ended,
    ForNow { cause: &'static str },
}

impl Sampler {
    /// Closes the events of ended threads, and opens events for new ones.
    pub(super) fn tend_threads(&mut self, forks: Vec<Task>, now_ns: u64, sink: &mut dyn Sink) {
        for source in self.sources.extract_if(.., |source| source.ended) {
            source.report_last_losses(sink);
        }
        if self.paused_since_ns.is_some() {
            return;
        }
        self.discover(forks, false, sink);
        if now_ns >= self.threads.next_review_ns {
            self.threads.next_review_ns = now_ns + REVIEW_INTERVAL_NS;
            self.review(now_ns, sink);
        }
    }

    fn review(&mut self, now_ns: u64, sink: &mut dyn Sink) {
        for source in &mut self.sources {
            let Some((pid, tid)) = source.thread.filter(|&(_, tid)| !procfs::exists(tid)) else { continue };
            source.ring.refresh();
            if source.ring.next_time().is_none() {
                source.ended = true;
                self.threads.known.remove(&tid);
                self.processes.exit(pid, tid, now_ns, sink);
            }
        }
        for task in std::mem::take(&mut self.threads.waiting) {
            match self.attach(task, true, sink) {
                Ok(()) => self.needs_survey = true,
                Err(Refusal::ForNow { .. }) => self.threads.waiting.push(task),
                Err(Refusal::Ended) => {
                    self.threads.known.remove(&task.tid);
                    self.processes.exit(task.pid, task.tid, now_ns, sink);
                }
            }
        }
    }

    /// Looks at every descendant of the calling thread, or at the attached process and its own.
    pub(super) fn survey(&mut self, sink: &mut dyn Sink) {
        let roots = match self.attached {
            Some(pid) => vec![Task { pid, tid: pid, parent_pid: 0, parent_tid: 0 }],
            None => children_of(std::process::id(), os::thread_id()).collect(),
        };
        self.discover(roots, true, sink);
    }

    /// Catches up with these threads, and with those that they have started unseen.
    fn discover(&mut self, mut tasks: Vec<Task>, revisit: bool, sink: &mut dyn Sink) {
        while let Some(task @ Task { pid, tid, .. }) = tasks.pop() {
            // The sampler may descend from the process that it attached to.
            if pid == std::process::id() {
                continue;
            }
            let needs_event = self.per_thread && self.threads.known.insert(tid);
            if !(needs_event || revisit) {
                continue;
            }
            let now_ns = os::monotonic_ns();
            if !self.processes.knows(pid, tid) {
                self.processes.spawn(task, now_ns, sink);
            }
            // Attach first: whatever the thread does is then either recorded or visible in /proc below.
            match if needs_event { self.attach(task, !revisit, sink) } else { Ok(()) } {
                Ok(()) => {}
                Err(Refusal::ForNow { cause }) => {
                    sink.event(Event::Lost { samples: 0, cause });
                    self.threads.waiting.push(task);
                }
                Err(Refusal::Ended) => {
                    // What had ended before the watch began is no loss.
                    if !(revisit && self.attached.is_some()) {
                        sink.event(Event::Lost { samples: 0, cause: ENDED_UNSEEN });
                    }
                    self.threads.known.remove(&tid);
                    self.processes.exit(pid, tid, now_ns, sink);
                }
            }
            self.processes.catch_up(pid, tid, now_ns, sink);
            tasks.extend(children_of(pid, tid));
            if pid == tid {
                let others = procfs::threads(pid).into_iter().filter(|&other| other != tid);
                tasks.extend(others.map(|tid| Task { pid, tid, parent_pid: pid, parent_tid: pid }));
            }
        }
    }

    /// Gives a thread its own event. If it `is_late`, the CPU time so far should have been sampled.
    fn attach(&mut self, Task { pid, tid, .. }: Task, is_late: bool, sink: &mut dyn Sink) -> Result<(), Refusal> {
        let others: Vec<_> = self.sources.iter().filter_map(|source| Some(source.shape?.ring_bytes)).collect();
        let mut shape = self.shape.for_next_thread(self.cpus, &others);
        let rings = shape.open(&[Target::Thread { tid }], false, None).map_err(|error| match error {
            Error::LockedMemory => Refusal::ForNow { cause: NO_RING },
            Error::Other(error) if error.raw_os_error() == Some(libc::ESRCH) => Refusal::Ended,
            _ if !procfs::exists(tid) => Refusal::Ended,
            _ => Refusal::ForNow { cause: NO_EVENT },
        })?;
        self.sources.extend(rings.into_iter().map(|ring| Source::new(ring, Some(shape), Some((pid, tid)))));
        let missed_ns = procfs::thread_cpu_ns(pid, tid).unwrap_or(0);
        if is_late && missed_ns >= shape.period_ns() {
            sink.event(Event::Lost { samples: shape.samples_in(missed_ns), cause: FOUND_LATE });
        }
        Ok(())
    }
}

fn children_of(parent_pid: u32, parent_tid: u32) -> impl Iterator<Item = Task> {
    procfs::children(parent_pid, parent_tid).into_iter().map(move |pid| Task { pid, tid: pid, parent_pid, parent_tid })
}
