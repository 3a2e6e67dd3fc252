//! Where things lie in a part. Positions count little-endian 64-bit words from the start of their structure.

/// The format version that this hodo writes.
pub const VERSION: u64 = 1;
/// The first word of every part.
pub const MAGIC: u64 = u64::from_le_bytes(*b"hodo\r\n\x1a\n");
/// The size of every fixed structure and the alignment of every block: a cache line, so that threads share none.
pub const LINE: usize = 64;
/// The words in a [`LINE`].
pub const LINE_WORDS: usize = LINE / 8;

/// The start of a part.
pub mod header {
    /// Its size in words; those not named here are zero.
    pub const WORDS: usize = 2 * super::LINE_WORDS;
    /// Its size in bytes.
    pub const BYTES: u64 = 8 * WORDS as u64;

    /// [`super::MAGIC`].
    pub const MAGIC: usize = 0;
    /// The format version.
    pub const VERSION: usize = 1;
    /// The offset after the last complete block header and its payload.
    pub const END: usize = 2;
    /// When the part was made, in nanoseconds since 1970.
    pub const CREATED: usize = 3;
    /// The `errno` of the latest refusal to grow, or zero.
    pub const REFUSAL: usize = 4;
    /// Region visits that were not counted.
    pub const LOST_VISITS: usize = 5;
    /// Log events that were not stored.
    pub const LOST_EVENTS: usize = 6;
    /// Records that were not stored.
    pub const LOST_RECORDS: usize = 7;
    /// Calls that were turned away because their thread was inside the recorder.
    pub const REFUSED_CALLS: usize = 8;
    /// A monotonic time at which the writer still ran, or zero.
    pub const HEARTBEAT: usize = 9;
    /// In a copy of a staged part: until when its writer counts as running, in nanoseconds since 1970, or zero.
    pub const LEASE: usize = 10;
}

/// The line at the start of a block.
pub mod block {
    /// One of the kinds below.
    pub const KIND: usize = 0;
    /// The block's size in bytes, this line included.
    pub const SIZE: usize = 1;
    /// How many bytes of the payload are complete. Stored after them.
    pub const USED: usize = 2;

    /// Kind: the unused end of a mapping.
    pub const PADDING: u64 = 1;
    /// Kind: a sequence of [`crate::record::Record`]s.
    pub const RECORDS: u64 = 2;
    /// Kind: words that change in place, found through the offsets in records.
    pub const WORDS: u64 = 3;
    /// Kind: a sequence of [`crate::log::Event`]s.
    pub const LOG: u64 = 4;
    /// Kind: a sequence of [`crate::gpu::Logged`] operations.
    pub const GPU_LOG: u64 = 5;
}

/// The statistics of one (thread, node, tags, epoch). Times are clock ticks.
pub mod cell {
    /// Visits that began.
    pub const BEGUN: usize = 0;
    /// Visits that ended.
    pub const ENDED: usize = 1;
    /// Intervals between two events in which the node was innermost.
    pub const INTERVALS: usize = 2;
    /// The length of those intervals.
    pub const EXCLUSIVE: usize = 3;
    /// The length of the visits that were seen from begin to end.
    pub const TOTAL: usize = 4;
    /// The shortest of them, with all bits inverted so that zero means none.
    pub const INVERTED_MIN: usize = 5;
    /// The longest of them.
    pub const MAX: usize = 6;
    /// When the latest visit began.
    pub const SINCE: usize = 7;

    /// The words of one metric over intervals: sum, inverted minimum and maximum.
    pub const SPREAD_WORDS: usize = 3;
    /// The words of one counter: a spread, then for how long it should have counted and for how long it did.
    pub const COUNTER_WORDS: usize = SPREAD_WORDS + 2;

    /// The words that follow a cell with this many spreads: that of time, and then those of counters.
    pub const fn detail_words(spreads: usize) -> usize {
        if spreads == 0 { 0 } else { SPREAD_WORDS + (spreads - 1) * COUNTER_WORDS }
    }
}

/// Where a thread is now. A later thread takes over the line, and its ring, once the owner's end is recorded.
pub mod state {
    /// The innermost open node.
    pub const NODE: usize = 0;
    /// The time of the latest event, up to which the cells are complete.
    pub const LAST: usize = 1;
    /// The node that lists the current tags.
    pub const TAGS: usize = 2;
    /// The offset of the ring, or zero.
    pub const RING: usize = 3;
}

/// A thread's latest intervals that were long enough to hold a sample: this line, then (end time, node) pairs.
pub mod ring {
    /// How many pairs fit: a power of two.
    pub const CAPACITY: usize = 0;
    /// How many pairs were ever written. Stored after the pair.
    pub const HEAD: usize = 1;
    /// The number of the first pair that this ring held.
    pub const FIRST: usize = 2;
}
