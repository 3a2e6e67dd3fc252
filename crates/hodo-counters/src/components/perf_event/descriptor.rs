//! A descriptor inside a program that may close it and give its number to a file of its own.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};

use rustix::process::{Resource, getrlimit};

/// Above what programs use and `select` takes, yet small enough for `fork` to copy the table quickly.
const HIGH_NUMBER: u64 = 3072;

/// Where so many descriptors should go, so that the program is unlikely to get their numbers.
pub fn high_number(count: usize) -> RawFd {
    let high = getrlimit(Resource::Nofile).current.map_or(HIGH_NUMBER, |limit| HIGH_NUMBER.min(limit / 4 * 3));
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u64>().ok());
    // SAFETY: the number is not -1, and asking for its flags changes nothing.
    let is_free = |number: u64| rustix::io::fcntl_getfd(unsafe { BorrowedFd::borrow_raw(number as RawFd) }).is_err();
    let number = match (field("Threads:"), field("FDSize:")) {
        // Growing a table that threads share takes an RCU grace period, some 15 ms, so use its top while that lasts.
        (Some(2..), Some(size)) if count as u64 <= size / 4 && is_free(size - count as u64) => high.min(size / 4 * 3),
        _ => high,
    };
    number as RawFd
}

pub struct Descriptor {
    pub number: RawFd,
    pub id: u64,
}

impl Descriptor {
    pub fn new(event: OwnedFd) -> io::Result<Self> {
        Ok(Self { id: hodo_perf::id(event.as_fd())?, number: event.into_raw_fd() })
    }

    /// Whatever has the number now.
    #[inline]
    pub fn unchecked(&self) -> BorrowedFd<'_> {
        // SAFETY: the number is not -1, and callers cope with a file that is closed or another.
        unsafe { BorrowedFd::borrow_raw(self.number) }
    }

    /// The event, if the number is still its own.
    pub fn checked(&self) -> Option<BorrowedFd<'_>> {
        Some(self.unchecked()).filter(|&file| hodo_perf::id(file).is_ok_and(|id| id == self.id))
    }

    /// Moves to this number or a higher one, if any is free.
    pub fn move_up(&mut self, lowest: RawFd) {
        if let Ok(high) = rustix::io::fcntl_dupfd_cloexec(self.unchecked(), lowest) {
            *self = Self { number: high.into_raw_fd(), id: self.id };
        }
    }

    /// Reads from whatever has the number now.
    #[inline(always)]
    pub fn read(&self, words: &mut [u64]) -> rustix::io::Result<usize> {
        // SAFETY: the bytes are those of the words, and any bytes make a word.
        let bytes = unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast::<u8>(), size_of_val(words)) };
        rustix::io::read(self.unchecked(), bytes)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.checked().is_some() {
            // SAFETY: the number is this event's, and is not used again.
            unsafe { rustix::io::close(self.number) };
        }
    }
}
