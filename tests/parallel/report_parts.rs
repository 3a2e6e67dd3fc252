//! Writes parts by hand, for exact times and for hosts that this machine is not. A tick is a nanosecond.

use std::fs;

use hodo_format::adapters::SPAWNER;
use hodo_format::directory::PartName;
use hodo_format::layout::{self, LINE, LINE_WORDS, block, header};
use hodo_format::record::*;

use crate::support::Sandbox;

pub const RECORDING: &str = "job.hodo";
pub const MS: u64 = 1_000_000;
const EPOCH_NS: u64 = 1_700_000_000_000 * MS;
/// The one words block comes first, so that offsets are known at once.
const FIRST_LINE: u64 = header::BYTES + LINE as u64;

pub struct Written {
    name: PartName,
    records: Vec<Record>,
    lines: Vec<[u64; LINE_WORDS]>,
    attributes: Vec<String>,
    nodes: u32,
    threads: u32,
}

impl Written {
    /// A part whose writer started so long after the hosts booted.
    pub fn new(role: Role, host: &str, pid: u32, start_ms: u64) -> Self {
        let (start_ns, command) = (start_ms * MS, vec!["app".into()]);
        let (version, start_unix_ns) = ("0".into(), EPOCH_NS + start_ns);
        let writer =
            Writer { role, version, host: host.into(), pid, command, start_ns, start_unix_ns, ..Writer::default() };
        let records = vec![
            Record::Writer(writer),
            Record::Clock(Clock { ticks: 0, ns: 0 }),
            Record::Clock(Clock { ticks: 1, ns: 1 }),
            Record::Epoch(Epoch { start: 0, active: true, traced: false, counters: Vec::new() }),
        ];
        let name = PartName { run: "r".into(), host: host.into(), pid, serial: 0, role };
        Self { name, records, lines: Vec::new(), attributes: Vec::new(), nodes: 0, threads: 0 }
    }

    pub fn add(&mut self, record: Record) -> &mut Self {
        self.records.push(record);
        self
    }

    pub fn rank(&mut self, rank: u32, size: u32) -> &mut Self {
        self.add(Record::Rank(Rank { rank, size: Some(size) }))
    }

    /// The process `pid` ends so, after this much CPU time.
    pub fn exit(&mut self, pid: u32, status: Status, at_ms: u64, cpu_ms: u64) -> &mut Self {
        let usage = Usage { ns: at_ms * MS, user_ns: cpu_ms * MS, peak_resident_bytes: 1 << 20, ..Usage::default() };
        self.add(Record::Exit(Exit { pid, status, usage })).add(Record::End(End { ns: at_ms * MS, own_cpu_ns: 0 }))
    }

    fn line(&mut self, words: [u64; LINE_WORDS]) -> u64 {
        self.lines.push(words);
        FIRST_LINE + (LINE * (self.lines.len() - 1)) as u64
    }

    /// Later cells are this thread's. Its last event leaves it at `node`.
    pub fn thread(&mut self, tid: u32, (from_ms, to_ms): (u64, u64), node: u32) -> &mut Self {
        let state = self.line([node.into(), to_ms * MS, 0, 0, 0, 0, 0, 0]);
        self.threads += 1;
        self.add(Record::Thread(Thread { tid, name: "app".into(), start: from_ms * MS, state }))
    }

    fn attribute(&mut self, name: &str, kind: Kind, properties: u32) -> u32 {
        self.attributes.iter().position(|known| known == name).unwrap_or_else(|| {
            self.attributes.push(name.into());
            self.add(Record::Attribute(Attribute::new(name, kind, properties)));
            self.attributes.len() - 1
        }) as u32
    }

    fn node(&mut self, parent: u32, attribute: u32, value: &[u8]) -> u32 {
        self.add(Record::Node(Node { parent, entry: Entry { attribute, value: value.into() } })).nodes += 1;
        self.nodes
    }

    fn cell(&mut self, node: u32, words: [u64; LINE_WORDS]) -> Cell {
        Cell { thread: self.threads - 1, node, tags: ROOT, epoch: 0, offset: self.line(words), spreads: 0 }
    }

    /// Equally long calls, with this exclusive time in all.
    pub fn spend(&mut self, node: u32, calls: u64, ms: u64) -> u32 {
        let each = ms * MS / calls.max(1);
        let cell = self.cell(node, [calls, calls, calls, ms * MS, ms * MS, !each, each, 0]);
        self.add(Record::Cell(cell));
        node
    }

    /// Visits to a new node.
    pub fn visit(&mut self, parent: u32, (attribute, name): (&str, &str), calls: u64, ms: u64) -> u32 {
        let attribute = self.attribute(attribute, Kind::Text, property::NESTED);
        let node = self.node(parent, attribute, name.as_bytes());
        self.spend(node, calls, ms)
    }

    /// A node that says that the thread works for `node`. The thread idles in it for a second.
    pub fn work_for(&mut self, node: u64) -> u32 {
        let attribute = self.attribute(SPAWNER, Kind::Uint, property::NESTED | property::HIDDEN);
        let node = self.node(ROOT, attribute, &node.to_le_bytes());
        self.spend(node, 1, 1000)
    }

    pub fn tally(&mut self, node: u32, subject: Subject, count: u64, each: u64) -> &mut Self {
        let cell = self.cell(node, [0, count, 0, 0, count * each, !each, each, 0]);
        self.add(Record::Tally(cell, subject))
    }

    pub fn observe(&mut self, node: u32, attribute: &str, count: u64, each: u64) -> &mut Self {
        let attribute = self.attribute(attribute, Kind::Uint, property::AS_VALUE);
        self.tally(node, Subject::Amounts(attribute), count, each)
    }

    /// The first task to be sampled must be the first to be named, and so on. All samples fall in `kernel`.
    pub fn sample(&mut self, task: u32, pid: u32, ms: u64) -> &mut Self {
        if task == 0 {
            let code = Code { module: Some(0), address: 1 };
            self.add(Record::Module(Module { path: "/app".into(), build_id: Vec::new() }));
            self.add(Record::Frame(Frame { parent: ROOT, code: Some(code) })).add(Record::Text("kernel".into()));
            self.add(Record::Symbol(Symbol {
                code,
                locations: vec![Location { function: 0, file: None, line: None }],
            }));
        }
        self.add(Record::Task(Task { pid, tid: pid, name: "app".into(), start_ns: 0 }));
        self.add(Record::Sample(Sample { task, time_us: 0, weight_ns: ms * MS, frame: 1, place: Place::Outside }))
    }

    /// One task's samples of 1 ms: so many of each stack. Its frames are `module:function`, outermost first.
    pub fn stacks(&mut self, pid: u32, stacks: &[(u64, &str)]) -> &mut Self {
        self.add(Record::Sampling(Sampling { method: "test".into(), period_ns: MS, delay_ns: 0, duration_ns: None }));
        self.add(Record::Task(Task { pid, tid: pid, name: "app".into(), start_ns: 0 }));
        let mut frames = 0;
        for &(count, stack) in stacks {
            let frame = stack.split(' ').fold(ROOT, |parent, frame| {
                let (module, function) = frame.split_once(':').unwrap();
                let code = Code { module: Some(frames), address: frames.into() };
                let locations = vec![Location { function: frames, file: None, line: None }];
                self.add(Record::Module(Module { path: format!("/{module}"), build_id: Vec::new() }));
                self.add(Record::Frame(Frame { parent, code: Some(code) })).add(Record::Text(function.into()));
                self.add(Record::Symbol(Symbol { code, locations }));
                frames += 1;
                frames
            });
            let sample = Sample { task: 0, time_us: 0, weight_ns: MS, frame, place: Place::Outside };
            (0..count).for_each(|_| _ = self.add(Record::Sample(sample)));
        }
        self
    }

    pub fn save(&self, sandbox: &Sandbox) {
        let mut records = Vec::new();
        self.records.iter().for_each(|record| record.encode(&mut records));
        let block = |kind, mut payload: Vec<u8>| {
            let used = payload.len();
            payload.resize(used.next_multiple_of(LINE), 0);
            let line = [kind, (LINE + payload.len()) as u64, used as u64, 0, 0, 0, 0, 0];
            [line.map(u64::to_le_bytes).concat(), payload].concat()
        };
        let words = self.lines.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let blocks = [block(block::WORDS, words), block(block::RECORDS, records)].concat();
        let mut start = [0; header::WORDS];
        start[..3].copy_from_slice(&[layout::MAGIC, layout::VERSION, header::BYTES + blocks.len() as u64]);
        fs::create_dir_all(sandbox.path(RECORDING)).unwrap();
        sandbox.write(&format!("{RECORDING}/{}", self.name), [start.map(u64::to_le_bytes).concat(), blocks].concat());
    }
}
