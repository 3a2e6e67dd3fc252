//! A thread's finished visits. Each full batch goes to a file, so memory stays flat however many there are.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::output::Bounded;

const BATCH_BYTES: usize = 64 << 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    /// Visits are numbered as they begin.
    pub id: u64,
    pub parent: Option<u64>,
    pub name: Vec<u8>,
    pub lacks_counts: bool,
    /// A row for each read, and the last for the whole visit.
    pub values: Vec<u64>,
}

impl Record {
    pub fn renew(&mut self, id: u64, parent: Option<u64>, name: &[u8]) {
        (self.id, self.parent, self.lacks_counts) = (id, parent, false);
        name.clone_into(&mut self.name);
        self.values.clear();
    }
}

/// The process's file of batches. It is opened for each, since the program may close any descriptor.
pub struct Spill {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unmade,
    Holds(u64),
    Failed,
    Removed,
}

impl Spill {
    pub fn new(directory: &Path) -> Self {
        let name = format!(".papi_hl_records-{}-{:016x}", std::process::id(), RandomState::new().hash_one(0));
        Self { path: directory.join(name), state: Mutex::new(State::Unmade) }
    }

    /// Returns where the bytes now lie, if they went to the file.
    fn append(&self, bytes: &[u8]) -> Option<u64> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let (offset, file) = match *state {
            State::Unmade => {
                self.path.parent().map(fs::create_dir_all);
                (0, File::create_new(&self.path))
            }
            State::Holds(length) => (length, File::options().append(true).open(&self.path)),
            State::Failed | State::Removed => return None,
        };
        match file.and_then(|file| Bounded(&file).write_all(bytes)) {
            Ok(()) => *state = State::Holds(offset + bytes.len() as u64),
            Err(error) => {
                hodo_record::complain(&format!("PAPI's regions stay in memory: {}: {error}", self.path.display()));
                *state = State::Failed;
            }
        }
        (*state != State::Failed).then_some(offset)
    }

    pub fn remove(&self) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *state, State::Removed) != State::Unmade {
            _ = fs::remove_file(&self.path);
        }
    }
}

enum Batch {
    InFile { offset: u64, length: usize },
    InMemory(Vec<u8>),
}

pub struct Log {
    spill: Arc<Spill>,
    batches: Vec<Batch>,
    /// Encoded records in the order of their ends, all of which began since the last batch.
    current: Vec<u8>,
    first_id: u64,
    /// The few visits that were open when their batch left.
    late: Vec<Record>,
}

impl Log {
    pub fn new(spill: Arc<Spill>) -> Self {
        Self { spill, batches: Vec::new(), current: Vec::new(), first_id: 0, late: Vec::new() }
    }

    /// Returns whether that ended a batch. `next_id` is that of the next visit to begin.
    pub fn add(&mut self, record: &Record, next_id: u64) -> bool {
        if record.id < self.first_id {
            self.late.push(record.clone());
            return false;
        }
        self.current =
            postcard::to_extend(record, std::mem::take(&mut self.current)).expect("a vector takes any record");
        let is_full = self.current.len() >= BATCH_BYTES;
        if is_full {
            self.batches.push(match self.spill.append(&self.current) {
                Some(offset) => Batch::InFile { offset, length: self.current.len() },
                None => Batch::InMemory(self.current.clone()),
            });
            self.current.clear();
            self.first_id = next_id;
        }
        is_full
    }

    pub fn shrink(&mut self) {
        self.current.shrink_to_fit();
    }

    pub fn take(&mut self) -> Self {
        self.late.sort_unstable_by_key(|record| record.id);
        self.batches.push(Batch::InMemory(std::mem::take(&mut self.current)));
        std::mem::replace(self, Self::new(self.spill.clone()))
    }

    fn decode(&self, batch: &Batch) -> io::Result<Vec<Record>> {
        let mut stored = Vec::new();
        let mut bytes = match *batch {
            Batch::InMemory(ref bytes) => &bytes[..],
            Batch::InFile { offset, length } => {
                stored.resize(length, 0);
                File::open(&self.spill.path)?.read_exact_at(&mut stored, offset)?;
                &stored[..]
            }
        };
        let mut records: Vec<Record> = Vec::new();
        while !bytes.is_empty() {
            let (record, rest) = postcard::take_from_bytes(bytes).map_err(io::Error::other)?;
            records.push(record);
            bytes = rest;
        }
        records.sort_unstable_by_key(|record| record.id);
        Ok(records)
    }

    /// Visits the records of a log that was taken, in the order of their begins.
    pub fn each(&self, mut visit: impl FnMut(&Record) -> io::Result<()>) -> io::Result<()> {
        let (mut late, mut loss) = (self.late.iter().peekable(), None);
        for batch in &self.batches {
            for record in self.decode(batch).map_err(|error| loss = Some(error)).unwrap_or_default() {
                std::iter::from_fn(|| late.next_if(|late| late.id < record.id)).try_for_each(&mut visit)?;
                visit(&record)?;
            }
        }
        if let Some(error) = loss {
            hodo_record::complain(&format!("PAPI's output lacks regions: {}: {error}", self.spill.path.display()));
        }
        late.try_for_each(visit)
    }
}
