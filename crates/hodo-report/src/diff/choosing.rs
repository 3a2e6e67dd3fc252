//! Which runs of its recordings form a side. A recording keeps the runs of older builds too.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hodo_format::Scanner;
use hodo_format::directory::{Problem, Run, Unreadable};
use hodo_format::record::{Record, Role};
use hodo_query::profile::RankSet;

use super::Error;

/// Some runs of one recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// The recording.
    pub recording: PathBuf,
    /// Which of its runs.
    pub runs: Runs,
}

/// See [`Source`]. A run without `--repeat` is a series by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Runs {
    /// The newest series.
    Newest,
    /// The series before it.
    Previous,
    /// Every run.
    All,
    /// Those in these places, from 1.
    Listed(RankSet),
}

impl Source {
    /// Reads `REC` or `REC@RUNS`. A name that exists is taken as it stands.
    pub fn parse(word: &Path) -> Result<Self, Error> {
        let bytes = word.as_os_str().as_bytes();
        let split = |at| (Path::new(OsStr::from_bytes(&bytes[..at])), String::from_utf8_lossy(&bytes[at + 1..]));
        let halves = bytes.iter().rposition(|&byte| byte == b'@').map(split);
        let Some((recording, runs)) = halves.filter(|(recording, _)| !word.exists() && recording.exists()) else {
            return Ok(Self { recording: word.into(), runs: Runs::Newest });
        };
        let unknown =
            |_| Error::Choice(format!("{runs:?} names no runs; after @ write all, previous or a list such as 1-5,8"));
        let runs = match &*runs.to_ascii_lowercase() {
            "all" => Runs::All,
            "previous" => Runs::Previous,
            list => Runs::Listed(list.parse().map_err(unknown)?),
        };
        Ok(Self { recording: recording.into(), runs })
    }

    fn find(&self) -> Result<Vec<Run>, Error> {
        let mut runs = Run::all(&self.recording)?;
        if self.runs == Runs::Previous {
            take_newest_series(&mut runs);
        }
        match &self.runs {
            _ if runs.is_empty() => {
                let recording = &self.recording;
                return Err(Error::Choice(format!(
                    "{recording:?} has no earlier run to compare with; name two recordings"
                )));
            }
            Runs::Newest | Runs::Previous => runs = take_newest_series(&mut runs),
            Runs::All => {}
            Runs::Listed(list) => {
                let mut ends = list.ranges().flat_map(|range| [*range.start() as usize, *range.end() as usize]);
                if let Some(wanted) = ends.find(|number| !(1..=runs.len()).contains(number)) {
                    let problem = Problem::NoSuchRun { wanted, runs: runs.len() };
                    return Err(Unreadable { path: self.recording.clone(), problem }.into());
                }
                runs.retain(|run| list.contains(run.number as u32));
            }
        }
        Ok(runs)
    }
}

/// A run that is named twice counts once: a copy would pass for a lack of noise.
pub(super) fn runs_of(sources: &[Source]) -> Result<Vec<Run>, Error> {
    let found: Vec<_> = sources.iter().map(Source::find).collect::<Result<_, _>>()?;
    let mut seen = HashSet::new();
    Ok(found.into_iter().flatten().filter(|run| seen.insert(run.parts[0].to_string())).collect())
}

fn take_newest_series(runs: &mut Vec<Run>) -> Vec<Run> {
    match runs.last().and_then(series_of) {
        Some(id) => runs.extract_if(.., |run| series_of(run).as_ref() == Some(&id)).collect(),
        None => runs.pop().into_iter().collect(),
    }
}

/// The id of the series that a run belongs to.
pub fn series_of(run: &Run) -> Option<String> {
    let launcher = run.parts.iter().find(|name| name.role == Role::Launch)?;
    let (file, mut found) = (File::open(run.directory().join(launcher.to_string())).ok()?, None);
    // It comes before anything is measured, and an error is the way to stop.
    _ = Scanner::default().poll(&file, |record| {
        match record {
            Record::Series(series) => found = Some(series.id),
            Record::Usage(_) | Record::Sample(_) => {}
            _ => return Ok(()),
        }
        Err(hodo_format::Error::Foreign)
    });
    found
}
