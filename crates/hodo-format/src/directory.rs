//! A recording as a whole: the names of its parts, and the runs that they form.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::layout::header;
use crate::record::Role;
use crate::scan::read_header;
use crate::{Error, Part};

/// The extension of a part that its writer has not finished creating.
pub const UNBORN: &str = "new";

/// A part up to this size is read in one piece once its writer has gone. Larger ones are mostly log.
const LARGEST_WHOLE: u64 = 1 << 20;
/// A run with more parts is dated by this many: opening a file is dear on a parallel file system.
const MOST_DATED: usize = 64;

const EXTENSIONS: [(Role, &str); 3] =
    [(Role::Regions, "regions"), (Role::Samples, "samples"), (Role::Launch, "launch")];

/// A part's file name: `RUN-HOST-PID-SERIAL.ROLE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartName {
    /// Letters and digits that all parts of one run share.
    pub run: String,
    /// The writer's host.
    pub host: String,
    /// The writer's process.
    pub pid: u32,
    /// Tells apart the writers that share all the rest, as after `exec`.
    pub serial: u32,
    /// The writer's job.
    pub role: Role,
}

impl PartName {
    /// Takes a file name apart.
    pub fn parse(name: &str) -> Option<Self> {
        let (stem, extension) = name.rsplit_once('.')?;
        let (run, rest) = stem.split_once('-')?;
        let (rest, serial) = rest.rsplit_once('-')?;
        let (host, pid) = rest.rsplit_once('-')?;
        let role = EXTENSIONS.iter().find(|known| known.1 == extension)?.0;
        Some(Self { run: run.into(), host: host.into(), pid: pid.parse().ok()?, serial: serial.parse().ok()?, role })
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extension = EXTENSIONS.iter().find(|known| known.0 == self.role).ok_or(fmt::Error)?.1;
        write!(f, "{}-{}-{}-{}.{extension}", self.run, self.host, self.pid, self.serial)
    }
}

/// A file or directory that cannot be read as a recording.
#[derive(Debug, thiserror::Error)]
#[error("{path:?} {problem}")]
pub struct Unreadable {
    /// The file or directory.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

/// See [`Unreadable`].
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// One part is at fault.
    #[error(transparent)]
    Part(#[from] Error),
    /// It has no parts.
    #[error("is not a hodo recording")]
    NoParts,
    /// It has fewer runs.
    #[error("has no run {wanted}: its runs are 1 to {runs}")]
    NoSuchRun {
        /// The run that was asked for.
        wanted: usize,
        /// How many there are.
        runs: usize,
    },
}

fn blame<E: Into<Error>>(path: &Path) -> impl FnOnce(E) -> Unreadable {
    move |error| Unreadable { path: path.into(), problem: error.into().into() }
}

/// The parts of one run, not yet read.
#[derive(Debug)]
pub struct Run {
    directory: PathBuf,
    /// Its parts, oldest first. In a large run, most follow by host and process, until [`Self::oldest_first`].
    pub parts: Vec<PartName>,
    /// The parts that their writers could not create.
    pub unborn: Vec<PartName>,
    /// Its place among the recording's runs, from 1.
    pub number: usize,
    /// How many runs the recording holds.
    pub runs: usize,
}

/// Which run of a recording to read.
#[derive(Clone, Copy, Debug)]
pub enum Choice<'a> {
    /// The one that started last.
    Newest,
    /// The one in this place, from 1.
    Number(usize),
    /// The one with this id.
    Id(&'a str),
}

impl Run {
    /// Lists one run of the recording in `directory`.
    pub fn find(directory: &Path, choice: Choice<'_>) -> Result<Self, Unreadable> {
        let refuse = |problem| Unreadable { path: directory.into(), problem };
        let mut runs = Self::all(directory)?;
        let count = runs.len();
        let number = match choice {
            Choice::Newest => count,
            Choice::Number(wanted) if (1..=count).contains(&wanted) => wanted,
            Choice::Number(wanted) => return Err(refuse(Problem::NoSuchRun { wanted, runs: count })),
            Choice::Id(id) => runs.iter().find(|run| run.parts[0].run == id).ok_or(refuse(Problem::NoParts))?.number,
        };
        Ok(runs.swap_remove(number - 1))
    }

    /// Lists its runs, oldest first. There is at least one.
    pub fn all(directory: &Path) -> Result<Vec<Self>, Unreadable> {
        let refuse = |problem| Unreadable { path: directory.into(), problem };
        let entries = match fs::read_dir(directory) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => return Err(refuse(Problem::NoParts)),
            entries => entries.map_err(blame(directory))?,
        };
        let mut by_id: BTreeMap<String, Vec<(u64, PartName)>> = BTreeMap::new();
        let mut unborn = Vec::new();
        for entry in entries {
            let path = entry.map_err(blame(directory))?.path();
            let parse = |name: Option<&std::ffi::OsStr>| PartName::parse(name?.to_str()?);
            if path.extension().is_some_and(|extension| extension == UNBORN) {
                unborn.extend(parse(path.file_stem()));
            } else if let Some(name) = parse(path.file_name()) {
                by_id.entry(name.run.clone()).or_default().push((u64::MAX, name));
            }
        }
        let mut runs: Vec<_> = by_id.into_values().collect();
        runs.iter_mut().for_each(|parts| put_in_order(directory, parts));
        runs.sort_by_key(|parts| parts[0].0);

        let count = runs.len();
        let run = |(number, parts): (usize, Vec<(u64, PartName)>)| {
            let parts: Vec<_> = parts.into_iter().map(|(_, name)| name).collect();
            let unborn = unborn.iter().filter(|name| name.run == parts[0].run && !parts.contains(name));
            Self { directory: directory.into(), unborn: unborn.cloned().collect(), parts, number, runs: count }
        };
        if count == 0 { Err(refuse(Problem::NoParts)) } else { Ok((1..).zip(runs).map(run).collect()) }
    }

    /// A run whose parts another process has listed.
    pub fn of(directory: &Path, parts: Vec<PartName>) -> Self {
        Self { directory: directory.into(), parts, unborn: Vec::new(), number: 1, runs: 1 }
    }

    /// Sorts the parts of a large run too, which opens each of them.
    pub fn oldest_first(mut self) -> Self {
        if self.parts.len() > MOST_DATED {
            let date = |name: &PartName| creation_time(&self.directory.join(name.to_string()));
            self.parts.sort_by_cached_key(|name| (date(name), name.pid, name.serial));
        }
        self
    }

    /// The recording's directory.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Reads one part, and says whether its writer is still running.
    pub fn read(&self, name: &PartName) -> Result<(Part, bool), Unreadable> {
        self.read_reusing(name, None)
    }

    /// [`Self::read`] into the memory of a part that is no longer needed.
    pub fn read_reusing(&self, name: &PartName, spent: Option<Part>) -> Result<(Part, bool), Unreadable> {
        let path = self.directory.join(name.to_string());
        let file = File::open(&path).map_err(blame(&path))?;
        let live = has_writer(&file);
        // A writer on another host shows no lock, and what it changes meanwhile may spoil a copy.
        let whole = (!live).then(|| read_whole(&file)).flatten();
        let part = whole.and_then(|bytes| spent.map_or_else(Part::empty, Part::emptied).fill(Box::new(bytes)).ok());
        Ok((part.map_or_else(|| Part::read(Box::new(file)), Ok).map_err(blame(&path))?, live))
    }
}

fn read_whole(file: &File) -> Option<Vec<u8>> {
    let size = file.metadata().ok().map(|found| found.len()).filter(|&size| size <= LARGEST_WHOLE)?;
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Dates a run's parts, and sorts them. Launchers are dated first, since they start before their programs.
fn put_in_order(directory: &Path, parts: &mut [(u64, PartName)]) {
    parts.sort_by_cached_key(|(_, name)| {
        (name.role != Role::Launch, name.host.clone(), name.pid, name.serial, name.role as u8)
    });
    let dated = parts.len().min(MOST_DATED);
    parts[..dated].iter_mut().for_each(|(created, name)| *created = creation_time(&directory.join(name.to_string())));
    parts[..dated].sort_by_key(|(created, name)| (*created, name.pid, name.serial));
}

/// Whether the part's writer still runs. It holds a lock that the kernel drops however the writer ends.
/// The copy of a staged part has a lease instead, since locks do not reach across all network file systems.
pub fn has_writer(part: &File) -> bool {
    let is_ahead = |[ns]: [u64; 1]| std::time::UNIX_EPOCH.elapsed().is_ok_and(|now| now.as_nanos() < ns.into());
    matches!(part.try_lock_shared(), Err(TryLockError::WouldBlock))
        || crate::read_words(part, 8 * header::LEASE as u64).is_ok_and(is_ahead)
}

/// A damaged part must not hide the other runs, nor let an older run pass for the newest: it is dated by its file.
fn creation_time(path: &Path) -> u64 {
    let from_header = File::open(path).ok().and_then(|file| read_header(&file).ok()).map(|line| line[header::CREATED]);
    let from_file = || {
        Some(fs::metadata(path).ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos() as u64)
    };
    from_header.or_else(from_file).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_may_hold_dashes_and_dots() {
        let name = PartName { run: "1f".into(), host: "node-7.a.b".into(), pid: 12, serial: 1, role: Role::Samples };
        assert_eq!(name.to_string(), "1f-node-7.a.b-12-1.samples");
        assert_eq!(PartName::parse(&name.to_string()), Some(name));
        assert_eq!(PartName::parse("notes-of-the-day.txt"), None);
    }
}
