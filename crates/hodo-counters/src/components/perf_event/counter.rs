//! What an event needs from the kernel.

use hodo_perf::{Attributes, kind};

/// One kernel event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counter {
    pub attributes: Attributes,
    pub lane: Lane,
    /// The bits of `config1` that ask for the right to read it from user space.
    pub user_read_bits: u64,
    pub role: Role,
    /// What it sends at each overflow.
    pub signal: Option<i32>,
}

/// Counters can share a group only if they share a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub bank: Bank,
    pub cpu: Option<u32>,
}

/// The hardware counters that an event competes for. The numbers are PMU types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    None,
    /// Those of the only type of core.
    Core,
    /// Those of one of several types of core.
    CoreType(u32),
    Other(u32),
    /// Those of a PMU that counts for the whole machine.
    Machine(u32),
}

/// A counter's part in Intel's top-down metrics, which only a system call can read. Sorted as a group needs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Must lead the group.
    Slots,
    Metric,
    Plain,
}

impl Counter {
    pub fn new(attributes: Attributes, bank: Bank) -> Self {
        Self { attributes, lane: Lane { bank, cpu: None }, user_read_bits: 0, role: Role::Plain, signal: None }
    }

    /// A generic hardware or cache event.
    pub fn generic(kind: u32, config: u64, bank: Bank) -> Self {
        let pmu = if let Bank::CoreType(pmu) = bank { u64::from(pmu) << 32 } else { 0 };
        Self::new(Attributes { kind, config: config | pmu, ..Attributes::default() }, bank)
    }

    pub fn is_generic(&self, config: u64) -> bool {
        self.attributes.kind == kind::HARDWARE && self.attributes.config & 0xffff_ffff == config
    }
}

impl Bank {
    pub fn is_core(self) -> bool {
        matches!(self, Self::Core | Self::CoreType(_))
    }
}

/// One of the user's events: a weighted sum of counters.
#[derive(Clone, Debug)]
pub struct Wish {
    pub name: String,
    pub terms: Vec<(i64, Counter)>,
    pub span: Span,
}

/// How the times of an event's groups make up its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// Each group should count all the time.
    Each,
    /// One group for each type of core: together they should.
    Shared,
    /// It should count only on one CPU or type of core.
    Tied,
}
