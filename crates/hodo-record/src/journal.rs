//! A block that one writer fills with bytes, while readers may look.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};

use hodo_format::layout::{LINE_WORDS, block};
use hodo_format::record::Record;

use crate::mapping::{self, Words};
use crate::store::Full;

/// From this size on, it pays to get a block's pages all at once.
const LARGE: usize = 64 << 10;

/// A block that is being filled with bytes.
pub struct Journal {
    used: &'static AtomicU64,
    bytes: &'static [AtomicU8],
    /// The end of `bytes`. What is stored there counts once it is published.
    free: &'static [AtomicU8],
    in_file: bool,
}

impl Default for Journal {
    /// A block without room.
    fn default() -> Self {
        static UNUSED: AtomicU64 = AtomicU64::new(0);
        Self { used: &UNUSED, bytes: &[], free: &[], in_file: false }
    }
}

impl Journal {
    /// `words` are a new block.
    pub(crate) fn new(words: Words, in_file: bool) -> Self {
        let bytes = mapping::as_bytes(&words[LINE_WORDS..]);
        Self { used: &words[block::USED], bytes, free: bytes, in_file }
    }

    /// How many more bytes fit.
    pub(crate) fn room(&self) -> usize {
        self.free.len()
    }

    /// Stores all of `bytes`, so that nothing branches on their number, and publishes the first `count`.
    #[inline(always)]
    pub(crate) fn write_prefix<const N: usize>(&mut self, bytes: [u8; N], count: usize) -> Option<()> {
        mapping::store_unpublished(self.free.first_chunk()?, bytes);
        self.publish(count)
    }

    #[inline(always)]
    fn publish(&mut self, count: usize) -> Option<()> {
        self.free = self.free.get(count..)?;
        self.used.store((self.bytes.len() - self.free.len()) as u64, Release);
        Some(())
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Full> {
        self.free.iter().zip(bytes).for_each(|(to, &from)| to.store(from, Relaxed));
        self.publish(bytes.len()).ok_or(Full)
    }

    /// Takes over from `full`, which leaves resident memory if a file keeps it. It is slow, so no lock should be held.
    pub(crate) fn succeed(&self, full: Journal) {
        if full.in_file {
            mapping::evict(full.bytes);
        }
        if self.room() >= LARGE {
            // Writing zeros would get the pages sooner, but the kernel would count them as the program's output.
            mapping::populate(self.free);
        }
    }

    /// Adds a record to a block from [`crate::Store::reserve`].
    pub fn append(&mut self, record: &Record) -> Result<(), Full> {
        let mut bytes = Vec::new();
        record.encode(&mut bytes);
        self.write(&bytes)
    }
}
