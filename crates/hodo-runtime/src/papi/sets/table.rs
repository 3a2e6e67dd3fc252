//! Finds an event set by its handle, with no shared lock: the table grows in segments that never move.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::EventSet;
use crate::papi::error::{Code, Result};
use crate::papi::{library, threads};

const FIRST_SEGMENT: usize = 16;

/// Each is twice as long as the one before.
static SEGMENTS: [OnceLock<Box<[Slot]>>; 28] = [const { OnceLock::new() }; 28];

/// Aligned so that threads share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    is_claimed: AtomicBool,
    set: UnsafeCell<Option<EventSet>>,
}

// SAFETY: only the holder of a `Claim` reaches the set, and sets may move between threads.
unsafe impl Sync for Slot where EventSet: Send {}

struct Claim(&'static Slot);

impl Slot {
    #[inline(always)]
    fn try_claim(&'static self) -> Option<Claim> {
        (!self.is_claimed.swap(true, Acquire)).then(|| Claim(self))
    }

    /// Waits only when two threads use one set at once.
    #[inline(always)]
    fn claim(&'static self) -> Claim {
        loop {
            match self.try_claim() {
                Some(claim) => return claim,
                None => std::thread::yield_now(),
            }
        }
    }
}

impl Claim {
    #[inline(always)]
    fn set(&mut self) -> &mut Option<EventSet> {
        // SAFETY: there is one claim at a time.
        unsafe { &mut *self.0.set.get() }
    }
}

impl Drop for Claim {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.is_claimed.store(false, Release);
    }
}

/// A handle's segment, and its place in it.
#[inline(always)]
fn locate(handle: c_int) -> (usize, usize) {
    let shifted = handle.cast_unsigned() as usize + FIRST_SEGMENT;
    ((shifted.ilog2() - FIRST_SEGMENT.ilog2()) as usize, shifted - (1 << shifted.ilog2()))
}

#[inline(always)]
fn slot(handle: c_int) -> Option<&'static Slot> {
    let (segment, place) = locate(handle);
    SEGMENTS.get(segment)?.get()?.get(place)
}

#[derive(Default)]
pub struct Handles {
    /// For each handle in use, the thread that created its set.
    creators: Vec<Option<c_int>>,
    free: BTreeSet<c_int>,
}

impl Handles {
    /// The lowest that is free.
    fn take(&mut self) -> (c_int, &'static Slot) {
        let handle = self.free.pop_first().unwrap_or_else(|| {
            self.creators.push(None);
            self.creators.len() as c_int - 1
        });
        self.creators[handle as usize] = Some(threads::kernel_id());
        let (segment, place) = locate(handle);
        let make = || (0..FIRST_SEGMENT << segment).map(|_| Slot::default()).collect();
        (handle, &SEGMENTS[segment].get_or_init(make)[place])
    }

    /// All, or those of one creator.
    pub fn in_use(&self, creator: Option<c_int>) -> Vec<c_int> {
        let is_meant = |own: &Option<c_int>| own.is_some() && (creator.is_none() || creator == *own);
        (0..).zip(&self.creators).filter(|(_, own)| is_meant(own)).map(|(handle, _)| handle).collect()
    }
}

pub fn create() -> c_int {
    let (handle, slot) = library::lock().handles.take();
    *slot.claim().set() = Some(EventSet::new(handle));
    handle
}

#[inline(always)]
pub fn with<T>(handle: c_int, work: impl FnOnce(&mut EventSet) -> Result<T>) -> Result<T> {
    work(slot(handle).ok_or(Code::NoSet)?.claim().set().as_mut().ok_or(Code::NoSet)?)
}

/// Does nothing if the set is in use, so the caller may hold another.
pub fn try_with(handle: c_int, work: impl FnOnce(&mut EventSet)) {
    if let Some(set) = slot(handle).and_then(Slot::try_claim).as_mut().and_then(|claim| claim.set().as_mut()) {
        work(set);
    }
}

/// Destroys the set, whatever its state.
pub fn discard(handle: c_int) {
    if slot(handle).and_then(|slot| slot.claim().set().take()).is_some() {
        let handles = &mut library::lock().handles;
        handles.creators[handle as usize] = None;
        handles.free.insert(handle);
    }
}

/// In a forked child. A set that another thread was changing is lost.
pub fn inherit(handle: c_int) {
    let Some(slot) = slot(handle) else { return };
    match slot.try_claim() {
        Some(mut claim) => claim.set().iter_mut().for_each(EventSet::leave_to_parent),
        None => std::mem::forget(Claim(slot).set().take()),
    }
}
