//! Fills a part from its bytes.

use std::mem;

use super::{Losses, Part, Position, ThreadHistory, within};
use crate::cells::CellReader;
use crate::encoding::take;
use crate::error::require;
use crate::frequent::{self, Frequent};
use crate::layout::{LINE, LINE_WORDS, header, state};
use crate::record::{Entry, Frame, Node, ROOT, Record, Writer};
use crate::scan::{Payload, read_header};
use crate::{Calibration, Error, Scanner, Source, changing, gpu, read_words};

impl Part {
    /// Reads everything but the logs. The writer may still be running.
    pub fn read(source: Box<dyn Source>) -> Result<Self, Error> {
        Self::empty().fill(source)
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
            changing: Vec::new(),
            cells: Vec::new(),
            spare: Vec::new(),
            logs: Vec::new(),
            source: Box::new(Vec::new()),
        }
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
            None => self.add(take(&mut body)?)?,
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
            Record::Changing(place) => self.changing.push(place),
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
        self.metadata.extend(changing::read(&self.changing, &mut reader)?);
        for history in self.threads.iter_mut().filter(|history| !history.ended) {
            reader.check(history.thread.state, LINE as u64)?;
            let line: [u64; LINE_WORDS] = read_words(source, history.thread.state)?;
            let time = line[state::LAST].max(history.thread.start);
            history.position = Position { node: line[state::NODE] as u32, tags: line[state::TAGS] as u32, time };
        }
        Ok(())
    }
}
