//! Decodes the kernel's records, for the sample type that `perf` asks for.

use crate::arch::{self, Registers};
use crate::code::Snapshot;
use crate::procfs::Region;

const LOST: u32 = 2;
const COMM: u32 = 3;
const EXIT: u32 = 4;
const THROTTLE: u32 = 5;
const FORK: u32 = 7;
const SAMPLE: u32 = 9;
const MMAP2: u32 = 10;

const MISC_COMM_EXEC: u64 = 1 << 13;
const REGISTERS_ABI_NONE: u64 = 0;
const REGISTERS_ABI_64: u64 = 2;

/// What a sample takes in the ring beside its stack: header, ids, time, ABI, registers and two sizes.
pub(super) const SAMPLE_OVERHEAD: usize = 6 * 8 + size_of::<Registers>();

pub(super) enum Record<'a> {
    Sample { pid: u32, snapshot: Snapshot<'a> },
    Map { pid: u32, region: Region<'a> },
    Name { pid: u32, tid: u32, name: &'a [u8], exec: bool },
    Fork(Task),
    Exit(Task),
    Lost { records: u64 },
    Throttle,
}

/// A thread and its origin.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub pid: u32,
    pub tid: u32,
    pub parent_pid: u32,
    pub parent_tid: u32,
}

pub(super) fn length(header: u64) -> usize {
    (header >> 48) as usize
}

/// Samples have their time after the ids, all other records at the end.
pub(super) fn time_offset(header: u64) -> Option<usize> {
    if header as u32 == SAMPLE { Some(16) } else { length(header).checked_sub(8) }
}

impl<'a> Record<'a> {
    /// `None` for a record of no interest.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let header = fields.word()?;
        Some(match header as u32 {
            SAMPLE => Self::parse_sample(fields)?,
            MMAP2 => {
                let ((pid, _tid), start, length, file_offset) =
                    (fields.pair()?, fields.word()?, fields.word()?, fields.word()?);
                let (_device, inode, _generation, _protection_and_flags) =
                    (fields.pair()?, fields.word()?, fields.word()?, fields.pair()?);
                let end = start.checked_add(length)?;
                Self::Map {
                    pid,
                    region: Region { start, end, file_offset, inode, executable: true, path: fields.text()? },
                }
            }
            COMM => {
                let (pid, tid) = fields.pair()?;
                Self::Name { pid, tid, name: fields.text()?, exec: header >> 32 & MISC_COMM_EXEC != 0 }
            }
            kind @ (FORK | EXIT) => {
                let ((pid, parent_pid), (tid, parent_tid)) = (fields.pair()?, fields.pair()?);
                let task = Task { pid, tid, parent_pid, parent_tid };
                if kind == FORK { Self::Fork(task) } else { Self::Exit(task) }
            }
            LOST => {
                let (_id, records) = (fields.word()?, fields.word()?);
                Self::Lost { records }
            }
            THROTTLE => Self::Throttle,
            _ => return None,
        })
    }

    fn parse_sample(mut fields: Fields<'a>) -> Option<Self> {
        let ((pid, tid), _time, abi) = (fields.pair()?, fields.word()?, fields.word()?);
        if abi == REGISTERS_ABI_NONE {
            return None;
        }
        let mut values: Registers = [0; _];
        for value in &mut values {
            *value = fields.word()?;
        }
        let reserved = fields.word()? as usize;
        let space = fields.take(reserved)?;
        let copied = if reserved > 0 && abi == REGISTERS_ABI_64 { fields.word()? as usize } else { 0 };
        let snapshot = Snapshot { tid, registers: arch::registers_from_perf(values), stack: space.get(..copied)? };
        Some(Self::Sample { pid, snapshot })
    }
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.take(8)?.first_chunk()?))
    }

    fn pair(&mut self) -> Option<(u32, u32)> {
        self.word().map(|word| (word as u32, (word >> 32) as u32))
    }

    fn text(self) -> Option<&'a [u8]> {
        self.0.split(|&byte| byte == 0).next()
    }
}
