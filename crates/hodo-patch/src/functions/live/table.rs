use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

const CAPACITY: usize = 1 << 16;
const BUCKETS: usize = 2 * CAPACITY;

/// Numbers code addresses, for good. It takes no lock and allocates nothing, so signals and forks cannot upset it.
pub struct Table {
    addresses: [AtomicUsize; CAPACITY],
    /// A number plus one, or zero.
    buckets: [AtomicU32; BUCKETS],
    count: AtomicUsize,
}

impl Table {
    /// How many addresses it holds.
    pub const CAPACITY: usize = CAPACITY;

    /// An empty one, all zeros.
    #[expect(clippy::new_without_default, reason = "it is only of use in a static")]
    pub const fn new() -> Self {
        Self {
            addresses: [const { AtomicUsize::new(0) }; CAPACITY],
            buckets: [const { AtomicU32::new(0) }; BUCKETS],
            count: AtomicUsize::new(0),
        }
    }

    /// The number of the address, or else the empty bucket for it. Neighbours in code share cache lines here.
    #[inline(always)]
    fn search(&self, address: usize) -> Result<usize, &AtomicU32> {
        let mut position = address >> 2;
        loop {
            let bucket = &self.buckets[position % BUCKETS];
            let number = (bucket.load(Acquire) as usize).checked_sub(1).ok_or(bucket)? % CAPACITY;
            if self.addresses[number].load(Relaxed) == address {
                return Ok(number);
            }
            // An odd stride visits every bucket, and leaves a crowded neighbourhood.
            position = position.wrapping_add(40_503);
        }
    }

    /// The number of the address, if it has one.
    #[inline(always)]
    pub fn find(&self, address: usize) -> Option<usize> {
        self.search(address).ok()
    }

    /// The number of the address, unless the table is full.
    pub fn add(&self, address: usize) -> Option<usize> {
        if let Some(number) = self.find(address) {
            return Some(number);
        }
        let number = self.count.fetch_add(1, Relaxed);
        self.addresses.get(number)?.store(address, Relaxed);
        loop {
            match self.search(address) {
                Ok(number) => return Some(number),
                Err(bucket) => _ = bucket.compare_exchange(0, number as u32 + 1, Release, Relaxed),
            }
        }
    }

    /// Where the address with this number is kept.
    pub(super) fn word(&self, number: usize) -> usize {
        self.addresses[number].as_ptr().addr()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_keep_their_numbers_when_the_table_is_full() {
        static TABLE: Table = Table::new();
        let address = |number| 0x40_0000 + 3 * number;
        (0..CAPACITY).for_each(|number| assert_eq!(TABLE.add(address(number)), Some(number)));
        assert_eq!((TABLE.add(1), TABLE.find(1)), (None, None));
        (0..CAPACITY).for_each(|number| assert_eq!(TABLE.add(address(number)), Some(number)));
    }
}
