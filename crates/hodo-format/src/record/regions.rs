//! The context tree, and the threads and cells that count in it.

use serde::{Deserialize, Serialize};

use super::Entry;
use crate::counter::Counter;

/// A place in the context tree: a call path, or a list of tags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    /// An earlier node.
    pub parent: u32,
    /// What this node adds to it.
    pub entry: Entry,
}

/// The start of a stretch of time that has cells of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// When, in ticks.
    pub start: u64,
    /// Whether anything is measured in it.
    pub active: bool,
    /// Whether every event in it is logged.
    pub traced: bool,
    /// The counters that its cells hold.
    pub counters: Vec<Counter>,
}

/// A thread that had an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// The kernel's number for it.
    pub tid: u32,
    /// Its name at that time.
    pub name: String,
    /// When its measurement started, in ticks.
    pub start: u64,
    /// The offset of its [`crate::layout::state`] line.
    pub state: u64,
}

/// A thread ended before its process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadEnd {
    /// Which one.
    pub thread: u32,
    /// When, in ticks.
    pub time: u64,
    /// The innermost node that it left open.
    pub node: u32,
}

/// What a [`crate::layout::cell`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The thread.
    pub thread: u32,
    /// The call path.
    pub node: u32,
    /// The node that lists the tags.
    pub tags: u32,
    /// The epoch.
    pub epoch: u32,
    /// Where the cell lies.
    pub offset: u64,
    /// How many spreads follow it: none, or one for time and one for each counter of the epoch, with its two times.
    pub spreads: u32,
}

/// What a tally counts: a cell that holds numbers of events and a spread, but no time of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// The values of this attribute outside the path that began or were set, those that ended, and how long those
    /// lasted, in ticks.
    Visits(u32),
    /// The amounts that were observed for this attribute.
    Amounts(u32),
    /// The sizes of the messages that were sent to this rank of `MPI_COMM_WORLD`.
    SentTo(u32),
    /// The ranges that the thread started here and that went on outside the call path, those that some thread ended,
    /// and how long those lasted, in ticks. Each is also a visit to the node, without length. In place of the latest
    /// begin is the wrapping sum of the starts' times, less those of the ranges that ended.
    Detached,
}
