//! Chooses and opens the file of an output, so that no process overwrites another's.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use hodo_config::Target;
use hodo_query::Context;
use hodo_query::recording::RANK;
use rustix::time::{ClockId, clock_gettime};

use super::job;
use super::rows::Reading;
use crate::caliper::config::log;
use crate::caliper::state;
use crate::output::{Bounded, flush_stdout, local_time};

/// What this process knows about who wrote a file.
#[derive(Clone)]
pub struct Files {
    /// When the library was loaded. A file's date may lag but never leads, so one with a later date is from this run.
    loaded: (i64, i64),
    /// The devices and inodes of those that it wrote itself.
    own: HashSet<(u64, u64)>,
    is_forked: bool,
}

impl Default for Files {
    fn default() -> Self {
        let now = clock_gettime(ClockId::Realtime);
        Self { loaded: (now.tv_sec, now.tv_nsec), own: HashSet::default(), is_forked: false }
    }
}

impl Files {
    pub fn start_anew(&mut self) {
        self.own.clear();
        self.is_forked = true;
    }

    /// Whether the file is free for this process, which then notes it as its own.
    fn claim(&mut self, file: &fs::Metadata) -> bool {
        let identity = (file.dev(), file.ino());
        let is_free =
            self.own.contains(&identity) || file.len() == 0 || (file.mtime(), file.mtime_nsec()) <= self.loaded;
        self.own.extend(is_free.then_some(identity));
        is_free
    }
}

/// Takes bytes without a buffer, a lock that a fork could leave held, or a signal at the limit on file sizes.
pub enum Sink {
    Stdout,
    Stderr,
    File(File),
}

impl Sink {
    fn stream(name: &str) -> Option<Self> {
        match name {
            "stdout" => Some(Self::Stdout),
            "stderr" => Some(Self::Stderr),
            _ => None,
        }
    }

    pub fn appending(name: &str) -> io::Result<Self> {
        Self::stream(name).map_or_else(|| File::options().append(true).create(true).open(name).map(Self::File), Ok)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout => {
                flush_stdout();
                Ok(rustix::io::write(rustix::stdio::stdout(), bytes)?)
            }
            Self::Stderr => Ok(rustix::io::write(rustix::stdio::stderr(), bytes)?),
            Self::File(file) => Bounded(file).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Destination {
    pub name: String,
    pub sink: Sink,
}

impl Destination {
    /// The file of a rank that writes `apart` what was meant for all has the rank in its name.
    pub fn open(target: &Target, reading: &Reading, apart: Option<u32>) -> Result<Self, String> {
        if let Some((name, sink)) = target.name.as_ref().and_then(|name| Some((name.clone(), Sink::stream(name)?))) {
            return Ok(Self { name, sink });
        }
        let name = target.name.clone().unwrap_or_else(new_name);
        let name = target.directory.as_ref().map_or(name.clone(), |directory| format!("{directory}/{name}"));
        let mut wanted = PathBuf::from(fill_in(&name, reading));
        let is_shared = target.name.is_some() && !target.appends && !is_special(&wanted);
        if let Some(rank) = apart.filter(|_| is_shared && !name.contains(&format!("%{RANK}%"))) {
            wanted = with_tail(&wanted, &format!("-rank{rank}"));
        }
        let is_forked = state::with(|state| state.files.is_forked).unwrap_or(false);
        // A child leaves the plain name to its parent, which is usually the later to write.
        let yields = is_forked && is_shared;
        for attempt in u32::from(yields).. {
            let path = variant(&wanted, attempt);
            let name = path.display().to_string();
            let opened =
                open(&path, target.appends).map_err(|cause| format!("Could not open output stream {name}: {cause}"));
            let Some(file) = opened? else { continue };
            if attempt > u32::from(yields) {
                let channel = &reading.channel.setup.name;
                log::problem(&format!(
                    "{channel}: another process wrote {}, so this one writes {name}",
                    wanted.display()
                ));
            }
            return Ok(Self { name, sink: Sink::File(file) });
        }
        Err(format!("Could not open output stream {}: all its names are taken", wanted.display()))
    }
}

/// Whether it is a device or a pipe, which any number of processes may share.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Nothing if the file is another process's. It stays locked until it is closed.
fn open(path: &Path, appends: bool) -> io::Result<Option<File>> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().write(true).append(appends).create(true).truncate(false).open(path)?;
    if appends || is_special(path) {
        return Ok(Some(file));
    }
    // Where the file system has no locks, the date must do.
    let is_locked = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
    let metadata = file.metadata()?;
    if is_locked || state::with(|state| state.files.claim(&metadata)) == Some(false) {
        return Ok(None);
    }
    // After any truncation, ext4 writes the whole file out when it is closed.
    if metadata.len() > 0 {
        file.set_len(0)?;
    }
    Ok(Some(file))
}

/// `a.cali`, then `a-PID.cali`, then `a-PID-2.cali`.
fn variant(path: &Path, attempt: u32) -> PathBuf {
    match attempt {
        0 => path.into(),
        1 => with_tail(path, &format!("-{}", std::process::id())),
        _ => with_tail(path, &format!("-{}-{attempt}", std::process::id())),
    }
}

/// Adds to a file's name before its extension.
fn with_tail(path: &Path, tail: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(tail);
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

/// `YYMMDD-HHMMSS_PID_` and twelve random letters or digits, as in Caliper.
fn new_name() -> String {
    const SYMBOLS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let (hasher, now) = (RandomState::new(), hodo_record::clock::unix_ns());
    let symbol = |place: u8| char::from(SYMBOLS[hasher.hash_one((now, place)) as usize % SYMBOLS.len()]);
    let now = (hodo_record::clock::unix_ns() / 1_000_000_000).cast_signed();
    format!(
        "{}_{}_{}.cali",
        local_time(now, c"%y%m%d-%H%M%S"),
        std::process::id(),
        (0..12).map(symbol).collect::<String>()
    )
}

/// Replaces each `%NAME%` by that attribute's value.
fn fill_in(name: &str, reading: &Reading) -> String {
    let mut context = Context::default();
    reading.describe(&mut context);
    let value = |name: &str| {
        let current = || {
            let attribute = hodo_record::find(name)?;
            hodo_record::top_value(attribute, |value| attribute.definition.display(value))
        };
        let global = context.value(context.globals(), name).map(ToString::to_string);
        global.or_else(current).or((name == RANK).then(|| job::likely_place().rank.to_string())).unwrap_or_else(|| {
            log::problem(&format!("{}: %{name}% in a file name has no value", reading.channel.setup.name));
            String::new()
        })
    };
    let (mut filled, mut rest) = (String::new(), name);
    while let Some((before, (name, after))) =
        rest.split_once('%').and_then(|(it, more)| Some((it, more.split_once('%')?)))
    {
        filled.extend([before, &value(name)]);
        rest = after;
    }
    filled + rest
}
