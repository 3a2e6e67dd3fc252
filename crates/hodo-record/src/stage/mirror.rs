//! Keeps a copy of a growing part up to date, by writing only what has changed.
//!
//! Logs and words refer to records, and records to blocks. So they are read in that order, and written in the opposite
//! one: at every moment, the copy is a whole part.

use std::fs::File;
use std::hash::BuildHasher;
use std::io;
use std::os::unix::fs::FileExt;

use foldhash::quality::FixedState;
use hodo_format::layout::{LINE, LINE_WORDS, block, header};
use hodo_format::read_words;

const PAYLOAD: u64 = LINE as u64;

#[derive(Clone, Copy)]
struct Block {
    kind: u64,
    offset: u64,
    size: u64,
    /// How many bytes the copy has published; for words, their hash.
    copied: u64,
}

/// What the copy holds.
#[derive(Default)]
pub struct Mirror {
    blocks: Vec<Block>,
}

/// What a part has gained, by the index of the block.
struct Changes {
    logs: Vec<(usize, u64)>,
    words: Vec<(usize, u64, Vec<u8>)>,
    records: Vec<(usize, u64)>,
}

impl Mirror {
    pub fn is_new(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Brings `copy` up to date. After an error, the next call does the same work again.
    pub fn update(&mut self, part: &File, copy: &File, lease_ns: u64) -> io::Result<()> {
        let mut line: [u64; header::WORDS] = read_words(part, 0)?;
        let mut blocks = self.blocks.clone();
        let Changes { logs, words, records } = read_changes(part, &mut blocks)?;
        let used_at = |block: &Block| block.offset + 8 * block::USED as u64;
        // Other nodes get a file's pages in any order. A new copy has no readers yet.
        let settle = |changed: bool| if changed && !self.is_new() { copy.sync_data() } else { Ok(()) };

        let added = &blocks[self.blocks.len()..];
        if !added.is_empty() {
            copy.set_len(end_of(&blocks))?;
        }
        // The copy's blocks get their space now, so that a full disk cannot leave one half published.
        for &Block { kind, offset, size, .. } in added {
            let mut bytes = vec![0; if kind == block::WORDS { size as usize } else { LINE }];
            bytes[8 * block::KIND..][..8].copy_from_slice(&kind.to_le_bytes());
            bytes[8 * block::SIZE..][..8].copy_from_slice(&size.to_le_bytes());
            copy.write_all_at(&bytes, offset)?;
        }
        for &(index, used) in records.iter().chain(&logs) {
            let Block { offset, copied, .. } = blocks[index];
            let mut bytes = vec![0; (used - copied) as usize];
            part.read_exact_at(&mut bytes, offset + PAYLOAD + copied)?;
            copy.write_all_at(&bytes, offset + PAYLOAD + copied)?;
        }
        let grew = !(added.is_empty() && records.is_empty());
        settle(grew || !logs.is_empty())?;

        records.iter().try_for_each(|&(index, used)| write_words(copy, used_at(&blocks[index]), &[used]))?;
        write_words(copy, 8 * header::END as u64, &[end_of(&blocks)])?;
        settle(grew)?;

        logs.iter().try_for_each(|&(index, used)| write_words(copy, used_at(&blocks[index]), &[used]))?;
        words.iter().try_for_each(|(index, _, bytes)| copy.write_all_at(bytes, blocks[*index].offset + PAYLOAD))?;
        (line[header::END], line[header::LEASE]) = (end_of(&blocks), lease_ns);
        write_words(copy, 0, &line)?;
        // A network file system tells only now that it is full.
        copy.sync_data()?;

        let hashes = words.into_iter().map(|(index, hash, _)| (index, hash));
        records.into_iter().chain(logs).chain(hashes).for_each(|(index, copied)| blocks[index].copied = copied);
        self.blocks = blocks;
        Ok(())
    }
}

fn read_changes(part: &File, blocks: &mut Vec<Block>) -> io::Result<Changes> {
    walk(part, blocks)?;
    let logs = [grown(part, blocks, block::LOG)?, grown(part, blocks, block::GPU_LOG)?].concat();
    let mut words = Vec::new();
    for (index, block) in blocks.iter().enumerate().filter(|(_, block)| block.kind == block::WORDS) {
        let mut bytes = vec![0; (block.size - PAYLOAD) as usize];
        part.read_exact_at(&mut bytes, block.offset + PAYLOAD)?;
        let hash = FixedState::default().hash_one(&bytes);
        words.extend((hash != block.copied).then_some((index, hash, bytes)));
    }
    // A records block with a successor must be complete.
    loop {
        let (records, known) = (grown(part, blocks, block::RECORDS)?, blocks.len());
        walk(part, blocks)?;
        if blocks[known..].iter().all(|block| block.kind != block::RECORDS) {
            return Ok(Changes { logs, words, records });
        }
    }
}

fn end_of(blocks: &[Block]) -> u64 {
    blocks.last().map_or(header::BYTES, |block| block.offset + block.size)
}

/// Adds the blocks that the part has gained.
fn walk(part: &File, blocks: &mut Vec<Block>) -> io::Result<()> {
    let [end] = read_words(part, 8 * header::END as u64)?;
    let end = end.min(part.metadata()?.len());
    while end_of(blocks) < end {
        let offset = end_of(blocks);
        let line: [u64; LINE_WORDS] = read_words(part, offset)?;
        if !(PAYLOAD..=end - offset).contains(&line[block::SIZE]) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        blocks.push(Block { kind: line[block::KIND], offset, size: line[block::SIZE], copied: 0 });
    }
    Ok(())
}

/// The blocks of this kind that hold more than their copies. Asking the newest first leaves no gap in what they hold.
fn grown(part: &File, blocks: &[Block], kind: u64) -> io::Result<Vec<(usize, u64)>> {
    let mut found = Vec::new();
    for (index, block) in blocks.iter().enumerate().rev().filter(|(_, block)| block.kind == kind) {
        let [used] = read_words(part, block.offset + 8 * block::USED as u64)?;
        found.extend((block.copied < used && used <= block.size - PAYLOAD).then_some((index, used)));
    }
    found.reverse();
    Ok(found)
}

fn write_words(copy: &File, offset: u64, words: &[u64]) -> io::Result<()> {
    copy.write_all_at(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(), offset)
}
