//! Turns a sampler's events into the records of a part.

mod names;
mod regions;

use foldhash::HashMap;
use hodo_format::record::{self, Change, Code, ROOT, Record};
use hodo_record::{Full, Store};

use self::names::Catalogue;
pub use self::names::Resolver;
pub use self::regions::Regions;
use crate::{Event, Frame, Sink};

/// Makes the part when there is first something to put in it: most processes of a build end before their first sample.
pub type Opener = Box<dyn FnOnce() -> Option<Store> + Send>;

/// A thread that exists now.
#[derive(Default)]
struct Task {
    name: String,
    start_ns: u64,
    /// Its number in the part, once it has one.
    number: Option<u32>,
    /// The samples that thinning has skipped since the latest stored one, and their weight.
    skipped: (u64, u64),
}

/// A [`Sink`] that writes a part.
pub struct Collector {
    opener: Option<Opener>,
    store: Option<Store>,
    /// The writer's start, from which sample times count.
    start_ns: u64,
    regions: Regions,
    catalogue: Catalogue,
    /// By the sampler's module id: the module, and its number in the part once it has one.
    modules: Vec<(record::Module, Option<u32>)>,
    frames: HashMap<record::Frame, u32>,
    /// The previous stack, outermost first; the next one usually starts alike.
    previous: Vec<(record::Frame, u32)>,
    tasks: HashMap<u32, Task>,
    tasks_written: u32,
    coarsenings: u32,
}

impl Collector {
    /// `start_ns` is that of the part's writer.
    pub fn new(opener: Opener, start_ns: u64, regions: Regions) -> Self {
        Self {
            opener: Some(opener),
            store: None,
            start_ns,
            regions,
            catalogue: Catalogue::default(),
            modules: Vec::new(),
            frames: HashMap::default(),
            previous: Vec::new(),
            tasks: HashMap::default(),
            tasks_written: 0,
            coarsenings: 0,
        }
    }

    /// The part, made now if need be.
    pub fn store(&mut self) -> Result<&mut Store, Full> {
        if let Some(open) = self.opener.take() {
            self.store = open();
        }
        self.store.as_mut().ok_or(Full)
    }

    /// Whether the part exists.
    pub fn is_open(&self) -> bool {
        self.store.is_some()
    }

    /// The paths of the modules that the sampler has told of.
    pub fn module_paths(&self) -> impl Iterator<Item = &str> {
        self.modules.iter().map(|(module, _)| &*module.path)
    }

    /// Asks for the name of an instruction that another part refers to.
    pub fn want_name(&mut self, module: &record::Module, address: u64) -> Result<(), Full> {
        let module = self.catalogue.module(module, self.store.as_mut().ok_or(Full)?)?;
        self.catalogue.want(Code { module: Some(module), address });
        Ok(())
    }

    /// Stores the names of the instructions that have none yet, so that the part reads on another machine.
    pub fn store_names(&mut self, resolver: &mut Resolver) -> Result<(), Full> {
        self.store.as_mut().map_or(Ok(()), |store| self.catalogue.store_names(resolver, store))
    }

    fn task_number(&mut self, pid: u32, tid: u32, time_ns: u64) -> Result<u32, Full> {
        let task = self.tasks.entry(tid).or_insert_with(|| Task { start_ns: time_ns, ..Task::default() });
        if let Some(number) = task.number {
            return Ok(number);
        }
        let record = Record::Task(record::Task { pid, tid, name: task.name.clone(), start_ns: task.start_ns });
        self.store()?.append(&record)?;
        let number = self.tasks_written;
        self.tasks_written += 1;
        self.tasks.entry(tid).and_modify(|task| task.number = Some(number));
        Ok(number)
    }

    /// Every process is recorded once there is a part, but its other threads only if they were sampled.
    fn change_task(&mut self, pid: u32, tid: u32, ns: u64, change: Change) -> Result<(), Full> {
        if (pid == tid && self.is_open()) || self.tasks.get(&tid).is_some_and(|task| task.number.is_some()) {
            let task = self.task_number(pid, tid, ns)?;
            self.store()?.append(&Record::TaskChange(record::TaskChange { task, ns, change }))?;
        }
        Ok(())
    }

    fn code(&mut self, frame: &Frame) -> Result<Code, Full> {
        // Generated code has no lasting addresses to tell apart.
        let Some(id) = frame.module else { return Ok(Code { module: None, address: 0 }) };
        let (module, number) = &mut self.modules[id.0 as usize];
        if number.is_none() {
            *number = Some(self.catalogue.module(module, self.store.as_mut().ok_or(Full)?)?);
        }
        Ok(Code { module: *number, address: frame.address })
    }

    fn stack(&mut self, frames: &[Frame], whole: bool) -> Result<u32, Full> {
        let outermost_first = (!whole).then_some(None).into_iter().chain(frames.iter().rev().map(Some));
        let mut parent = ROOT;
        for (depth, frame) in outermost_first.enumerate() {
            let frame = record::Frame { parent, code: frame.map(|frame| self.code(frame)).transpose()? };
            if self.previous.get(depth).is_none_or(|(known, _)| *known != frame) {
                let number = self.frame_number(frame)?;
                self.previous.truncate(depth);
                self.previous.push((frame, number));
            }
            parent = self.previous[depth].1;
        }
        Ok(parent)
    }

    fn frame_number(&mut self, frame: record::Frame) -> Result<u32, Full> {
        if let Some(&number) = self.frames.get(&frame) {
            return Ok(number);
        }
        self.store()?.append(&Record::Frame(frame))?;
        frame.code.into_iter().for_each(|code| self.catalogue.want(code));
        let number = self.frames.len() as u32 + 1;
        self.frames.insert(frame, number);
        Ok(number)
    }

    /// The weight to store a sample with, unless the part is so large that it is skipped.
    fn thin(&mut self, tid: u32, weight_ns: u64) -> Result<Option<u64>, Full> {
        let coarsenings = self.store()?.coarsenings();
        if std::mem::replace(&mut self.coarsenings, coarsenings) < coarsenings {
            let text = format!("to bound its size, the recording came to keep one sample in {}", 1u64 << coarsenings);
            self.store()?.append(&Record::Warning(text))?;
        }
        let skipped = &mut self.tasks.entry(tid).or_default().skipped;
        *skipped = (skipped.0 + 1, skipped.1 + weight_ns);
        Ok((skipped.0 >= 1 << coarsenings).then(|| std::mem::take(skipped).1))
    }

    fn write(&mut self, event: Event<'_>) -> Result<(), Full> {
        match event {
            Event::Module { module, .. } => {
                self.modules
                    .push((record::Module { path: module.path.clone(), build_id: module.build_id.clone() }, None));
            }
            Event::Sample { pid, tid, time_ns, weight_ns, frames, whole } => {
                let task = self.task_number(pid, tid, time_ns)?;
                if let Some(weight_ns) = self.thin(tid, weight_ns)? {
                    let (frame, place) = (self.stack(frames, whole)?, self.regions.locate(pid, tid, time_ns));
                    let time_us = time_ns.saturating_sub(self.start_ns) / 1000;
                    self.store()?.append(&Record::Sample(record::Sample { task, time_us, weight_ns, frame, place }))?;
                }
            }
            Event::Spawn { pid, tid, parent_pid, parent_tid, time_ns } => {
                let name = self.tasks.get(&parent_tid).map(|parent| parent.name.clone()).unwrap_or_default();
                self.tasks.insert(tid, Task { name, start_ns: time_ns, ..Task::default() });
                if pid == tid {
                    self.regions.new_process(pid, (parent_pid, parent_tid), time_ns);
                }
            }
            Event::Name { pid, tid, name, exec, time_ns } => {
                name.clone_into(
                    &mut self.tasks.entry(tid).or_insert_with(|| Task { start_ns: time_ns, ..Task::default() }).name,
                );
                if exec {
                    self.regions.new_program(pid, time_ns);
                }
                let change = if exec { Change::Executed(name.into()) } else { Change::Renamed(name.into()) };
                self.change_task(pid, tid, time_ns, change)?;
            }
            Event::Exit { pid, tid, time_ns } => {
                let written = self.change_task(pid, tid, time_ns, Change::Ended);
                self.tasks.remove(&tid);
                if pid == tid {
                    self.regions.forget(pid);
                }
                written?;
            }
            Event::Lost { samples: count, cause } => {
                self.store()?.append(&Record::LostSamples(record::LostSamples { count, cause: cause.into() }))?;
            }
        }
        Ok(())
    }
}

impl Sink for Collector {
    fn event(&mut self, event: Event<'_>) {
        // The part's header counts what did not fit, and says why.
        _ = self.write(event);
    }
}
