//! What a part says once and never changes.
//!
//! The order of variants and fields is the format: add variants at the end, and change none.
//! Attributes, threads, epochs, modules, tasks, texts and counters are numbered from 0 in the order of their records.
//! Nodes and frames are numbered from 1; 0 is the root.

use serde::{Deserialize, Serialize};

use crate::counter::{Counter, Total};
use crate::processors::{Processors, Queueing};
use crate::timeline::Rendezvous;

/// The node or frame above all others.
pub const ROOT: u32 = 0;

/// One entry of a records block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the payload types carry the descriptions")]
pub enum Record {
    Writer(Writer),
    Clock(Clock),
    Warning(String),
    End(End),
    Attribute(Attribute),
    Metadata(Entry),
    Node(Node),
    Epoch(Epoch),
    Thread(Thread),
    ThreadEnd(ThreadEnd),
    Cell(Cell),
    Sampling(Sampling),
    Module(Module),
    Frame(Frame),
    Task(Task),
    TaskChange(TaskChange),
    Sample(Sample),
    LostSamples(LostSamples),
    Text(String),
    Symbol(Symbol),
    Usage(Usage),
    Exit(Exit),
    Tally(Cell, Subject),
    LastSeen(LastSeen),
    Counter(Counter),
    Total(Total),
    /// The samples were taken at overflows of this event: their period and weights count it, not nanoseconds.
    SampledEvent(String),
    Rank(Rank),
    Rendezvous(Rendezvous),
    Processors(Processors),
    Queueing(Queueing),
    Sought(Sought),
    /// The name of the thread of this number, which had not chosen one when it began.
    ThreadName(u32, String),
    /// The instrumented function of this name proved tiny and hot, and its later calls were not counted.
    Throttled(String),
    Gpu(crate::gpu::Record),
    /// The name that an annotation gave to the thread with this number of the kernel's. It wins over the kernel's name.
    GivenName(u32, String),
    Series(Series),
    /// The launcher watches this process, which ran already. Its usage and counts start with the watch.
    Attached(u32),
    Detached(Detached),
    Sensor(crate::sensor::Sensor),
}

impl From<crate::gpu::Record> for Record {
    fn from(record: crate::gpu::Record) -> Self {
        Self::Gpu(record)
    }
}

impl Record {
    /// Appends the record to `bytes`, after its length.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        let body = postcard::to_allocvec(self).expect("every record has a known length");
        crate::log::Varint(body.len() as u64).for_each(|byte| bytes.push(byte));
        bytes.extend(body);
    }
}

/// The job of a part's writer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A measured process that records its regions.
    #[default]
    Regions,
    /// A measured process that samples itself.
    Samples,
    /// `hodo run`.
    Launch,
}

/// Who wrote the part. Always its first record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Writer {
    /// What the part holds.
    pub role: Role,
    /// The version of hodo.
    pub version: String,
    /// The host's name.
    pub host: String,
    /// The processor's model, where the writer looked it up.
    pub cpu: String,
    /// The writer's process.
    pub pid: u32,
    /// The measured command.
    pub command: Vec<String>,
    /// When the writer started, on the monotonic clock.
    pub start_ns: u64,
    /// The same instant in nanoseconds since 1970.
    pub start_unix_ns: u64,
    /// What one reading of the clock costs, in ticks.
    pub clock_cost: u64,
}

/// The place in a parallel job of the writer's process, or of the program that the writer launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    /// Its rank in `MPI_COMM_WORLD`.
    pub rank: u32,
    /// How many ranks the job has, if that is known.
    pub size: Option<u32>,
}

/// Something that the user asked for, and that any one process of the run may supply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sought {
    /// The warning if none does. It also tells one request from another.
    pub failure: String,
    /// Whether this one has.
    pub found: bool,
    /// What may explain a failure.
    pub hints: Vec<String>,
}

impl Sought {
    /// The failure with its first few hints.
    pub fn warning(&self) -> String {
        self.hints.iter().take(3).fold(self.failure.clone(), |text, hint| format!("{text}; {hint}"))
    }
}

/// One instant on both clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// The recorder's clock.
    pub ticks: u64,
    /// `CLOCK_MONOTONIC`.
    pub ns: u64,
}

/// The writer finished in an orderly way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    /// When, on the monotonic clock.
    pub ns: u64,
    /// The CPU time that hodo itself used apart from the program's threads.
    pub own_cpu_ns: u64,
}

/// How to read an attribute's values. Numbers are 8 little-endian bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Text, usually UTF-8.
    Text,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// A 64-bit float.
    Float,
    /// 0 or 1.
    Bool,
    /// An address.
    Address,
    /// The number of one of Caliper's types.
    Type,
    /// A pointer.
    Pointer,
    /// Opaque bytes.
    Bytes,
}

/// The bits of [`Attribute::properties`] that hodo acts on. The numbers are Caliper's.
pub mod property {
    /// Only the innermost value counts.
    pub const AS_VALUE: u32 = 1;
    /// The bits that hold the scope.
    pub const SCOPE_MASK: u32 = 60;
    /// All threads share the value.
    pub const SCOPE_PROCESS: u32 = 12;
    /// Each thread has its own value.
    pub const SCOPE_THREAD: u32 = 20;
    /// A change is not an event: the new value applies to the interval that is under way.
    pub const SKIP_EVENTS: u32 = 64;
    /// Tables leave the attribute out.
    pub const HIDDEN: u32 = 128;
    /// The values nest on the call path.
    pub const NESTED: u32 = 256;
    /// The value describes the whole run.
    pub const GLOBAL: u32 = 512;
    /// The values are amounts that may be summed.
    pub const AGGREGATABLE: u32 = 2048;
}

/// A name for values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// The name, unique in its part.
    pub name: String,
    /// The type of the values.
    pub kind: Kind,
    /// See [`property`].
    pub properties: u32,
    /// Facts about the attribute, such as a unit. They refer to earlier attributes.
    pub metadata: Vec<Entry>,
}

impl Attribute {
    /// A value of this attribute as text.
    pub fn display(&self, value: &[u8]) -> String {
        let word = value.try_into().map(u64::from_le_bytes);
        match (self.kind, word) {
            (Kind::Int, Ok(word)) => word.cast_signed().to_string(),
            (Kind::Uint | Kind::Type, Ok(word)) => word.to_string(),
            (Kind::Float, Ok(word)) => f64::from_bits(word).to_string(),
            (Kind::Bool, Ok(word)) => (word != 0).to_string(),
            (Kind::Address | Kind::Pointer, Ok(word)) => format!("{word:x}"),
            _ => String::from_utf8_lossy(value).into_owned(),
        }
    }
}

/// An attribute with a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// The attribute's number.
    pub attribute: u32,
    /// See [`Kind`].
    pub value: Vec<u8>,
}

/// A place in the context tree: a call path, or a list of tags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    /// An earlier node.
    pub parent: u32,
    /// What this node adds to it.
    pub entry: Entry,
}

/// The start of a stretch of time that has cells of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// When, in ticks.
    pub start: u64,
    /// Whether anything is measured in it.
    pub active: bool,
    /// Whether every event in it is logged.
    pub traced: bool,
    /// The counters that its cells hold.
    pub counters: Vec<Counter>,
}

/// A thread that had an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// The kernel's number for it.
    pub tid: u32,
    /// Its name at that time.
    pub name: String,
    /// When its measurement started, in ticks.
    pub start: u64,
    /// The offset of its [`crate::layout::state`] line.
    pub state: u64,
}

/// A thread ended before its process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadEnd {
    /// Which one.
    pub thread: u32,
    /// When, in ticks.
    pub time: u64,
    /// The innermost node that it left open.
    pub node: u32,
}

/// What a [`crate::layout::cell`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The thread.
    pub thread: u32,
    /// The call path.
    pub node: u32,
    /// The node that lists the tags.
    pub tags: u32,
    /// The epoch.
    pub epoch: u32,
    /// Where the cell lies.
    pub offset: u64,
    /// How many spreads follow it: none, or one for time and one for each counter of the epoch, with its two times.
    pub spreads: u32,
}

/// What a tally counts: a cell that holds numbers of events and a spread, but no time of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// The values of this attribute outside the path that began or were set, those that ended, and how long those
    /// lasted, in ticks.
    Visits(u32),
    /// The amounts that were observed for this attribute.
    Amounts(u32),
    /// The sizes of the messages that were sent to this rank of `MPI_COMM_WORLD`.
    SentTo(u32),
    /// The ranges that the thread started here and that went on outside the call path, those that some thread ended,
    /// and how long those lasted, in ticks. Each is also a visit to the node, without length. In place of the latest
    /// begin is the wrapping sum of the starts' times, less those of the ranges that ended.
    Detached,
}

/// How samples were taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    /// The method, in words.
    pub method: String,
    /// The CPU time between two samples that was asked for.
    pub period_ns: u64,
    /// How long after the start sampling began.
    pub delay_ns: u64,
    /// For how long it was to go on.
    pub duration_ns: Option<u64>,
}

/// A file of code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Module {
    /// Where it was.
    pub path: String,
    /// Its GNU build id, if it has one.
    pub build_id: Vec<u8>,
}

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Code {
    /// The module that holds it; none for generated code.
    pub module: Option<u32>,
    /// Its address in the module's own address space.
    pub address: u64,
}

/// A place in the tree of sampled stacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The caller: an earlier frame.
    pub parent: u32,
    /// The instruction; none stands for the outer frames of a stack that could not be followed to its end.
    pub code: Option<Code>,
}

/// A thread that the sampler saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Its process.
    pub pid: u32,
    /// The thread.
    pub tid: u32,
    /// Its name.
    pub name: String,
    /// When it was first seen, on the monotonic clock.
    pub start_ns: u64,
}

/// Something happened to a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskChange {
    /// Which one.
    pub task: u32,
    /// When, on the monotonic clock.
    pub ns: u64,
    /// What.
    pub change: Change,
}

/// See [`TaskChange`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// It took a new name.
    Renamed(String),
    /// It began to run the program of this name.
    Executed(String),
    /// It ended.
    Ended,
}

/// The region that a sample fell in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// None.
    Outside,
    /// A node of the regions part that has this serial number and the sample's host and process.
    Inside {
        /// See [`crate::directory::PartName`].
        serial: u32,
        /// The call path.
        node: u32,
    },
    /// The thread's ring had moved on, or could not be read.
    Unknown,
    /// The process has no regions of its own, and was started from this one of an ancestor on the same host.
    Inherited {
        /// The ancestor.
        pid: u32,
        /// The serial number of its regions part.
        serial: u32,
        /// The call path.
        node: u32,
    },
}

/// Where a thread was at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The thread.
    pub task: u32,
    /// When, in microseconds after the writer's start.
    pub time_us: u64,
    /// The CPU time that it stands for.
    pub weight_ns: u64,
    /// Its innermost frame.
    pub frame: u32,
    /// Its region.
    pub place: Place,
}

/// Samples that were due and not taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostSamples {
    /// How many.
    pub count: u64,
    /// Why.
    pub cause: String,
}

/// The source of an instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    /// The instruction.
    pub code: Code,
    /// Its functions, from the innermost inlined one outwards.
    pub locations: Vec<Location>,
}

/// One function of a [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// The text that names the function.
    pub function: u32,
    /// The text that names the source file.
    pub file: Option<u32>,
    /// The line in that file.
    pub line: Option<u32>,
}

/// What the program and its descendants have used so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// When, on the monotonic clock.
    pub ns: u64,
    /// CPU time in the program.
    pub user_ns: u64,
    /// CPU time in the kernel.
    pub system_ns: u64,
    /// Resident memory now, summed over processes.
    pub resident_bytes: u64,
    /// The most resident memory so far.
    pub peak_resident_bytes: u64,
    /// Page faults without I/O.
    pub minor_faults: u64,
    /// Page faults with I/O.
    pub major_faults: u64,
    /// Times that a thread gave up its CPU.
    pub voluntary_switches: u64,
    /// Times that a thread lost its CPU.
    pub involuntary_switches: u64,
    /// Bytes read and written through system calls, where the kernel tells.
    pub io_bytes: Option<(u64, u64)>,
}

/// The latest reading of usage that found a process running.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastSeen {
    /// The process.
    pub pid: u32,
    /// When, on the monotonic clock.
    pub ns: u64,
}

/// How the launched program ended, or the writer itself where there was no launcher.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    /// Its process.
    pub pid: u32,
    /// Its end.
    pub status: Status,
    /// Its totals, and when it ended.
    pub usage: Usage,
}

/// The run is one of several of the same command, made one after the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Series {
    /// What all of them share, and no others.
    pub id: String,
    /// Its place among them, from 1.
    pub round: u32,
    /// How many were asked for.
    pub rounds: u32,
}

/// The launcher stopped watching a process that it had not started. Only a parent learns an exit status.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detached {
    /// When, on the monotonic clock.
    pub ns: u64,
    /// Whether the process had ended.
    pub ended: bool,
}

/// See [`Exit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
}
