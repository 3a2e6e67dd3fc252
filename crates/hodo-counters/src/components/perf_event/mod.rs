//! The CPU's counters and the kernel's software events.
//!
//! A name becomes a [`counter::Wish`] for counters; [`plan`] packs those into groups; [`opening`] opens these, and
//! [`reader`] adds them up again. All four see the kernel only through the traits of [`kernel`].

pub(super) mod counter;
mod descriptor;
mod generic;
mod kernel;
pub(super) mod libpfm;
pub(super) mod linux;
pub(super) mod machine;
pub(super) mod name;
pub(super) mod native;
pub(super) mod opening;
mod origin;
mod page;
mod plan;
pub(super) mod pmu;
mod preset;
mod reader;
mod refusal;
mod switches;
#[cfg(test)]
pub mod tests;
mod trigger;
mod user_read;
mod wish;

use std::sync::OnceLock;

use self::kernel::Kernel;
use self::linux::Linux;
use self::machine::Machine;
use self::name::Name;
pub use self::name::{modifiers_start, split_names};
use self::opening::Opening;
use self::pmu::Class;
pub use self::trigger::trigger;
use crate::presets::{self, Table};
use crate::{Component, Event, Options, Reader, Result, Scope, Sysroot};

const NAME: &str = "perf_event";

pub struct PerfEvent<K = Linux> {
    machine: Machine,
    kernel: K,
    tables: OnceLock<Vec<(String, Table)>>,
}

impl PerfEvent {
    pub fn new(root: &Sysroot) -> Self {
        Self { machine: Machine::new(root), kernel: Linux, tables: OnceLock::new() }
    }
}

impl<K: Kernel> PerfEvent<K> {
    fn opening<'a>(&'a self, options: &'a Options) -> Opening<'a, K> {
        Opening { kernel: &self.kernel, machine: &self.machine, options }
    }

    fn try_to_open(&self, event: &Event) -> Result<()> {
        let options = Options::default();
        self.opening(&options).check(&self.machine.wish(event, &options)?)
    }
}

impl<K: Kernel + Send + Sync> Component for PerfEvent<K> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "The CPU's counters and the kernel's software events"
    }

    fn events(&self) -> Result<Vec<Event>> {
        let mut events: Vec<_> = generic::all().iter().map(native::generic_event).collect();
        for pmu in self.machine.pmus().iter().filter(|pmu| pmu.class != Class::Machine) {
            events.extend(pmu.events().iter().map(|named| native::sysfs_event(pmu, named)));
        }
        events.extend(libpfm::list(false).into_iter().map(|(name, text)| Event::new(NAME, name, text, Scope::Thread)));
        Ok(events)
    }

    fn aliases(&self) -> Vec<String> {
        let presets = presets::ALL.iter().map(|preset| preset.name.into());
        presets.chain(generic::aliases().map(|alias| format!("perf::{alias}"))).collect()
    }

    fn find(&self, name: &str) -> Result<Option<Event>> {
        let name = Name::parse(name)?;
        let (first, stray) =
            name.event.split_once(':').map_or((&*name.event, None), |(first, rest)| (first, Some(rest)));
        let event = match (presets::find(first).filter(|_| name.pmu.is_none()), stray) {
            (Some(_), Some(word)) => return Err(name::no_modifier(word)),
            (Some(preset), None) => Some(self.preset(preset)?),
            (None, _) => self.machine.native(&name)?.map(|native| native.event),
        };
        Ok(event.map(|event| Event { name: event.name + &name.modifiers.text, ..event }))
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        let mut wishes = events.iter().map(|event| self.machine.wish(event, options)).collect::<Result<Vec<_>>>()?;
        for (index, wish) in wishes.iter_mut().enumerate() {
            options.overflows.iter().filter(|it| it.event == index).try_for_each(|it| wish::arm(wish, it))?;
        }
        self.opening(options).open(wishes)
    }

    fn check(&self) -> Result<()> {
        self.try_to_open(&Event::new(NAME, "perf::TASK-CLOCK", "", Scope::Thread))
    }
}
