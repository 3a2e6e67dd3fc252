//! Reads cells a block at a time: a part has thousands, and a run may have thousands of parts.

use crate::counter::{Count, Counter};
use crate::error::require;
use crate::layout::{LINE_WORDS, cell};
use crate::record::Cell;
use crate::scan::Payload;
use crate::{Error, Source, Spread, Statistics};

/// Rings lie among the cells, and are not worth reading whole.
const LARGEST_READ: u64 = 64 << 10;

pub(crate) struct CellReader<'a> {
    source: &'a dyn Source,
    size: u64,
    /// The words blocks, in order. A source in memory cannot read across the end of one.
    blocks: &'a [Payload],
    /// The offset of `bytes`.
    start: u64,
    bytes: Vec<u8>,
}

fn words<const N: usize>(bytes: &[[u8; 8]]) -> [u64; N] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes[index]))
}

fn spread([sum, inverted_min, max]: [u64; cell::SPREAD_WORDS]) -> Option<Spread> {
    (inverted_min != 0).then_some(Spread { sum, min: !inverted_min, max })
}

impl<'a> CellReader<'a> {
    pub fn new(source: &'a dyn Source, blocks: &'a [Payload]) -> Result<Self, Error> {
        Ok(Self { source, size: source.size()?, blocks, start: 0, bytes: Vec::new() })
    }

    /// Refuses `length` bytes at `offset` unless the part has them.
    pub fn check(&self, offset: u64, length: u64) -> Result<(), Error> {
        require(offset.saturating_add(length) <= self.size, "an offset lies outside it")
    }

    #[cold]
    fn load(&mut self, offset: u64, length: u64) -> Result<(), Error> {
        self.check(offset, length)?;
        let block = self.blocks[..self.blocks.partition_point(|block| block.offset <= offset)].last();
        let rest = block.map_or(0, |block| (block.offset + block.length).saturating_sub(offset));
        self.bytes.resize(rest.min(LARGEST_READ).max(length) as usize, 0);
        self.start = offset;
        Ok(self.source.read(&mut self.bytes, offset)?)
    }

    #[inline]
    pub fn words_at(&mut self, offset: u64, count: usize) -> Result<&[[u8; 8]], Error> {
        let length = 8 * count;
        if offset < self.start || (offset - self.start).saturating_add(length as u64) > self.bytes.len() as u64 {
            self.load(offset, length as u64)?;
        }
        Ok(self.bytes[(offset - self.start) as usize..][..length].as_chunks().0)
    }

    pub fn line(&mut self, offset: u64) -> Result<[u64; LINE_WORDS], Error> {
        self.words_at(offset, LINE_WORDS).map(words)
    }

    /// `counters` are those of the cell's epoch, and fit its number of spreads.
    #[inline]
    pub fn read(&mut self, key: Cell, counters: &[Counter]) -> Result<Statistics, Error> {
        let count = LINE_WORDS + cell::detail_words(key.spreads as usize);
        let (line, details) = self.words_at(key.offset, count)?.split_at(LINE_WORDS);
        let line: [u64; LINE_WORDS] = words(line);
        let mut statistics = Statistics {
            key,
            begun: line[cell::BEGUN],
            ended: line[cell::ENDED],
            intervals: line[cell::INTERVALS],
            exclusive: line[cell::EXCLUSIVE],
            visits: spread([line[cell::TOTAL], line[cell::INVERTED_MIN], line[cell::MAX]]),
            since: line[cell::SINCE],
            lengths: None,
            counts: Vec::new(),
        };
        if let Some((lengths, counts)) = details.split_at_checked(cell::SPREAD_WORDS) {
            let count = |(bytes, counter): (&[[u8; 8]], &Counter)| {
                let [sum, inverted_min, max, enabled_ns, running_ns] = words(bytes);
                let count = Count { count: if counter.is_level { max } else { sum }, enabled_ns, running_ns };
                (spread([sum, inverted_min, max]), count)
            };
            statistics.lengths = spread(words(lengths));
            statistics.counts = counts.chunks_exact(cell::COUNTER_WORDS).zip(counters).map(count).collect();
        }
        Ok(statistics)
    }
}
