//! What happened when: one run's events, streamed into a [`Visitor`] in the terms of its [`Profile`].
//!
//! Times are nanoseconds since the run's start, on the clock that all its hosts share. Parts are read in turn, a block at
//! a time, so memory does not grow with the length of a trace. Events of one kind come in time order on a thread's
//! track; nothing else is ordered. Processes, tracks and series are numbered from 0, and announced before their first use.

mod clock;
mod detached;
mod operations;
mod samples;
mod series;
mod stream;
mod values;
mod visits;

use std::io;
use std::ops::RangeInclusive;

pub use hodo_format::log::Message;
use hodo_format::record::Attribute;
use hodo_format::sensor::Sensor;

use crate::profile::Profile;
use crate::profile::gpu::Kind;

/// Which events to stream.
pub struct Scope<'a> {
    /// Visits that cross its edges are clipped.
    pub window: RangeInclusive<u64>,
    /// Chooses among the ranks, and says whether what has no rank passes. Other parts are not even read.
    pub rank: &'a dyn Fn(Option<u32>) -> bool,
    /// Chooses among [`Profile::threads`].
    pub thread: &'a dyn Fn(usize) -> bool,
    /// Chooses among [`Profile::paths`], the root included.
    pub path: &'a dyn Fn(usize) -> bool,
    /// Chooses samples by their place in [`Profile::calls`].
    pub call: &'a dyn Fn(usize) -> bool,
}

/// The window that holds a whole run.
pub const ALWAYS: RangeInclusive<u64> = 0..=u64::MAX;

impl Scope<'_> {
    /// Everything.
    pub const ALL: Self = Self { window: ALWAYS, rank: &|_| true, thread: &|_| true, path: &|_| true, call: &|_| true };
}

/// One program of one process: after `exec`, the process is announced again.
#[derive(Clone, Debug)]
pub struct Process {
    /// Where it ran.
    pub host: String,
    /// The kernel's number for it there.
    pub pid: u32,
    /// The program's file name.
    pub name: String,
    /// The rank that it belongs to.
    pub rank: Option<u32>,
}

/// A line of events in a process.
#[derive(Clone, Debug)]
pub struct Track {
    /// The process's number in the stream.
    pub process: usize,
    /// Whose events they are.
    pub actor: Actor,
}

/// See [`Track::actor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Actor {
    /// The one with this index in [`Profile::threads`].
    Thread(usize),
    /// The one with this index in [`crate::profile::gpu::Gpu::streams`].
    Stream(usize),
}

/// What the time at one end of a visit means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// It began or ended then.
    Exact,
    /// It reaches beyond the window.
    Clipped,
    /// It reaches beyond the measurement: it was inherited, or measuring started or stopped inside it.
    Unmeasured,
    /// Its end was not seen: the process died or still runs, or the log stops early.
    Open,
}

impl Edge {
    /// What exports call it. An exact time needs no remark.
    #[inline]
    pub fn word(self) -> Option<&'static str> {
        match self {
            Self::Exact => None,
            Self::Clipped => Some("clipped"),
            Self::Unmeasured => Some("unmeasured"),
            Self::Open => Some("open"),
        }
    }
}

/// A logged visit to a region.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// The thread's track.
    pub track: usize,
    /// The index in [`Profile::paths`]; never the root. A worker's paths continue those that gave it work.
    pub path: usize,
    /// How many streamed visits enclose it on its track.
    pub depth: u32,
    /// When it began.
    pub begin_ns: u64,
    /// When it ended. In [`Visitor::begin`] this is not known yet, and is the begin.
    pub end_ns: u64,
    /// What `begin_ns` means.
    pub begin: Edge,
    /// What `end_ns` means.
    pub end: Edge,
}

/// Where a thread was at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The thread's track.
    pub track: usize,
    /// When.
    pub ns: u64,
    /// The index in [`Profile::calls`].
    pub call: usize,
    /// The region, or the root.
    pub path: usize,
    /// The nanoseconds of CPU time that it stands for, or the count of the sampled event.
    pub weight: u64,
}

/// One end of a point-to-point message.
#[derive(Clone, Copy, Debug)]
pub struct MessageEnd {
    /// The thread's track.
    pub track: usize,
    /// When the call that sent it began, or when it had arrived.
    pub ns: u64,
    /// The call's region.
    pub path: usize,
    /// The same at both ends, and for no other message. Below 2^63.
    pub id: u64,
    /// What it was.
    pub message: Message,
}

/// A kernel, copy or the like on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// The stream's track.
    pub track: usize,
    /// What it did.
    pub kind: Kind,
    /// The index in [`crate::profile::gpu::Gpu::names`].
    pub name: usize,
    /// When it began.
    pub begin_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// Whether it reaches beyond the window.
    pub is_clipped: bool,
    /// What it moved or set, if that is known.
    pub bytes: Option<u64>,
    /// Where it came from, if that is known.
    pub launch: Option<Launch>,
}

/// See [`Operation::launch`].
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// The thread's track.
    pub track: usize,
    /// The region, which is usually the vendor's function.
    pub path: usize,
    /// When. It may be before the window.
    pub ns: Option<u64>,
}

/// A quantity over time.
#[derive(Clone, Debug)]
pub struct Series {
    /// The process. What its launcher measured includes its descendants.
    pub process: usize,
    /// The thread's track, if only that was counted.
    pub track: Option<usize>,
    /// A counter's name, or one of `usage.*`.
    pub name: String,
    /// Such as `s`, `bytes` or `J`; empty for plain events.
    pub unit: String,
    /// Whether a reading is a present value, rather than an amount.
    pub is_level: bool,
    /// The GPU's sensor, if it is one. Then it tells of the whole GPU rather than of the process.
    pub sensor: Option<Sensor>,
}

/// One point of a series. Those that touch the window are given whole.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The series' number in the stream.
    pub series: usize,
    /// When the interval began that `value` covers; for a level, `ns`.
    pub from_ns: u64,
    /// When it was read.
    pub ns: u64,
    /// The level, or the amount in the interval, in the series' unit.
    pub value: f64,
}

/// Takes a run's events. Each method ignores its event unless it is overridden. An error ends the stream.
#[expect(unused_variables, reason = "the names document the arguments")]
pub trait Visitor {
    /// Announces the process of this number.
    fn process(&mut self, number: usize, process: &Process) -> io::Result<()> {
        Ok(())
    }

    /// Announces the track of this number.
    fn track(&mut self, number: usize, track: &Track) -> io::Result<()> {
        Ok(())
    }

    /// Announces the series of this number.
    fn series(&mut self, number: usize, series: &Series) -> io::Result<()> {
        Ok(())
    }

    /// A visit began. Its end will follow, after those of the visits inside it.
    fn begin(&mut self, visit: &Visit) -> io::Result<()> {
        Ok(())
    }

    /// The innermost visit of its track ended.
    fn end(&mut self, visit: &Visit) -> io::Result<()> {
        Ok(())
    }

    /// A whole range that does not nest, on the track of the thread that started it. They come in any order, and may
    /// overlap anything. Its depth is 0, and its start is also a visit without length.
    fn detached(&mut self, range: &Visit) -> io::Result<()> {
        Ok(())
    }

    /// A sample.
    fn sample(&mut self, sample: &Sample) -> io::Result<()> {
        Ok(())
    }

    /// A message left or arrived. Only traces have them.
    fn message(&mut self, end: &MessageEnd) -> io::Result<()> {
        Ok(())
    }

    /// An operation of a GPU. They come in the order of their delivery, and may overlap, even on one stream.
    fn operation(&mut self, operation: &Operation) -> io::Result<()> {
        Ok(())
    }

    /// A point of a series.
    fn reading(&mut self, reading: &Reading) -> io::Result<()> {
        Ok(())
    }

    /// From now on, an attribute outside the path has this innermost value, or none. Its last change is to none.
    fn value(&mut self, track: usize, ns: u64, attribute: &Attribute, value: Option<&[u8]>) -> io::Result<()> {
        Ok(())
    }

    /// The program marked an instant with these values.
    fn mark(&mut self, track: usize, ns: u64, values: &[(&Attribute, &[u8])]) -> io::Result<()> {
        Ok(())
    }
}

/// Streams the run that `profile` was read from. What a running program did after that is left out.
///
/// The visitor's errors come back as [`crate::Error::Write`].
pub fn stream(profile: &Profile, scope: &Scope<'_>, visitor: &mut impl Visitor) -> crate::Result<()> {
    stream::Stream::new(profile, scope, visitor).run()
}
