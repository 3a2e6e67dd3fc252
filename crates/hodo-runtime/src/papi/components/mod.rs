//! Components by index. Each looks at the machine when the program first asks about it.

mod calls;
mod info;

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};

use hodo_counters::{Catalog, Component, CoreCounters, Domain, Options, Sysroot, presets};

use self::info::{Info, PartlyDisabled};
use super::error::{Code, Failure, Result};
use super::library::{self, Library};
use super::pointers::{Published, lasting_string};
use super::sets::MOST_EVENTS;
use super::sets::settings::{domain, granularity};
use super::version::Version;

pub const CPU: usize = 0;

pub struct Components(Vec<Entry>);

#[derive(Default)]
struct Entry {
    is_turned_off: bool,
    defaults: Defaults,
    facts: Option<Facts>,
    old_info: Option<Published<Info<()>>>,
    info: Option<Published<Info<PartlyDisabled>>>,
}

/// What a set starts with.
#[derive(Clone, Copy)]
pub struct Defaults {
    pub domain: c_int,
    pub granularity: c_int,
}

impl Default for Defaults {
    fn default() -> Self {
        Self { domain: domain::USER, granularity: granularity::THREAD }
    }
}

#[derive(Default)]
pub struct Facts {
    pub failure: Option<Failure>,
    pub counters: c_int,
    pub multiplexed_counters: c_int,
    presets: c_int,
    natives: c_int,
    pmu_names: Vec<usize>,
    reads_in_user_space: bool,
}

impl Components {
    pub fn new(catalog: &Catalog) -> Self {
        Self(catalog.components().iter().map(|_| Entry::default()).collect())
    }

    /// Forgets what was learnt from an earlier catalog.
    pub fn start_anew(&mut self, catalog: &mut Catalog) {
        for (index, entry) in self.0.iter_mut().enumerate() {
            (entry.defaults, entry.facts) = Default::default();
            if entry.is_turned_off {
                catalog.disable(catalog.components()[index].name(), "PAPI_disable_component turned it off");
            }
        }
    }
}

impl Facts {
    fn find(catalog: &Catalog, index: usize) -> Self {
        let component = &catalog.components()[index];
        if component.is_asleep() {
            let failure = Code::StartsLater.because("it starts when one of its events is named or listed");
            return Self { failure: Some(failure), ..Self::default() };
        }
        if let Err(error) = component.check() {
            return Self { failure: Some(error.into()), ..Self::default() };
        }
        let events = component.events().unwrap_or_default();
        let pmus: BTreeSet<_> =
            events.iter().filter_map(|event| Some(event.short_name().split_once("::")?.0)).collect();
        let natives = events.len().min(MOST_EVENTS) as c_int;
        let mut facts = Self {
            counters: natives,
            multiplexed_counters: natives,
            natives: events.len() as c_int,
            pmu_names: pmus.into_iter().map(lasting_string).collect(),
            ..Self::default()
        };
        if index == CPU {
            let opens =
                |event: &hodo_counters::Event| component.open(std::slice::from_ref(event), &Options::default()).is_ok();
            let software = || events.iter().filter(|event| opens(event)).count();
            let core = CoreCounters::probe(catalog, &Sysroot::from_environment());
            facts.counters = if core.count > 0 { core.count } else { software() } as c_int;
            facts.reads_in_user_space = core.read_in_user_space;
            facts.multiplexed_counters = MOST_EVENTS as c_int;
            facts.presets =
                presets::ALL.iter().flat_map(|preset| catalog.find(preset.name)).filter(opens).count() as c_int;
        }
        facts
    }
}

impl Library {
    pub fn component_index(&self, number: c_int) -> Result<usize> {
        Code::NoComponent.unless((number as usize) < self.components.0.len()).map(|()| number as usize)
    }

    pub fn component_named(&self, name: &str) -> Result<usize> {
        let name = self.catalog.component(name).map_err(|error| Code::NoComponent.because(error.to_string()))?.name();
        Ok(self.catalog.components().iter().take_while(|component| component.name() != name).count())
    }

    pub fn component(&self, index: usize) -> &dyn Component {
        self.catalog.components()[index].as_ref()
    }

    pub fn facts(&mut self, index: usize) -> &Facts {
        let facts = &mut self.components.0[index].facts;
        facts.take_if(|facts| facts.failure.as_ref().is_some_and(|failure| failure.code == Code::StartsLater));
        facts.get_or_insert_with(|| Facts::find(&self.catalog, index))
    }

    pub fn defaults(&self, index: usize) -> Defaults {
        self.components.0[index].defaults
    }

    /// How regions and rates count: the calling thread, in the domain of `PAPI_set_domain`.
    pub fn default_options(&self) -> Options {
        Options { domain: super::sets::settings::modes(self.defaults(CPU).domain), ..Options::default() }
    }

    pub fn set_defaults(&mut self, index: usize, defaults: Defaults) {
        self.components.0[index].defaults = defaults;
        self.republish(index);
    }

    /// Brings the structure up to date, if the program has it.
    pub fn republish(&mut self, index: usize) {
        let entry = &self.components.0[index];
        if entry.info.is_some() || entry.old_info.is_some() {
            self.publish(index);
        }
    }

    /// The domains in which this user may count.
    pub fn domains(&self, index: usize) -> c_int {
        let in_kernel = Options { domain: Domain { kernel: true, ..Domain::default() }, ..Options::default() };
        match index {
            CPU => {
                match self.catalog.find("perf::PAGE-FAULTS").and_then(|event| self.catalog.open(&[event], &in_kernel)) {
                    Ok(_) => domain::USER | domain::KERNEL | domain::SUPERVISOR,
                    Err(_) => domain::USER | domain::SUPERVISOR,
                }
            }
            _ => domain::ALL,
        }
    }

    /// Brings the structure that the program sees up to date. Its address stays the same.
    pub fn publish(&mut self, index: usize) -> *const c_void {
        fn store<T>(info: T, place: &mut Option<Published<T>>) -> *const c_void {
            match place {
                Some(published) => published.replace(info),
                None => *place = Some(Published::new(info)),
            }
            place.as_ref().map_or(std::ptr::null(), |published| published.address().cast())
        }
        match Version::current() {
            Version::V7_0 => store(self.info(index), &mut self.components.0[index].old_info),
            Version::V7_2 => store(self.info(index), &mut self.components.0[index].info),
        }
    }

    fn turn_off(&mut self, index: usize) -> Result {
        if library::is_initialized() != 0 {
            return Err(Code::NoInit.because("a component can be disabled only before PAPI_library_init"));
        }
        self.components.0[index].is_turned_off = true;
        self.components.start_anew(&mut self.catalog);
        self.publish(index);
        Ok(())
    }
}
