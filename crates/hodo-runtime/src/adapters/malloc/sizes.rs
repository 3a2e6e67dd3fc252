//! The size of each counted block, by its address, without a lock and whatever the allocator.
//!
//! Every 8 bytes of the heap have one byte in a sparse map, so the bytes of a block belong to whoever holds it. The
//! first has its top bit set if a counted block starts there. Its other bits are the size, or say that the size is in
//! the next bytes, seven bits in each. Other blocks, such as those from before the hooks, find no such byte.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU8};
use std::{io, ptr};

use hodo_record::KeepErrno;

const ADDRESS_BITS: u32 = 48;
/// A leaf of the map covers 64 MiB.
const LEAF_BITS: u32 = 26;
/// No allocator starts blocks closer together.
const GRAIN: usize = 8;

const STARTS: u8 = 0x80;
/// The least size that needs the next bytes. Such a block has more than enough of them.
const LARGE: usize = 0x7f;
const ENTRY: usize = 8;

type Leaf = [AtomicU8; (1 << LEAF_BITS) / GRAIN + ENTRY];
type Root = [AtomicPtr<Leaf>; 1 << (ADDRESS_BITS - LEAF_BITS)];

static ROOT: OnceLock<&'static Root> = OnceLock::new();

/// Zeroes that take memory only where they are written.
fn map<T>() -> io::Result<*mut T> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the calls make a new mapping, and advise on it.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), size_of::<T>(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        libc::madvise(start, size_of::<T>(), libc::MADV_NOHUGEPAGE);
        Ok(start.cast())
    }
}

pub fn prepare() -> Result<(), String> {
    if ROOT.get().is_none() {
        let root = map::<Root>().map_err(|cause| format!("there is no room for the sizes of blocks: {cause}"))?;
        // SAFETY: zeroes are null pointers, and the mapping stays.
        _ = ROOT.set(unsafe { &*root });
    }
    Ok(())
}

#[inline(always)]
fn slot(address: usize) -> Option<&'static AtomicPtr<Leaf>> {
    // The bits above are a tag, if anything.
    Some(&ROOT.get()?[(address % (1 << ADDRESS_BITS)) >> LEAF_BITS])
}

#[inline(always)]
fn entry(address: usize) -> Option<&'static [AtomicU8; ENTRY]> {
    // SAFETY: the pointer is null or comes from `add_leaf`, and zeroes are valid bytes.
    let leaf = unsafe { slot(address)?.load(Acquire).as_ref() }?;
    leaf[address % (1 << LEAF_BITS) / GRAIN..].first_chunk()
}

#[cold]
fn add_leaf(address: usize) -> Option<&'static [AtomicU8; ENTRY]> {
    let _errno = KeepErrno::new();
    let complain = |cause| hodo_record::warn(format!("the high-water marks lack some blocks: {cause}"));
    let (slot, leaf) = (slot(address)?, map::<Leaf>().map_err(complain).ok()?);
    if slot.compare_exchange(ptr::null_mut(), leaf, AcqRel, Acquire).is_err() {
        // SAFETY: nobody has seen the mapping.
        unsafe { libc::munmap(leaf.cast(), size_of::<Leaf>()) };
    }
    entry(address)
}

/// Returns whether there was room.
#[inline(always)]
pub fn insert(address: usize, size: usize) -> bool {
    let Some([first, rest @ ..]) = entry(address).or_else(|| add_leaf(address)) else { return false };
    first.store(STARTS | size.min(LARGE) as u8, Relaxed);
    if size >= LARGE {
        rest.iter().enumerate().for_each(|(place, byte)| byte.store((size >> (7 * place)) as u8 & !STARTS, Relaxed));
    }
    true
}

#[inline(always)]
pub fn get(address: usize) -> Option<usize> {
    read(entry(address)?)
}

#[inline(always)]
pub fn take(address: usize) -> Option<usize> {
    let entry = entry(address)?;
    read(entry).inspect(|_| entry[0].store(0, Relaxed))
}

#[inline(always)]
fn read([first, rest @ ..]: &[AtomicU8; ENTRY]) -> Option<usize> {
    Some(match first.load(Relaxed).checked_sub(STARTS)?.into() {
        LARGE => rest.iter().rfold(0, |size, byte| size << 7 | usize::from(byte.load(Relaxed))),
        size => size,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_keep_their_sizes_also_across_leaves() {
        prepare().unwrap();
        let sizes = [0, 1, 8, 126, 127, 128, 16_384, 3, 5 << 32];
        for before_the_border in (0..512).step_by(GRAIN) {
            let next = |address: &mut usize, size: &usize| {
                Some(std::mem::replace(address, *address + size.max(&1).next_multiple_of(GRAIN)))
            };
            let addresses: Vec<_> = sizes.iter().scan((1 << 40) - before_the_border, next).collect();
            assert!(addresses.iter().all(|&address| take(address).is_none()));
            assert!(addresses.iter().zip(sizes).all(|(&address, size)| insert(address, size)));
            assert_eq!(addresses.iter().map(|&address| take(address)).collect::<Vec<_>>(), sizes.map(Some));
        }
    }
}
