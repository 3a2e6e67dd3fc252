//! What it takes to be a guest in somebody's process.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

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
