//! Reads a deleted file back from a process that still has it mapped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::procfs;

pub(super) struct FileInMemory {
    memory: File,
    /// The mapped parts of the file, and their addresses.
    parts: Vec<(Range<u64>, u64)>,
    position: u64,
}

impl FileInMemory {
    pub fn open(tid: u32, inode: u64, path: &[u8]) -> Option<Self> {
        let maps = procfs::read_maps(tid);
        let parts = procfs::regions(&maps)
            .filter(|region| region.inode == inode && region.path.starts_with(path))
            .map(|region| (region.file_offset..region.file_offset + (region.end - region.start), region.start))
            .collect();
        Some(Self { memory: File::open(format!("/proc/{tid}/mem")).ok()?, parts, position: 0 })
    }
}

impl Read for FileInMemory {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some((part, address)) = self.parts.iter().find(|(part, _)| part.contains(&self.position)) else {
            return Ok(0);
        };
        let length = buffer.len().min((part.end - self.position) as usize);
        let count = self.memory.read_at(&mut buffer[..length], address + (self.position - part.start))?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FileInMemory {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let (base, offset) = match target {
            SeekFrom::Start(position) => (position, 0),
            SeekFrom::Current(offset) => (self.position, offset),
            SeekFrom::End(offset) => (self.parts.iter().map(|(part, _)| part.end).max().unwrap_or(0), offset),
        };
        self.position = base.checked_add_signed(offset).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
