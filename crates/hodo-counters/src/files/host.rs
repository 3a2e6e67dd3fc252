//! What it takes to be a guest in somebody's process.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::{mem, ptr};

/// A value that a forked child makes anew, so that it never waits for a lock of a thread that it lacks.
pub struct PerProcess<T>(AtomicPtr<(u32, T)>);

impl<T: Default + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&'static self) -> &'static T {
        let pid = std::process::id();
        loop {
            let current = self.0.load(Acquire);
            // SAFETY: the pointer is null, or comes from a box that is never freed.
            match unsafe { current.as_ref() } {
                Some((owner, value)) if *owner == pid => return value,
                // A thread that loses this race leaks its few bytes, once.
                _ => _ = self.0.compare_exchange(current, Box::leak(Box::new((pid, T::default()))), AcqRel, Acquire),
            }
        }
    }
}

/// A set of blocked signals.
#[derive(Clone, Copy)]
pub struct Blocked(libc::sigset_t);

impl Blocked {
    pub fn everything() -> Self {
        // SAFETY: a set may be all zeros, and is writable.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigfillset(&mut set);
            Self(set)
        }
    }

    /// Makes it the calling thread's, and returns the one before.
    pub fn swap(self) -> Self {
        let mut before = self;
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, &mut before.0) };
        before
    }
}

/// From Linux 5.9 on, gives the calling thread descriptors of its own, which never take a number from the program.
pub fn use_own_descriptors() {
    // SAFETY: it closes only the copies in the new table, of which this thread uses none.
    unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE) };
}
