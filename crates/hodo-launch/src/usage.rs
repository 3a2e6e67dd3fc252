//! What the program and its descendants use, over time and in the end.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read};

use hodo_format::processors::{Processors, Queueing};
use hodo_format::record::{Exit, LastSeen, Record, Status, Usage};
use hodo_record::clock::monotonic_ns;
use procfs::process::{Io, Process};
use procfs::{FromRead, ProcResult};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::signals;

const SHORTEST_INTERVAL_NS: u64 = 50_000_000;
/// The interval is at least this part of the time so far, so the number of readings grows only slowly.
const THINNING: u64 = 500;
/// The interval is at least this many times what a reading cost.
const THRIFT: u64 = 200;

/// The pause before the next reading, so far into the run, and after one that cost so much.
pub fn interval_ns(elapsed_ns: u64, cost_ns: u64) -> u64 {
    SHORTEST_INTERVAL_NS.max(elapsed_ns / THINNING).max(THRIFT * cost_ns)
}

pub struct Watch {
    program: Pid,
    pub start_ns: u64,
    pub due_ns: u64,
    latest: Usage,
    /// The processes that the latest reading found.
    found: BTreeSet<i32>,
    /// The accounts of the threads that it found, and the sum with those of earlier ones.
    threads: HashMap<i32, Queueing>,
    queueing: Queueing,
    /// What a process that ran already had used when the watch began.
    earlier: Option<Usage>,
}

impl Watch {
    pub fn new(program: Pid, start_ns: u64) -> Self {
        Self {
            program,
            start_ns,
            due_ns: start_ns + SHORTEST_INTERVAL_NS,
            latest: Usage::default(),
            found: BTreeSet::new(),
            threads: HashMap::new(),
            queueing: Queueing::default(),
            earlier: None,
        }
    }

    /// For a process that runs already: only what it uses from now on counts.
    pub fn from_now(program: Pid) -> Self {
        let mut watch = Self::new(program, monotonic_ns());
        let (earlier, _, threads) = watch.survey(watch.start_ns);
        (watch.earlier, watch.threads) = (Some(earlier), threads);
        watch
    }

    /// The threads of the program and its descendants, at the latest reading.
    pub fn threads(&self) -> Vec<u32> {
        self.threads.keys().map(|tid| tid.cast_unsigned()).collect()
    }

    /// The family's usage, its running processes, and its threads.
    fn survey(&self, ns: u64) -> (Usage, BTreeSet<i32>, HashMap<i32, Queueing>) {
        let mut usage = Usage { ns, ..Usage::default() };
        let (mut family, mut found) = (vec![self.program.as_raw_pid()], BTreeSet::new());
        let mut threads = HashMap::new();
        while let Some(pid) = family.pop() {
            // The launcher may descend from the process that it attached to.
            if pid.cast_unsigned() != std::process::id() {
                let running = add_process(pid, &mut usage, &mut threads, &mut family).is_ok_and(|running| running);
                found.extend(running.then_some(pid));
            }
        }
        (self.earlier.map_or(usage, |earlier| since(earlier, usage)), found, threads)
    }

    /// If a reading is due: its record, and those of the processes that have gone since the previous one.
    pub fn read(&mut self) -> Vec<Record> {
        let Some(ns) = Some(monotonic_ns()).filter(|&now| now >= self.due_ns) else { return Vec::new() };
        let cpu_before = hodo_record::clock::thread_cpu_ns();
        let (usage, found, threads) = self.survey(ns);
        let cost = hodo_record::clock::thread_cpu_ns() - cpu_before;
        self.due_ns = ns + interval_ns(ns - self.start_ns, cost);
        let mut records = self.gone(found);
        records.extend((!self.found.is_empty()).then(|| Record::Usage(self.accept(usage))));
        records.extend((!threads.is_empty()).then(|| Record::Queueing(self.add_queueing(threads))));
        records
    }

    fn add_queueing(&mut self, threads: HashMap<i32, Queueing>) -> Queueing {
        for (tid, now) in &threads {
            let before = self.threads.get(tid).copied().unwrap_or_default();
            self.queueing.running_ns += now.running_ns.saturating_sub(before.running_ns);
            self.queueing.waiting_ns += now.waiting_ns.saturating_sub(before.waiting_ns);
        }
        self.threads = threads;
        self.queueing
    }

    /// The records of the descendants that the latest reading found, and that are not in `found`.
    fn gone(&mut self, found: BTreeSet<i32>) -> Vec<Record> {
        let before = std::mem::replace(&mut self.found, found);
        let descendants = before.difference(&self.found).filter(|&&pid| pid != self.program.as_raw_pid());
        descendants.map(|&pid| Record::LastSeen(LastSeen { pid: pid as u32, ns: self.latest.ns })).collect()
    }

    /// Totals never fall, though `/proc` forgets a thread's switches when it ends, and a process when it is orphaned.
    fn accept(&mut self, usage: Usage) -> Usage {
        let before = self.latest;
        self.latest = Usage {
            user_ns: usage.user_ns.max(before.user_ns),
            system_ns: usage.system_ns.max(before.system_ns),
            peak_resident_bytes: usage.peak_resident_bytes.max(usage.resident_bytes).max(before.peak_resident_bytes),
            minor_faults: usage.minor_faults.max(before.minor_faults),
            major_faults: usage.major_faults.max(before.major_faults),
            voluntary_switches: usage.voluntary_switches.max(before.voluntary_switches),
            involuntary_switches: usage.involuntary_switches.max(before.involuntary_switches),
            io_bytes: usage
                .io_bytes
                .map(|now| before.io_bytes.map_or(now, |then| (now.0.max(then.0), now.1.max(then.1)))),
            ..usage
        };
        self.latest
    }

    /// Collects the program if it has ended. With its end come the records of the descendants that were last found.
    pub fn reap(&mut self) -> io::Result<Option<(Exit, Vec<Record>)>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if waitid(WaitId::Pid(self.program), options)?.is_none() {
            return Ok(None);
        }
        // Only root may read a dead process's I/O, but reaping adds it to the parent's.
        let before = own_io();
        let Some((status, total)) = signals::reap(self.program)? else { return Ok(None) };
        let io_bytes = before.zip(own_io()).map(|((before, length), (after, _))| {
            (after.rchar.saturating_sub(before.rchar + length), after.wchar.saturating_sub(before.wchar))
        });
        let descendants = self.gone(BTreeSet::new());
        let usage = self.accept(Usage { io_bytes, ..hodo_record::usage_from(&[total]) });
        let status = if libc::WIFSIGNALED(status) {
            Status::Signal(libc::WTERMSIG(status))
        } else {
            Status::Code(libc::WEXITSTATUS(status))
        };
        Ok(Some((Exit { pid: self.program.as_raw_pid() as u32, status, usage }, descendants)))
    }
}

/// The kernel's peak of memory may be older than the watch, so only what was seen counts.
fn since(earlier: Usage, now: Usage) -> Usage {
    let more = |field: fn(Usage) -> u64| field(now).saturating_sub(field(earlier));
    Usage {
        user_ns: more(|it| it.user_ns),
        system_ns: more(|it| it.system_ns),
        peak_resident_bytes: now.resident_bytes,
        minor_faults: more(|it| it.minor_faults),
        major_faults: more(|it| it.major_faults),
        voluntary_switches: more(|it| it.voluntary_switches),
        involuntary_switches: more(|it| it.involuntary_switches),
        io_bytes: (now.io_bytes.zip(earlier.io_bytes))
            .map(|(now, then)| (now.0.saturating_sub(then.0), now.1.saturating_sub(then.1))),
        ..now
    }
}

/// The processors that the program will inherit.
pub fn processors() -> Option<Processors> {
    let mask = rustix::thread::sched_getaffinity(None).ok()?;
    let allowed = (0..rustix::thread::CpuSet::MAX_CPU).filter(|&cpu| mask.is_set(cpu)).map(|cpu| cpu as u32).collect();
    let usable = std::thread::available_parallelism().ok()?.get() as u32;
    Some(Processors { allowed, usable, online: hodo_sample::online_cpus() as u32 })
}

/// The launcher's I/O, and how many bytes reading it added.
fn own_io() -> Option<(Io, u64)> {
    let mut text = [0; 512];
    let length = File::open("/proc/self/io").ok()?.read(&mut text).ok()?;
    Some((Io::from_read(&text[..length]).ok()?, length as u64))
}

/// Adds one process, with the descendants that it has reaped, and lists its children. Returns whether it runs.
fn add_process(
    pid: i32,
    usage: &mut Usage,
    threads: &mut HashMap<i32, Queueing>,
    children: &mut Vec<i32>,
) -> ProcResult<bool> {
    let process = Process::new(pid)?;
    let stat = process.stat()?;
    let tick_ns = 1_000_000_000 / procfs::ticks_per_second();
    usage.user_ns += stat.utime.saturating_add_signed(stat.cutime) * tick_ns;
    usage.system_ns += stat.stime.saturating_add_signed(stat.cstime) * tick_ns;
    usage.minor_faults += stat.minflt + stat.cminflt;
    usage.major_faults += stat.majflt + stat.cmajflt;
    if let Ok(io) = process.io() {
        let (read, written) = usage.io_bytes.unwrap_or_default();
        usage.io_bytes = Some((read + io.rchar, written + io.wchar));
    }
    // A main thread that has ended reports no memory, though the others go on.
    let mut resident_kib = None;
    for thread in process.tasks()?.flatten() {
        children.extend(thread.children().into_iter().flatten().map(u32::cast_signed));
        let accounts =
            thread.schedstat().map(|it| Queueing { running_ns: it.sum_exec_runtime, waiting_ns: it.run_delay });
        threads.extend(accounts.map(|accounts| (thread.tid, accounts)));
        let Ok(status) = thread.status() else { continue };
        resident_kib = resident_kib.or(status.vmrss);
        usage.voluntary_switches += status.voluntary_ctxt_switches.unwrap_or(0);
        usage.involuntary_switches += status.nonvoluntary_ctxt_switches.unwrap_or(0);
        usage.peak_resident_bytes = usage.peak_resident_bytes.max(status.vmhwm.unwrap_or(0) * 1024);
    }
    usage.resident_bytes += resident_kib.unwrap_or(0) * 1024;
    Ok(resident_kib.is_some())
}
