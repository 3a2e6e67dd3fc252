//! The way into every call: it keeps `errno`, stops panics, and refuses a call that interrupts another.

use std::cell::Cell;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use hodo_record::{KeepErrno, Shield};

use super::error::{self, Code, Result};
use super::overflow;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    Inside,
    /// Inside, and an overflow waits for the call's end.
    Awaited,
}

thread_local! {
    static PLACE: Cell<Place> = const { Cell::new(Place::Outside) };
}

/// What a call that succeeds returns to C.
pub trait Status {
    fn status(self) -> c_int;
}

impl Status for () {
    fn status(self) -> c_int {
        0
    }
}

impl Status for c_int {
    fn status(self) -> c_int {
        self
    }
}

/// Does the work of a function that returns a status.
pub fn call<T: Status>(work: impl FnOnce() -> Result<T>) -> c_int {
    let _shield = Shield::raise();
    attempt(work).map_or_else(|code| code, T::status)
}

/// The same for work that raises its own [`Shield`] if it needs one.
#[inline(always)]
pub fn call_quickly(work: impl FnOnce() -> Result) -> c_int {
    let _errno = KeepErrno::new();
    attempt(work).err().unwrap_or(0)
}

/// Does the work of a function that returns something else, or its default.
pub fn call_for<T: Default>(work: impl FnOnce() -> Result<T>) -> T {
    let _shield = Shield::raise();
    attempt(work).unwrap_or_default()
}

#[inline(always)]
fn attempt<T>(work: impl FnOnce() -> Result<T>) -> std::result::Result<T, c_int> {
    if is_inside() {
        return Err(Code::Other as c_int);
    }
    PLACE.set(Place::Inside);
    compiler_fence(SeqCst);
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Code::Bug.into()));
    let result = result.map_err(|failure| (failure.code, failure.note()));
    compiler_fence(SeqCst);
    if PLACE.replace(Place::Outside) == Place::Awaited {
        overflow::signal::raise_again();
    }
    result.map_err(|(code, is_told)| if is_told { error::escalate(code) } else { code as c_int })
}

/// Whether the calling thread is within a call, as a signal handler may find it.
#[inline(always)]
pub fn is_inside() -> bool {
    PLACE.get() != Place::Outside
}

/// Asks the interrupted call to raise the overflow signal when it ends.
pub fn await_end() {
    PLACE.set(Place::Awaited);
}
