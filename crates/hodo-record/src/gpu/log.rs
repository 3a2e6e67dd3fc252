//! Writes single operations. Each stands alone, so the log goes on after a full disk has cost it some.

use hodo_format::gpu::{Encoder, Logged};

use crate::current::with_process;
use crate::journal::Journal;

const FIRST_BLOCK: usize = 1 << 10;
const LARGEST_BLOCK: usize = 256 << 10;

#[derive(Default)]
pub struct Log {
    /// Shorter operations are logged only in a trace.
    pub resolution_ns: u64,
    block: Journal,
    size: usize,
    encoder: Encoder,
}

impl Log {
    #[inline]
    pub fn write(&mut self, logged: &Logged) -> Option<()> {
        if self.block.room() < Encoder::LONGEST {
            self.next_block()?;
        }
        let (bytes, length) = self.encoder.encode(logged);
        self.block.write_prefix(bytes, length)
    }

    #[cold]
    fn next_block(&mut self) -> Option<()> {
        let size = (2 * self.size).clamp(FIRST_BLOCK, LARGEST_BLOCK);
        let block = with_process(|process| {
            self.resolution_ns = process.resolution_ns();
            process.store().ok()?.gpu_log_block(size).ok()
        })??;
        let full = std::mem::replace(&mut self.block, block);
        self.block.succeed(full);
        (self.size, self.encoder) = (size, Encoder::default());
        Some(())
    }
}
