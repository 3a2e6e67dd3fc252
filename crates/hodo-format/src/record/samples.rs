//! Sampled stacks, their threads and the source of their instructions.

use serde::{Deserialize, Serialize};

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
