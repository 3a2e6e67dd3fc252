//! Reads files with plain system calls: those leave `errno` alone, are no cancellation points, and pass no hook.

use std::path::{Path, PathBuf};

use hodo_text::printable;
use rustix::buffer::spare_capacity;
use rustix::fd::OwnedFd;
use rustix::fs::{Dir, Mode, OFlags};
use rustix::io::Errno;

use super::own_reads;
use crate::{Error, ErrorKind, Result};

/// Far more than `/proc/stat` or `/proc/net/dev` of the largest machines.
const LARGEST_FILE: usize = 16 << 20;
const CHUNK: usize = 4096;

/// A value, or what is wrong with its file: a clause that follows the file's name.
pub type Parsed<T> = std::result::Result<T, String>;

/// The cures for a component's usual failures.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Advice {
    pub absent: &'static str,
    pub forbidden: &'static str,
}

impl Advice {
    /// For the files that every Linux has.
    pub const PROC: Self = Self {
        absent: "mount /proc, or set HODO_SYSROOT to a directory that holds it",
        forbidden: "run as the process's owner, and outside a sandbox that hides /proc",
    };

    /// The error for a machine that lacks something.
    pub fn lacks(&self, cause: impl Into<String>) -> Error {
        Error::new(ErrorKind::Absent, cause).cured_by(self.absent)
    }

    fn explain(&self, path: &Path, errno: Errno) -> Error {
        let path = shown(path);
        match errno {
            Errno::NOENT | Errno::NOTDIR | Errno::NODEV | Errno::NXIO | Errno::SRCH => {
                self.lacks(format!("there is no {path}"))
            }
            Errno::ACCESS | Errno::PERM => {
                Error::new(ErrorKind::Forbidden, format!("this user may not read {path}")).cured_by(self.forbidden)
            }
            _ => Error::new(ErrorKind::System, format!("cannot read {path}: {errno}")),
        }
    }
}

/// A file, or a part of one. It is opened anew for each read, since the program may close and reuse any descriptor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    path: PathBuf,
    /// Offset and length.
    window: Option<(u64, usize)>,
    advice: &'static Advice,
}

impl Source {
    pub fn new(path: PathBuf, advice: &'static Advice) -> Self {
        Self { path, window: None, advice }
    }

    /// At most `length` bytes from `offset` on.
    pub fn window(&self, offset: u64, length: usize) -> Self {
        Self { window: Some((offset, length)), ..self.clone() }
    }

    #[cfg(test)]
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        rustix::fs::stat(&self.path).is_ok()
    }

    /// Replaces `content` with what the source holds now.
    pub fn read(&self, content: &mut Vec<u8>) -> Result<()> {
        content.clear();
        let read = open(&self.path, OFlags::empty()).and_then(|file| match self.window {
            Some((offset, length)) => read_window(&file, offset, length, content),
            None => read_whole(&file, content),
        });
        read.map_err(|errno| self.advice.explain(&self.path, errno))
    }

    /// Reads it once.
    pub fn parse<T>(&self, parse: impl FnOnce(&[u8]) -> Parsed<T>) -> Result<T> {
        let mut content = Vec::new();
        self.read(&mut content)?;
        parse(&content).map_err(|fault| self.fault(&fault))
    }

    /// Its text, without the blanks around it.
    pub fn text(&self) -> Result<String> {
        self.parse(|content| Ok(String::from_utf8_lossy(content).trim().into()))
    }

    /// The error for content that makes no sense.
    pub fn fault(&self, fault: &str) -> Error {
        Error::new(ErrorKind::System, format!("{} {fault}", shown(&self.path)))
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into()
}

fn open(path: &Path, flags: OFlags) -> rustix::io::Result<OwnedFd> {
    let flags = flags | OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOCTTY | OFlags::NONBLOCK;
    rustix::io::retry_on_intr(|| rustix::fs::open(path, flags, Mode::empty()))
}

fn read_whole(file: &OwnedFd, content: &mut Vec<u8>) -> rustix::io::Result<()> {
    while content.len() <= LARGEST_FILE {
        content.reserve(CHUNK);
        if own_reads::tally(|| rustix::io::read(file, spare_capacity(content)))? == 0 {
            return Ok(());
        }
    }
    Err(Errno::FBIG)
}

fn read_window(file: &OwnedFd, offset: u64, length: usize, content: &mut Vec<u8>) -> rustix::io::Result<()> {
    content.resize(length, 0);
    let mut filled = 0;
    while filled < length {
        match own_reads::tally(|| rustix::io::pread(file, &mut content[filled..], offset + filled as u64))? {
            0 => break,
            more => filled += more,
        }
    }
    content.truncate(filled);
    Ok(())
}

/// The names in a directory, the shorter first, so that `cpu2` comes before `cpu10`.
pub fn list(directory: &Path, advice: &Advice) -> Result<Vec<String>> {
    let entries = open(directory, OFlags::DIRECTORY).and_then(Dir::new).and_then(Iterator::collect);
    let entries: Vec<rustix::fs::DirEntry> = entries.map_err(|errno| advice.explain(directory, errno))?;
    let names = entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    Ok(names)
}

/// A decimal number, with blanks around it.
pub fn number(text: &[u8]) -> Parsed<u64> {
    let text = text.trim_ascii();
    let parsed = str::from_utf8(text).ok().and_then(|digits| digits.parse().ok());
    parsed.ok_or_else(|| {
        let start = String::from_utf8_lossy(&text[..text.len().min(40)]);
        format!("has `{}` where a number should be", printable(&start))
    })
}

/// The parts of a text between its blanks.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The words that follow `label` on the first line that starts with it and a blank.
pub fn row<'a>(content: &'a [u8], label: &str) -> Option<impl Iterator<Item = &'a [u8]> + use<'a>> {
    let mut rests = content.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(label.as_bytes()));
    rests.find(|rest| rest.first().is_some_and(u8::is_ascii_whitespace)).map(words)
}
