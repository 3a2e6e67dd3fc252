//! What a hook does around its call.
//!
//! It may run in a signal handler, so it neither locks nor allocates, and its own system calls leave `errno` alone.
//! `pthread_cancel` may unwind through it, so nothing here has a destructor.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::os::fd::BorrowedFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;

use super::ledger::{Family, Measure, Writer};

// What costs time, and so is found out only while an open event needs it.
pub const PROBE_CLOCK: u8 = 1;
pub const PROBE_SOCKET: u8 = 2;
pub const PROBE_READINESS: u8 = 4;

/// One bit for each descriptor up to the kernel's usual limit: whether a counted open gave it.
static OPENED: [AtomicU64; (1 << 20) / 64] = [const { AtomicU64::new(0) }; (1 << 20) / 64];

/// How a transfer ended.
#[derive(Clone, Copy)]
pub enum Outcome {
    Moved { bytes: usize, asked: usize },
    Failed { errno: c_int },
}

#[derive(Clone, Copy)]
struct Call {
    thread: Writer,
    probes: u8,
}

impl Call {
    /// `None` if nobody counts this thread's calls.
    #[inline]
    fn begin() -> Option<Self> {
        let thread = Writer::this_thread();
        Some(Self { thread, probes: thread.probes()? })
    }

    fn clock_ns(self) -> u64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        if self.probes & PROBE_CLOCK != 0 {
            // SAFETY: `time` is writable. This clock cannot fail.
            unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
        }
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }

    fn probe(self, probe: u8, descriptor: c_int, test: impl FnOnce(BorrowedFd) -> bool) -> bool {
        // SAFETY: it is not -1, and only goes to system calls that change nothing and refuse a closed one.
        self.probes & probe != 0 && descriptor >= 0 && test(unsafe { BorrowedFd::borrow_raw(descriptor) })
    }
}

pub fn errno() -> c_int {
    // SAFETY: the address is that of this thread's `errno`.
    unsafe { libc::__errno_location().read() }
}

/// A read, write or receive that is under way.
#[derive(Clone, Copy)]
pub struct Transfer {
    call: Call,
    family: Family,
    is_socket: bool,
    was_not_ready: bool,
    start_ns: u64,
}

impl Transfer {
    /// `None` if nobody counts it. A stream has the descriptor -1.
    #[inline(never)]
    pub fn begin(family: Family, descriptor: c_int) -> Option<Self> {
        let call = Call::begin()?;
        let is_socket = family != Family::Receive
            && call.probe(PROBE_SOCKET, descriptor, |file| {
                rustix::fs::fstat(file).is_ok_and(|status| FileType::from_raw_mode(status.st_mode) == FileType::Socket)
            });
        let was_not_ready = call.probe(PROBE_READINESS, descriptor, |file| {
            let wanted = if family == Family::Write { PollFlags::OUT } else { PollFlags::IN };
            rustix::event::poll(&mut [PollFd::new(&file, wanted)], Some(&Timespec::default())) == Ok(0)
        });
        Some(Self { call, family, is_socket, was_not_ready, start_ns: call.clock_ns() })
    }

    #[inline(never)]
    pub fn end(self, outcome: Outcome) {
        let (bytes, asked, errno) = match outcome {
            Outcome::Moved { bytes, asked } => (bytes as u64, asked as u64, None),
            Outcome::Failed { errno } => (0, 0, Some(errno)),
        };
        let is_output = self.family == Family::Write;
        let is_end = !is_output && bytes == 0 && asked > 0;
        let amounts = [
            (Measure::Calls, 1),
            (Measure::Bytes, bytes),
            (Measure::Size, if bytes > 0 { asked } else { 0 }),
            (Measure::Sized, (bytes > 0).into()),
            (Measure::Nanoseconds, self.call.clock_ns().saturating_sub(self.start_ns)),
            (Measure::Short, (bytes < asked && !is_end).into()),
            (Measure::Ends, is_end.into()),
            (Measure::Errors, errno.is_some().into()),
            (Measure::Interrupted, (errno == Some(libc::EINTR)).into()),
            (Measure::WouldBlock, (self.was_not_ready || errno == Some(libc::EAGAIN)).into()),
        ];
        self.call.thread.add(self.family, &amounts);
        if self.is_socket {
            self.call.thread.add(if is_output { Family::SocketWrite } else { Family::SocketRead }, &amounts);
        }
    }
}

#[inline]
pub fn seek<R>(offset: i64, original: impl FnOnce() -> R) -> R {
    timed(Family::Seek, offset.unsigned_abs(), original)
}

#[inline]
pub fn select<R>(original: impl FnOnce() -> R) -> R {
    timed(Family::Select, 0, original)
}

#[inline]
fn timed<R>(family: Family, size: u64, original: impl FnOnce() -> R) -> R {
    let Some(call) = Call::begin() else { return original() };
    let start_ns = call.clock_ns();
    let result = original();
    let nanoseconds = call.clock_ns().saturating_sub(start_ns);
    let amounts =
        [(Measure::Calls, 1), (Measure::Size, size), (Measure::Sized, 1), (Measure::Nanoseconds, nanoseconds)];
    call.thread.add(family, &amounts);
    result
}

/// Sets whether the descriptor comes from a counted open, and returns whether it did. `None` for one that has no bit.
fn mark(descriptor: c_int, is_opened: bool) -> Option<bool> {
    let index = usize::try_from(descriptor).ok()?;
    let (word, bit) = (OPENED.get(index / 64)?, 1 << (index % 64));
    let before = if is_opened { word.fetch_or(bit, Relaxed) } else { word.fetch_and(!bit, Relaxed) };
    Some(before & bit != 0)
}

#[inline]
pub fn open(original: impl FnOnce() -> c_int) -> c_int {
    let Some(call) = Call::begin() else { return original() };
    let descriptor = original();
    // A number that is marked already was closed in a way that has no hook.
    let is_one_more = mark(descriptor, true) == Some(false);
    let amounts =
        [(Measure::Calls, 1), (Measure::Errors, (descriptor < 0).into()), (Measure::StillOpen, is_one_more.into())];
    call.thread.add(Family::Open, &amounts);
    descriptor
}

/// The mark goes first: once the descriptor is closed, another thread may get its number.
#[inline]
pub fn close(descriptor: c_int, original: impl FnOnce() -> c_int) -> c_int {
    if mark(descriptor, false) == Some(true) {
        Writer::this_thread().add(Family::Open, &[(Measure::StillOpen, 1_u64.wrapping_neg())]);
    }
    original()
}
