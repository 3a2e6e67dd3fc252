//! Keeps parts on node-local storage while they are written, and copies them to a recording that lies elsewhere.
//!
//! On a network file system, a store to a mapped file can wait for a server, or become `SIGBUS`.
//! A *stage* is a private directory with parts, and a lock that is held for as long as somebody copies them.

mod mirror;
mod own;
mod place;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hodo_format::directory::{PartName, UNBORN, has_writer};
use hodo_format::layout::header;

use self::mirror::Mirror;
pub(crate) use self::own::Staged;
pub use self::place::is_local;
use crate::clock::unix_ns;
use crate::settings::{STAGE, new_run_id};

/// How often [`Stage::tend`] should be called.
pub const ROUND: Duration = Duration::from_millis(250);
/// The time between two copies is this part of the stage's age, so that a long job hardly troubles the servers.
const THINNING: u32 = 4;
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
/// It is also at least this many times what the copy took.
const THRIFT: u32 = 20;
/// What a lease adds to the interval, for slow servers and other hosts' clocks.
const GRACE: Duration = Duration::from_secs(10);

const LOCK: &str = "lock";

/// See the module.
pub struct Stage {
    directory: PathBuf,
    recording: PathBuf,
    lock: Option<File>,
    /// By name: the state of each part's copy, until it is complete.
    mirrors: BTreeMap<String, Option<Mirror>>,
    opened: Instant,
    due: Duration,
}

impl Stage {
    /// A new stage, if the recording at this absolute path needs one.
    pub fn open(recording: &Path) -> io::Result<Option<Self>> {
        if !place::is_needed(recording) {
            return Ok(None);
        }
        fs::create_dir_all(recording)?;
        recover(recording);
        let name = place::prefix(recording)? + &new_run_id();
        let mut reason = "no temporary directory is local to this node".to_owned();
        for home in place::homes() {
            match Self::make(&home, &name, recording) {
                Ok(stage) => return Ok(Some(stage)),
                Err(error) => reason = format!("{home:?}: {error}"),
            }
        }
        Err(io::Error::other(format!("there is no place to stage it ({reason}); set {STAGE} to a directory, or off")))
    }

    fn make(home: &Path, name: &str, recording: &Path) -> io::Result<Self> {
        let directory = crate::private::make(home)?.join(name);
        fs::create_dir(&directory)?;
        // A lock that is seen before it is held would make the stage look abandoned.
        let unborn = directory.join(LOCK).with_extension(UNBORN);
        let lock = File::create_new(&unborn)?;
        lock.try_lock()?;
        fs::rename(unborn, directory.join(LOCK))?;
        Ok(Self::new(directory, recording, lock))
    }

    /// Takes over a stage whose owner has gone.
    fn adopt(directory: PathBuf, recording: &Path) -> Option<Self> {
        let lock = File::options().read(true).write(true).open(directory.join(LOCK)).ok()?;
        lock.try_lock().is_ok().then(|| Self::new(directory, recording, lock))
    }

    fn new(directory: PathBuf, recording: &Path, lock: File) -> Self {
        let (recording, mirrors) = (recording.into(), BTreeMap::new());
        Self { directory, recording, lock: Some(lock), mirrors, opened: Instant::now(), due: Duration::ZERO }
    }

    /// Where the parts go.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The open file whose lock says that the stage has an owner.
    pub fn lock(&self) -> Option<&File> {
        self.lock.as_ref()
    }

    /// Copies the parts that are new, and the others if that is due. What fails is tried again later.
    pub fn tend(&mut self) {
        let age = self.opened.elapsed();
        let is_due = age >= self.due;
        let interval = (age / THINNING).min(LONGEST_INTERVAL);
        for name in self.parts() {
            if is_due || !self.mirrors.contains_key(&name.to_string()) {
                _ = self.copy(&name, None, interval.max(self.due.saturating_sub(age)));
            }
        }
        if is_due {
            self.due = age + interval.max(THRIFT * (self.opened.elapsed() - age)).min(LONGEST_INTERVAL);
        }
    }

    /// Copies everything, taking the parts of process `finished` for complete. Tells `complain` what went wrong.
    /// The stage is removed, unless a copy failed or this returns that some writer still runs.
    pub fn close(&mut self, finished: Option<u32>, mut complain: impl FnMut(String)) -> bool {
        let (mut runs, mut failure, mut was_full) = (false, None, false);
        for name in self.parts() {
            let path = self.directory.join(name.to_string());
            let refusal = File::open(&path).and_then(|part| hodo_format::read_words(&part, 8 * header::REFUSAL as u64));
            was_full |= refusal.is_ok_and(|[errno]| [libc::ENOSPC, libc::EDQUOT].contains(&(errno as i32)));
            match self.copy(&name, finished, LONGEST_INTERVAL) {
                Ok(true) => _ = fs::remove_file(path),
                Ok(false) => runs = true,
                Err(error) => failure = Some(error),
            }
        }
        let Self { directory, recording, .. } = self;
        if was_full {
            complain(format!("the stage {directory:?} ran out of space; set {STAGE} to a larger local directory"));
        }
        match failure {
            Some(error) => complain(format!(
                "cannot copy to the recording {recording:?}: {error}; the data stays in {directory:?}, from where \
                 `hodo report` on this node fetches it"
            )),
            None if !runs && self.parts().is_empty() => _ = fs::remove_dir_all(&self.directory),
            None => {}
        }
        runs
    }

    /// Whether the writer of some part still runs.
    pub fn has_writers(&self) -> bool {
        let runs = |name: &PartName| File::open(self.directory.join(name.to_string())).is_ok_and(|it| has_writer(&it));
        self.parts().iter().any(runs)
    }

    fn parts(&self) -> Vec<PartName> {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        files.filter_map(|file| PartName::parse(file.file_name().to_str()?)).collect()
    }

    /// Returns whether the copy is complete. If not, it promises another after `interval`.
    fn copy(&mut self, name: &PartName, finished: Option<u32>, interval: Duration) -> io::Result<bool> {
        let path = self.recording.join(name.to_string());
        let state = self.mirrors.entry(name.to_string()).or_insert_with(|| Some(Mirror::default()));
        let Some(mirror) = state else { return Ok(true) };
        let part = File::open(self.directory.join(name.to_string()))?;
        let is_complete = finished == Some(name.pid) || !has_writer(&part);
        let lease_ns = if is_complete { 0 } else { unix_ns() + (2 * interval + GRACE).as_nanos() as u64 };
        match (!mirror.is_new()).then(|| File::options().write(true).open(&path)) {
            Some(Ok(copy)) => mirror.update(&part, &copy, lease_ns)?,
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {
                let (unborn, mut fresh) = (path.with_added_extension(UNBORN), Mirror::default());
                fresh.update(&part, &File::create(&unborn)?, lease_ns)?;
                fs::rename(unborn, path)?;
                *mirror = fresh;
            }
        }
        state.take_if(|_| is_complete);
        Ok(is_complete)
    }
}

/// Completes the recording from the stages on this node that have lost their owners, as when a job is killed.
pub fn recover(recording: &Path) {
    recover_as(recording, None);
}

fn recover_as(recording: &Path, finished: Option<u32>) {
    let Ok(prefix) = place::prefix(recording) else { return };
    let homes = place::homes().into_iter().filter_map(|home| crate::private::check(&home).ok());
    for entry in homes.filter_map(|home| fs::read_dir(home).ok()).flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix)
            && let Some(mut stage) = Stage::adopt(entry.path(), recording)
        {
            stage.close(finished, |text| crate::complain(&text));
        }
    }
}
