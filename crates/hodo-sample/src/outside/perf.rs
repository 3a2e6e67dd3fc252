//! The perf events that take samples.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;

use hodo_perf::flag::{
    COMM, COMM_EXEC, DISABLED, ENABLE_ON_EXEC, EXCLUDE_HYPERVISOR, EXCLUDE_KERNEL, INHERIT, MMAP, MMAP2, SAMPLE_ID_ALL,
    TASK, USE_CLOCKID, WATERMARK,
};
use hodo_perf::{Attributes, kind, read_format, sample};

use crate::arch;

const SOFTWARE_CPU_CLOCK: u64 = 0;
const SOFTWARE_DUMMY: u64 = 9;

pub(super) fn cpu_clock() -> Attributes {
    software(SOFTWARE_CPU_CLOCK)
}

fn software(config: u64) -> Attributes {
    Attributes { kind: kind::SOFTWARE, config, flags: EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR, ..Attributes::default() }
}

/// The event, with a ring that follows threads.
fn recorded(event: Attributes, flags: u64) -> Attributes {
    Attributes {
        sample_type: sample::TID | sample::TIME,
        read_format: read_format::TIME_ENABLED | read_format::TIME_RUNNING | read_format::LOST,
        flags: event.flags | flags | TASK | SAMPLE_ID_ALL | USE_CLOCKID | WATERMARK,
        // Nobody waits on the descriptor, and each wake-up would cost the program an interrupt.
        wakeup_watermark: u32::MAX,
        clockid: libc::CLOCK_MONOTONIC,
        ..event
    }
}

/// Whom an event samples.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The programs that the calling thread will start, while they run on this CPU.
    ChildrenOn {
        cpu: u32,
    },
    Thread {
        tid: u32,
    },
}

/// An event's sums over all threads that have inherited it.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    /// CPU time on any CPU.
    pub enabled_ns: u64,
    /// CPU time on the event's CPU.
    pub running_ns: u64,
    /// Records that did not fit in the ring; 0 before Linux 6.0.
    pub lost: u64,
}

pub(super) struct PerfEvent(pub File);

impl PerfEvent {
    /// Samples registers and stack, and reports mappings, names, forks and exits. Takes the first event that opens.
    pub fn sampling(
        target: Target,
        (events, period): (&[Attributes], u64),
        stack_bytes: u32,
        paused: bool,
    ) -> io::Result<Self> {
        let (tid, cpu, flags) = match target {
            Target::ChildrenOn { cpu } => (0, Some(cpu), INHERIT | DISABLED | if paused { 0 } else { ENABLE_ON_EXEC }),
            Target::Thread { tid } => (tid, None, if paused { DISABLED } else { 0 }),
        };
        let open = |&event| {
            let mut attributes = recorded(event, flags | MMAP | MMAP2 | COMM | COMM_EXEC);
            attributes.sample_period = period;
            attributes.sample_type |= sample::REGS_USER | sample::STACK_USER;
            attributes.sample_regs_user = arch::PERF_REGISTER_MASK;
            attributes.sample_stack_user = stack_bytes;
            Self::open(attributes, tid, cpu)
        };
        let (last, others) = events.split_last().ok_or(io::ErrorKind::NotFound)?;
        others.iter().find_map(|event| open(event).ok()).map_or_else(|| open(last), Ok)
    }

    /// Reports only the forks of the calling thread.
    pub fn own_forks() -> io::Result<Self> {
        Self::open(recorded(software(SOFTWARE_DUMMY), 0), 0, None)
    }

    fn open(attributes: Attributes, tid: u32, cpu: Option<u32>) -> io::Result<Self> {
        let without_lost = Attributes { read_format: attributes.read_format & !read_format::LOST, ..attributes };
        match hodo_perf::open(&attributes, Some(tid), cpu, None) {
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {
                hodo_perf::open(&without_lost, Some(tid), cpu, None)
            }
            opened => opened,
        }
        .map(|event| Self(event.into()))
    }

    /// Also switches the inherited copies.
    pub fn set_enabled(&self, enabled: bool) {
        // It fails only for an event whose thread is gone.
        let _ = hodo_perf::set_enabled(self.0.as_fd(), enabled);
    }

    pub fn totals(&self) -> io::Result<Totals> {
        let mut words = [[0; 8]; 4];
        if (&self.0).read(words.as_flattened_mut())? < 24 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let [_count, enabled_ns, running_ns, lost] = words.map(u64::from_ne_bytes);
        Ok(Totals { enabled_ns, running_ns, lost })
    }
}
