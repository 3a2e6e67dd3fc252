//! The two locks that the library offers to a program's threads.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use rustix::thread::futex;

use super::entry::call;
use super::error::Code;

/// Each is 0 when free, 1 when held, and 2 when others wait for it.
static LOCKS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];

/// It waits outside the library, so that overflow handlers go on running.
#[unsafe(export_name = "hodo_PAPI_lock")]
pub extern "C" fn lock(number: c_int) -> c_int {
    let Some(word) = LOCKS.get(number as usize) else { return call(|| Code::Invalid.unless(false)) };
    if word.compare_exchange(0, 1, Acquire, Relaxed).is_err() {
        while word.swap(2, Acquire) != 0 {
            _ = futex::wait(word, futex::Flags::PRIVATE, 2, None);
        }
    }
    0
}

#[unsafe(export_name = "hodo_PAPI_unlock")]
pub extern "C" fn unlock(number: c_int) -> c_int {
    let Some(word) = LOCKS.get(number as usize) else { return call(|| Code::Invalid.unless(false)) };
    if word.swap(0, Release) == 2 {
        _ = futex::wake(word, futex::Flags::PRIVATE, 1);
    }
    0
}
