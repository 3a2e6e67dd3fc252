//! Event sets: what they hold, and how that changes while they are stopped.

pub mod calls;
mod counting;
pub mod settings;
pub mod table;

use std::ffi::c_int;
use std::sync::Arc;

pub use counting::release_idle;
use counting::{Open, Phase};
use hodo_counters::Event;
use settings::Settings;

use super::error::{Code, Failure, Result};
use super::events;
use super::library::{self, Library};
use super::overflow::Trigger;

/// `PAPI_NULL`.
pub const NO_SET: c_int = -1;

/// In one set.
pub const MOST_EVENTS: usize = 512;

pub struct EventSet {
    pub handle: c_int,
    component: Option<usize>,
    pub members: Vec<Member>,
    pub settings: Settings,
    phase: Phase,
    /// The values while it is stopped.
    held: Vec<u64>,
    /// Nothing if the next start must open the events.
    open: Option<Open>,
}

pub struct Member {
    pub code: c_int,
    event: Arc<Event>,
    pub trigger: Option<Trigger>,
}

impl EventSet {
    fn new(handle: c_int) -> Self {
        let (members, settings, held) = Default::default();
        Self { handle, component: None, members, settings, phase: Phase::Stopped, held, open: None }
    }

    #[inline(always)]
    pub fn component(&self) -> Result<usize> {
        self.component.ok_or_else(|| Code::NoComponent.because("add an event, or call PAPI_assign_eventset_component"))
    }

    pub fn must_be_stopped(&self) -> Result {
        Code::IsRunning.unless(!matches!(self.phase, Phase::Running { .. }))
    }

    fn bind(&mut self, library: &Library, component: usize) {
        let defaults = library.defaults(component);
        self.component = Some(component);
        self.settings = Settings { domain: defaults.domain, granularity: defaults.granularity, ..Settings::default() };
    }

    pub fn place_of(&self, code: c_int) -> Option<usize> {
        self.members.iter().position(|member| member.code == code)
    }

    fn add(&mut self, code: c_int) -> Result {
        Code::Invalid.unless(events::is_code(code))?;
        self.must_be_stopped()?;
        let was_unbound = self.component.is_none();
        let event = self.admit(code)?;
        self.members.push(Member { code, event, trigger: None });
        // Events that take turns cannot get in each other's way, and opening them all again for each would be slow.
        // But a thread inherits only what is open when it is created.
        let opens_alone = self.settings.multiplex.is_some() && !self.settings.inherit;
        let from = if opens_alone { self.members.len() - 1 } else { 0 };
        let tried = self.try_opening(from);
        if tried.is_err() {
            self.members.pop();
            self.component = self.component.filter(|_| !was_unbound);
        }
        self.held.resize(self.members.len(), 0);
        tried
    }

    /// The event, if it may join the others. The first gives the set its component.
    fn admit(&mut self, code: c_int) -> Result<Arc<Event>> {
        let library = library::initialised()?;
        let unknown = |failure: Failure| {
            if failure.code == Code::NotPreset { Code::NoEvent.because(failure.cause) } else { failure }
        };
        let (event, component) = (library.event(code).map_err(unknown)?, library.component_of(code)?);
        if self.place_of(code).is_some() {
            return Err(Code::Conflict.because(format!("{} is in the set already", event.name)));
        }
        if self.members.len() == MOST_EVENTS {
            return Err(Code::TooMany.because(format!("a set holds at most {MOST_EVENTS} events")));
        }
        match self.component {
            None => self.bind(&library, component),
            Some(own) if own == component => {}
            Some(own) => {
                let (name, own) = (&event.name, library.component(own).name());
                return Err(Code::Invalid.because(format!("{name} needs a set of its own: this one is for {own}")));
            }
        }
        Ok(event)
    }

    fn remove(&mut self, code: c_int) -> Result {
        self.must_be_stopped()?;
        let place = self.place_of(code).ok_or(Code::Invalid.because("the event is not in the set"))?;
        self.members.remove(place);
        self.held.remove(place);
        self.open = None;
        if self.settings.inherit {
            // The event is gone either way, and a start would tell the failure.
            _ = self.try_opening(0);
        }
        Ok(())
    }

    /// Takes the settings that `change` makes, if the events open with them.
    pub fn reconfigure(&mut self, change: impl FnOnce(&mut Settings) -> Result) -> Result {
        self.component()?;
        self.must_be_stopped()?;
        let before = self.settings;
        change(&mut self.settings)
            .and_then(|()| self.triggers().next().map_or(Ok(()), |_| self.settings.must_allow_overflow()))
            .and_then(|()| self.try_opening(0))
            .inspect_err(|_| self.settings = before)
    }

    /// Gives an event another trigger, if it opens with that.
    pub fn set_trigger(&mut self, place: usize, trigger: Option<Trigger>) -> Result {
        let before = std::mem::replace(&mut self.members[place].trigger, trigger);
        self.try_opening(0).inspect_err(|_| self.members[place].trigger = before)
    }

    pub fn triggers(&self) -> impl Iterator<Item = (usize, &Trigger)> {
        self.members.iter().enumerate().filter_map(|(place, member)| Some((place, member.trigger.as_ref()?)))
    }

    /// The bits of `PAPI_state`.
    fn state(&self) -> c_int {
        let is_stopped = matches!(self.phase, Phase::Stopped);
        let bits = [
            (0x01, is_stopped),
            (0x02, !is_stopped),
            (0x10, self.triggers().next().is_some()),
            (0x20, self.triggers().any(|(_, trigger)| trigger.is_profile())),
            (0x40, self.settings.multiplex.is_some()),
            (0x80, self.settings.thread.is_some()),
            (0x100, self.settings.cpu.is_some()),
        ];
        bits.into_iter().filter_map(|(bit, is_set)| is_set.then_some(bit)).sum()
    }
}
