//! The reader's side of a perf event's ring buffer.
#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};

use super::perf::PerfEvent;
use crate::os;

/// Offsets in `perf_event_mmap_page`.
const DATA_HEAD: usize = 1024;
const DATA_TAIL: usize = 1032;

pub(super) struct Ring {
    mapping: MmapRaw,
    pub event: PerfEvent,
    size: usize,
    /// Positions count bytes since the start, and never wrap.
    head: u64,
    tail: u64,
    /// Holds a record that wraps around the end.
    joined: Vec<u8>,
}

impl Ring {
    /// `size` is a power of two, and at least a page.
    pub fn map(event: PerfEvent, size: usize) -> io::Result<Self> {
        let mapping = MmapOptions::new().len(os::page_size() + size).map_raw(&event.0)?;
        Ok(Self { mapping, event, size, head: 0, tail: 0, joined: Vec::new() })
    }

    /// Takes note of the records written so far. Later ones wait for the next call, so that reading always ends.
    pub fn refresh(&mut self) {
        self.head = self.control(DATA_HEAD).load(Ordering::Acquire);
    }

    /// The time of the oldest record.
    pub fn next_time(&self) -> Option<u64> {
        let header = self.word(0)?;
        self.word(super::record::time_offset(header)?)
    }

    /// Shows the oldest record to `read`, then gives its space back to the kernel.
    pub fn pop<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let length = super::record::length(self.word(0)?);
        let first = self.contiguous(0, length)?;
        let result = if first.len() == length {
            read(first)
        } else {
            let split = first.len();
            let mut joined = std::mem::take(&mut self.joined);
            joined.clear();
            joined.extend_from_slice(self.contiguous(0, split)?);
            joined.extend_from_slice(self.contiguous(split, length - split)?);
            self.joined = joined;
            read(&self.joined)
        };
        self.tail += length as u64;
        self.control(DATA_TAIL).store(self.tail, Ordering::Release);
        Some(result)
    }

    /// Records are aligned to words, so a word never wraps.
    fn word(&self, offset: usize) -> Option<u64> {
        Some(u64::from_ne_bytes(*self.contiguous(offset, 8)?.first_chunk()?))
    }

    /// Unread bytes from `offset` past the tail: `length` of them, or as many as lie before the end of the ring.
    fn contiguous(&self, offset: usize, length: usize) -> Option<&[u8]> {
        let position = self.tail + offset as u64;
        if position + length as u64 > self.head {
            return None;
        }
        let start = position as usize & (self.size - 1);
        let data_start = self.mapping.len() - self.size;
        // SAFETY: the range lies in the mapping, and between tail and head, where the kernel does not write until
        // `pop` moves the tail; that takes `&mut self`.
        Some(unsafe {
            std::slice::from_raw_parts(self.mapping.as_ptr().add(data_start + start), length.min(self.size - start))
        })
    }

    fn control(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: both offsets are aligned words of the first page, which the kernel also accesses atomically.
        unsafe { AtomicU64::from_ptr(self.mapping.as_mut_ptr().add(offset).cast()) }
    }
}
