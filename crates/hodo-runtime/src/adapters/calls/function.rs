//! What all threads know of one hooked function.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::time::Duration;

use hodo_format::record::Record;
use hodo_patch::functions::live::Patch;
use hodo_record::calls::{self, Pace, ROUND};
use hodo_record::{Attribute, Scope};

use super::{MODULES, Wanted};

/// A function is throttled once it has been called this often, and its calls last less than [`TINY`] on average.
const HOT: u64 = 100_000;
const TINY: Duration = Duration::from_micros(1);

/// The functions with postponed calls, linked by `next_postponed`.
static POSTPONED: AtomicPtr<Function> = AtomicPtr::new(ptr::null_mut());

/// It lives for ever, since visits and call paths may outlast its module.
pub struct Function {
    attribute: &'static Attribute,
    name: Box<str>,
    pub is_in_c_library: bool,
    may_throttle: bool,
    is_throttled: AtomicBool,
    patch: OnceLock<Patch>,
    rounds: AtomicU64,
    /// The sum of the rounds' mean lengths.
    paces_ns: AtomicU64,
    postponed: AtomicU64,
    next_postponed: AtomicPtr<Function>,
}

impl Function {
    pub fn new(attribute: &'static Attribute, wanted: &Wanted<'_>, is_in_c_library: bool) -> &'static Self {
        Box::leak(Box::new(Self {
            attribute,
            name: wanted.name.into(),
            is_in_c_library,
            may_throttle: wanted.may_throttle,
            is_throttled: AtomicBool::new(false),
            patch: OnceLock::new(),
            rounds: AtomicU64::new(0),
            paces_ns: AtomicU64::new(0),
            postponed: AtomicU64::new(0),
            next_postponed: AtomicPtr::default(),
        }))
    }

    #[inline(always)]
    pub fn key(&'static self) -> usize {
        ptr::from_ref(self) as usize
    }

    /// # Safety
    /// The key is a function's.
    #[inline(always)]
    pub unsafe fn with_key(key: usize) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { &*(key as *const Self) }
    }

    pub fn keep(&'static self, patch: Patch) -> &'static Self {
        _ = self.patch.set(patch);
        self
    }

    #[inline(always)]
    pub fn is_throttled(&self) -> bool {
        self.is_throttled.load(Relaxed)
    }

    pub fn enter(&'static self) -> Scope {
        calls::enter(self.attribute, self.key(), self.name.as_bytes())
    }

    /// Ends a visit that a jump or an exception has left, or that was never timed.
    pub fn drop_visit(&self) {
        calls::leave(self.attribute, self.name.as_bytes());
    }

    /// Counts a call whose time stays with the caller.
    pub fn count_untimed(&'static self) {
        self.enter();
        self.drop_visit();
    }

    /// Ends the visit of a function that is returning, and whose module is therefore loaded.
    pub fn leave(&self) {
        let Some(Pace(mean)) = calls::leave(self.attribute, self.name.as_bytes()).filter(|_| self.may_throttle) else {
            return;
        };
        let mean_ns = mean.as_nanos() as u64;
        let (rounds, paces_ns) =
            (self.rounds.fetch_add(1, Relaxed) + 1, self.paces_ns.fetch_add(mean_ns, Relaxed) + mean_ns);
        if rounds * ROUND >= HOT
            && Duration::from_nanos(paces_ns / rounds) < TINY
            && !self.is_throttled.swap(true, Relaxed)
        {
            hodo_record::append([Record::Throttled(self.name.as_ref().into())]);
            // If the jump must stay, the handlers pass the function by.
            if let (Some(patch), Ok(_lock)) = (self.patch.get(), MODULES.try_lock()) {
                // SAFETY: the module is loaded, and the lock is held.
                unsafe { patch.undo() };
            }
        }
    }

    /// Notes a call from a signal handler that has interrupted the recorder.
    pub fn postpone(&'static self) {
        if self.postponed.fetch_add(1, SeqCst) == 0 {
            _ = POSTPONED.fetch_update(SeqCst, SeqCst, |first| {
                self.next_postponed.store(first, SeqCst);
                Some(ptr::from_ref(self).cast_mut())
            });
        }
    }

    /// Counts all postponed calls where the calling thread is.
    pub fn count_postponed() {
        Self::take_postponed(Self::count_untimed);
    }

    /// Empties the list, with one `each` for each call.
    pub fn take_postponed(each: fn(&'static Self)) {
        let mut next = POSTPONED.swap(ptr::null_mut(), SeqCst);
        // SAFETY: the list holds only functions.
        while let Some(function) = unsafe { next.as_ref::<'static>() } {
            next = function.next_postponed.load(SeqCst);
            (0..function.postponed.swap(0, SeqCst)).for_each(|_| each(function));
        }
    }
}
