//! The overflow signal. One that interrupts a call into the library waits for the end of that call.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{io, mem, ptr};

use hodo_record::KeepErrno;

use crate::papi::error::{Code, Result};
use crate::papi::sets::NO_SET;
use crate::papi::{entry, threads};

/// A call is short, so more can come only with a threshold below the cost of a signal.
const MOST_WAITING: usize = 16;

static TIMER_NS: AtomicI32 = AtomicI32::new(10_000_000);

#[derive(Clone, Copy)]
pub enum Cause {
    Counter { set: c_int, descriptor: c_int },
    Timer { set: c_int },
}

thread_local! {
    /// The set whose counters signal this thread.
    static SIGNALLING: Cell<c_int> = const { Cell::new(NO_SET) };
    static WAITING: [Cell<Option<Cause>>; MOST_WAITING] = const { [const { Cell::new(None) }; MOST_WAITING] };
}

/// The start of a `siginfo_t` for a descriptor.
#[repr(C)]
struct PollInfo {
    header: [c_int; 3],
    band: c_long,
    descriptor: c_int,
}

pub fn number() -> c_int {
    libc::SIGRTMIN() + 2
}

pub fn timer_ns() -> c_int {
    TIMER_NS.load(Relaxed)
}

pub fn set_timer_ns(ns: c_int) {
    TIMER_NS.store(ns, Relaxed);
}

fn check(status: c_int, what: &str) -> Result {
    match status {
        0 => Ok(()),
        _ => Err(Code::System.because(format!("cannot {what}: {}", io::Error::last_os_error()))),
    }
}

/// The handler stays for good: a signal may be on its way when a set stops, and would end the process.
pub fn install() -> Result {
    // SAFETY: zeros are a valid `sigaction`, and this library is never unloaded.
    let status = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(number(), &action, ptr::null_mut())
    };
    check(status, "handle the overflow signal")
}

/// A set is about to start on this thread. What its events have signalled so far was hodo's own doing.
pub fn expect(set: c_int, from_counters: bool) {
    if from_counters {
        SIGNALLING.set(set);
        WAITING.with(|waiting| waiting.iter().for_each(|cause| cause.set(None)));
    }
}

/// Brings up the signals that have waited, with a context of their own.
#[cold]
pub fn raise_again() {
    // SAFETY: the handler is installed, since it asked for this.
    unsafe { libc::raise(number()) };
}

extern "C" fn handle(_: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let _errno = KeepErrno::new();
    let cause = match info.si_code {
        // SAFETY: a timer's signal has a value.
        libc::SI_TIMER => Some(Cause::Timer { set: unsafe { info.si_value() }.sival_ptr.addr() as c_int }),
        1.. => {
            // SAFETY: the kernel sends a real-time signal with a positive code only for a descriptor.
            let descriptor = unsafe { &*ptr::from_ref(info).cast::<PollInfo>() }.descriptor;
            Some(Cause::Counter { set: SIGNALLING.get(), descriptor })
        }
        _ => None,
    };
    if entry::is_inside() {
        WAITING.with(|waiting| waiting.iter().find(|place| place.get().is_none()).map(|place| place.set(cause)));
        return entry::await_end();
    }
    #[cfg(target_arch = "x86_64")]
    let address = context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    let address = context.uc_mcontext.pc as usize;
    let waiting = WAITING.with(|waiting| waiting.each_ref().map(Cell::take));
    for cause in waiting.into_iter().chain([cause]).flatten() {
        super::act(cause, address, ptr::from_mut(context).cast());
    }
}

/// Signals the thread that makes it, as that uses CPU time.
pub struct Timer {
    id: usize,
    /// While it is paused, the time to its next signal, or zero for a whole period.
    left: Option<libc::timespec>,
}

const NEVER: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 0 };

impl Timer {
    /// It is paused.
    pub fn new(set: c_int) -> Result<Self> {
        // SAFETY: zeros are a valid `sigevent`.
        let mut event: libc::sigevent = unsafe { mem::zeroed() };
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, number());
        event.sigev_notify_thread_id = threads::kernel_id();
        event.sigev_value.sival_ptr = ptr::without_provenance_mut(set as usize);
        let mut id = ptr::null_mut();
        // SAFETY: both pointers are valid for the call.
        check(unsafe { libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut id) }, "make a timer")?;
        Ok(Self { id: id.expose_provenance(), left: Some(NEVER) })
    }

    pub fn set_running(&mut self, running: bool) -> Result {
        let ns = i64::from(timer_ns());
        let period = libc::timespec { tv_sec: ns / 1_000_000_000, tv_nsec: ns % 1_000_000_000 };
        let next = match (running, self.left) {
            (true, Some(libc::timespec { tv_sec: 0, tv_nsec: 0 })) => period,
            (true, Some(left)) => left,
            (false, None) => NEVER,
            _ => return Ok(()),
        };
        let schedule = libc::itimerspec { it_interval: period, it_value: next };
        let (id, mut before) = (ptr::with_exposed_provenance_mut(self.id), schedule);
        // SAFETY: the timer is live, and both schedules are valid for the call.
        check(unsafe { libc::timer_settime(id, 0, &schedule, &mut before) }, "set a timer")?;
        self.left = (!running).then_some(before.it_value);
        Ok(())
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is live.
        unsafe { libc::timer_delete(ptr::with_exposed_provenance_mut(self.id)) };
    }
}
