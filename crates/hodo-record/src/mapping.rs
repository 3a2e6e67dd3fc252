//! Memory that stays mapped until the process ends, seen as atomics: readers may look at it at any time.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU8, AtomicU64};

use memmap2::{Advice, MmapOptions, MmapRaw};

pub type Words = &'static [AtomicU64];

/// Maps zeroed memory, or a range of `file` that has its disk blocks.
pub fn map(file: Option<&File>, offset: u64, length: usize) -> io::Result<Words> {
    let mapping = match file {
        Some(file) => MmapOptions::new().offset(offset).len(length).map_raw(file)?,
        None => MmapRaw::from(MmapOptions::new().len(length).map_anon()?),
    };
    // Read-ahead would fill the page cache with zeros, in large pieces that stay resident and are written back whole.
    _ = mapping.advise(Advice::Random);
    let start = mapping.as_mut_ptr();
    std::mem::forget(mapping);
    // SAFETY: the range is page-aligned, writable and never unmapped, and every bit pattern is a valid atomic.
    Ok(unsafe { std::slice::from_raw_parts(start.cast(), length / 8) })
}

/// Keeps `file`, and so its lock, open without a descriptor, until this process ends or calls `exec`.
pub fn pin(file: &File) -> io::Result<()> {
    let mapping = MmapOptions::new().len(1).map_raw_read_only(file)?;
    mapping.advise(Advice::DontFork)?;
    std::mem::forget(mapping);
    Ok(())
}

pub fn as_bytes(words: Words) -> &'static [AtomicU8] {
    // SAFETY: the same memory, with a smaller alignment. A block's payload is written in one size only.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) }
}

/// Stores several bytes in one instruction. Only their block's one writer may call it, past the published end.
#[inline(always)]
pub fn store_unpublished<const N: usize>(to: &[AtomicU8; N], bytes: [u8; N]) {
    // SAFETY: atomics may be written through a shared reference, and no reader uses bytes before they are published.
    unsafe { to.as_ptr().cast_mut().cast::<[u8; N]>().write(bytes) };
}

/// Takes the pages of `bytes` out of resident memory. `bytes` must lie in a mapping of a file, which keeps them.
pub fn evict(bytes: &'static [AtomicU8]) {
    advise(bytes, libc::MADV_DONTNEED);
}

/// Has a file's pages under `bytes` made ready. The kernel would count a fault on any other as a major one of the program.
pub fn prefetch(bytes: &'static [AtomicU8]) {
    /// One call covers no more than the device's read-ahead: usually twice this, which leaves room for a partial page.
    const PIECE: usize = 64 << 10;
    bytes.chunks(PIECE).for_each(|piece| advise(piece, libc::MADV_WILLNEED));
}

/// Makes the pages of `bytes` writable in one go, which is cheaper than a fault for each.
pub fn populate(bytes: &'static [AtomicU8]) {
    prefetch(bytes);
    advise(bytes, libc::MADV_POPULATE_WRITE);
}

fn advise(bytes: &'static [AtomicU8], advice: libc::c_int) {
    let before = bytes.as_ptr().addr() % rustix::param::page_size();
    // SAFETY: the pages are inside a live mapping of atomics, where no content is invalid.
    unsafe { libc::madvise(bytes.as_ptr().wrapping_sub(before).cast_mut().cast(), before + bytes.len(), advice) };
}
