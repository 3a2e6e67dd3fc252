//! Bounds the call paths of other tools' ranges. Those tools draw timelines, so programs often number their names.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::complain;
use crate::Attribute;

/// Once a thread's ranges have made so many paths, only the names that it has had make more.
const MOST_PATHS: u32 = 100_000;
/// What the others count as.
pub const OTHERS: &[u8] = b"(other ranges)";

#[derive(Default)]
pub struct RangeNames {
    paths: u32,
    hashes: HashSet<u64>,
    has_warned: bool,
}

impl RangeNames {
    /// Whether a new path may end in this value.
    pub fn admit(&mut self, attribute: u32, value: &[u8]) -> bool {
        let is_range = Attribute::get(attribute).and_then(|known| known.adapter?.ranges).is_some();
        if !is_range || value == OTHERS {
            return true;
        }
        let hash = FixedState::default().hash_one(value);
        if self.paths < MOST_PATHS {
            self.paths += 1;
            self.hashes.insert(hash);
        } else if !self.hashes.contains(&hash) {
            self.warn();
            return false;
        }
        true
    }

    fn warn(&mut self) {
        if !std::mem::replace(&mut self.has_warned, true) {
            let others = OTHERS.escape_ascii();
            complain(|| {
                format!("a thread's ranges made {MOST_PATHS} call paths; its later new names count as {others}")
            });
        }
    }
}
