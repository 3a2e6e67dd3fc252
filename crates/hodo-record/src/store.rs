//! A part that is being written: a growing sequence of blocks in a mapped file or in plain memory.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, RwLock};

use hodo_format::directory::{PartName, UNBORN};
use hodo_format::layout::{self, LINE, LINE_WORDS, block, header};
use hodo_format::record::{Clock, End, Record, Role, Writer};
use hodo_format::{Calibration, Source};

use crate::clock::{self, Ticker};
use crate::journal::Journal;
use crate::mapping::{self, Words};
use crate::settings::Settings;
use crate::sys;

const FIRST_SEGMENT: usize = 16 << 10;
/// Segments double up to this size, and then grow by an eighth of the part, which bounds the unused space.
const DOUBLING_LIMIT: u64 = 1 << 20;
const FIRST_BLOCK: usize = 2 << 10;
const LARGEST_BLOCK: usize = 64 << 10;
/// What logs leave free, so that counts outlast them on a full disk.
const KEPT_FROM_LOGS: usize = 4 << 10;
/// Space or descriptors may come back, but asking at every event would be slow.
const RETRY_NS: u64 = 10_000_000;
const SIZE_BUDGET: u64 = 16 << 20;

/// The part cannot grow. Its header says why.
#[derive(Clone, Copy, Debug)]
pub struct Full;

/// The mappings of a part, each with its offset: its bytes, for a reader in the same process.
#[derive(Clone)]
pub struct Segments(Arc<RwLock<Vec<(u64, Words)>>>);

impl Source for Segments {
    fn size(&self) -> io::Result<u64> {
        let segments = self.0.read().map_err(|_| io::ErrorKind::Other)?;
        Ok(segments[0].1[header::END].load(Acquire))
    }

    fn read(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let segments = self.0.read().map_err(|_| io::ErrorKind::Other)?;
        let (start, words) = segments[segments.partition_point(|(start, _)| *start <= offset) - 1];
        let from = (offset - start) as usize;
        let words = words.get(from / 8..(from + buffer.len()).div_ceil(8)).ok_or(io::ErrorKind::UnexpectedEof)?;
        let bytes = words.iter().flat_map(|word| word.load(Acquire).to_le_bytes()).skip(from % 8);
        buffer.iter_mut().zip(bytes).for_each(|(to, from)| *to = from);
        Ok(())
    }
}

/// See the module.
pub struct Store {
    /// No descriptor is kept: the program may close or reuse any.
    path: Option<PathBuf>,
    /// The empty file that holds a staged part's name in the recording.
    claim: Option<PathBuf>,
    serial: u32,
    segments: Segments,
    header: Words,
    /// The rest of the newest segment, which starts at offset `end`.
    free: Words,
    end: u64,
    /// Whether the file has the disk blocks under `free`.
    backed: bool,
    /// When to try again after failing to grow, or zero.
    retry_ns: u64,
    records: Journal,
    /// The rest of the newest words block, and its offset.
    lines: (u64, Words),
    first_reading: Clock,
    latest_reading: Clock,
}

/// Describes the calling process as the writer of a part, which has been at work since the monotonic `start_ns`.
pub fn describe_writer(role: Role, start_ns: u64, command: impl IntoIterator<Item = OsString>) -> Writer {
    Writer {
        role,
        version: env!("CARGO_PKG_VERSION").into(),
        host: rustix::system::uname().nodename().to_string_lossy().replace('/', "_"),
        cpu: sys::cpu_model(),
        pid: std::process::id(),
        command: command.into_iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        start_ns,
        start_unix_ns: clock::unix_ns().saturating_sub(clock::monotonic_ns() - start_ns),
        clock_cost: Ticker::get().cost(),
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path)
}

impl Store {
    /// Starts a part in memory.
    pub fn in_memory(writer: Writer) -> io::Result<Self> {
        Self::start(None, writer)
    }

    /// [`Self::create`] for the run and the rank that `settings` name. With a [stage](crate::stage), it lies there.
    pub fn for_run(settings: &Settings, stage: Option<&Path>, writer: Writer) -> io::Result<Self> {
        let mut store = Self::create_on(stage, &settings.output, &settings.run, writer)?;
        settings.job.iter().for_each(|job| _ = store.append(&Record::Rank(job.rank)));
        Ok(store)
    }

    /// Starts a part of `run` in `directory`, an absolute path. It never replaces a file.
    pub fn create(directory: &Path, run: &str, writer: Writer) -> io::Result<Self> {
        Self::create_on(None, directory, run, writer)
    }

    fn create_on(stage: Option<&Path>, directory: &Path, run: &str, writer: Writer) -> io::Result<Self> {
        let mut name =
            PartName { run: run.into(), host: writer.host.clone(), pid: writer.pid, serial: 0, role: writer.role };
        // Readers see the final name only once there is something to read; whoever holds the other name owns both.
        let (mut path, mut unborn, mut file) = loop {
            let path = directory.join(name.to_string());
            let unborn = path.with_added_extension(UNBORN);
            name.serial += 1;
            if path.exists() {
                continue;
            }
            match File::create_new(&unborn) {
                Ok(_) if path.exists() => fs::remove_file(&unborn)?,
                Ok(file) => break (path, unborn, file),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound && !directory.exists() => {
                    fs::create_dir_all(directory)?;
                    name.serial = 0;
                }
                Err(error) => return Err(error),
            }
        };
        // The first copy takes the claim's place. If none comes, it tells readers that a part is missing.
        let claim = stage.map(|_| unborn.clone());
        if let Some(stage) = stage {
            [path, unborn] = [path, unborn].map(|path| stage.join(path.file_name().unwrap_or_default()));
            file = File::create_new(&unborn)?;
        }
        let mut store = Self::start(Some(unborn.clone()), writer)?;
        // Without locks, readers merely take a running writer for a killed one.
        if file.try_lock().is_ok() {
            mapping::pin(&file)?;
        }
        fs::rename(unborn, &path)?;
        (store.path, store.claim, store.serial) = (Some(path), claim, name.serial - 1);
        Ok(store)
    }

    fn start(path: Option<PathBuf>, writer: Writer) -> io::Result<Self> {
        let first_reading = Ticker::get().pair();
        let words = map(path.as_deref(), 0, 0, FIRST_SEGMENT)?;
        let (line, free) = words.split_at(header::WORDS);
        path.is_some().then(|| mapping::prefetch(mapping::as_bytes(line)));
        line[header::MAGIC].store(layout::MAGIC, Relaxed);
        line[header::VERSION].store(layout::VERSION, Relaxed);
        line[header::CREATED].store(writer.start_unix_ns, Relaxed);
        let mut store = Self {
            path,
            claim: None,
            serial: 0,
            segments: Segments(Arc::new(RwLock::new(vec![(0, words)]))),
            header: line,
            free,
            end: header::BYTES,
            retry_ns: 0,
            backed: true,
            records: Journal::default(),
            lines: (0, &[]),
            first_reading,
            latest_reading: first_reading,
        };
        let described =
            store.append(&Record::Writer(writer)).and_then(|()| store.append(&Record::Clock(first_reading)));
        described.map_err(|Full| io::Error::from_raw_os_error(line[header::REFUSAL].load(Relaxed) as i32))?;
        store.calibrate();
        Ok(store)
    }

    /// Adds a record, or counts it as lost.
    pub fn append(&mut self, record: &Record) -> Result<(), Full> {
        let mut bytes = Vec::with_capacity(64);
        record.encode(&mut bytes);
        let written = self.records.write(&bytes).or_else(|Full| {
            self.records = self.journal(block::RECORDS, self.block_size().max(bytes.len() + LINE), 0)?;
            self.records.write(&bytes)
        });
        // The recorder counts what it loses for lack of these, and asks for them again.
        let retried = matches!(record, Record::Node(_) | Record::Cell(_) | Record::Thread(_))
            || matches!(record, Record::Gpu(record) if !matches!(record, hodo_format::gpu::Record::Dropped(..)));
        written.inspect_err(|Full| _ = self.header[header::LOST_RECORDS].fetch_add(u64::from(!retried), Relaxed))
    }

    /// Sets room aside for last words that must fit even on a full disk.
    pub fn reserve(&mut self, bytes: usize) -> Result<Journal, Full> {
        // Records are read in the order of their blocks, so those that follow need a later one.
        self.records = Journal::default();
        self.journal(block::RECORDS, bytes + LINE, 0)
    }

    /// Notes both clocks again, if the time since the start has doubled. Returns the ticks at which that is next due.
    pub fn calibrate(&mut self) -> u64 {
        let due = |store: &Self| 2 * store.latest_reading.ticks - store.first_reading.ticks;
        let now = Ticker::get().pair();
        if now.ticks >= due(self) {
            self.latest_reading = now;
            _ = self.append(&Record::Clock(now));
        }
        due(self)
    }

    /// The best conversion of ticks so far.
    pub(crate) fn calibration(&self) -> Calibration {
        Calibration::between(self.first_reading, self.latest_reading)
    }

    /// The record of an orderly end.
    pub fn ending(own_cpu_ns: u64) -> Record {
        Record::End(End { ns: clock::monotonic_ns(), own_cpu_ns })
    }

    /// Gives the unused disk space back. The part can still grow afterwards.
    pub fn trim(&mut self) {
        if let Some(path) = &self.path {
            self.backed = false;
            _ = open(path).and_then(|file| file.set_len(self.end));
        }
    }

    /// Removes the part's file.
    pub fn discard(self) {
        self.path.iter().chain(&self.claim).for_each(|path| _ = fs::remove_file(path));
    }

    /// How often the writer should have halved its detail by now, to keep the part's growth slow.
    pub fn coarsenings(&self) -> u32 {
        (self.end / SIZE_BUDGET).min(20) as u32
    }

    /// See [`PartName::serial`].
    pub(crate) fn serial(&self) -> u32 {
        self.serial
    }

    /// The part's bytes, for a reader in this process.
    pub fn source(&self) -> Segments {
        self.segments.clone()
    }

    pub(crate) fn header_word(&self, word: usize) -> &'static AtomicU64 {
        &self.header[word]
    }

    /// Zeroed words on cache lines of their own, and their offset.
    pub(crate) fn words(&mut self, count: usize) -> Result<(u64, Words), Full> {
        let count = count.next_multiple_of(LINE_WORDS);
        if self.lines.1.len() < count {
            let (offset, words) = self.block(block::WORDS, self.block_size().max(8 * count + LINE), 0)?;
            self.lines = (offset + LINE as u64, &words[LINE_WORDS..]);
        }
        let (offset, words) = self.lines;
        self.lines = (offset + 8 * count as u64, &words[count..]);
        Ok((offset, &words[..count]))
    }

    /// A new log block with room for `bytes`.
    pub(crate) fn log_block(&mut self, bytes: usize) -> Result<Journal, Full> {
        self.journal(block::LOG, bytes + LINE, KEPT_FROM_LOGS)
    }

    /// Likewise for GPU operations.
    pub(crate) fn gpu_log_block(&mut self, bytes: usize) -> Result<Journal, Full> {
        self.journal(block::GPU_LOG, bytes + LINE, KEPT_FROM_LOGS)
    }

    fn block_size(&self) -> usize {
        // Near the end of a full disk, small blocks still fit.
        if self.retry_ns != 0 { LINE } else { (self.end as usize / 8).clamp(FIRST_BLOCK, LARGEST_BLOCK) }
    }

    fn journal(&mut self, kind: u64, size: usize, keep: usize) -> Result<Journal, Full> {
        let (_, words) = self.block(kind, size, keep)?;
        Ok(Journal::new(words, self.path.is_some()))
    }

    fn block(&mut self, kind: u64, size: usize, keep: usize) -> Result<(u64, Words), Full> {
        let size = size.next_multiple_of(LINE);
        if !self.backed || size_of_val(self.free) < size + keep {
            if clock::monotonic_ns() < self.retry_ns {
                return Err(Full);
            }
            self.retry_ns = 0;
            self.grow(size + keep).map_err(|error| {
                self.header[header::REFUSAL].store(error.raw_os_error().unwrap_or(libc::EIO) as u64, Relaxed);
                self.retry_ns = clock::monotonic_ns() + RETRY_NS;
                Full
            })?;
        }
        Ok(self.cut(kind, size))
    }

    fn cut(&mut self, kind: u64, size: usize) -> (u64, Words) {
        let (offset, (words, rest)) = (self.end, self.free.split_at(size / 8));
        if self.path.is_some() {
            // A large log is populated once the lock is free, and padding has only its first line written.
            let is_whole = kind == block::WORDS || kind != block::PADDING && size <= LARGEST_BLOCK;
            mapping::prefetch(mapping::as_bytes(if is_whole { words } else { &words[..LINE_WORDS] }));
        }
        words[block::KIND].store(kind, Relaxed);
        words[block::SIZE].store(size as u64, Relaxed);
        (self.free, self.end) = (rest, offset + size as u64);
        self.header[header::END].store(self.end, Release);
        (offset, words)
    }

    fn grow(&mut self, needed: usize) -> io::Result<()> {
        let rest = size_of_val(self.free);
        let offset = self.end + rest as u64;
        let generous = needed.max(offset.min(DOUBLING_LIMIT).max(offset / 8) as usize);
        let attempt = |size| map(self.path.as_deref(), self.end, offset, size);
        let words = attempt(generous).or_else(|_| attempt(needed))?;
        self.segments.0.write().map_err(|_| io::ErrorKind::Other)?.push((offset, words));
        if rest > 0 {
            self.cut(block::PADDING, rest);
        }
        (self.free, self.backed) = (words, true);
        Ok(())
    }
}

/// Maps at least `size` bytes at `offset`, with disk blocks from `unbacked` on.
fn map(path: Option<&Path>, unbacked: u64, offset: u64, size: usize) -> io::Result<Words> {
    let size = size.next_multiple_of(rustix::param::page_size());
    let file = path.map(open).transpose()?;
    if let Some(file) = &file {
        sys::allocate(file, unbacked, offset + size as u64 - unbacked)?;
    }
    mapping::map(file.as_ref(), offset, size)
}
