//! Follows the sampled processes through the kernel's records, and turns those into events.

use foldhash::{HashMap, HashSet};

use super::record::{Record, Task};
use crate::code::{AddressSpace, Snapshot, Walker};
use crate::{Event, Sink, procfs};

/// A stack that leads to no mapping may just be damaged, so /proc is not asked every time.
const REREAD_INTERVAL_NS: u64 = 100_000_000;
const FIRST_SWEEP: usize = 1024;

pub(super) const RING_FULL: &str = "the kernel's sample buffer was full";
const THROTTLED: &str = "the kernel throttled sampling (kernel.perf_event_max_sample_rate)";

#[derive(Default)]
struct Process {
    space: AddressSpace,
    threads: HashSet<u32>,
    next_reread_ns: u64,
}

pub(super) struct Processes {
    by_pid: HashMap<u32, Process>,
    walker: Walker,
    weight: u64,
    own_pid: u32,
    /// The number of processes at which to look for those whose exits were lost.
    sweep_at: usize,
}

impl Processes {
    pub fn new(weight: u64) -> Self {
        let (by_pid, walker) = Default::default();
        Self { by_pid, walker, weight, own_pid: std::process::id(), sweep_at: FIRST_SWEEP }
    }

    pub fn apply(&mut self, record: &Record<'_>, time_ns: u64, sink: &mut dyn Sink) {
        match *record {
            // Resuming enables the launcher's own copy of an inherited event too.
            Record::Sample { pid, .. }
            | Record::Map { pid, .. }
            | Record::Name { pid, .. }
            | Record::Fork(Task { pid, .. })
            | Record::Exit(Task { pid, .. })
                if pid == self.own_pid => {}
            Record::Sample { pid, ref snapshot } => self.sample(pid, snapshot, time_ns, sink),
            Record::Map { pid, ref region } => self.by_pid.entry(pid).or_default().space.map(region),
            Record::Name { pid, tid, name, exec } => {
                if exec {
                    self.by_pid.insert(pid, Process { threads: HashSet::from_iter([tid]), ..Process::default() });
                }
                sink.event(Event::Name { pid, tid, name: &String::from_utf8_lossy(name), exec, time_ns });
            }
            Record::Fork(task) => self.spawn(task, time_ns, sink),
            Record::Exit(Task { pid, tid, .. }) => self.exit(pid, tid, time_ns, sink),
            Record::Lost { records } => sink.event(Event::Lost { samples: records, cause: RING_FULL }),
            Record::Throttle => sink.event(Event::Lost { samples: 1, cause: THROTTLED }),
        }
    }

    fn sample(&mut self, pid: u32, snapshot: &Snapshot<'_>, time_ns: u64, sink: &mut dyn Sink) {
        let tid = snapshot.tid;
        let Process { space, threads, next_reread_ns } = self.by_pid.entry(pid).or_default();
        threads.insert(tid);
        let reread = |space: &mut AddressSpace| {
            let is_due = time_ns >= *next_reread_ns;
            if is_due {
                *next_reread_ns = time_ns + REREAD_INTERVAL_NS;
                space.read_from_proc(if procfs::exists(tid) { tid } else { pid });
            }
            is_due
        };
        let (frames, whole) = self.walker.walk(snapshot, space, reread, sink);
        sink.event(Event::Sample { pid, tid, time_ns, weight_ns: self.weight, frames, whole });
    }

    pub fn knows(&self, pid: u32, tid: u32) -> bool {
        self.by_pid.get(&pid).is_some_and(|process| process.threads.contains(&tid))
    }

    pub fn spawn(&mut self, task: Task, time_ns: u64, sink: &mut dyn Sink) {
        let Task { pid, tid, parent_pid, parent_tid } = task;
        if pid != parent_pid {
            let space = self.by_pid.get(&parent_pid).map(|parent| parent.space.clone()).unwrap_or_default();
            self.by_pid.insert(pid, Process { space, ..Process::default() });
        }
        self.by_pid.entry(pid).or_default().threads.insert(tid);
        sink.event(Event::Spawn { pid, tid, parent_pid, parent_tid, time_ns });
    }

    pub fn exit(&mut self, pid: u32, tid: u32, time_ns: u64, sink: &mut dyn Sink) {
        if let Some(process) = self.by_pid.get_mut(&pid) {
            process.threads.remove(&tid);
            if process.threads.is_empty() {
                self.by_pid.remove(&pid);
            }
        }
        sink.event(Event::Exit { pid, tid, time_ns });
    }

    /// Learns from /proc what a thread did while nothing was recording it.
    pub fn catch_up(&mut self, pid: u32, tid: u32, time_ns: u64, sink: &mut dyn Sink) {
        if let Some(process) = self.by_pid.get_mut(&pid).filter(|_| pid == tid) {
            process.space.read_from_proc(tid);
        }
        if let Some(name) = procfs::thread_name(pid, tid) {
            let exec = pid == tid && procfs::has_called_exec(pid) == Some(true);
            sink.event(Event::Name { pid, tid, name: &name, exec, time_ns });
        }
    }

    /// Keeps memory flat even where exit records are lost.
    pub fn sweep(&mut self) {
        if self.by_pid.len() >= self.sweep_at {
            self.by_pid.retain(|&pid, _| procfs::exists(pid));
            self.sweep_at = FIRST_SWEEP.max(2 * self.by_pid.len());
        }
    }
}
