//! The way into the recorder: it finds the calling thread's state, and refuses re-entry.
#![allow(unsafe_code)]

mod variable;

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering, compiler_fence};

use crate::process::{self, Process};
use crate::sys::{self, KeepErrno, ThreadExitHook};
use crate::thread::{Scope, Thread};

/// Stands in for the thread's state while the recorder runs, so that a signal handler or an allocator that
/// annotates cannot come in a second time. It stays after a panic, which ends recording on that thread.
const BUSY: *mut Thread = ptr::without_provenance_mut(1);

/// Counts the calls that were turned away because their thread was busy. Once there is a part, it lies in its header.
static REFUSALS: AtomicPtr<AtomicU64> = AtomicPtr::new(ptr::from_ref(&UNHEARD).cast_mut());
pub static UNHEARD: AtomicU64 = AtomicU64::new(0);

static EXIT_HOOK: OnceLock<Option<ThreadExitHook>> = OnceLock::new();

thread_local! {
    /// What the forking thread holds from just before the fork until just after it.
    static FORKING: ManuallyDrop<RefCell<Option<(process::Guard, *mut Thread)>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// What the thread's variable held, while it holds [`BUSY`].
struct Claim {
    current: &'static Cell<*mut Thread>,
    thread: *mut Thread,
}

impl Claim {
    #[inline(always)]
    fn take() -> Option<Self> {
        let current = variable::get();
        let thread = current.replace(BUSY);
        if thread == BUSY {
            // SAFETY: the pointer always comes from a `&'static`.
            unsafe { &*REFUSALS.load(Ordering::Acquire) }.fetch_add(1, Ordering::Relaxed);
            return None;
        }
        compiler_fence(Ordering::SeqCst);
        Some(Self { current, thread })
    }

    #[inline(always)]
    fn release(self) {
        compiler_fence(Ordering::SeqCst);
        self.current.set(self.thread);
    }
}

/// Whether the recorder is at work on this thread. A hook asks first, and passes such a call on without a word: it is
/// hodo's own, and reporting it would count as a refused call.
#[inline(always)]
pub fn busy() -> bool {
    variable::get().get() == BUSY
}

/// Runs `work` with what the thread's variable held, and leaves there what `work` makes of it.
#[inline(always)]
fn exclusively<R>(work: impl FnOnce(&mut *mut Thread) -> R) -> Option<R> {
    let mut claim = Claim::take()?;
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut claim.thread))).ok()?;
    claim.release();
    Some(result)
}

#[inline(always)]
pub fn with_thread<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    exclusively(|thread| {
        if thread.is_null() {
            *thread = adopt();
        }
        // SAFETY: the pointer comes from `adopt`, and `exclusively` lends it to nobody else.
        work(unsafe { &mut **thread })
    })
}

/// Like [`with_thread`], but a thread that has had no event stays unknown.
#[inline(always)]
pub fn with_known_thread<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    if variable::get().get().is_null() || busy() { None } else { with_thread(work) }
}

/// Tries `quick` on a thread that is known already, and `general` if that declines. `quick` must not panic.
#[inline(always)]
pub fn with_thread_quickly<A: Copy, R>(
    argument: A,
    quick: impl FnOnce(&mut Thread, A) -> Option<R>,
    general: impl FnOnce(&mut Thread, A) -> R,
) -> Option<R> {
    #[inline(never)]
    fn apart<A, R>(argument: A, general: impl FnOnce(&mut Thread, A) -> R) -> Option<R> {
        with_thread(|thread| general(thread, argument))
    }
    /// Moves the way to it aside.
    #[cold]
    fn declined() {}

    let current = variable::get();
    let result = lend_if_free(
        current,
        current.get(),
        #[inline(always)]
        |thread| quick(thread, argument),
    );
    if result.is_some() {
        return result;
    }
    declined();
    apart(argument, general)
}

/// Runs `work`, which must not panic, if `thread`, which was just read from `current`, is neither null nor busy.
#[inline(always)]
fn lend_if_free<R>(
    current: &'static Cell<*mut Thread>,
    thread: *mut Thread,
    work: impl FnOnce(&mut Thread) -> Option<R>,
) -> Option<R> {
    (thread > BUSY).then_some(())?;
    compiler_fence(Ordering::SeqCst);
    current.set(BUSY);
    compiler_fence(Ordering::SeqCst);
    // SAFETY: the pointer comes from `adopt`, and nobody else gets it while `current` is busy.
    let result = work(unsafe { &mut *thread });
    Claim { current, thread }.release();
    result
}

/// The usual begin and end of a function's visit on the thread that made this, without a call of any kind.
///
/// Each declines, and changes nothing, if the case is another or the recorder is at work.
pub struct Shortcut {
    current: &'static Cell<*mut Thread>,
    /// What `current` held before the latest use.
    held: Cell<*mut Thread>,
}

impl Shortcut {
    /// # Safety
    /// It does not outlive the calling thread.
    pub unsafe fn new() -> Self {
        Self { current: variable::get(), held: Cell::new(ptr::null_mut()) }
    }

    /// See [`crate::calls::enter`].
    #[inline(always)]
    pub fn enter(&self, key: usize) -> Option<Scope> {
        self.with_thread(
            #[inline(always)]
            |thread| thread.enter_call_quickly(key),
        )
    }

    /// See [`crate::calls::leave`].
    #[inline(always)]
    pub fn leave(&self, scope: Scope) -> Option<()> {
        self.with_thread(
            #[inline(always)]
            |thread| thread.leave_call_quickly(scope),
        )
    }

    /// Lets the thread record again after a signal handler has jumped out of one of the above.
    ///
    /// # Safety
    /// That call never goes on, and the recorder has not been entered otherwise.
    pub unsafe fn recover(&self) {
        if self.current.get() == BUSY {
            self.current.set(self.held.get());
        }
    }

    #[inline(always)]
    fn with_thread<R>(&self, work: impl FnOnce(&mut Thread) -> Option<R>) -> Option<R> {
        let thread = self.current.get();
        self.held.set(thread);
        lend_if_free(self.current, thread, work)
    }
}

pub fn with_process<R>(work: impl FnOnce(&mut Process) -> R) -> Option<R> {
    exclusively(|_| work(&mut process::lock()))
}

#[cold]
fn adopt() -> *mut Thread {
    let _errno = KeepErrno::new();
    let thread = Box::into_raw(Box::new(Thread::new()));
    if let Some(Some(hook)) = EXIT_HOOK.get() {
        hook.arm();
    }
    thread
}

pub fn count_refusals_in(word: &'static AtomicU64) {
    REFUSALS.store(ptr::from_ref(word).cast_mut(), Ordering::Release);
}

/// Called once, with the process's state.
pub fn install_hooks() {
    EXIT_HOOK.get_or_init(|| ThreadExitHook::new(thread_ends));
    sys::on_fork(before_fork, in_parent, in_child);
}

extern "C" fn thread_ends(_: *mut std::ffi::c_void) {
    exclusively(|thread| {
        let thread = std::mem::replace(thread, ptr::null_mut());
        if !thread.is_null() {
            // SAFETY: the pointer comes from `adopt`, and its only copy was just cleared.
            unsafe { Box::from_raw(thread) }.retire();
        }
    });
}

/// Holds the lock across the fork, so that the child does not inherit it from a thread that it does not have.
extern "C" fn before_fork() {
    let thread = variable::get().replace(BUSY);
    if thread != BUSY {
        FORKING.with(|held| held.replace(Some((process::lock(), thread))));
    }
}

extern "C" fn in_parent() {
    if let Some((guard, thread)) = FORKING.with(|held| held.take()) {
        drop(guard);
        variable::get().set(thread);
    }
}

extern "C" fn in_child() {
    let Some((mut guard, thread)) = FORKING.with(|held| held.take()) else { return };
    let epoch = guard.start_anew();
    drop(guard);
    // SAFETY: the pointer is null or comes from `adopt`, and `before_fork` took its only copy.
    if let Some(thread) = unsafe { thread.as_mut() } {
        thread.start_anew(epoch);
    }
    variable::get().set(thread);
}
