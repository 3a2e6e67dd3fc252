use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

use hodo_format::layout::{LINE_WORDS, ring, state};

use super::tree::Line;
use crate::mapping::Words;
use crate::process;

const FIRST_CAPACITY: u64 = 64;
const MOST_CAPACITY: u64 = 32 << 10;
const GROWTH: u64 = 8;

/// See [`ring`]. It starts empty, and grows while its entries are overwritten too young for the sampler to see.
#[derive(Default)]
pub struct Ring {
    words: Words,
    capacity: u64,
    head: u64,
    stunted: bool,
}

impl Ring {
    /// `patience` is how long, in ticks, an entry should last.
    #[inline]
    pub fn push(&mut self, end: u64, node: u32, patience: u64, state: Line) {
        if self.push_quickly(end, node, patience).is_none() && !self.stunted {
            self.grow(state);
            self.push_quickly(end, node, 0);
        }
    }

    /// [`Self::push`] without a call, unless the ring should grow.
    #[inline(always)]
    pub fn push_quickly(&mut self, end: u64, node: u32, patience: u64) -> Option<()> {
        let (head, pairs) = self.words.split_first_chunk::<LINE_WORDS>()?;
        let pair = pairs.as_chunks::<2>().0.get((self.head & self.capacity.wrapping_sub(1)) as usize)?;
        (self.stunted || self.head < self.capacity || end.saturating_sub(pair[0].load(Relaxed)) >= patience)
            .then_some(())?;
        // A reader that sees the new pair must also see the head that tells it that the old one is gone.
        fence(Release);
        pair[0].store(end, Relaxed);
        pair[1].store(node.into(), Relaxed);
        self.head += 1;
        head[ring::HEAD].store(self.head, Release);
        Some(())
    }

    fn pair(&self, number: u64) -> Words {
        &self.words[LINE_WORDS + 2 * (number & (self.capacity - 1)) as usize..][..2]
    }

    #[cold]
    fn grow(&mut self, state: Line) {
        let capacity = (self.capacity * GROWTH).max(FIRST_CAPACITY);
        let Ok((offset, words)) =
            process::lock().store().and_then(|store| store.words(LINE_WORDS + 2 * capacity as usize))
        else {
            self.stunted = true;
            return;
        };
        let larger = Self { words, capacity, head: self.head, stunted: capacity >= MOST_CAPACITY };
        let first = self.head.saturating_sub(self.capacity);
        for (from, to) in (first..self.head).flat_map(|number| self.pair(number).iter().zip(larger.pair(number))) {
            to.store(from.load(Relaxed), Relaxed);
        }
        words[ring::CAPACITY].store(capacity, Relaxed);
        words[ring::FIRST].store(first, Relaxed);
        words[ring::HEAD].store(self.head, Relaxed);
        state[state::RING].store(offset, Release);
        *self = larger;
    }
}
