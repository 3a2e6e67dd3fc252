use std::mem;

use crate::cells::CellReader;
use crate::counter::{Count, Counter, Total};
use crate::error::require;
use crate::frequent::{self, Frequent};
use crate::layout::{LINE, LINE_WORDS, header, state};
use crate::log::{self, Event, Note};
use crate::processors::{Processors, Queueing};
use crate::record::*;
use crate::scan::{Payload, read_header};
use crate::timeline::Rendezvous;
use crate::{Calibration, Error, Scanner, Source, gpu, read_words};

/// One writer's file, read and checked: every number that refers to something in it is in range.
pub struct Part {
    /// Who wrote it.
    pub writer: Writer,
    /// The latest word on its rank.
    pub rank: Option<Rank>,
    /// Its clock.
    pub clock: Calibration,
    /// What it could not store.
    pub losses: Losses,
    /// What the writer wants its reader to know.
    pub warnings: Vec<String>,
    /// What the writer looked for.
    pub sought: Vec<Sought>,
    /// The instrumented functions whose counts stop early.
    pub throttled: Vec<String>,
    /// See [`Record::GivenName`].
    pub given_names: Vec<(u32, String)>,
    /// The writer's orderly end.
    pub end: Option<End>,
    /// The attributes.
    pub attributes: Vec<Attribute>,
    /// The run's metadata; a later entry overrides an earlier one.
    pub metadata: Vec<Entry>,
    /// The context tree. Index 0 is the root, whose fields mean nothing.
    pub nodes: Vec<Node>,
    /// The epochs.
    pub epochs: Vec<Epoch>,
    /// The threads that had events.
    pub threads: Vec<ThreadHistory>,
    /// The cells, in the order of their first use.
    pub statistics: Vec<Statistics>,
    /// What was counted beside them. Of each, only `key`, `begun`, `ended` and `visits` have a meaning.
    pub tallies: Vec<(Subject, Statistics)>,
    /// How samples were taken, if they were.
    pub sampling: Option<Sampling>,
    /// See [`Record::SampledEvent`].
    pub sampled_event: Option<String>,
    /// The modules that frames refer to.
    pub modules: Vec<Module>,
    /// The tree of stacks. Index 0 is the root, whose fields mean nothing.
    pub frames: Vec<Frame>,
    /// The threads that the sampler saw.
    pub tasks: Vec<Task>,
    /// What happened to them.
    pub task_changes: Vec<TaskChange>,
    /// The samples.
    pub samples: Vec<Sample>,
    /// The samples that are missing.
    pub lost_samples: Vec<LostSamples>,
    /// The texts that symbols refer to.
    pub texts: Vec<String>,
    /// The instructions whose source is known.
    pub symbols: Vec<Symbol>,
    /// The program's use of resources over time.
    pub usage: Vec<Usage>,
    /// How the launched program ended.
    pub exit: Option<Exit>,
    /// The series that the run belongs to.
    pub series: Option<Series>,
    /// See [`Record::Attached`].
    pub attached: Option<u32>,
    /// How the watch of that process ended.
    pub detached: Option<Detached>,
    /// When the launcher last saw each of the program's descendants.
    pub last_seen: Vec<LastSeen>,
    /// The counters of the whole program.
    pub counters: Vec<Counter>,
    /// What they had counted, over time.
    pub totals: Vec<Total>,
    /// Which of the counters are sensors of GPUs.
    pub sensors: Vec<crate::sensor::Sensor>,
    /// When it met the other ranks.
    pub rendezvous: Vec<Rendezvous>,
    /// The launcher's processors.
    pub processors: Option<Processors>,
    /// The latest word on how long the program waited for them.
    pub queueing: Option<Queueing>,
    /// What its GPUs did.
    pub gpu: gpu::Activity,
    heartbeat_ns: u64,
    clocks: Vec<Clock>,
    cells: Vec<(Cell, Option<Subject>)>,
    /// Memory for the values of nodes.
    spare: Vec<Vec<u8>>,
    logs: Vec<Payload>,
    source: Box<dyn Source>,
}

/// See [`crate::layout::header`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// The `errno` of the latest refusal to grow.
    pub refusal: Option<i32>,
    /// Region visits that were not counted.
    pub visits: u64,
    /// Log events that were not stored.
    pub events: u64,
    /// Records that were not stored.
    pub records: u64,
    /// Calls that were turned away.
    pub refused_calls: u64,
}

/// A thread, and where it was last seen.
#[derive(Clone, Debug)]
pub struct ThreadHistory {
    /// The thread.
    pub thread: Thread,
    /// Where it was at its latest event, or at its end.
    pub position: Position,
    /// Whether it ended before its process.
    pub ended: bool,
}

/// See [`crate::layout::state`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// The innermost open node.
    pub node: u32,
    /// The node that lists the tags.
    pub tags: u32,
    /// The time, in ticks, up to which the statistics are complete.
    pub time: u64,
}

/// A cell's values. See [`crate::layout::cell`].
#[derive(Clone, Debug)]
pub struct Statistics {
    /// What they count.
    pub key: Cell,
    /// Visits that began.
    pub begun: u64,
    /// Visits that ended.
    pub ended: u64,
    /// Intervals in which the node was innermost.
    pub intervals: u64,
    /// Their length in ticks.
    pub exclusive: u64,
    /// The lengths of the visits that were seen from begin to end, if there were any.
    pub visits: Option<Spread>,
    /// When the latest visit began.
    pub since: u64,
    /// The lengths of the intervals, if that detail was asked for.
    pub lengths: Option<Spread>,
    /// For each counter of the epoch: its spread over the intervals in which it counted, and their count together.
    pub counts: Vec<(Option<Spread>, Count)>,
}

/// A summary of some numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    /// Their sum.
    pub sum: u64,
    /// The smallest.
    pub min: u64,
    /// The largest.
    pub max: u64,
}

pub(crate) fn within<T>(index: u32, list: &[T]) -> Result<(), Error> {
    require((index as usize) < list.len(), "an entry refers to something that does not exist")
}

impl Part {
    /// Reads everything but the logs. The writer may still be running.
    pub fn read(source: Box<dyn Source>) -> Result<Self, Error> {
        Self::empty().fill(source)
    }

    /// An empty part that keeps this one's memory for nodes and cells.
    pub(crate) fn emptied(self) -> Self {
        let Self { mut nodes, mut statistics, mut cells, mut spare, .. } = self;
        spare.extend(nodes.drain(1..).rev().map(|node| node.entry.value));
        statistics.clear();
        cells.clear();
        Self { nodes, statistics, cells, spare, ..Self::empty() }
    }

    pub(crate) fn fill(self, source: Box<dyn Source>) -> Result<Self, Error> {
        let (mut part, mut scanner) = (self, Scanner::default());
        scanner.poll_encoded(&*source, |body| part.add_encoded(body))?;
        require(!part.writer.version.is_empty(), "it does not say who wrote it")?;
        part.read_changing_words(&*source, &scanner.words)?;
        part.logs = mem::take(&mut scanner.logs);
        part.gpu.logs = mem::take(&mut scanner.gpu_logs);
        // What was just read may refer to nodes that a live writer added meanwhile.
        scanner.poll(&*source, |record| part.add(record))?;
        for history in &part.threads {
            within(history.position.node, &part.nodes)?;
            within(history.position.tags, &part.nodes)?;
        }

        let line = read_header(&*source)?;
        part.losses = Losses {
            refusal: Some(line[header::REFUSAL] as i32).filter(|&errno| errno != 0),
            visits: line[header::LOST_VISITS],
            events: line[header::LOST_EVENTS],
            records: line[header::LOST_RECORDS],
            refused_calls: line[header::REFUSED_CALLS],
        };
        part.heartbeat_ns = line[header::HEARTBEAT];
        if let (Some(&first), Some(&last)) = (part.clocks.first(), part.clocks.last()) {
            part.clock = Calibration::between(first, last);
        }
        part.source = source;
        Ok(part)
    }

    /// Calls `visit` with the thread, the time in ticks and the event, in time order within each thread.
    pub fn read_log<E: From<Error>>(
        &self,
        mut visit: impl FnMut(u32, u64, Event<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for payload in &self.logs {
            log::decode(&payload.read(&*self.source).map_err(Error::from)?, |thread, time, event| {
                within(thread, &self.threads)?;
                match &event {
                    Event::Enter(node) | Event::Note(Note::Resume(node)) => within(*node, &self.nodes)?,
                    Event::Note(Note::Push(id, _) | Note::Set(id, _) | Note::Pop(id)) => within(*id, &self.attributes)?,
                    Event::Note(Note::Context(entries) | Note::Mark(entries)) => self.check_entries(entries)?,
                    Event::Note(Note::Counts(epoch, _)) => within(*epoch, &self.epochs)?,
                    Event::Note(Note::Detached(it)) => {
                        within(it.thread, &self.threads).and(within(it.node, &self.nodes))?;
                    }
                    Event::Leave | Event::Note(Note::Switch { .. } | Note::Suspend | Note::Message(_)) => {}
                }
                visit(thread, time, event)
            })?;
        }
        Ok(())
    }

    /// Calls `visit` with each logged GPU operation and the key of its cell, in the order of their delivery.
    pub fn read_gpu_log<E: From<Error>>(
        &self,
        visit: impl FnMut(&gpu::Key, gpu::Logged) -> Result<(), E>,
    ) -> Result<(), E> {
        self.gpu.read_log(&*self.source, visit)
    }

    /// `node` and its ancestors, innermost first, without the root.
    pub fn ancestry(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node as usize].parent))
            .take_while(|&node| node != ROOT)
    }

    /// An entry's value as text.
    pub fn display(&self, entry: &Entry) -> String {
        self.attributes[entry.attribute as usize].display(&entry.value)
    }

    /// The latest monotonic time at which the writer is known to have run.
    pub fn last_sign_ns(&self) -> u64 {
        let events = self.threads.iter().map(|history| self.clock.instant_ns(history.position.time));
        let samples = self.samples.iter().map(|sample| self.sample_ns(sample));
        let others = [self.clocks.last().map(|clock| clock.ns), self.usage.last().map(|usage| usage.ns)];
        events
            .chain(samples)
            .chain(others.into_iter().flatten())
            .fold(self.writer.start_ns.max(self.heartbeat_ns), u64::max)
    }

    /// The monotonic time of one of this part's samples.
    pub fn sample_ns(&self, sample: &Sample) -> u64 {
        self.writer.start_ns.saturating_add(sample.time_us.saturating_mul(1000))
    }

    pub(crate) fn empty() -> Self {
        Self {
            writer: Writer::default(),
            rank: None,
            clock: Calibration::default(),
            losses: Losses::default(),
            warnings: Vec::new(),
            sought: Vec::new(),
            throttled: Vec::new(),
            given_names: Vec::new(),
            end: None,
            attributes: Vec::new(),
            metadata: Vec::new(),
            nodes: vec![Node::default()],
            epochs: Vec::new(),
            threads: Vec::new(),
            statistics: Vec::new(),
            tallies: Vec::new(),
            sampling: None,
            sampled_event: None,
            modules: Vec::new(),
            frames: vec![Frame::default()],
            tasks: Vec::new(),
            task_changes: Vec::new(),
            samples: Vec::new(),
            lost_samples: Vec::new(),
            texts: Vec::new(),
            symbols: Vec::new(),
            usage: Vec::new(),
            exit: None,
            series: None,
            attached: None,
            detached: None,
            last_seen: Vec::new(),
            counters: Vec::new(),
            totals: Vec::new(),
            sensors: Vec::new(),
            rendezvous: Vec::new(),
            processors: None,
            queueing: None,
            gpu: gpu::Activity::default(),
            heartbeat_ns: 0,
            clocks: Vec::new(),
            cells: Vec::new(),
            spare: Vec::new(),
            logs: Vec::new(),
            source: Box::new(Vec::new()),
        }
    }

    fn check_entries(&self, entries: &[Entry]) -> Result<(), Error> {
        entries.iter().try_for_each(|entry| within(entry.attribute, &self.attributes))
    }

    fn check_code(&self, code: Option<Code>) -> Result<(), Error> {
        code.and_then(|code| code.module).map_or(Ok(()), |module| within(module, &self.modules))
    }

    #[inline(always)]
    fn check_node(&self, parent: u32, attribute: u32) -> Result<(), Error> {
        within(parent, &self.nodes)?;
        within(attribute, &self.attributes)
    }

    #[inline(always)]
    fn check_cell(&self, cell: &Cell) -> Result<(), Error> {
        within(cell.thread, &self.threads)?;
        within(cell.epoch, &self.epochs)?;
        within(cell.node.max(cell.tags), &self.nodes)?;
        let metrics = self.epochs[cell.epoch as usize].counters.len() + 1;
        require(cell.spreads == 0 || cell.spreads as usize == metrics, "a cell does not fit its epoch")
    }

    fn check(&self, record: &Record) -> Result<(), Error> {
        match record {
            Record::Attribute(attribute) => self.check_entries(&attribute.metadata),
            Record::Metadata(entry) => within(entry.attribute, &self.attributes),
            Record::Node(node) => self.check_node(node.parent, node.entry.attribute),
            Record::ThreadEnd(end) => within(end.thread, &self.threads),
            Record::ThreadName(thread, _) => within(*thread, &self.threads),
            Record::Tally(cell, Subject::Visits(id) | Subject::Amounts(id)) => {
                within(*id, &self.attributes).and(self.check_cell(cell))
            }
            Record::Cell(cell) | Record::Tally(cell, Subject::SentTo(_) | Subject::Detached) => self.check_cell(cell),
            Record::Gpu(record) => self.gpu.check(record, self),
            Record::Total(total) => within(total.counter, &self.counters),
            Record::Sensor(sensor) => within(sensor.counter, &self.counters),
            Record::Frame(frame) => within(frame.parent, &self.frames).and(self.check_code(frame.code)),
            Record::TaskChange(change) => within(change.task, &self.tasks),
            Record::Sample(sample) => within(sample.task, &self.tasks).and(within(sample.frame, &self.frames)),
            Record::Symbol(symbol) => {
                let mut texts = symbol.locations.iter().flat_map(|at| [Some(at.function), at.file]).flatten();
                texts.try_for_each(|text| within(text, &self.texts)).and(self.check_code(Some(symbol.code)))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn add_encoded(&mut self, mut body: &[u8]) -> Result<(), Error> {
        match frequent::decode(body)? {
            Some(Frequent::Node { parent, attribute, value: bytes }) => {
                self.check_node(parent, attribute)?;
                let mut value = self.spare.pop().unwrap_or_default();
                bytes.clone_into(&mut value);
                self.nodes.push(Node { parent, entry: Entry { attribute, value } });
            }
            Some(Frequent::Cell(cell)) => {
                self.check_cell(&cell)?;
                self.cells.push((cell, None));
            }
            None => self.add(log::take(&mut body)?)?,
        }
        Ok(())
    }

    fn add(&mut self, record: Record) -> Result<(), Error> {
        self.check(&record)?;
        match record {
            Record::Writer(writer) => self.writer = writer,
            Record::Rank(rank) => self.rank = Some(rank),
            Record::Rendezvous(rendezvous) => self.rendezvous.push(rendezvous),
            Record::Processors(processors) => self.processors = Some(processors),
            Record::Queueing(queueing) => self.queueing = Some(queueing),
            Record::Clock(clock) => self.clocks.push(clock),
            Record::GivenName(tid, name) => self.given_names.push((tid, name)),
            Record::Throttled(name) => self.throttled.push(name),
            Record::Gpu(record) => self.gpu.add(record),
            Record::Sought(sought) => self.sought.push(sought),
            Record::Warning(text) => self.warnings.push(text),
            Record::End(end) => self.end = Some(end),
            Record::Attribute(attribute) => self.attributes.push(attribute),
            Record::Metadata(entry) => self.metadata.push(entry),
            Record::Node(node) => self.nodes.push(node),
            Record::Epoch(epoch) => self.epochs.push(epoch),
            Record::Thread(thread) => {
                let position = Position { time: thread.start, ..Position::default() };
                self.threads.push(ThreadHistory { thread, position, ended: false });
            }
            Record::ThreadName(thread, name) => self.threads[thread as usize].thread.name = name,
            Record::ThreadEnd(end) => {
                let history = &mut self.threads[end.thread as usize];
                history.position = Position { node: end.node, tags: ROOT, time: end.time };
                history.ended = true;
            }
            Record::Cell(cell) => self.cells.push((cell, None)),
            Record::Tally(cell, subject) => self.cells.push((cell, Some(subject))),
            Record::Sampling(sampling) => self.sampling = Some(sampling),
            Record::SampledEvent(event) => self.sampled_event = Some(event),
            Record::Module(module) => self.modules.push(module),
            Record::Frame(frame) => self.frames.push(frame),
            Record::Task(task) => self.tasks.push(task),
            Record::TaskChange(change) => self.task_changes.push(change),
            Record::Sample(sample) => self.samples.push(sample),
            Record::LostSamples(lost) => self.lost_samples.push(lost),
            Record::Text(text) => self.texts.push(text),
            Record::Symbol(symbol) => self.symbols.push(symbol),
            Record::Usage(usage) => self.usage.push(usage),
            Record::LastSeen(seen) => self.last_seen.push(seen),
            Record::Exit(exit) => self.exit = Some(exit),
            Record::Series(series) => self.series = Some(series),
            Record::Attached(pid) => self.attached = Some(pid),
            Record::Detached(detached) => self.detached = Some(detached),
            Record::Counter(counter) => self.counters.push(counter),
            Record::Total(total) => self.totals.push(total),
            Record::Sensor(sensor) => self.sensors.push(sensor),
        }
        Ok(())
    }

    /// Cells come before states, so that a live thread's latest interval is never counted twice.
    fn read_changing_words(&mut self, source: &dyn Source, blocks: &[Payload]) -> Result<(), Error> {
        let mut reader = CellReader::new(source, blocks)?;
        for (key, subject) in self.cells.drain(..) {
            let statistics = reader.read(key, &self.epochs[key.epoch as usize].counters)?;
            match subject {
                Some(subject) => self.tallies.push((subject, statistics)),
                None => self.statistics.push(statistics),
            }
        }
        self.gpu.read_words(&mut reader)?;
        for history in self.threads.iter_mut().filter(|history| !history.ended) {
            reader.check(history.thread.state, LINE as u64)?;
            let line: [u64; LINE_WORDS] = read_words(source, history.thread.state)?;
            let time = line[state::LAST].max(history.thread.start);
            history.position = Position { node: line[state::NODE] as u32, tags: line[state::TAGS] as u32, time };
        }
        Ok(())
    }
}
