//! A call under way: reading its arguments, and passing it on.
//!
//! The table says what each argument is, and its users ask accordingly. What an argument leads to is looked at only
//! once MPI has accepted the call, so that hodo raises no error that the program would not have had. Requests that a
//! call will overwrite are the exception.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_mpi::{Abi, Communicator, Constants, Handle, Status};
use hodo_record::KeepErrno;

use super::job::Job;
use super::stubs::Frame;
use super::table::Function;

type W = usize;
type Short = unsafe extern "C-unwind" fn(W, W, W, W, W, W) -> W;
type Long = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;

/// Room for the status of any library.
pub type StatusRoom = [u64; 4];

/// Equals the place of no argument.
const NOWHERE: usize = usize::MAX;

pub struct Forward {
    original: unsafe extern "C" fn(),
    pub function: Function,
    frame: Frame,
}

impl Forward {
    /// # Safety
    /// `function` describes `original`, and `frame` is that of a call of it which outlasts the result.
    #[inline(always)]
    pub unsafe fn new(original: unsafe extern "C" fn(), function: Function, frame: Frame) -> Self {
        Self { original, function, frame }
    }

    #[inline(always)]
    fn word(&self, place: usize) -> usize {
        // SAFETY: the call has that argument.
        if place < self.function.arguments { unsafe { self.frame.word(place) } } else { 0 }
    }

    #[inline(always)]
    pub fn run(&self) -> usize {
        self.run_with(NOWHERE, 0)
    }

    /// Calls the original with another word at this place.
    #[inline(always)]
    fn run_with(&self, changed: usize, word: usize) -> usize {
        let at = |place| if place == changed { word } else { self.word(place) };
        // SAFETY: it gets its own arguments, and ignores those after them.
        unsafe {
            if self.function.arguments <= 6 {
                let original: Short = std::mem::transmute(self.original);
                return original(at(0), at(1), at(2), at(3), at(4), at(5));
            }
            let original: Long = std::mem::transmute(self.original);
            original(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11), at(12))
        }
    }
}

/// A call of a library whose interface is known.
pub struct Call<'a> {
    pub forward: &'a Forward,
    pub job: &'static Job,
}

impl Call<'_> {
    /// Passes the call on. If it succeeds, `then` runs.
    #[inline(always)]
    pub fn run(&self, then: impl FnOnce() -> Option<()>) -> usize {
        self.run_with(NOWHERE, 0, |code| _ = (code == 0).then(then))
    }

    /// The same for a call whose last argument is a status, which the program may have declined.
    #[inline(always)]
    pub fn run_for_status(&self, then: impl FnOnce(Status) -> Option<()>) -> usize {
        let mut room = StatusRoom::default();
        let address = self.statuses().unwrap_or((&raw mut room).expose_provenance());
        self.run_with(self.last(), address, |code| _ = (code == 0).then(|| then(self.status(address, 0)?)))
    }

    /// Passes it on with another word at this place, and gives `then` the code that it returned.
    #[inline(always)]
    pub fn run_with(&self, place: usize, word: usize, then: impl FnOnce(c_int)) -> usize {
        let result = self.forward.run_with(place, word);
        let _errno = KeepErrno::new();
        then(result as c_int);
        result
    }

    #[inline(always)]
    pub fn constants(&self) -> &'static Constants {
        &self.job.library.constants
    }

    /// The place of the last argument.
    #[inline(always)]
    pub fn last(&self) -> usize {
        self.forward.function.arguments.saturating_sub(1)
    }

    #[inline(always)]
    pub fn int(&self, place: usize) -> i32 {
        self.forward.word(place) as c_int
    }

    /// An `int` that counts something.
    #[inline(always)]
    pub fn length(&self, place: usize) -> usize {
        self.int(place).max(0) as usize
    }

    /// An `MPI_Count`.
    pub fn large_count(&self, place: usize) -> u64 {
        (self.forward.word(place) as i64).max(0) as u64
    }

    /// A count of the size that the function has.
    #[inline(always)]
    pub fn count(&self, place: usize) -> u64 {
        if self.forward.function.is_large { self.large_count(place) } else { self.length(place) as u64 }
    }

    #[inline(always)]
    pub fn handle(&self, place: usize) -> Handle {
        self.job.library.abi.handle(self.forward.word(place))
    }

    pub fn is_in_place(&self, place: usize) -> bool {
        self.forward.word(place) == self.constants().in_place
    }

    /// An item of the array at this place, unless that is null.
    #[inline(always)]
    fn item<T>(&self, place: usize, index: usize) -> Option<T> {
        let array = self.forward.word(place) as *const T;
        // SAFETY: by MPI's rules the array has that item.
        (!array.is_null()).then(|| unsafe { array.add(index).read_unaligned() })
    }

    #[inline(always)]
    pub fn int_at(&self, place: usize, index: usize) -> Option<i32> {
        self.item(place, index)
    }

    pub fn count_at(&self, place: usize, index: usize) -> Option<u64> {
        let is_large = self.forward.function.is_large;
        if is_large { self.item(place, index) } else { self.int_at(place, index)?.try_into().ok() }
    }

    #[inline(always)]
    pub fn handle_at(&self, place: usize, index: usize) -> Option<Handle> {
        match self.job.library.abi {
            Abi::Mpich => self.item::<u32>(place, index).map(|handle| handle as Handle),
            _ => self.item(place, index),
        }
    }

    /// The last argument, unless it says to ignore them.
    #[inline(always)]
    pub fn statuses(&self) -> Option<usize> {
        Some(self.forward.word(self.last())).filter(|&address| address != self.constants().status_ignore)
    }

    /// One of the statuses that the call has filled in.
    #[inline(always)]
    pub fn status(&self, statuses: usize, index: usize) -> Option<Status> {
        let library = self.job.library;
        // SAFETY: the caller says so.
        (statuses != 0).then(|| unsafe { library.status(statuses + index * library.abi.status_size()) })?
    }

    /// The size of so many items of a datatype that the call has accepted.
    #[inline(always)]
    pub fn bytes_of(&self, count: u64, datatype: Handle) -> Option<u64> {
        // SAFETY: the caller says so.
        unsafe { self.job.library.bytes(count, datatype) }
    }

    /// The same for the count at this place, and the datatype after it.
    #[inline(always)]
    pub fn bytes(&self, place: usize) -> Option<u64> {
        self.bytes_of(self.count(place), self.handle(place + 1))
    }

    /// A communicator that the call has accepted.
    pub fn communicator(&self, place: usize) -> Option<Communicator> {
        // SAFETY: the caller says so.
        unsafe { self.job.library.communicator(self.handle(place)) }.ok()
    }
}
