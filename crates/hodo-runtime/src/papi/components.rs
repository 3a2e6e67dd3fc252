//! Components by index. Each looks at the machine when the program first asks about it.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};

use hodo_counters::{Catalog, Component, CoreCounters, Domain, Options, Sysroot, presets};

use super::entry::{call, call_for};
use super::error::{Code, Failure, Result};
use super::library::{self, Library};
use super::overflow::signal;
use super::pointers::{Published, Text, lasting_string, required_text};
use super::sets::MOST_EVENTS;
use super::sets::settings::{domain, granularity};
use super::version::Version;
use crate::c_string::CText;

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

/// `PAPI_component_info_t`.
#[repr(C)]
struct Info<Since7_2> {
    name: Text<128>,
    short_name: Text<64>,
    description: Text<128>,
    version: Text<64>,
    support_version: Text<64>,
    kernel_version: Text<64>,
    disabled_reason: Text<1024>,
    disabled: c_int,
    partly_disabled: Since7_2,
    initialized: c_int,
    index: c_int,
    counters: c_int,
    multiplexed_counters: c_int,
    presets: c_int,
    natives: c_int,
    default_domain: c_int,
    available_domains: c_int,
    default_granularity: c_int,
    available_granularities: c_int,
    overflow_signal: c_int,
    component_type: c_int,
    pmu_names: [usize; 80],
    reserved: [c_int; 8],
    abilities: u32,
}

#[derive(Default)]
#[repr(C)]
struct PartlyDisabled(Text<1024>, c_int);

const _: () = assert!(size_of::<Info<()>>() == 2272 && size_of::<Info<PartlyDisabled>>() == 3296);

mod ability {
    pub const OVERFLOW: u32 = 1 << 0;
    pub const KERNEL_MULTIPLEX: u32 = 1 << 4;
    pub const FAST_READ: u32 = 1 << 5;
    pub const FAST_REAL_TIMER: u32 = 1 << 6;
    pub const ATTACH: u32 = 1 << 8;
    pub const CPU: u32 = 1 << 11;
    pub const INHERIT: u32 = 1 << 12;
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

    fn info<Since7_2: Default>(&mut self, index: usize) -> Info<Since7_2> {
        let (name, description) = (self.component(index).name(), self.component(index).description());
        let (defaults, available_domains) = (self.defaults(index), self.domains(index));
        let facts = self.facts(index);
        let of_cpu = ability::OVERFLOW | ability::KERNEL_MULTIPLEX | ability::ATTACH | ability::CPU | ability::INHERIT;
        Info {
            name: Text::new(name),
            short_name: Text::new(if index == CPU { "perf" } else { name }),
            description: Text::new(description),
            version: Text::new(concat!("hodo ", env!("CARGO_PKG_VERSION"))),
            support_version: Text::EMPTY,
            kernel_version: Text::new(rustix::system::uname().release().to_bytes()),
            disabled_reason: Text::new(facts.failure.as_ref().map_or("", |failure| &failure.cause)),
            disabled: facts.failure.as_ref().map_or(0, |failure| failure.code as c_int),
            partly_disabled: Since7_2::default(),
            initialized: 1,
            index: index as c_int,
            counters: facts.counters,
            multiplexed_counters: facts.multiplexed_counters,
            presets: facts.presets,
            natives: facts.natives,
            default_domain: defaults.domain,
            available_domains,
            default_granularity: defaults.granularity,
            available_granularities: granularity::AVAILABLE,
            overflow_signal: signal::number(),
            component_type: 0,
            pmu_names: std::array::from_fn(|at| facts.pmu_names.get(at).copied().unwrap_or(0)),
            reserved: [0; 8],
            abilities: ability::FAST_REAL_TIMER
                | match name {
                    "perf_event" if facts.reads_in_user_space => of_cpu | ability::FAST_READ,
                    "perf_event" => of_cpu,
                    "perf_event_uncore" => ability::KERNEL_MULTIPLEX | ability::CPU,
                    _ => 0,
                },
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

#[unsafe(export_name = "hodo_PAPI_num_components")]
extern "C" fn num_components() -> c_int {
    call(|| Ok(library::lock().components.0.len() as c_int))
}

#[unsafe(export_name = "hodo_PAPI_get_component_index")]
extern "C" fn get_component_index(name: CText) -> c_int {
    call(|| Ok(library::lock().component_named(&required_text(name)?).map_err(Failure::into_answer)? as c_int))
}

#[unsafe(export_name = "hodo_PAPI_get_component_info")]
extern "C" fn get_component_info(number: c_int) -> *const c_void {
    call_for(|| {
        super::sets::release_idle();
        let mut library = library::lock();
        let index = library.component_index(number).map_err(Failure::into_answer)?;
        Ok(library.publish(index))
    })
}

#[unsafe(export_name = "hodo_PAPI_disable_component")]
extern "C" fn disable_component(number: c_int) -> c_int {
    call(|| {
        let mut library = library::lock();
        library.component_index(number).and_then(|index| library.turn_off(index))
    })
}

#[unsafe(export_name = "hodo_PAPI_disable_component_by_name")]
extern "C" fn disable_component_by_name(name: CText) -> c_int {
    call(|| {
        let mut library = library::lock();
        library.component_named(&required_text(name)?).and_then(|index| library.turn_off(index))
    })
}
