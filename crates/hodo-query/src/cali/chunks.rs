//! Cuts a stream into chunks of whole lines.
//!
//! The cuts depend on the bytes alone. Sums are taken per chunk and merged in order, so they round the same way on any
//! number of threads, and from a file as from a pipe.

use std::io::{self, Read};

use super::Problem;

/// Large enough that merging a chunk's groups costs little, even with thousands of paths.
const CHUNK_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Chunk {
    /// Empty, or ends with a line break.
    pub(super) text: Vec<u8>,
    /// Its place in the stream.
    pub(super) offset: u64,
    /// What is wrong with the line after `text`. No chunk follows then.
    pub(super) problem: Option<Problem>,
}

pub(super) struct Chunker<'a> {
    source: &'a mut dyn Read,
    /// The start of a line that the last chunk could not finish.
    carried: Vec<u8>,
    offset: u64,
    ended: bool,
    spare_buffers: Vec<Vec<u8>>,
}

impl<'a> Chunker<'a> {
    pub(super) fn new(source: &'a mut dyn Read) -> Self {
        Self { source, carried: Vec::new(), offset: 0, ended: false, spare_buffers: Vec::new() }
    }

    /// About `chunks` chunks' worth of text; nothing at the end of the stream.
    pub(super) fn next_batch(&mut self, chunks: usize) -> io::Result<Vec<Chunk>> {
        let start = self.offset;
        let mut batch = Vec::new();
        while !self.ended && batch.len() < chunks && self.offset - start < (2 * chunks * CHUNK_BYTES) as u64 {
            batch.push(self.next_chunk()?);
        }
        Ok(batch)
    }

    pub(super) fn recycle(&mut self, batch: Vec<Chunk>) {
        let buffers = batch.into_iter().map(|chunk| chunk.text);
        self.spare_buffers.extend(buffers.filter(|buffer| buffer.capacity() <= 2 * CHUNK_BYTES));
    }

    fn next_chunk(&mut self) -> io::Result<Chunk> {
        let mut text = self.spare_buffers.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK_BYTES + CHUNK_BYTES / 8));
        text.clear();
        text.append(&mut self.carried);
        let mut problem = None;
        let whole_lines = loop {
            let read = (&mut self.source).take(CHUNK_BYTES as u64).read_to_end(&mut text)?;
            self.ended = read < CHUNK_BYTES;
            let fresh = text.len() - read;
            match memchr::memrchr(b'\n', &text[fresh..]) {
                Some(last) => break fresh + last + 1,
                None if self.ended => break 0,
                None if text.len() <= MAX_LINE_BYTES => {}
                None => {
                    problem = Some(format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20));
                    self.ended = true;
                    break 0;
                }
            }
        };
        self.carried.extend_from_slice(&text[whole_lines..]);
        text.truncate(whole_lines);
        if self.ended && problem.is_none() && !self.carried.trim_ascii().is_empty() {
            problem = Some("the file ends in the middle of this line: it was cut short, or is not a .cali file".into());
        }
        if self.offset == 0 && text.starts_with(BYTE_ORDER_MARK) {
            text.drain(..BYTE_ORDER_MARK.len());
        }
        let offset = self.offset;
        self.offset += whole_lines as u64;
        Ok(Chunk { text, offset, problem })
    }
}
