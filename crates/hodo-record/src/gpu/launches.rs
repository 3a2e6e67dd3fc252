//! Keeps launches under the vendors' correlation ids, in fixed memory and without a lock.
//!
//! Ids count up, so a ring holds the latest. A launch that is pushed out of it before any of its operations came gets
//! a second place, by a hash: a thread that seldom launches may have its buffer delivered very late.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

use hodo_format::gpu::{Site, Vendor};

use super::Launch;
use crate::{Shield, mapping};

const RING: usize = 1 << 18;
const OVERDUE_BITS: u32 = 16;
const SLOT_WORDS: usize = 5;
/// In place of a key, while a thread writes the slot.
const WRITING: u64 = u64::MAX;
/// In a slot's last word: an operation has asked for it.
const RECALLED: u64 = 1 << 32;

/// A key, which is one more than the id, and then the launch.
type Slot = [AtomicU64; SLOT_WORDS];
type Packed = [u64; SLOT_WORDS - 1];

/// By vendor. Pages become resident as they are used.
static TABLES: [OnceLock<&[Slot]>; 2] = [const { OnceLock::new() }; 2];

fn pack(Launch { site, epoch, forks, ticks }: Launch) -> Packed {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    [pair(site.thread, site.node), pair(site.tags, epoch), ticks, forks.into()]
}

fn unpack([first, second, ticks, forks]: Packed) -> Launch {
    let site = Site { thread: first as u32, node: (first >> 32) as u32, tags: second as u32 };
    Launch { site, epoch: (second >> 32) as u32, forks: forks as u32, ticks }
}

fn in_ring(key: u64) -> usize {
    key as usize % RING
}

fn overdue(key: u64) -> usize {
    RING + (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - OVERDUE_BITS)) as usize
}

/// Returns what the slot held. If another thread is writing it, this launch stays unknown.
#[inline]
fn replace([stored_key, words @ ..]: &Slot, key: u64, packed: Packed) -> Option<(u64, Packed)> {
    let old_key = Some(stored_key.swap(WRITING, Acquire)).filter(|&old_key| old_key != WRITING)?;
    fence(Release);
    let old = words.each_ref().map(|word| word.load(Relaxed));
    words.iter().zip(packed).for_each(|(word, value)| word.store(value, Relaxed));
    stored_key.store(key, Release);
    Some((old_key, old))
}

#[inline]
fn read([stored_key, words @ ..]: &Slot, key: u64) -> Option<Packed> {
    (stored_key.load(Acquire) == key).then_some(())?;
    let packed @ [.., flags] = words.each_ref().map(|word| word.load(Relaxed));
    fence(Acquire);
    (stored_key.load(Relaxed) == key).then_some(())?;
    if flags & RECALLED == 0 {
        // A plain store: if it lands on the slot's next launch, that merely gets no second place.
        words[SLOT_WORDS - 2].store(flags | RECALLED, Relaxed);
    }
    Some(packed)
}

fn key(id: u64) -> Option<u64> {
    id.checked_add(1).filter(|&key| key != WRITING)
}

/// Keeps `launch` for at least the next 262,143 ids, and usually until it is recalled.
///
/// Call it only for calls that may queue work: the others, such as polling, would push those out.
#[inline]
pub fn remember(vendor: Vendor, id: u64, launch: Launch) {
    let table = TABLES[vendor as usize].get_or_init(|| {
        let _shield = Shield::raise();
        let words = mapping::map(None, 0, size_of::<Slot>() * (RING + (1 << OVERDUE_BITS)));
        words.map_or(&[], |words| words.as_chunks().0)
    });
    if let Some(key) = key(id).filter(|_| !table.is_empty())
        && let Some((old_key, old @ [.., flags])) = replace(&table[in_ring(key)], key, pack(launch))
        && ![0, key].contains(&old_key)
        && flags & RECALLED == 0
    {
        replace(&table[overdue(old_key)], old_key, old);
    }
}

/// The launch that has this id, and never another. It stays, since a graph yields many operations.
#[inline]
pub fn recall(vendor: Vendor, id: u64) -> Option<Launch> {
    let (table, key) = (TABLES[vendor as usize].get()?, key(id)?);
    read(table.get(in_ring(key))?, key).or_else(|| read(&table[overdue(key)], key)).map(unpack)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(id: u64) -> Launch {
        Launch { site: Site { thread: 1, node: id as u32, tags: 3 }, epoch: 4, forks: 5, ticks: !id }
    }

    #[test]
    fn a_launch_outlasts_the_ring_only_while_it_is_awaited() {
        let ids = 0..3 * RING as u64;
        for id in ids.clone() {
            remember(Vendor::Amd, id, launch(id));
            if id != 7 {
                assert_eq!(recall(Vendor::Amd, id), Some(launch(id)));
            }
        }
        let kept = ids.filter(|&id| recall(Vendor::Amd, id).inspect(|found| assert_eq!(*found, launch(id))).is_some());
        assert!(kept.eq([7].into_iter().chain(2 * RING as u64..3 * RING as u64)));
        assert_eq!([recall(Vendor::Nvidia, 7), recall(Vendor::Amd, u64::MAX)], [None, None]);
    }
}
