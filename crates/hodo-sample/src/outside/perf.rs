//! Opens and controls perf events. The numbers and layouts are those of `linux/perf_event.h`.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};

use crate::arch;

const TYPE_SOFTWARE: u32 = 1;
const SOFTWARE_CPU_CLOCK: u64 = 0;
const SOFTWARE_DUMMY: u64 = 9;

const SAMPLE_TID: u64 = 1 << 1;
const SAMPLE_TIME: u64 = 1 << 2;
const SAMPLE_REGS_USER: u64 = 1 << 12;
const SAMPLE_STACK_USER: u64 = 1 << 13;

const FORMAT_TIME_ENABLED: u64 = 1 << 0;
const FORMAT_TIME_RUNNING: u64 = 1 << 1;
const FORMAT_LOST: u64 = 1 << 4;

const DISABLED: u64 = 1 << 0;
const INHERIT: u64 = 1 << 1;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
const MMAP: u64 = 1 << 8;
const COMM: u64 = 1 << 9;
const ENABLE_ON_EXEC: u64 = 1 << 12;
const TASK: u64 = 1 << 13;
const WATERMARK: u64 = 1 << 14;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const MMAP2: u64 = 1 << 23;
const COMM_EXEC: u64 = 1 << 24;
const USE_CLOCKID: u64 = 1 << 25;

const FLAG_FD_CLOEXEC: libc::c_ulong = 1 << 3;
const IOCTL_ENABLE: libc::Ioctl = 0x2400;
const IOCTL_DISABLE: libc::Ioctl = 0x2401;

/// `perf_event_attr` as of `PERF_ATTR_SIZE_VER3`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    wakeup_watermark: u32,
    breakpoint_type: u32,
    config1: u64,
    config2: u64,
    branch_sample_type: u64,
    sample_regs_user: u64,
    sample_stack_user: u32,
    clockid: i32,
}

const _: () = assert!(size_of::<Attributes>() == 96);

impl Attributes {
    fn software(config: u64, flags: u64) -> Self {
        Self {
            kind: TYPE_SOFTWARE,
            size: size_of::<Self>() as u32,
            config,
            sample_type: SAMPLE_TID | SAMPLE_TIME,
            read_format: FORMAT_TIME_ENABLED | FORMAT_TIME_RUNNING | FORMAT_LOST,
            flags: flags | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR | TASK | SAMPLE_ID_ALL | USE_CLOCKID | WATERMARK,
            // Nobody waits on the descriptor, and each wake-up would cost the program an interrupt.
            wakeup_watermark: u32::MAX,
            clockid: libc::CLOCK_MONOTONIC,
            ..Self::default()
        }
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
    /// Samples registers and stack, and reports mappings, names, forks and exits.
    pub fn sampling(target: Target, period_ns: u64, stack_bytes: u32, paused: bool) -> io::Result<Self> {
        let (tid, cpu, flags) = match target {
            Target::ChildrenOn { cpu } => (0, cpu as i32, INHERIT | DISABLED | if paused { 0 } else { ENABLE_ON_EXEC }),
            Target::Thread { tid } => (tid, -1, if paused { DISABLED } else { 0 }),
        };
        let mut attributes = Attributes::software(SOFTWARE_CPU_CLOCK, flags | MMAP | MMAP2 | COMM | COMM_EXEC);
        attributes.sample_period = period_ns;
        attributes.sample_type |= SAMPLE_REGS_USER | SAMPLE_STACK_USER;
        attributes.sample_regs_user = arch::PERF_REGISTER_MASK;
        attributes.sample_stack_user = stack_bytes;
        Self::open(attributes, tid, cpu)
    }

    /// Reports only the forks of the calling thread.
    pub fn own_forks() -> io::Result<Self> {
        Self::open(Attributes::software(SOFTWARE_DUMMY, 0), 0, -1)
    }

    fn open(attributes: Attributes, tid: u32, cpu: i32) -> io::Result<Self> {
        // SAFETY: the attributes are as long as their `size` says.
        let descriptor =
            unsafe { libc::syscall(libc::SYS_perf_event_open, &raw const attributes, tid, cpu, -1, FLAG_FD_CLOEXEC) };
        if descriptor >= 0 {
            // SAFETY: the descriptor is new, and nothing else owns it.
            return Ok(Self(unsafe { File::from_raw_fd(descriptor as i32) }));
        }
        let error = io::Error::last_os_error();
        if error.raw_os_error() == Some(libc::EINVAL) && attributes.read_format & FORMAT_LOST != 0 {
            return Self::open(
                Attributes { read_format: attributes.read_format & !FORMAT_LOST, ..attributes },
                tid,
                cpu,
            );
        }
        Err(error)
    }

    /// Also switches the inherited copies.
    pub fn set_enabled(&self, enabled: bool) {
        // SAFETY: these requests take no pointer. They fail only for an event whose thread is gone.
        unsafe { libc::ioctl(self.0.as_raw_fd(), if enabled { IOCTL_ENABLE } else { IOCTL_DISABLE }, 0) };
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
