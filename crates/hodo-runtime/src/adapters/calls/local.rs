//! A thread's state, found without a call, and lent to one event at a time.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicUsize, compiler_fence};

use hodo_patch::functions::live::{thread_pointer, undisturbed};
use hodo_record::calls::Shortcut;
use hodo_record::{KeepErrno, ThreadExitHook};

use super::function::Function;
use super::stack::{self, Stack};

const IDLE: usize = 0;
/// Signals wait meanwhile, so whatever is called is called by hodo.
const GENERAL: usize = 1;

pub struct State {
    pub stack: Stack,
    pub recorder: Shortcut,
}

pub struct Local {
    /// [`IDLE`], [`GENERAL`], or the stack position of the event that is being handled the quick way.
    activity: Cell<usize>,
    has_postponed: Cell<bool>,
    state: UnsafeCell<ManuallyDrop<Option<State>>>,
}

thread_local! {
    static LOCAL: Local = const {
        Local { activity: Cell::new(IDLE), has_postponed: Cell::new(false), state: UnsafeCell::new(ManuallyDrop::new(None)) }
    };
}

/// From the thread pointer to [`LOCAL`]. Zero if threads differ in that, as when this library came through `dlopen`.
static DISTANCE: AtomicUsize = AtomicUsize::new(0);
static EXIT_HOOK: OnceLock<Option<ThreadExitHook>> = OnceLock::new();

pub fn prepare() {
    EXIT_HOOK.get_or_init(|| ThreadExitHook::new(thread_ends));
    let (mut size, mut alignment) = (0, 0);
    // SAFETY: glibc's function of this name fills in two sizes.
    unsafe {
        let describe = libc::dlsym(libc::RTLD_DEFAULT, c"_dl_get_tls_static_info".as_ptr());
        let describe: Option<extern "C" fn(&mut usize, &mut usize)> = std::mem::transmute(describe);
        describe.inspect(|describe| describe(&mut size, &mut alignment));
    }
    let distance = LOCAL.with(ptr::from_ref).addr().wrapping_sub(thread_pointer());
    // The variables lie on one side of the pointer, so the size is counted in that direction.
    if (if cfg!(target_arch = "x86_64") { distance.wrapping_neg() } else { distance }) < size {
        DISTANCE.store(distance, Relaxed);
    }
}

pub fn is_at_fixed_distance() -> bool {
    DISTANCE.load(Relaxed) != 0
}

extern "C" fn thread_ends(_: *mut c_void) {
    // The visits that `pthread_exit` or a cancellation has left end here.
    undisturbed(|| {
        Local::find()?.generally(usize::MAX, |state| state.stack.drop_to(0));
        // SAFETY: no event is under way.
        muted(|| LOCAL.with(|local| unsafe { &mut *local.state.get() }.take()).map(drop))
    });
}

/// Runs `work` without counting the calls that it makes.
pub fn muted<R>(work: impl FnOnce() -> R) -> R {
    undisturbed(|| {
        let before = LOCAL.with(|local| local.activity.replace(GENERAL));
        let result = work();
        LOCAL.with(|local| local.activity.set(before));
        result
    })
}

impl Local {
    /// # Safety
    /// [`is_at_fixed_distance`] holds.
    #[inline(always)]
    pub unsafe fn at_fixed_distance() -> &'static Self {
        // SAFETY: the caller's promise. The variable has no destructor, and the type cannot leave its thread.
        unsafe { &*(thread_pointer().wrapping_add(DISTANCE.load(Relaxed)) as *const Self) }
    }

    /// Nothing while the loader is making room for it, for which it may call a hooked `malloc`.
    #[inline(always)]
    pub fn find() -> Option<&'static Self> {
        // SAFETY: just checked.
        if is_at_fixed_distance() { Some(unsafe { Self::at_fixed_distance() }) } else { Self::ask_loader() }
    }

    #[inline(never)]
    fn ask_loader() -> Option<&'static Self> {
        const PLACES: usize = 1021;
        static ASKING: [AtomicUsize; PLACES] = [const { AtomicUsize::new(0) }; PLACES];
        let (thread, _errno) = (thread_pointer(), KeepErrno::new());
        let place = &ASKING[thread % PLACES];
        let noted = place.compare_exchange(0, thread, SeqCst, SeqCst);
        (noted != Err(thread)).then_some(())?;
        let local = std::hint::black_box(LOCAL.with(ptr::from_ref));
        if noted.is_ok() {
            place.store(0, SeqCst);
        }
        // SAFETY: the variable has no destructor, and the type cannot leave its thread.
        Some(unsafe { &*local })
    }

    /// Handles the event at `position` with `work`, which calls nothing, unless the case is unusual.
    #[inline(always)]
    pub fn quickly<R>(&self, position: usize, work: impl FnOnce(&mut State) -> Option<R>) -> Option<R> {
        (self.activity.get() == IDLE && !self.has_postponed.get()).then_some(())?;
        self.activity.set(position);
        compiler_fence(SeqCst);
        // SAFETY: while the thread is active, nothing else borrows the state.
        let result = match unsafe { &mut **self.state.get() } {
            Some(state) => work(state),
            None => None,
        };
        compiler_fence(SeqCst);
        self.activity.set(IDLE);
        result
    }

    /// Handles the event at `position`, unless it has interrupted another. Signals must be waiting.
    pub fn generally<R>(&self, position: usize, work: impl FnOnce(&mut State) -> R) -> Option<R> {
        let before = self.activity.replace(GENERAL);
        if before == GENERAL {
            return None;
        }
        let _errno = KeepErrno::new();
        let was_left = before != IDLE && stack::lies_below(before, position, &stack::signal_stack());
        if before != IDLE && !was_left {
            self.activity.set(before);
            return None;
        }
        // SAFETY: no other event is under way, or a signal handler has jumped out of it.
        let state = unsafe { &mut **self.state.get() };
        if was_left {
            // SAFETY: that event was a quick one.
            state.iter().for_each(|state| unsafe { state.recorder.recover() });
        }
        let result = (!hodo_record::busy()).then(|| {
            if state.is_none() {
                EXIT_HOOK.get().into_iter().flatten().for_each(ThreadExitHook::arm);
                // SAFETY: it lies in the thread's own variable.
                *state = Stack::new().map(|stack| State { stack, recorder: unsafe { Shortcut::new() } });
            }
            if self.has_postponed.take() {
                Function::count_postponed();
            }
            state.as_mut().map(work)
        });
        self.activity.set(IDLE);
        result?
    }

    /// Sees to a call that [`Self::generally`] has turned away: it comes from hodo, or from a signal handler.
    pub fn postpone(&self, function: &'static Function) {
        let is_own = match self.activity.get() {
            IDLE => function.is_in_c_library,
            activity => activity == GENERAL,
        };
        if !is_own {
            function.postpone();
            self.has_postponed.set(true);
        }
    }
}
