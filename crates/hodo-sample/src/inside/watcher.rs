//! Gives the program's threads their timers, and unwinds what the handler has captured.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::OWN_THREADS;
use super::capture::{self, Reader};
use super::system::{Timer, cpu_clock};
use crate::code::{AddressSpace, Walker};
use crate::procfs::{self, Status};
use crate::{Event, Sink, os};

const RENAME_CHECK_NS: u64 = 250_000_000;
/// Less than this is the part of a period or a kernel tick that is still running.
const UNSAMPLED_TOLERANCE_NS: u64 = 20_000_000;

const SLOTS_FULL: &str = "the in-process sample slots were full";
const NO_TIMER: &str = "a thread could not get a CPU timer (ulimit -i)";
const UNSAMPLED: &str = "threads ran before the sampler found them, or blocked SIGURG";

#[derive(Default)]
struct Thread {
    timer: Option<Timer>,
    timer_failed: bool,
    name: String,
    next_rename_check_ns: u64,
}

pub(super) struct Watcher {
    pid: u32,
    /// The sampler's own threads; the first is the calling one.
    own_threads: [u32; OWN_THREADS],
    period: Duration,
    threads: HashMap<u32, Thread>,
    reader: Reader,
    space: AddressSpace,
    walker: Walker,
    /// The program's CPU time that was used before sampling, or has been sampled or reported as lost.
    accounted_ns: u64,
}

impl Watcher {
    pub fn new(reader: Reader, period: Duration, own_threads: [u32; OWN_THREADS]) -> Self {
        let (threads, space, walker) = Default::default();
        let pid = std::process::id();
        let mut watcher = Self { pid, own_threads, period, threads, reader, space, walker, accounted_ns: 0 };
        watcher.accounted_ns = watcher.program_cpu_ns();
        watcher
    }

    /// Delivers the samples so far, and looks for new and ended threads.
    pub fn update(&mut self, sink: &mut dyn Sink) {
        let alive: HashSet<_> =
            procfs::threads(self.pid).into_iter().filter(|it| !self.own_threads.contains(it)).collect();
        let (pid, time_ns) = (self.pid, os::monotonic_ns());
        // Arm before unwinding, which may first have to read large files.
        for &tid in &alive {
            let thread = self.threads.entry(tid).or_insert_with(|| {
                if tid != pid {
                    sink.event(Event::Spawn { pid, tid, parent_pid: pid, parent_tid: pid, time_ns });
                }
                let mut thread = Thread::default();
                thread.check_name(pid, tid, time_ns, sink);
                thread
            });
            thread.try_to_arm(pid, tid, self.period, sink);
        }
        // A listing can skip a thread while others end, so ask the kernel about each that it lacks.
        let has_ended = |&tid: &u32| !alive.contains(&tid) && os::read_clock(cpu_clock(tid)).is_none();
        let ended: Vec<_> = self.threads.keys().copied().filter(has_ended).collect();
        self.unwind_captures(sink);
        for tid in ended {
            self.threads.remove(&tid);
            sink.event(Event::Exit { pid, tid, time_ns: os::monotonic_ns() });
        }
    }

    /// Stops the timers, and delivers what is left.
    pub fn finish(mut self, sink: &mut dyn Sink) {
        self.threads.values_mut().for_each(|thread| thread.timer = None);
        self.unwind_captures(sink);
        self.report_unsampled(sink);
    }

    fn unwind_captures(&mut self, sink: &mut dyn Sink) {
        let (pid, period_ns) = (self.pid, self.period.as_nanos() as u64);
        let ready = self.reader.ready();
        if !ready.is_empty() {
            // Nothing tells us of `dlclose`, and the next library often takes the same address.
            self.space.read_from_proc(self.own_threads[0]);
        }
        for index in ready {
            self.reader.take(index, |capture| {
                let (tid, time_ns, weight_ns) = (capture.snapshot.tid, capture.time_ns, capture.periods * period_ns);
                if let Some(thread) = self.threads.get_mut(&tid).filter(|it| time_ns >= it.next_rename_check_ns) {
                    thread.next_rename_check_ns = time_ns + RENAME_CHECK_NS;
                    thread.check_name(pid, tid, time_ns, sink);
                }
                let (frames, whole) = self.walker.walk(&capture.snapshot, &mut self.space, |_| false, sink);
                sink.event(Event::Sample { pid, tid, time_ns, weight_ns, frames, whole });
                self.accounted_ns += weight_ns;
            });
        }
        let samples = self.reader.take_dropped();
        if samples > 0 {
            sink.event(Event::Lost { samples, cause: SLOTS_FULL });
            self.accounted_ns += samples * period_ns;
        }
    }

    /// Compares the samples with the process's CPU clock, which also counts threads that we never saw.
    pub fn report_unsampled(&mut self, sink: &mut dyn Sink) {
        let missing_ns = self.program_cpu_ns().saturating_sub(self.accounted_ns);
        let period_ns = self.period.as_nanos() as u64;
        if missing_ns > UNSAMPLED_TOLERANCE_NS + period_ns {
            sink.event(Event::Lost { samples: missing_ns / period_ns, cause: UNSAMPLED });
            self.accounted_ns += missing_ns;
        }
    }

    fn program_cpu_ns(&self) -> u64 {
        let process_ns = os::read_clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or(0);
        let others = self.threads.iter().filter(|(_, thread)| thread.name.starts_with(hodo_record::background::PREFIX));
        let own = self.own_threads.iter().chain(others.map(|(tid, _)| tid).filter(|&&tid| tid != self.pid));
        process_ns.saturating_sub(own.filter_map(|&tid| os::read_clock(cpu_clock(tid))).sum())
    }
}

impl Thread {
    fn check_name(&mut self, pid: u32, tid: u32, time_ns: u64, sink: &mut dyn Sink) {
        if let Some(name) = procfs::thread_name(pid, tid).filter(|name| *name != self.name) {
            sink.event(Event::Name { pid, tid, name: &name, exec: false, time_ns });
            self.name = name;
        }
    }

    fn try_to_arm(&mut self, pid: u32, tid: u32, period: Duration, sink: &mut dyn Sink) {
        // A thread that blocks the signal may be collecting signals with `sigwait`, and must not get ours.
        let takes_signal = |status: Status| !status.has_ended() && !status.blocks(capture::SIGNAL);
        if self.timer.is_some() || self.timer_failed || !Status::read(pid, tid).is_some_and(takes_signal) {
            return;
        }
        self.timer = Timer::start(tid, period).ok();
        self.timer_failed = self.timer.is_none();
        if self.timer_failed && Status::read(pid, tid).is_some_and(takes_signal) {
            sink.event(Event::Lost { samples: 0, cause: NO_TIMER });
        }
    }
}
