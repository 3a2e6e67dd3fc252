//! The bytes in use. A thread keeps small changes to itself, so that threads do not fight over one cache line.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_record::{KeepErrno, ThreadExitHook};

/// How far a thread's changes may add up before the others see them.
const MOST_UNTOLD: i64 = 64 << 10;

#[repr(align(128))]
struct Alone(AtomicI64);

static TOLD: Alone = Alone(AtomicI64::new(0));
static EXIT_HOOK: OnceLock<Option<ThreadExitHook>> = OnceLock::new();

struct Own {
    untold: Cell<i64>,
    /// Zero before the thread's first change and after its end, when it tells of each at once.
    allowance: Cell<i64>,
    is_known: Cell<bool>,
}

thread_local! {
    static OWN: Own = const { Own { untold: Cell::new(0), allowance: Cell::new(0), is_known: Cell::new(false) } };
}

pub(super) fn prepare() {
    EXIT_HOOK.get_or_init(|| ThreadExitHook::new(thread_ends));
}

/// Returns the level after the change.
#[inline(always)]
pub(super) fn change(bytes: i64) -> u64 {
    OWN.with(|own| {
        own.untold.set(own.untold.get() + bytes);
        if own.untold.get().abs() >= own.allowance.get() {
            tell(own);
        }
        own.level()
    })
}

/// The level as the calling thread sees it.
pub fn now() -> u64 {
    OWN.with(Own::level)
}

impl Own {
    #[inline(always)]
    fn level(&self) -> u64 {
        // One thread may have told of freeing what another has not told of yet.
        (TOLD.0.load(Relaxed) + self.untold.get()).max(0).cast_unsigned()
    }
}

#[inline(never)]
fn tell(own: &Own) {
    TOLD.0.fetch_add(own.untold.take(), Relaxed);
    if let (false, Some(Some(hook))) = (own.is_known.replace(true), EXIT_HOOK.get()) {
        let _errno = KeepErrno::new();
        own.allowance.set(MOST_UNTOLD);
        hook.arm();
    }
}

extern "C" fn thread_ends(_: *mut c_void) {
    OWN.with(|own| {
        own.allowance.set(0);
        tell(own);
    });
}
