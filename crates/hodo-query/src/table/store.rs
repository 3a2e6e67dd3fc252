//! Keeps any number of rows in bounded memory, and gives them back in the order of their keys.
//!
//! Rows with equal keys keep their order. Full buffers are sorted and appended to a temporary file as runs, which
//! reading merges.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::{Entry, codec};
use crate::{Error, Result};

const RUN_BYTES: usize = 16 << 20;
/// Shared between the runs while they are merged.
const MERGE_BUFFER_BYTES: usize = 8 << 20;
/// The lengths of the key and of the row, 32 bits each.
const HEADER_BYTES: usize = 8;

/// Encoded rows, each after a header and its sort key.
#[derive(Default)]
pub(crate) struct Frames {
    bytes: Vec<u8>,
    count: u64,
}

impl Frames {
    pub(crate) fn push(&mut self, row: &[Entry], append_key: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; HEADER_BYTES]);
        append_key(&mut self.bytes);
        let key_end = self.bytes.len();
        codec::encode(row, &mut self.bytes);
        let lengths = [key_end - start - HEADER_BYTES, self.bytes.len() - key_end];
        let header = lengths.map(|length| u32::try_from(length).expect("a row is under 4 GiB").to_ne_bytes());
        self.bytes[start..start + HEADER_BYTES].copy_from_slice(header.as_flattened());
        self.count += 1;
    }

    pub(crate) fn for_each_row(&self, mut visit: impl FnMut(&[Entry]) -> Result<()>) -> Result<()> {
        let mut row = Vec::new();
        self.offsets().try_for_each(|offset| {
            let frame = self.frame(offset);
            codec::decode(&frame[HEADER_BYTES + lengths(frame).0..], &mut row);
            visit(&row)
        })
    }

    fn offsets(&self) -> impl Iterator<Item = usize> {
        let within = |offset: usize| (offset < self.bytes.len()).then_some(offset);
        std::iter::successors(within(0), move |&offset| within(offset + self.frame(offset).len()))
    }

    fn frame(&self, offset: usize) -> &[u8] {
        let (key, row) = lengths(&self.bytes[offset..]);
        &self.bytes[offset..][..HEADER_BYTES + key + row]
    }

    fn key(&self, offset: usize) -> &[u8] {
        &self.bytes[offset + HEADER_BYTES..][..lengths(&self.bytes[offset..]).0]
    }

    fn write_sorted(&self, out: &mut impl Write) -> io::Result<()> {
        let mut index: Vec<_> = self.offsets().map(|offset| (Prefix::of(self.key(offset)), offset)).collect();
        index.sort_unstable_by(|(left, left_offset), (right, right_offset)| {
            let by_rest = || match left.is_whole_key() {
                true => std::cmp::Ordering::Equal,
                false => self.key(*left_offset).cmp(self.key(*right_offset)),
            };
            left.cmp(right).then_with(by_rest).then(left_offset.cmp(right_offset))
        });
        index.iter().try_for_each(|&(_, offset)| out.write_all(self.frame(offset)))
    }
}

/// The first 15 bytes of a key and its length up to 16: most comparisons need no more, and so miss no cache.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Prefix(u64, u64);

impl Prefix {
    fn of(key: &[u8]) -> Self {
        let mut bytes = [0; 16];
        let kept = key.len().min(15);
        bytes[..kept].copy_from_slice(&key[..kept]);
        bytes[15] = key.len().min(16) as u8;
        let number = u128::from_be_bytes(bytes);
        Self((number >> 64) as u64, number as u64)
    }

    fn is_whole_key(self) -> bool {
        self.1 as u8 <= 15
    }
}

fn lengths(frame: &[u8]) -> (usize, usize) {
    let (words, _) = frame[..HEADER_BYTES].as_chunks();
    (u32::from_ne_bytes(words[0]) as usize, u32::from_ne_bytes(words[1]) as usize)
}

/// A store that rows are still added to.
#[derive(Default)]
pub(crate) struct RowSorter {
    newest: Frames,
    spilled: RowStore,
}

impl RowSorter {
    pub(crate) fn push(&mut self, row: &[Entry], append_key: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.newest.push(row, append_key);
        self.spill_if_full().map_err(Error::Spill)
    }

    pub(crate) fn append(&mut self, frames: &Frames) -> Result<()> {
        self.newest.bytes.extend_from_slice(&frames.bytes);
        self.newest.count += frames.count;
        self.spill_if_full().map_err(Error::Spill)
    }

    fn spill_if_full(&mut self) -> io::Result<()> {
        if self.newest.bytes.len() < RUN_BYTES {
            return Ok(());
        }
        let RowStore { file, runs, count, .. } = &mut self.spilled;
        let file = match file {
            Some(file) => file,
            None => file.insert(tempfile::tempfile()?),
        };
        let mut out = BufWriter::with_capacity(1 << 18, file);
        self.newest.write_sorted(&mut out)?;
        out.flush()?;
        let start = runs.last().map_or(0, |run| run.end);
        runs.push(start..start + self.newest.bytes.len() as u64);
        *count += std::mem::take(&mut self.newest.count);
        self.newest.bytes.clear();
        Ok(())
    }

    pub(crate) fn finish(self) -> RowStore {
        let mut last_run = Vec::with_capacity(self.newest.bytes.len());
        self.newest.write_sorted(&mut last_run).expect("a vector takes any bytes");
        RowStore { last_run, count: self.spilled.count + self.newest.count, ..self.spilled }
    }
}

/// Sorted rows, which can be read any number of times.
#[derive(Default)]
pub(crate) struct RowStore {
    file: Option<File>,
    runs: Vec<Range<u64>>,
    last_run: Vec<u8>,
    count: u64,
}

impl RowStore {
    pub(crate) fn len(&self) -> u64 {
        self.count
    }

    pub(crate) fn for_each_row(&self, mut visit: impl FnMut(&[Entry]) -> Result<()>) -> Result<()> {
        let mut runs = self.open_runs();
        let mut heads = BinaryHeap::new();
        for (run, source) in runs.iter_mut().enumerate() {
            let mut head = Box::new(Head { run, ..Head::default() });
            if head.advance(source).map_err(Error::Spill)? {
                heads.push(Reverse(head));
            }
        }
        let mut row = Vec::new();
        while let Some(mut least) = heads.peek_mut() {
            let Reverse(head) = &mut *least;
            codec::decode(&head.row, &mut row);
            visit(&row)?;
            if !head.advance(&mut runs[head.run]).map_err(Error::Spill)? {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }

    fn open_runs(&self) -> Vec<BufReader<Box<dyn Read + '_>>> {
        let buffer_bytes = (MERGE_BUFFER_BYTES / (self.runs.len() + 1)).clamp(1 << 12, 1 << 16);
        let mut runs: Vec<Box<dyn Read>> = Vec::new();
        if let Some(file) = &self.file {
            runs.extend(self.runs.iter().map(|run| Box::new(FilePart { file, rest: run.clone() }) as _));
        }
        runs.push(Box::new(self.last_run.as_slice()));
        runs.into_iter().map(|run| BufReader::with_capacity(buffer_bytes, run)).collect()
    }
}

/// The next row of a run. The fields are in the order that decides which comes first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    prefix: Prefix,
    key: Vec<u8>,
    run: usize,
    row: Vec<u8>,
}

impl Head {
    fn advance(&mut self, run: &mut impl BufRead) -> io::Result<bool> {
        if run.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut header = [0; HEADER_BYTES];
        run.read_exact(&mut header)?;
        let (key_length, row_length) = lengths(&header);
        for (part, length) in [(&mut self.key, key_length), (&mut self.row, row_length)] {
            part.resize(length, 0);
            run.read_exact(part)?;
        }
        self.prefix = Prefix::of(&self.key);
        Ok(true)
    }
}

struct FilePart<'a> {
    file: &'a File,
    rest: Range<u64>,
}

impl Read for FilePart<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.rest.end - self.rest.start).min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..wanted], self.rest.start)?;
        self.rest.start += read as u64;
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AttributeId, Value};

    #[test]
    fn rows_beyond_memory_come_back_sorted_and_stable() {
        let padding = Entry::Value(AttributeId(0), "x".repeat(4000).into());
        let key = |number: u64| number * 7919 % 100;
        let mut sorter = RowSorter::default();
        for number in 0..10_000u64 {
            let row = [Entry::Value(AttributeId(1), number.into()), padding.clone()];
            // Keys that differ only after their prefix.
            sorter.push(&row, |bytes| bytes.extend(u128::from(key(number)).to_be_bytes())).unwrap();
        }
        let store = sorter.finish();
        assert_eq!((store.runs.len(), store.len()), (2, 10_000));

        let mut expected: Vec<u64> = (0..10_000).collect();
        expected.sort_by_key(|&number| key(number));
        let mut expected = expected.into_iter().map(|number| Entry::Value(AttributeId(1), Value::UInt(number)));
        let check = |row: &[Entry]| {
            assert_eq!(Some(&row[0]), expected.next().as_ref());
            Ok(())
        };
        store.for_each_row(check).unwrap();
        assert_eq!(expected.next(), None);
    }
}
