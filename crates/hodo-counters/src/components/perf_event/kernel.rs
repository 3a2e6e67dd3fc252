//! What counting needs from the kernel, so that tests can stand in for it.

use std::io;
use std::os::fd::RawFd;

use hodo_perf::{Attributes, read_format};

/// A group reads as its size, its two times, and then a count and an id for each member.
pub const READ_FORMAT: u64 =
    read_format::GROUP | read_format::TIME_ENABLED | read_format::TIME_RUNNING | read_format::ID;
pub const ENABLED: usize = 1;
pub const RUNNING: usize = 2;

/// The word that holds a member's count.
pub const fn count_of(member: usize) -> usize {
    3 + 2 * member
}

/// Whom an event counts, and where. `None` stands for all; thread 0 is the calling one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub thread: Option<u32>,
    pub cpu: Option<u32>,
}

pub trait Kernel {
    type Group: Group;

    /// Opens a group of one event.
    fn open(&self, attributes: &Attributes, place: Place) -> io::Result<Self::Group>;
}

/// Why a group cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The program closed its descriptor.
    Closed,
    /// It is pinned, and found no room.
    Evicted,
    Failed(i32),
}

pub trait Group: Send + 'static {
    fn add(&mut self, attributes: &Attributes, place: Place) -> io::Result<()>;

    /// Readies a whole group for a long life inside the program.
    fn settle(&mut self, reads_in_user_space: bool);

    /// Makes a member signal the calling thread. The signal carries the descriptor that this returns.
    fn signal(&mut self, member: usize, signal: i32) -> io::Result<RawFd>;

    fn set_enabled(&mut self, enabled: bool) -> Result<(), Loss>;

    /// Fills words that are as many as [`READ_FORMAT`] gives. Safe in a signal handler.
    fn read(&mut self, words: &mut [u64]) -> Result<(), Loss>;
}
