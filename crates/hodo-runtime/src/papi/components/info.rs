//! A component's description, as each version of PAPI lays it out.

use std::ffi::c_int;

use super::CPU;
use crate::papi::library::Library;
use crate::papi::overflow::signal;
use crate::papi::pointers::Text;
use crate::papi::sets::settings::granularity;

/// `PAPI_component_info_t`.
#[repr(C)]
pub(super) struct Info<Since7_2> {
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
pub(super) struct PartlyDisabled(Text<1024>, c_int);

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

impl Library {
    pub(super) fn info<Since7_2: Default>(&mut self, index: usize) -> Info<Since7_2> {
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
}
