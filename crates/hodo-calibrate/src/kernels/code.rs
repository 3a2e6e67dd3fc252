//! Straight code of any length, for the instruction caches. Copying one block keeps megabytes out of the executable.

use memmap2::Mmap;

use super::map;
use crate::{Error, Result};

/// Blocks that each test a flag and then either add 15 times or skip to the next block.
pub struct Code {
    memory: Mmap,
    blocks: usize,
}

impl Code {
    pub const BLOCK_BYTES: usize = 64;

    pub fn new(blocks: usize) -> Result<Self> {
        let template = assembly!(step!(code_block), "ret", ".zero 3");
        // SAFETY: code can be read, and the template is a block and at least four bytes more.
        let template = unsafe { std::slice::from_raw_parts(template as *const u8, Self::BLOCK_BYTES + 4) };
        let (block, end) = template.split_at(Self::BLOCK_BYTES);
        let mut memory = map(blocks * block.len() + end.len())?;
        let (body, rest) = memory.split_at_mut(blocks * block.len());
        body.chunks_exact_mut(block.len()).for_each(|copy| copy.copy_from_slice(block));
        rest.copy_from_slice(end);
        // The kernel makes the instruction cache coherent when a page first becomes executable.
        let memory = memory.make_exec().map_err(|error| {
            Error::Setup(format!("the instruction-cache kernels need executable memory, which was refused: {error}"))
        })?;
        Ok(Self { memory, blocks })
    }

    /// Runs the last `blocks` blocks, `passes` times.
    pub fn run(&self, blocks: usize, skips: bool, passes: u64) {
        assert!(passes > 0 && blocks <= self.blocks);
        let start = &raw const self.memory[(self.blocks - blocks) * Self::BLOCK_BYTES];
        let entry = looping!([step!(enter_code)], [step!(call_code)], [step!(leave_code)]);
        // SAFETY: a block refers to nothing outside itself, and the last is followed by a return.
        unsafe { entry(passes, [start as u64, skips.into()].as_mut_ptr()) }
    }
}
