//! The bytes that the allocation services follow, as counters that are read at each event.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::counter::{Count, Counter};
use hodo_record::{CounterReader, Counters};

/// The most since the thread's previous event, and the level now.
pub const NAMES: [&str; 2] = ["alloc.region.highwatermark", "mem.active"];

/// The bytes in blocks that the program or Kokkos has named.
pub(super) static NAMED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static PEAK: Cell<u64> = const { Cell::new(0) };
}

pub(super) fn heap() -> u64 {
    #[cfg(feature = "intercept")]
    if super::allocations::follows_heap() {
        return crate::adapters::malloc::level::now();
    }
    0
}

/// Must follow each allocation.
#[inline]
pub(super) fn rise(heap: u64) {
    PEAK.set(PEAK.get().max(heap + NAMED.load(Relaxed)));
}

pub struct Levels([Counter; 2]);

impl Levels {
    pub fn new() -> Self {
        Self(NAMES.map(|name| Counter::level(name, "B")))
    }
}

impl Counters for Levels {
    fn describe(&self) -> &[Counter] {
        &self.0
    }

    fn open(&self) -> Result<CounterReader, String> {
        Ok(Box::new(|counts| {
            let now = heap() + NAMED.load(Relaxed);
            counts.copy_from_slice(&[PEAK.replace(now).max(now), now].map(|count| Count { count, ..Count::default() }));
            Ok(())
        }))
    }
}
