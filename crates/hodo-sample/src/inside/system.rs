//! Timers, signal masks and the descriptor table.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::time::Duration;
use std::{io, mem, ptr};

use super::capture::{SIGNAL, TIMER_MARK};
use crate::procfs;

/// The clock of a thread's CPU time, in the kernel's encoding. Unlike `pthread_getcpuclockid`, this needs only the id.
pub(super) fn cpu_clock(tid: u32) -> libc::clockid_t {
    const PER_THREAD: i32 = 4;
    const SCHEDULER_TIME: i32 = 2;
    !(tid as i32) << 3 | PER_THREAD | SCHEDULER_TIME
}

/// Signals a thread whenever it has used another period of CPU time. Neither `fork` nor `exec` keeps it.
pub(super) struct Timer(c_int);

impl Timer {
    pub fn start(tid: u32, period: Duration) -> io::Result<Self> {
        // SAFETY: all zeros is a valid `sigevent`.
        let mut event: libc::sigevent = unsafe { mem::zeroed() };
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = tid as c_int;
        event.sigev_signo = SIGNAL;
        event.sigev_value.sival_ptr = ptr::without_provenance_mut(TIMER_MARK);
        let mut id: c_int = 0;
        // SAFETY: both pointers are valid for the call.
        if unsafe { libc::syscall(libc::SYS_timer_create, cpu_clock(tid), &raw const event, &raw mut id) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let timer = Self(id);
        let period = libc::timespec { tv_sec: period.as_secs() as _, tv_nsec: period.subsec_nanos().into() };
        let schedule = libc::itimerspec { it_interval: period, it_value: period };
        // SAFETY: the schedule is valid for the call, and the old one is not asked for.
        if unsafe { libc::syscall(libc::SYS_timer_settime, id, 0, &raw const schedule, 0_usize) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(timer)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: takes no pointer, and the timer is ours.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}

/// The signals that a thread had blocked.
#[derive(Clone, Copy)]
pub(super) struct SignalMask(libc::sigset_t);

impl SignalMask {
    /// Blocks all signals in the calling thread, and returns its former mask.
    pub fn block_all() -> Self {
        // SAFETY: all zeros is a valid set, and both sets are valid for the calls.
        unsafe {
            let (mut all, mut former) = (mem::zeroed(), mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut former);
            Self(former)
        }
    }

    pub fn apply(&self) {
        // SAFETY: the set is valid for the call.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

/// Gives the calling thread an empty descriptor table of its own, where the kernel allows it. The files that it opens
/// then never take a number that the program expects, and the program cannot close them.
pub(super) fn leave_descriptor_table() {
    // SAFETY: only this thread's copies are closed, and it uses none of them. (Linux 5.9 and later.)
    if unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE) } == 0 {
        return;
    }
    // Copies that stayed open would keep the program's pipes from closing, so they must be listable.
    // SAFETY: takes no pointer.
    if !procfs::own_descriptors().is_empty() && unsafe { libc::unshare(libc::CLONE_FILES) } == 0 {
        for descriptor in procfs::own_descriptors() {
            // SAFETY: as for `close_range`.
            unsafe { libc::close(descriptor as c_int) };
        }
    }
}
