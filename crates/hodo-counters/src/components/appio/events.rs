//! PAPI's events, as figures in the ledger.

use super::NAME;
use super::ledger::{Family, Measure, Subscription};
use super::observe::{PROBE_CLOCK, PROBE_READINESS, PROBE_SOCKET};
use crate::{Event, Kind, Scope};

/// The prefix of the names, what the calls are, and the measures that have an event.
const FAMILIES: [(Family, &str, &str, &[Measure]); 8] = {
    use Measure::{Bytes, Calls, Ends, Errors, Interrupted, Nanoseconds, Short, Size, StillOpen, WouldBlock};
    const INPUT: &[Measure] = &[Bytes, Calls, Errors, Interrupted, WouldBlock, Short, Ends, Size, Nanoseconds];
    const SOCKET: &[Measure] = &[Bytes, Calls, Errors, Short, WouldBlock, Nanoseconds];
    [
        (Family::Read, "READ", "Reads", INPUT),
        (Family::Write, "WRITE", "Writes", &[Bytes, Calls, Errors, Short, Interrupted, WouldBlock, Size, Nanoseconds]),
        (Family::Open, "OPEN", "Opens", &[Calls, Errors, StillOpen]),
        (Family::Select, "SELECT", "Calls of select", &[Nanoseconds]),
        (Family::Receive, "RECV", "Calls of recv, recvfrom and recvmsg", INPUT),
        (Family::SocketRead, "SOCK_READ", "Reads from sockets", SOCKET),
        (Family::SocketWrite, "SOCK_WRITE", "Writes to sockets", SOCKET),
        (Family::Seek, "SEEK", "Seeks", &[Calls, Size, Nanoseconds]),
    ]
};

#[derive(Clone, Copy)]
pub struct Definition {
    family: Family,
    prefix: &'static str,
    calls: &'static str,
    measure: Measure,
}

pub fn all() -> impl Iterator<Item = Definition> {
    FAMILIES.into_iter().flat_map(|(family, prefix, calls, measures)| {
        measures.iter().map(move |&measure| Definition { family, prefix, calls, measure })
    })
}

impl Definition {
    /// The end of the name, the end of the description, and the unit.
    fn words(self) -> [&'static str; 3] {
        match self.measure {
            Measure::Calls => ["CALLS", "", ""],
            Measure::Bytes => ["BYTES", ": bytes moved", "bytes"],
            Measure::Errors => ["ERR", " that failed", ""],
            Measure::Interrupted => ["INTERRUPTED", " that a signal interrupted", ""],
            Measure::WouldBlock => ["WOULD_BLOCK", " that found the descriptor not ready", ""],
            Measure::Short => ["SHORT", " that moved less than was asked", ""],
            Measure::Ends => ["EOF", " that met the end", ""],
            Measure::Nanoseconds => ["USEC", ": wall time", "us"],
            Measure::StillOpen => ["FDS", " since the start whose descriptor is not closed", ""],
            Measure::Size if self.family == Family::Seek => ["ABS_STRIDE_SIZE", ": mean size of the offset", "bytes"],
            Measure::Size | Measure::Sized => ["BLOCK_SIZE", " that moved data: mean size asked for", "bytes"],
        }
    }

    pub fn name(self) -> String {
        format!("{}_{}", self.prefix, self.words()[0])
    }

    fn kind(self) -> Kind {
        if matches!(self.measure, Measure::Size | Measure::StillOpen) { Kind::Level } else { Kind::Sum }
    }

    pub fn event(self) -> Event {
        let [_, ending, unit] = self.words();
        let event =
            Event::new(NAME, format!("{NAME}:::{}", self.name()), format!("{}{ending}", self.calls), Scope::Thread);
        Event { kind: self.kind(), unit: unit.into(), ..event }
    }

    /// What the hooks must find out for it.
    pub fn probes(self) -> u8 {
        let socket = if matches!(self.family, Family::SocketRead | Family::SocketWrite) { PROBE_SOCKET } else { 0 };
        match self.measure {
            Measure::Nanoseconds => socket | PROBE_CLOCK,
            Measure::WouldBlock => socket | PROBE_READINESS,
            _ => socket,
        }
    }
}

/// An open event.
pub struct Value {
    definition: Definition,
    /// Its measure at the start, and the number of sizes for a mean.
    start: [u64; 2],
}

impl Value {
    pub fn new(definition: Definition, subscription: &Subscription) -> Self {
        Self { definition, start: Self::totals(definition, subscription) }
    }

    fn totals(Definition { family, measure, .. }: Definition, subscription: &Subscription) -> [u64; 2] {
        let sized = if measure == Measure::Size { subscription.total(family, Measure::Sized) } else { 0 };
        [subscription.total(family, measure), sized]
    }

    pub fn restart_level(&mut self, subscription: &Subscription) {
        if self.definition.kind() == Kind::Level {
            *self = Self::new(self.definition, subscription);
        }
    }

    pub fn read(&self, subscription: &Subscription) -> u64 {
        let now = Self::totals(self.definition, subscription);
        let [total, sized] = [0, 1].map(|index| now[index].wrapping_sub(self.start[index]));
        match self.definition.measure {
            Measure::Nanoseconds => total / 1000,
            Measure::Size => total.checked_div(sized).unwrap_or(0),
            // A thread may close what another opened.
            Measure::StillOpen => total.cast_signed().max(0).cast_unsigned(),
            _ => total,
        }
    }
}
