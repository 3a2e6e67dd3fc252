//! What a process's threads share. It is behind one lock, which the usual event never takes.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{io, mem};

use foldhash::{HashMap, HashSet};
use hodo_format::Source;
use hodo_format::layout::header;
use hodo_format::record::{self, Entry, Node, Record, Role};

use crate::clock::{Ticker, monotonic_ns};
use crate::ranges::Started;
use crate::settings::{Sampled, Settings};
use crate::stage::Staged;
use crate::store::{Full, Store, describe_writer};
use crate::thread::{Seat, Variables};
use crate::{Attribute, Counters, Demand, Follower, KeepErrno, Shield, changing, current, gpu, sys};

/// Visits at least this long go into the log of a recording.
const RESOLUTION_NS: u64 = 100_000;
const MOST_WARNINGS: usize = 100;

/// Changes whenever threads must look at the shared state again. Never zero.
pub static GENERATION: AtomicU64 = AtomicU64::new(1);

static PROCESS: LazyLock<Mutex<Process>> = LazyLock::new(|| Mutex::new(Process::new()));

pub struct Guard {
    process: MutexGuard<'static, Process>,
    _shield: Shield,
}

pub fn lock() -> Guard {
    let shield = Shield::raise();
    Guard { process: PROCESS.lock().unwrap_or_else(PoisonError::into_inner), _shield: shield }
}

/// Lends the detached ranges to `work`, which makes no call that could be cancelled: a shield costs as much as the lock.
///
/// The calling thread is known, so the process's state has been made.
pub fn with_started<R>(work: impl FnOnce(&mut Started) -> R) -> R {
    let _errno = KeepErrno::new();
    work(&mut PROCESS.lock().unwrap_or_else(PoisonError::into_inner).written.started)
}

impl Deref for Guard {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Guard {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}

#[derive(Clone)]
pub struct Epoch {
    pub start: u64,
    pub demand: Demand,
}

pub struct Process {
    settings: Option<Settings>,
    /// When the library was loaded, or the process forked.
    start_ns: u64,
    attributes: HashMap<String, &'static Attribute>,
    metadata: Vec<Entry>,
    pub epochs: Vec<Epoch>,
    /// The values of attributes with process scope.
    pub shared: Variables,
    /// What is counted whatever the demand.
    pub always_counted: Vec<Arc<dyn Counters>>,
    /// In a forked child, the nodes of the part that its open visits were last in.
    pub inherited_nodes: HashMap<Node, u32>,
    pub follower: Option<Arc<dyn Follower>>,
    told: HashSet<String>,
    written: Written,
}

/// What belongs to this process's part, and so not to a forked child.
#[derive(Default)]
struct Written {
    store: Option<Store>,
    stage: Option<Staged>,
    attributes: u32,
    epochs: usize,
    threads: u32,
    nodes: HashMap<Node, u32>,
    /// The storage of threads that have ended.
    vacant: Vec<Seat>,
    given_names: HashMap<u32, String>,
    started: Started,
    changing: changing::Places,
    coarsenings: u32,
    finished: bool,
    gpu: gpu::Shared,
}

impl Process {
    fn new() -> Self {
        current::install_hooks();
        let mut complaints = Vec::new();
        let mut process = Self {
            settings: Settings::from_environment(&mut complaints),
            start_ns: monotonic_ns(),
            attributes: HashMap::default(),
            metadata: Vec::new(),
            epochs: Vec::new(),
            shared: Variables::default(),
            always_counted: Vec::new(),
            inherited_nodes: HashMap::default(),
            follower: None,
            told: HashSet::default(),
            written: Written::default(),
        };
        process.open_epoch(Demand::default());
        process.define(Attribute::region());
        complaints.into_iter().for_each(|text| process.warn(text));
        process
    }

    /// A launcher around `mpirun` samples all ranks, and only their parts tell whose samples are whose.
    pub fn start(&mut self) -> Option<Settings> {
        let settings = self.settings.clone()?;
        if settings.job.as_ref().is_some_and(|job| !settings.run.starts_with(&job.id)) {
            _ = self.store();
        }
        Some(settings)
    }

    pub fn source(&self) -> Option<(u32, Box<dyn Source>)> {
        self.written.store.as_ref().map(|store| (store.serial(), Box::new(store.source()) as _))
    }

    pub fn find(&self, name: &str) -> Option<&'static Attribute> {
        self.attributes.get(name).copied()
    }

    pub fn define(&mut self, definition: record::Attribute) -> Option<&'static Attribute> {
        self.define_as(definition.name.clone(), definition)
    }

    /// `key` is what [`Self::find`] knows it by.
    pub fn define_as(&mut self, key: String, mut definition: record::Attribute) -> Option<&'static Attribute> {
        if let Some(known) = self.find(&key) {
            return Some(known);
        }
        let id = self.attributes.len() as u32;
        definition.metadata.retain(|entry| entry.attribute < id);
        let Some(attribute) = Attribute::register(id, definition) else {
            self.warn(format!("there are more than {id} attributes; the others are not recorded"));
            return None;
        };
        self.attributes.insert(key, attribute);
        self.choose_tag(attribute);
        Some(attribute)
    }

    fn choose_tag(&self, attribute: &Attribute) {
        let chooser = self.epochs.last().and_then(|epoch| epoch.demand.tags.as_ref());
        attribute.set_tagged(chooser.is_some_and(|chosen| chosen(&attribute.definition)));
    }

    pub fn metadata(&self) -> &[Entry] {
        &self.metadata
    }

    pub fn set_metadata(&mut self, entry: Entry) {
        let before = self.metadata.iter_mut().find(|known| known.attribute == entry.attribute);
        let is_change = before.is_some();
        match before {
            Some(known) if *known == entry => return,
            Some(known) => known.clone_from(&entry),
            None => self.metadata.push(entry.clone()),
        }
        if self.written.store.is_none() {
            if self.settings.is_some() {
                _ = self.store();
            }
        } else if !is_change {
            _ = self.append(&Record::Metadata(entry));
        } else if self.store().is_ok()
            && let Written { store: Some(store), changing, .. } = &mut self.written
        {
            // The attribute may have found no room with its first value. Now it has.
            _ = changing.write(store, &entry);
        }
    }

    pub fn open_epoch(&mut self, mut demand: Demand) -> u32 {
        if let Some(settings) = &self.settings {
            demand.statistics = true;
            demand.trace |= settings.trace;
            demand.sampled |= settings.sampled != Sampled::No;
        }
        demand.counters.extend(self.always_counted.iter().cloned());
        self.epochs.push(Epoch { start: Ticker::get().now(), demand });
        self.attributes.values().for_each(|attribute| self.choose_tag(attribute));
        if self.written.store.is_some() {
            _ = self.store();
        }
        GENERATION.fetch_add(1, Ordering::Relaxed);
        self.epochs.len() as u32 - 1
    }

    /// The part, made on first use, with every attribute and epoch so far in it.
    pub fn store(&mut self) -> Result<&mut Store, Full> {
        let first = self.written.store.is_none();
        if first {
            let store = self.create_store()?;
            current::count_refusals_in(store.header_word(header::REFUSED_CALLS));
            self.written.store = Some(store);
        }
        let Written { store: Some(store), attributes, epochs, .. } = &mut self.written else { return Err(Full) };
        while let Some(attribute) = Attribute::get(*attributes) {
            store.append(&Record::Attribute(attribute.definition.clone()))?;
            *attributes += 1;
        }
        for Epoch { start, demand } in &self.epochs[*epochs..] {
            let counters = demand.counters.iter().flat_map(|counters| counters.describe()).cloned().collect();
            let epoch = record::Epoch { start: *start, active: demand.active(), traced: demand.trace, counters };
            store.append(&Record::Epoch(epoch))?;
            *epochs += 1;
        }
        if first {
            self.metadata.iter().try_for_each(|entry| store.append(&Record::Metadata(entry.clone())))?;
        }
        Ok(store)
    }

    fn create_store(&mut self) -> Result<Store, Full> {
        let writer = describe_writer(Role::Regions, self.start_ns, std::env::args_os());
        match self.create_part(writer.clone()) {
            Some(Ok(store)) => return Ok(store),
            Some(Err(error)) => {
                let output = self.settings.take().map(|settings| settings.output).unwrap_or_default();
                complain(&format!("cannot record the regions of process {} in {output:?}: {error}", writer.pid))
            }
            None => {}
        }
        Store::in_memory(writer).map_err(|_| Full)
    }

    pub fn create_part(&mut self, writer: record::Writer) -> Option<io::Result<Store>> {
        let (settings, stage) = (self.settings.as_ref()?, &mut self.written.stage);
        if stage.is_none() {
            match Staged::find(settings) {
                Ok(found) => *stage = found,
                Err(error) => return Some(Err(error)),
            }
        }
        Some(Store::for_run(settings, stage.as_ref().map(|stage| &*stage.directory), writer))
    }

    pub fn stage(&self) -> Option<Staged> {
        self.written.stage.clone()
    }

    pub fn append(&mut self, record: &Record) -> Result<(), Full> {
        self.store()?.append(record)
    }

    /// How many attributes the part defines.
    pub fn attributes_written(&mut self) -> u32 {
        _ = self.store();
        self.written.attributes
    }

    pub fn node(&mut self, node: Node) -> Result<u32, Full> {
        if let Some(&id) = self.written.nodes.get(&node) {
            return Ok(id);
        }
        self.append(&Record::Node(node.clone()))?;
        let id = self.written.nodes.len() as u32 + 1;
        self.written.nodes.insert(node, id);
        Ok(id)
    }

    /// Enters the calling thread in the part. Returns its number and its storage.
    pub fn add_thread(&mut self, start: u64, name: String) -> Result<(u32, Seat), Full> {
        let seat = match self.written.vacant.pop() {
            Some(seat) => seat,
            None => Seat::new(self.store()?)?,
        };
        let tid = own_tid();
        self.append(&Record::Thread(record::Thread { tid, name, start, state: seat.offset }))?;
        self.written.threads += 1;
        Ok((self.written.threads - 1, seat))
    }

    pub fn name_thread(&mut self, tid: u32, name: String) {
        if self.written.given_names.insert(tid, name.clone()).as_ref() != Some(&name) {
            _ = self.append(&Record::GivenName(tid, name));
        }
    }

    pub fn remove_thread(&mut self, end: record::ThreadEnd, seat: Seat) {
        if self.append(&Record::ThreadEnd(end)).is_ok() {
            self.written.vacant.push(seat);
        }
    }

    /// The shortest visit that is worth logging now, in ticks.
    pub fn resolution(&mut self, demand: &Demand) -> u64 {
        if demand.trace {
            return 0;
        }
        match (self.resolution_ns(), &self.written.store) {
            (u64::MAX, _) | (_, None) => u64::MAX,
            (ns, Some(store)) => store.calibration().length_ticks(ns),
        }
    }

    /// The same in nanoseconds, for an epoch that is not traced.
    pub fn resolution_ns(&mut self) -> u64 {
        let is_profile = self.settings.as_ref().is_some_and(|settings| !settings.trace);
        let Some(store) = self.written.store.as_ref().filter(|_| is_profile) else { return u64::MAX };
        let coarsenings = store.coarsenings();
        let ns = RESOLUTION_NS << coarsenings;
        if mem::replace(&mut self.written.coarsenings, coarsenings) < coarsenings {
            let text =
                format!("to bound its size, the timeline came to omit visits under {} µs; counts are exact", ns / 1000);
            _ = self.append(&Record::Warning(text));
        }
        ns
    }

    pub fn gpu(&mut self) -> &mut gpu::Shared {
        &mut self.written.gpu
    }

    /// Returns the ticks at which it should be called again.
    pub fn calibrate(&mut self) -> u64 {
        self.written.store.as_mut().map_or(u64::MAX, Store::calibrate)
    }

    /// Adds one to this word of the part's header.
    pub fn count_loss(&self, word: usize) {
        self.written.store.iter().for_each(|store| _ = store.header_word(word).fetch_add(1, Ordering::Relaxed));
    }

    pub fn heartbeat(&self) {
        self.written
            .store
            .iter()
            .for_each(|store| store.header_word(header::HEARTBEAT).store(monotonic_ns(), Ordering::Relaxed));
    }

    /// Whether anything is being measured. A program that nobody measures is told nothing.
    pub fn active(&self) -> bool {
        self.epochs.last().is_some_and(|epoch| epoch.demand.active())
    }

    pub fn warn(&mut self, mut text: String) {
        if self.told.len() > MOST_WARNINGS || !self.told.insert(text.clone()) {
            return;
        }
        if self.told.len() > MOST_WARNINGS {
            text = format!("there were more than {MOST_WARNINGS} different warnings; the rest are not shown");
        }
        let recorded = self.settings.is_some() && self.append(&Record::Warning(text.clone())).is_ok();
        if !recorded || !self.settings.as_ref().is_some_and(|settings| settings.launched) {
            complain(&text);
        }
    }

    pub fn finish(&mut self, code: i32) {
        // Without a launcher, only the process itself can tell how it ended; nor can one around a whole job.
        let is_rank = self.settings.as_ref().is_some_and(|settings| settings.job.is_some());
        let alone = self.settings.as_ref().is_some_and(|settings| !settings.launched) && self.store().is_ok();
        if let Some(store) = self.written.store.as_mut().filter(|_| !mem::replace(&mut self.written.finished, true)) {
            store.calibrate();
            if alone || is_rank {
                let status = record::Status::Code(code & 0xff);
                _ = store.append(&Record::Exit(record::Exit {
                    pid: std::process::id(),
                    status,
                    usage: sys::own_usage(),
                }));
            }
            _ = store.append(&Store::ending(0));
            store.trim();
        }
    }

    /// Forgets the parent's part in a forked child, cheaply: most children only call `exec`. Returns the current epoch.
    pub fn start_anew(&mut self) -> u32 {
        if !self.written.nodes.is_empty() {
            mem::swap(&mut self.inherited_nodes, &mut self.written.nodes);
        }
        mem::forget(mem::take(&mut self.written));
        current::count_refusals_in(&current::UNHEARD);
        gpu::FORKS.fetch_add(1, Ordering::Relaxed);
        self.start_ns = monotonic_ns();
        let now = Ticker::get().now();
        self.epochs.iter_mut().for_each(|epoch| epoch.start = now);
        self.epochs.len() as u32 - 1
    }
}

pub fn own_tid() -> u32 {
    rustix::thread::gettid().as_raw_pid() as u32
}

/// Prints a line on stderr: in one write, so that processes do not mix, and without a lock that a fork could keep.
pub fn complain(text: &str) {
    let _shield = Shield::raise();
    _ = rustix::io::write(std::io::stderr(), format!("hodo: {text}\n").as_bytes());
}
