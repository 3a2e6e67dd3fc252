//! Divides the inputs of `mpi-caliquery` among its ranks.
//!
//! Each rank gets a stretch of the list, so that rows meet in the order in which `cali-query` reads them. Only the root
//! lists directories.

use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hodo_format::directory::{Choice, PartName, Problem, Run, Unreadable};
use hodo_text::printable;

use super::job::{STDIN, file_error};
use crate::{Error, Inputs, Query, Ranks, Result, recording};

/// What opening a file costs, in bytes that could be read meanwhile.
const OPENING: u64 = 1 << 14;

/// What one rank reads of one input.
pub(super) enum Piece {
    File(PathBuf),
    /// A rank's own file that the root has not seen, since it may lie on another node.
    Unseen(PathBuf),
    /// These of the run's parts.
    Recording(Run, Range<usize>),
}

impl Piece {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::File(path) | Self::Unseen(path) => path,
            Self::Recording(run, _) => run.directory(),
        }
    }

    pub(super) fn read(&self, inputs: &mut Inputs, query: &mut Query<'_>) -> Result<()> {
        match self {
            Self::Unseen(path) if path.try_exists().is_ok_and(|exists| !exists) => {
                inputs.warnings.push(format!("there is no {}", printable(&path.to_string_lossy())));
                Ok(())
            }
            Self::File(path) | Self::Unseen(path) => inputs.read(path, query),
            Self::Recording(run, parts) => recording::read_parts(run, parts.clone(), query, &mut inputs.warnings),
        }
    }
}

/// A file, or a part of a recording, and who reads it.
struct Unit {
    input: PathBuf,
    part: Option<PartName>,
    is_seen: bool,
    reader: u32,
}

/// A unit as it is sent. A path need not be UTF-8.
type Plain<'a> = (&'a [u8], Option<String>, bool, u32);

impl Unit {
    fn to_plain(&self) -> Plain<'_> {
        (self.input.as_os_str().as_bytes(), self.part.as_ref().map(PartName::to_string), self.is_seen, self.reader)
    }

    fn from_plain((input, part, is_seen, reader): Plain<'_>) -> Self {
        Self {
            input: OsStr::from_bytes(input).into(),
            part: part.as_deref().and_then(PartName::parse),
            is_seen,
            reader,
        }
    }
}

/// The root's plan.
#[derive(Default)]
pub(super) struct Spread(Vec<Unit>);

impl Spread {
    /// With no path, the working directory is the input. Adds to `warnings` what is doubtful.
    pub(super) fn plan(paths: &[PathBuf], size: u32, warnings: &mut Vec<String>) -> Result<Self> {
        let here = [PathBuf::from(".")];
        let paths = if paths.is_empty() { &here } else { paths };
        let unit = |input, part| Unit { input, part, is_seen: true, reader: 0 };
        let mut units = Vec::new();
        for path in paths {
            match path.is_dir().then(|| Run::find(path, Choice::Newest)) {
                None => units.push(unit(path.clone(), None)),
                Some(Err(Unreadable { problem: Problem::NoParts, .. })) => {
                    let (count, file) = (count_rank_files(path)?, |rank| path.join(format!("{rank}.cali")));
                    if paths.len() == 1 && count <= size {
                        let own = |reader| Unit { is_seen: reader < count, reader, ..unit(file(reader), None) };
                        return Ok(Self((0..size).map(own).collect()));
                    }
                    // A gap ends the list, and then the query.
                    let gap = (0..count).find(|&rank| !file(rank).exists());
                    units.extend((0..=gap.unwrap_or(count - 1)).map(|rank| unit(file(rank), None)));
                }
                Some(run) => {
                    let parts = recording::reading_order(run?, warnings).parts;
                    units.extend(parts.into_iter().map(|part| unit(path.clone(), Some(part))));
                }
            }
        }
        balance(&mut units, size)?;
        Ok(Self(units))
    }

    /// The files that the root sees, for checking.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let files = self.0.iter().filter(|unit| unit.part.is_none() && unit.input.exists());
        files.map(|unit| unit.input.clone()).collect()
    }

    /// This rank's pieces of the root's plan; the others' plans do not count. It is collective.
    pub(super) fn deal(&self, ranks: &Ranks) -> Result<Vec<Piece>> {
        let units = Vec::from_iter(self.0.iter().map(Unit::to_plain));
        let message = ranks.broadcast(postcard::to_allocvec(&units).expect("a vector takes any plan"))?;
        let units: Vec<Plain<'_>> = postcard::from_bytes(&message).map_err(|error| Error::Ranks(error.to_string()))?;
        let units = Vec::from_iter(units.into_iter().map(Unit::from_plain));

        let (mut pieces, mut rest) = (Vec::new(), &units[..]);
        while let Some(Unit { input, part, is_seen, .. }) = rest.first() {
            // A recording that is named twice in a row starts again with its first part.
            let continues =
                |other: &&Unit| part.is_some() && other.input.as_os_str() == input.as_os_str() && other.part != *part;
            let group;
            (group, rest) = rest.split_at(1 + rest[1..].iter().take_while(continues).count());
            let is_own = |unit: &Unit| unit.reader == ranks.rank();
            let (Some(start), Some(last)) = (group.iter().position(is_own), group.iter().rposition(is_own)) else {
                continue;
            };
            let parts = || group.iter().filter_map(|unit| unit.part.clone()).collect();
            pieces.push(match part {
                Some(_) => Piece::Recording(Run::of(input, parts()), start..last + 1),
                None if *is_seen => Piece::File(input.clone()),
                None => Piece::Unseen(input.clone()),
            });
        }
        Ok(pieces)
    }
}

/// One more than the highest N of the directory's `N.cali`.
fn count_rank_files(directory: &Path) -> Result<u32> {
    let mut count = None;
    for entry in fs::read_dir(directory).map_err(file_error(directory))? {
        let name = entry.map_err(file_error(directory))?.file_name();
        let stem = name.to_str().and_then(|name| name.strip_suffix(".cali"));
        let rank = stem.and_then(|stem| stem.parse::<u32>().ok().filter(|rank| rank.to_string() == stem));
        count = count.max(rank.map(|rank| rank.saturating_add(1)));
    }
    let name = directory.to_string_lossy();
    count.ok_or_else(|| Error::Usage(format!("{}: neither a recording nor a directory with 0.cali", printable(&name))))
}

/// Gives the ranks about equally many bytes.
fn balance(units: &mut [Unit], size: u32) -> Result<()> {
    let mut weights = Vec::new();
    let mut own = 0;
    for Unit { input, part, .. } in units.iter() {
        let path = part.as_ref().map_or(input.clone(), |part| input.join(part.to_string()));
        let metadata =
            (path != Path::new(STDIN)).then(|| fs::metadata(&path)).transpose().map_err(file_error(&path))?;
        let length = metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len());
        weights.push(u128::from(length.unwrap_or(0) + OPENING));
        // Only the root is known to have a stream.
        own = if length.is_some() { own } else { weights.len() };
    }
    let (total, mut before) = (weights.iter().sum::<u128>(), 0);
    for (index, (unit, weight)) in units.iter_mut().zip(weights).enumerate() {
        unit.reader = if index < own { 0 } else { ((before + weight / 2) * u128::from(size) / total) as u32 };
        before += weight;
    }
    Ok(())
}
