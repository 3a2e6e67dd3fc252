//! What a part says about the work of GPUs, whoever made them. All times are monotonic nanoseconds, but a launch's.
//!
//! The order of variants and fields is the format. Names, streams and cells are numbered from 0.

mod activity;
mod log;

use serde::{Deserialize, Serialize};

pub use self::activity::{Activity, Busy, Losses, Totals};
pub use self::log::{Encoder, Logged};

/// The payload of [`crate::record::Record::Gpu`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    /// The offset of the [`losses`] line.
    Losses(u64),
    /// A device that did something, and the offset of its [`busy`] line.
    Device(Device, u64),
    /// A device's model.
    Model(Device, String),
    /// A stream of an earlier device.
    Stream(Stream),
    /// The name of some operations, as the vendor gave it.
    Name(Vec<u8>),
    /// What the [`cell`] at this offset counts.
    Cell(Key, u64),
    /// This many records never reached hodo, for this cause.
    Dropped(u64, String),
}

/// Whose runtime drives a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Vendor {
    /// CUDA.
    Nvidia,
    /// HIP.
    Amd,
}

impl Vendor {
    /// Its name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvidia => "nvidia",
            Self::Amd => "amd",
        }
    }
}

/// A GPU, as one process knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Device {
    /// Whose it is.
    pub vendor: Vendor,
    /// Its number among that vendor's.
    pub index: u32,
}

/// A queue of work on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stream {
    /// The device.
    pub device: Device,
    /// The vendor's number for it. Nothing stands for all that came after the first [`MOST_STREAMS`].
    pub id: Option<u64>,
}

/// How many streams of a process are kept apart. Some programs make one for each launch.
pub const MOST_STREAMS: usize = 1024;

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    /// It runs a kernel.
    Kernel,
    /// It copies memory.
    Copy(Direction),
    /// It sets memory to one value.
    Fill,
    /// Other work, which its name tells. Waiting, as at a barrier, is no operation: it would count as busy.
    Other,
}

/// Where a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    /// From one device to another, where the vendor tells that from a copy within one.
    PeerToPeer,
    HostToHost,
    Unknown,
}

impl Kind {
    /// Its name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Copy(_) => "copy",
            Self::Fill => "fill",
            Self::Other => "other",
        }
    }

    /// What reports call an operation of this kind that has no name.
    pub fn label(self) -> &'static str {
        match self {
            Self::Kernel => "unnamed kernel",
            Self::Copy(Direction::HostToDevice) => "copy host to device",
            Self::Copy(Direction::DeviceToHost) => "copy device to host",
            Self::Copy(Direction::DeviceToDevice) => "copy device to device",
            Self::Copy(Direction::PeerToPeer) => "copy peer to peer",
            Self::Copy(Direction::HostToHost) => "copy host to host",
            Self::Copy(Direction::Unknown) => "copy",
            Self::Fill => "fill",
            Self::Other => "other work",
        }
    }
}

/// Where a thread was when it launched some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The thread.
    pub thread: u32,
    /// The call path, which usually ends in the vendor's function.
    pub node: u32,
    /// The node that lists the tags.
    pub tags: u32,
}

/// What a [`cell`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    /// The stream.
    pub stream: u32,
    /// The launch, if it is known.
    pub site: Option<Site>,
    /// The epoch of the launch, or else of the operation's start.
    pub epoch: u32,
    /// What the operations did.
    pub kind: Kind,
    /// Their name, which may be empty.
    pub name: u32,
}

/// The words of the statistics of one [`Key`]. Operations without a known size have another cell than those with one.
pub mod cell {
    /// How many operations there were.
    pub const COUNT: usize = 0;
    /// Their length. The inverted minimum and the maximum follow.
    pub const TOTAL: usize = 1;
    /// The bytes that they moved or set, likewise.
    pub const BYTES: usize = 4;
}

/// The words that say for how long a device did anything.
pub mod busy {
    /// The length of the union of its operations, or a lower bound.
    pub const SURE: usize = 0;
    /// How much longer the union may be.
    pub const DOUBT: usize = 1;
    /// The earliest start, inverted.
    pub const INVERTED_FIRST: usize = 2;
    /// The latest end.
    pub const LAST: usize = 3;
}

/// The words that count the operations that were delivered and not kept.
pub mod losses {
    /// Those without a start or an end.
    pub const UNTIMED: usize = 0;
    /// Those that ended before they began.
    pub const REVERSED: usize = 1;
    /// Those for whose cell there was no room.
    pub const UNSTORED: usize = 2;
    /// Those that were counted, but did not fit in the log.
    pub const UNLOGGED: usize = 3;
}
