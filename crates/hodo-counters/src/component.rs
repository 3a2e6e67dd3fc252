//! What a source of events must offer, and how it may be asked to count.

use std::os::fd::RawFd;

use crate::{Event, Result};

/// One source of events. Making one touches nothing; it looks at the machine when it is asked.
pub trait Component: Send + Sync {
    /// Its name, as in `name:::event`.
    fn name(&self) -> &'static str;

    /// What it counts, in a few words.
    fn description(&self) -> &'static str;

    /// The events that it knows on this machine, presets aside. Whether one can be counted shows when it is opened.
    fn events(&self) -> Result<Vec<Event>>;

    /// Further names that it knows, to suggest for a mistyped one.
    fn aliases(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether a name without `component:::` may be its own. A component that starts a library says no to others' names.
    fn may_have(&self, _name: &str) -> bool {
        true
    }

    /// Whether an event's first read takes long, and tells nothing that [`Self::check`] and opening it do not.
    fn starts_slowly(&self) -> bool {
        false
    }

    /// Whether it has yet to start a driver, which a program that only goes through the components should be spared.
    fn is_asleep(&self) -> bool {
        false
    }

    /// The event of this name, which lacks `component:::` and may be in any letter case.
    fn find(&self, name: &str) -> Result<Option<Event>> {
        Ok(self.events()?.into_iter().find(|event| event.short_name().eq_ignore_ascii_case(name)))
    }

    /// Does now what must come before the program starts a device's runtime, in case its events are opened later.
    fn prepare(&self) {}

    /// Starts counting events that it found.
    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>>;

    /// Whether it is active: at least one of its events opens. If none does, the error is that of the first.
    fn check(&self) -> Result<()> {
        let tries = self.events()?.into_iter().map(|event| self.open(&[event], &Options::default()));
        any_success(tries).unwrap_or(Ok(()))
    }
}

/// Success as soon as one try has it, else the first failure. Nothing if there is no try.
pub(crate) fn any_success<T>(mut tries: impl Iterator<Item = Result<T>>) -> Option<Result<()>> {
    let first = tries.next()?.map(drop);
    Some(first.or_else(|error| if tries.any(|tried| tried.is_ok()) { Ok(()) } else { Err(error) }))
}

/// Open events. Dropping it closes them.
pub trait Reader: Send {
    /// Stores each event's reading, in the order of opening.
    fn read(&mut self, readings: &mut [Reading]) -> Result<()>;

    /// Gives back, or takes again, hardware counters that others may need. Other sources go on counting.
    fn set_enabled(&mut self, _enabled: bool) -> Result<()> {
        Ok(())
    }

    /// The descriptors that an overflow signal may carry in `si_fd`, each with the index of its event.
    fn overflow_sources(&self) -> Vec<(RawFd, usize)> {
        Vec::new()
    }
}

/// An event's state at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// A level, or a total since some time in the past that wraps only at 2^64. It is never an estimate.
    pub count: u64,
    /// For how long it should have counted. Both times stay zero for a source that always counts.
    pub enabled_ns: u64,
    /// For how long it did: less, if it took turns on a hardware counter.
    pub running_ns: u64,
}

/// How to count. Events of the whole machine count the same for every target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whom to count.
    pub target: Target,
    /// Also count the threads and processes that the target starts from now on.
    pub inherit: bool,
    /// In which modes of the processor, for events whose name does not say.
    pub domain: Domain,
    /// Let events take turns where they do not fit together, rather than fail.
    pub multiplex: bool,
    /// The events that send signals.
    pub overflows: Vec<Overflow>,
}

/// See [`Options::target`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// The calling thread.
    #[default]
    Thread,
    /// The calling thread and the threads that it starts from now on, but no other process.
    Process,
    /// The programs that the calling thread will start, from their `exec` on, with all their descendants. The totals
    /// are whole once these have been reaped.
    Children,
    /// The thread with this id.
    Attached(u32),
    /// Everything on this CPU.
    Cpu(u32),
}

/// See [`Options::domain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    /// The program's own code.
    pub user: bool,
    /// The kernel, working for it.
    pub kernel: bool,
    /// The hypervisor.
    pub hypervisor: bool,
}

impl Default for Domain {
    fn default() -> Self {
        Self { user: true, kernel: false, hypervisor: false }
    }
}

/// A signal to the thread that opens the events, each time that one of them has counted so much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow {
    /// The event's index.
    pub event: usize,
    /// The counts between two signals.
    pub period: u64,
    /// The signal.
    pub signal: i32,
}
