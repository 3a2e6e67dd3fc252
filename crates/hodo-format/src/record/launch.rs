//! What a launcher saw of its program.

use serde::{Deserialize, Serialize};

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

/// See [`Exit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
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
