//! A ring of pointers: each access needs the one before, so it shows where in the hierarchy its line was.

use memmap2::MmapMut;

use crate::{Error, Result};

/// Zeroed memory of its own pages.
pub fn map(bytes: usize) -> Result<MmapMut> {
    MmapMut::map_anon(bytes).map_err(|error| Error::Setup(format!("cannot get {bytes} bytes of memory: {error}")))
}

/// Where the links of a [`Chain`] lie, in bytes.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: usize,
    /// From one link to the next in memory.
    pub stride: usize,
    /// The chain visits one block of this size after the other, each in random order. Without it, it runs straight.
    pub block: Option<usize>,
}

pub struct Chain {
    memory: MmapMut,
    /// The address of the next link.
    position: u64,
    links: u64,
}

impl Chain {
    /// The accesses of one iteration.
    pub const UNROLLED: u64 = 128;

    /// A chain of one link, with room for a layout of this size.
    pub fn new(room: usize) -> Result<Self> {
        let mut chain = Self { memory: map(room.max(8))?, position: 0, links: 0 };
        chain.lay(Layout { size: 8, stride: 8, block: None });
        Ok(chain)
    }

    /// Links the memory anew. It writes the links in their order, so the first is the one that was cached longest ago.
    pub fn lay(&mut self, Layout { size, stride, block }: Layout) {
        assert!(stride >= 8 && stride.is_multiple_of(8));
        let (start, links) = (self.memory.as_ptr() as u64, (size / stride).max(1));
        let per_block = block.map_or(1, |block| (block / stride).max(1));
        let (mut random, mut order, mut previous) = (fastrand::Rng::with_seed(1), Vec::new(), 0);
        for first in (1..links).step_by(per_block) {
            order.extend((first..links.min(first + per_block)).map(|link| link * stride));
            random.shuffle(&mut order);
            for offset in order.drain(..) {
                self.memory[previous..previous + 8].copy_from_slice(&(start + offset as u64).to_ne_bytes());
                previous = offset;
            }
        }
        self.memory[previous..previous + 8].copy_from_slice(&start.to_ne_bytes());
        (self.position, self.links) = (start, links as u64);
    }

    pub fn links(&self) -> u64 {
        self.links
    }

    /// Goes on from where it stopped. With `writes`, it stores each link again after loading it.
    pub fn follow(&mut self, iterations: u64, writes: bool) {
        assert!(iterations > 0);
        let entry = if writes {
            looping!([step!(enter_chain)], [repeat!(128, step!(rewrite))], [step!(leave_chain)])
        } else {
            looping!([step!(enter_chain)], [repeat!(128, step!(follow))], [step!(leave_chain)])
        };
        // SAFETY: the position and every link hold the address of a link within the memory, which is ours alone.
        unsafe { entry(iterations, &raw mut self.position) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(layout: Layout) -> Vec<usize> {
        let mut chain = Chain::new(layout.size).unwrap();
        chain.lay(layout);
        let link = |at: usize| u64::from_ne_bytes(chain.memory[at..at + 8].try_into().unwrap());
        let next = |&at: &usize| Some((link(at) - chain.position) as usize).filter(|&next| next != 0);
        std::iter::successors(Some(0), next).collect()
    }

    #[test]
    fn visits_every_line_once_and_shuffles_only_within_a_block() {
        let straight = offsets(Layout { size: 20_000, stride: 64, block: None });
        assert_eq!(straight, (0..312).map(|link| 64 * link).collect::<Vec<_>>());
        let mut shuffled = offsets(Layout { size: 20_000, stride: 64, block: Some(4096) });
        assert!(shuffled != straight && shuffled.iter().zip(&straight).all(|(one, other)| one.abs_diff(*other) < 4096));
        shuffled.sort();
        assert_eq!(shuffled, straight);
    }
}
