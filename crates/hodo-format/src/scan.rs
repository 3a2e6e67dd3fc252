//! Walks a part's header and blocks, also while they grow.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::Error;
use crate::encoding::{take, take_bytes};
use crate::error::require;
use crate::layout::{self, LINE, LINE_WORDS, block, header};
use crate::record::Record;

/// The bytes of a part, which its writer may still be changing.
pub trait Source: Send + Sync {
    /// How many bytes there are.
    fn size(&self) -> io::Result<u64>;
    /// Fills `buffer` from `offset`.
    fn read(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

impl Source for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }
}

impl Source for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        io::Read::read_exact(&mut self.get(offset as usize..).unwrap_or_default(), buffer)
    }
}

/// Reads `N` words at `offset`.
pub fn read_words<const N: usize>(source: &dyn Source, offset: u64) -> io::Result<[u64; N]> {
    let mut bytes = [[0; 8]; N];
    source.read(bytes.as_flattened_mut(), offset)?;
    Ok(bytes.map(u64::from_le_bytes))
}

/// Reads and checks a part's header.
pub(crate) fn read_header(source: &dyn Source) -> Result<[u64; header::WORDS], Error> {
    let size = source.size()?;
    let mut start = vec![0; size.min(8) as usize];
    source.read(&mut start, 0)?;
    if !layout::MAGIC.to_le_bytes().starts_with(&start) {
        return Err(Error::Foreign);
    }
    if size < header::BYTES {
        return Err(Error::Cut { size, needed: header::BYTES });
    }
    let line: [u64; header::WORDS] = read_words(source, 0)?;
    if !(1..=layout::VERSION).contains(&line[header::VERSION]) {
        return Err(Error::Version(line[header::VERSION]));
    }
    // A live part may have grown since the first look.
    let size = source.size()?;
    if size < line[header::END] {
        return Err(Error::Cut { size, needed: line[header::END] });
    }
    Ok(line)
}

/// The complete bytes of a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Payload {
    pub offset: u64,
    pub length: u64,
}

impl Payload {
    pub fn read(&self, source: &dyn Source) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        source.read(&mut bytes, self.offset)?;
        Ok(bytes)
    }
}

/// Walks a part's blocks, and can go on later where it stopped.
#[derive(Debug, Default)]
pub struct Scanner {
    /// How far after the header the walk has come.
    walked: u64,
    /// The newest records block: its offset and size, and how many bytes of it were delivered.
    unfinished: Option<(u64, u64, u64)>,
    pub(crate) logs: Vec<Payload>,
    pub(crate) gpu_logs: Vec<Payload>,
    pub(crate) words: Vec<Payload>,
}

impl Scanner {
    /// Delivers the records that were published since the last call.
    pub fn poll(
        &mut self,
        source: &dyn Source,
        mut deliver: impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.poll_encoded(source, |mut body| deliver(take(&mut body)?))
    }

    pub(crate) fn poll_encoded(
        &mut self,
        source: &dyn Source,
        mut deliver: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // The end is read first: a records block that has a successor before it has stopped growing.
        let end = read_header(source)?[header::END];
        self.deliver_unfinished(source, &mut deliver)?;
        while header::BYTES + self.walked < end {
            let offset = header::BYTES + self.walked;
            let line: [u64; LINE_WORDS] = read_words(source, offset)?;
            let size = line[block::SIZE];
            require(size > 0 && size.is_multiple_of(LINE as u64) && size <= end - offset, "a block has a wrong size")?;
            require(line[block::USED] <= size - LINE as u64, "a block overflows")?;
            let payload = Payload { offset: offset + LINE as u64, length: line[block::USED] };
            match line[block::KIND] {
                block::RECORDS => {
                    self.unfinished = Some((offset, size, 0));
                    self.deliver_unfinished(source, &mut deliver)?;
                }
                block::LOG => self.logs.push(payload),
                block::GPU_LOG => self.gpu_logs.push(payload),
                block::WORDS => self.words.push(Payload { offset, length: size }),
                block::PADDING => {}
                _ => return Err(Error::Damaged("a block has an unknown kind")),
            }
            self.walked += size;
        }
        Ok(())
    }

    fn deliver_unfinished(
        &mut self,
        source: &dyn Source,
        deliver: &mut impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some((offset, size, delivered)) = &mut self.unfinished else { return Ok(()) };
        let used = read_words::<LINE_WORDS>(source, *offset)?[block::USED];
        require((*delivered..=*size - LINE as u64).contains(&used), "a block overflows")?;
        let bytes = Payload { offset: *offset + LINE as u64 + *delivered, length: used - *delivered }.read(source)?;
        *delivered = used;
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            deliver(take_bytes(&mut rest)?)?;
        }
        Ok(())
    }
}
