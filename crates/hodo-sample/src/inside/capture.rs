//! The signal handler and the slots that it fills.
//!
//! The handler may interrupt anything, so it takes no lock, allocates nothing and cannot fault.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::{io, mem, ptr};

use memmap2::{MmapMut, MmapRaw};

use super::stack_copy::{self, Method};
use crate::arch::{self, Registers};
use crate::code::Snapshot;
use crate::os;

/// Ignored by default, so one that is still pending after `exec` does no harm.
pub(super) const SIGNAL: c_int = libc::SIGURG;
/// Tells the signals of our timers from the program's own.
pub(super) const TIMER_MARK: usize = u64::from_le_bytes(*b"hodo cpu") as usize;

const SLOT_STACK_BYTES: usize = 64 << 10;
const SLOTS_PER_CPU: usize = 32;

const FREE: u8 = 0;
const WRITING: u8 = 1;
const READY: u8 = 2;

static POOL: OnceLock<Pool> = OnceLock::new();

/// The handler that the program had, or `SIG_DFL`.
static PREVIOUS_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static PREVIOUS_TAKES_INFO: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
struct Header {
    tid: u32,
    time_ns: u64,
    periods: u64,
    registers: Registers,
    stack_length: usize,
}

struct Slot {
    state: AtomicU8,
    header: UnsafeCell<Header>,
}

// SAFETY: a slot's header and stack belong to the handler that has set WRITING, and to the reader while READY.
unsafe impl Sync for Slot {}

/// Never freed, as a handler may run at any time. Stacks take memory only once they are written.
pub(super) struct Pool {
    slots: Box<[Slot]>,
    stacks: MmapRaw,
    stack_bytes: AtomicUsize,
    kernel_copies: AtomicBool,
    dropped_periods: AtomicU64,
}

pub(super) struct Capture<'a> {
    pub time_ns: u64,
    /// The kernel looks at CPU timers only at its tick, so several periods may have passed.
    pub periods: u64,
    pub snapshot: Snapshot<'a>,
}

/// The right to read the slots.
pub(super) struct Reader(&'static Pool);

/// The process in which a `Reader` exists. A forked child inherits the value, but not the reading thread.
static READER_PID: AtomicU64 = AtomicU64::new(0);

impl Reader {
    /// `None` if this process has a reader already.
    pub fn acquire(stack_bytes: usize) -> io::Result<Option<Self>> {
        let pool = match POOL.get() {
            Some(pool) => pool,
            None => {
                let pool = Pool::new()?;
                POOL.get_or_init(|| pool)
            }
        };
        let pid = std::process::id().into();
        let previous = READER_PID.swap(pid, Acquire);
        if previous == pid {
            return Ok(None);
        }
        // After a fork, the handlers that were writing are gone with their threads.
        let is_stale = |slot: &&Slot| previous != 0 || slot.state.load(Acquire) == READY;
        pool.slots.iter().filter(is_stale).for_each(|slot| slot.state.store(FREE, Release));
        pool.dropped_periods.store(0, Relaxed);
        pool.stack_bytes.store(stack_bytes.min(SLOT_STACK_BYTES), Relaxed);
        pool.kernel_copies.store(Method::best() == Method::Kernel, Relaxed);
        Ok(Some(Self(pool)))
    }

    /// The slots that are ready now, oldest first.
    pub fn ready(&self) -> Vec<usize> {
        let mut ready: Vec<_> = (0..self.0.slots.len()).filter_map(|at| Some((self.header(at)?.time_ns, at))).collect();
        ready.sort_unstable();
        ready.into_iter().map(|(_, index)| index).collect()
    }

    /// Shows a slot to `read`, if it is ready, and frees it.
    pub fn take(&mut self, index: usize, read: impl FnOnce(&Capture<'_>)) {
        let Some(Header { tid, time_ns, periods, registers, stack_length }) = self.header(index) else { return };
        // SAFETY: the slot is READY, so it is ours until we free it below, and the length is within its stack.
        let stack = unsafe { std::slice::from_raw_parts(self.0.stack(index), stack_length) };
        read(&Capture { time_ns, periods, snapshot: Snapshot { tid, registers, stack } });
        self.0.slots[index].state.store(FREE, Release);
    }

    /// The periods that found no free slot since the last call.
    pub fn take_dropped(&self) -> u64 {
        self.0.dropped_periods.swap(0, Relaxed)
    }

    fn header(&self, index: usize) -> Option<Header> {
        let slot = &self.0.slots[index];
        // SAFETY: no handler touches a READY slot, and only this reader frees one.
        (slot.state.load(Acquire) == READY).then(|| unsafe { *slot.header.get() })
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        READER_PID.store(0, Release);
    }
}

impl Pool {
    fn new() -> io::Result<Self> {
        let count = (os::allowed_cpus()?.len() * SLOTS_PER_CPU).clamp(256, 4096);
        let header = Header { tid: 0, time_ns: 0, periods: 0, registers: [0; _], stack_length: 0 };
        Ok(Self {
            slots: (0..count).map(|_| Slot { state: AtomicU8::new(FREE), header: UnsafeCell::new(header) }).collect(),
            stacks: MmapMut::map_anon(count * SLOT_STACK_BYTES)?.into(),
            stack_bytes: AtomicUsize::new(0),
            kernel_copies: AtomicBool::new(false),
            dropped_periods: AtomicU64::new(0),
        })
    }

    fn stack(&self, index: usize) -> *mut u8 {
        self.stacks.as_mut_ptr().wrapping_add(index * SLOT_STACK_BYTES)
    }

    fn capture(&self, registers: Registers, periods: u64) {
        let tid = os::thread_id();
        // Threads start their search apart, so that they seldom compete for a slot.
        let first = tid as usize * 8 % self.slots.len();
        let claim = |&index: &usize| self.slots[index].state.compare_exchange(FREE, WRITING, Acquire, Relaxed).is_ok();
        let Some(index) = (first..self.slots.len()).chain(0..first).find(claim) else {
            self.dropped_periods.fetch_add(periods, Relaxed);
            return;
        };
        let time_ns = os::monotonic_ns();
        let method = if self.kernel_copies.load(Relaxed) { Method::Kernel } else { Method::Probing };
        // SAFETY: we have claimed the slot, and with it its stack; `stack_bytes` is at most a slot's size.
        let stack = unsafe { std::slice::from_raw_parts_mut(self.stack(index), self.stack_bytes.load(Relaxed)) };
        let stack_length = stack_copy::copy(method, tid, registers[arch::SP] as usize, stack);
        // SAFETY: as above.
        unsafe { *self.slots[index].header.get() = Header { tid, time_ns, periods, registers, stack_length } };
        self.slots[index].state.store(READY, Release);
    }
}

/// The start of `siginfo_t`, as a POSIX timer fills it.
#[repr(C)]
struct TimerInfo {
    _signal: c_int,
    _errno: c_int,
    code: c_int,
    _padding: c_int,
    _timer: c_int,
    overruns: c_int,
    value: usize,
}

type InfoHandler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a whole `siginfo_t`. A program that chains to us as to a plain handler cannot: it
    // would have seen SA_SIGINFO.
    let timer = unsafe { info.cast::<TimerInfo>().as_ref() };
    let Some(timer) = timer.filter(|timer| timer.code == libc::SI_TIMER && timer.value == TIMER_MARK) else {
        return pass_on(signal, info, context);
    };
    // SAFETY: the kernel passes the interrupted state as a `ucontext_t`.
    let (Some(pool), Some(context)) = (POOL.get(), unsafe { context.cast::<libc::ucontext_t>().as_ref() }) else {
        return;
    };
    // SAFETY: this is the calling thread's errno.
    let errno = unsafe { *libc::__errno_location() };
    pool.capture(arch::registers_from_signal(&context.uc_mcontext), 1 + timer.overruns.max(0) as u64);
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    match PREVIOUS_HANDLER.load(Acquire) {
        libc::SIG_DFL | libc::SIG_IGN => {}
        // SAFETY: the program installed this address as a handler with SA_SIGINFO.
        handler if PREVIOUS_TAKES_INFO.load(Relaxed) => unsafe {
            mem::transmute::<usize, InfoHandler>(handler)(signal, info, context)
        },
        // SAFETY: the program installed this address as a plain handler.
        handler => unsafe { mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal) },
    }
}

fn current_action() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the call only writes to it.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(SIGNAL, ptr::null(), &mut action);
        action
    }
}

pub(super) fn handler_is_installed() -> bool {
    current_action().sa_sigaction == handle as InfoHandler as usize
}

/// Installs the handler for good, since the program may chain to it later. Returns `false` if it was installed once
/// and has been replaced by another: that one may chain to it, and chaining back would go round in a circle.
pub(super) fn install_handler() -> io::Result<bool> {
    static WAS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if handler_is_installed() {
        return Ok(true);
    }
    let mut action = current_action();
    let program_has_handler = !matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN);
    if WAS_INSTALLED.swap(true, Relaxed) && program_has_handler {
        return Ok(false);
    }
    PREVIOUS_TAKES_INFO.store(action.sa_flags & libc::SA_SIGINFO != 0, Relaxed);
    PREVIOUS_HANDLER.store(action.sa_sigaction, Release);
    // The program's handler keeps its mask and its stack. Without one, keep out handlers that might never return.
    if !program_has_handler {
        // SAFETY: the set is valid for writing.
        unsafe { libc::sigfillset(&mut action.sa_mask) };
    }
    action.sa_flags = action.sa_flags & libc::SA_ONSTACK | libc::SA_SIGINFO | libc::SA_RESTART;
    action.sa_sigaction = handle as InfoHandler as usize;
    // SAFETY: `handle` has the signature that SA_SIGINFO demands, and is safe in a signal.
    if unsafe { libc::sigaction(SIGNAL, &action, ptr::null_mut()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(true)
}
