//! What a part says once and never changes.
//!
//! The order of variants and fields is the format: add variants at the end, and change none.
//! Attributes, threads, epochs, modules, tasks, texts and counters are numbered from 0 in the order of their records.
//! Nodes and frames are numbered from 1; 0 is the root.

mod attribute;
mod launch;
mod regions;
mod samples;
mod writer;

use serde::{Deserialize, Serialize};

pub use self::attribute::*;
pub use self::launch::*;
pub use self::regions::*;
pub use self::samples::*;
pub use self::writer::*;
use crate::counter::{Counter, Total};
use crate::encoding::Varint;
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
    Changing(crate::changing::Place),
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
        Varint(body.len() as u64).for_each(|byte| bytes.push(byte));
        bytes.extend(body);
    }
}
