//! Counts the waits for locks, conditions and threads. A lock that is free is taken without a word.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::adapters::PTHREAD;
use hodo_patch::{Hook, Original};
use hodo_record::{Attribute, KeepErrno, Scope};
use libc::{clockid_t, pthread_mutex_t, pthread_rwlock_t, pthread_spinlock_t, pthread_t, sem_t, timespec};

use super::symbols::symbol;
use super::workers::is_runtime;

enum Attempt {
    Taken,
    /// It is not taken, but can be had at once.
    Free,
    Busy,
}
use Attempt::{Busy, Free, Taken};

static FUNCTION: OnceLock<&Attribute> = OnceLock::new();

/// Where glibc's 64-bit mutex has its kind, in `int`s, and the bit of a robust one.
const KIND: usize = 4;
const ROBUST: i32 = 16;
/// The bits of a robust mutex's first `int` that name its owner.
const OWNER: i32 = 0x3fff_ffff;

/// glibc's `struct _pthread_cleanup_buffer`.
type Cleanup = [usize; 4];

unsafe extern "C" {
    fn _pthread_cleanup_push(buffer: *mut Cleanup, routine: unsafe extern "C" fn(*mut Scope), scope: *mut Scope);
    fn _pthread_cleanup_pop(buffer: *mut Cleanup, execute: c_int);
}

unsafe extern "C-unwind" {
    safe fn pthread_testcancel();
}

pub fn start() -> Result<(), String> {
    super::can_intercept()?;
    let attribute = super::path_attribute(PTHREAD.attributes[0]).ok_or(super::NO_ATTRIBUTES)?;
    FUNCTION.get_or_init(|| attribute);
    hodo_patch::install(HOOKS);
    Ok(())
}

/// Each line is a function, and an attempt to do its work without waiting.
macro_rules! hooks {
    ($($name:ident($($argument:ident: $kind:ty),*) => $attempt:expr;)*) => {
        static HOOKS: &[Hook] = &[$({
            static ORIGINAL: Original<unsafe extern "C-unwind" fn($($kind),*) -> c_int> = Original::new();
            unsafe extern "C-unwind" fn hook($($argument: $kind),*) -> c_int {
                // SAFETY: the arguments are the program's.
                unsafe {
                    match $attempt {
                        Taken => 0,
                        Free => ORIGINAL.get()($($argument),*),
                        Busy => wait(stringify!($name), move || ORIGINAL.get()($($argument),*)),
                    }
                }
            }
            // SAFETY: the type is that of the C library's function.
            unsafe { Hook::new(symbol!($name), &ORIGINAL, hook) }.sparing(is_runtime)
        }),*];
    };
}

hooks! {
    pthread_mutex_lock(mutex: *mut pthread_mutex_t) => try_mutex(mutex);
    pthread_mutex_timedlock(mutex: *mut pthread_mutex_t, end: *const timespec) => try_mutex(mutex);
    pthread_mutex_clocklock(mutex: *mut pthread_mutex_t, clock: clockid_t, end: *const timespec)
        => if_valid(clock, end, || try_mutex(mutex));
    pthread_rwlock_rdlock(lock: *mut pthread_rwlock_t) => taken(libc::pthread_rwlock_tryrdlock(lock));
    pthread_rwlock_wrlock(lock: *mut pthread_rwlock_t) => taken(libc::pthread_rwlock_trywrlock(lock));
    pthread_rwlock_timedrdlock(lock: *mut pthread_rwlock_t, end: *const timespec)
        => if_valid(libc::CLOCK_REALTIME, end, || taken(libc::pthread_rwlock_tryrdlock(lock)));
    pthread_rwlock_timedwrlock(lock: *mut pthread_rwlock_t, end: *const timespec)
        => if_valid(libc::CLOCK_REALTIME, end, || taken(libc::pthread_rwlock_trywrlock(lock)));
    pthread_rwlock_clockrdlock(lock: *mut pthread_rwlock_t, clock: clockid_t, end: *const timespec)
        => if_valid(clock, end, || taken(libc::pthread_rwlock_tryrdlock(lock)));
    pthread_rwlock_clockwrlock(lock: *mut pthread_rwlock_t, clock: clockid_t, end: *const timespec)
        => if_valid(clock, end, || taken(libc::pthread_rwlock_trywrlock(lock)));
    pthread_spin_lock(lock: *mut pthread_spinlock_t) => taken(libc::pthread_spin_trylock(lock));
    sem_wait(semaphore: *mut sem_t) => try_semaphore(semaphore);
    sem_timedwait(semaphore: *mut sem_t, end: *const timespec)
        => if_valid(libc::CLOCK_REALTIME, end, || try_semaphore(semaphore));
    sem_clockwait(semaphore: *mut sem_t, clock: clockid_t, end: *const timespec)
        => if_valid(clock, end, || take_semaphore(semaphore));
    // On x86-64, each of these two has an old version for another layout.
    pthread_cond_wait(condition: *mut c_void, mutex: *mut pthread_mutex_t) => Busy;
    pthread_cond_wait(condition: *mut c_void, mutex: *mut pthread_mutex_t) => Busy;
    pthread_cond_timedwait(condition: *mut c_void, mutex: *mut pthread_mutex_t, end: *const timespec) => Busy;
    pthread_cond_timedwait(condition: *mut c_void, mutex: *mut pthread_mutex_t, end: *const timespec) => Busy;
    pthread_cond_clockwait(condition: *mut c_void, mutex: *mut pthread_mutex_t, clock: clockid_t, end: *const timespec)
        => Busy;
    pthread_barrier_wait(barrier: *mut c_void) => Busy;
    pthread_join(thread: pthread_t, result: *mut c_void) => Busy;
    pthread_timedjoin_np(thread: pthread_t, result: *mut c_void, end: *const timespec) => Busy;
    pthread_clockjoin_np(thread: pthread_t, result: *mut c_void, clock: clockid_t, end: *const timespec) => Busy;
}

/// After a failure, the real call says what is wrong.
#[inline(always)]
fn taken(error: c_int) -> Attempt {
    if error == 0 { Taken } else { Busy }
}

/// A bad deadline is an error even if the lock is free.
#[inline(always)]
unsafe fn if_valid(clock: clockid_t, end: *const timespec, attempt: impl FnOnce() -> Attempt) -> Attempt {
    // SAFETY: the program passes a deadline or null.
    let is_time = unsafe { end.as_ref() }.is_some_and(|end| (0..1_000_000_000).contains(&end.tv_nsec));
    if is_time && matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_MONOTONIC) { attempt() } else { Busy }
}

#[inline(always)]
unsafe fn try_mutex(mutex: *mut pthread_mutex_t) -> Attempt {
    // SAFETY: the program passes a mutex.
    unsafe {
        let word = |index| AtomicI32::from_ptr(mutex.cast::<i32>().add(index)).load(Relaxed);
        if word(KIND) & ROBUST == 0 {
            return taken(libc::pthread_mutex_trylock(mutex));
        }
        // glibc's attempt leaves a mutex locked for good if it is not recoverable.
        if word(0) & OWNER == 0 { Free } else { Busy }
    }
}

/// These calls are cancellation points even if they need not wait.
unsafe fn try_semaphore(semaphore: *mut sem_t) -> Attempt {
    pthread_testcancel();
    // SAFETY: the caller passes a semaphore.
    unsafe { take_semaphore(semaphore) }
}

unsafe fn take_semaphore(semaphore: *mut sem_t) -> Attempt {
    let _errno = KeepErrno::new();
    // SAFETY: the caller passes a semaphore.
    taken(unsafe { libc::sem_trywait(semaphore) })
}

/// The wait also ends if the thread is cancelled in it, before the program's own handlers run.
#[inline(never)]
fn wait(name: &str, call: impl FnOnce() -> c_int + Copy) -> c_int {
    unsafe extern "C" fn end(scope: *mut Scope) {
        // SAFETY: the frame that holds the scope is still there.
        FUNCTION.get().inspect(|attribute| hodo_record::leave(attribute, unsafe { *scope }));
    }
    let Some(attribute) = FUNCTION.get().filter(|_| !hodo_record::busy()) else { return call() };
    let (mut scope, mut cleanup) = (hodo_record::enter(attribute, name.as_bytes()), Cleanup::default());
    // SAFETY: the handler is removed before its buffer and argument go, by the second call or by the C library.
    unsafe {
        _pthread_cleanup_push(&raw mut cleanup, end, &raw mut scope);
        let result = call();
        _pthread_cleanup_pop(&raw mut cleanup, 1);
        result
    }
}
