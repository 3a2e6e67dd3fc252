//! Who wrote a part, and when.

use serde::{Deserialize, Serialize};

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
