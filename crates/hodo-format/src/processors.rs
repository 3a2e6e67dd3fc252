//! What a launcher knows of the processors that its program had.

use serde::{Deserialize, Serialize};

/// The processors that the launcher, and so its program, started with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Processors {
    /// The numbers of those in the affinity mask, ascending.
    pub allowed: Vec<u32>,
    /// How many of them a cgroup's quota lets it keep busy, rounded down, and at least 1.
    pub usable: u32,
    /// How many the host has online.
    pub online: u32,
}

/// The scheduler's accounts so far, summed over the threads that the launcher's readings found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queueing {
    /// Time on a processor.
    pub running_ns: u64,
    /// Time ready to run, but without one.
    pub waiting_ns: u64,
}
