//! `PAPI_set_opt`, `PAPI_get_opt`, and the functions that are short for them.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_ulong, c_void};

use super::components::{CPU, Defaults};
use super::entry::call;
use super::error::{self, Code, Handler, Result};
use super::overflow::signal;
use super::pointers::{Text, required};
use super::sets::settings::{Settings, check_domain, check_granularity};
use super::sets::table::with;
use super::version::Version;
use super::{events, library};

const DETACH: c_int = 1;
const DEBUG: c_int = 2;
const MULTIPLEX: c_int = 3;
pub const DEFAULT_DOMAIN: c_int = 4;
pub const DOMAIN: c_int = 5;
pub const DEFAULT_GRANULARITY: c_int = 6;
pub const GRANULARITY: c_int = 7;
const MULTIPLEX_NS: c_int = 8;
const MULTIPLEXED_COUNTERS: c_int = 11;
const PRELOAD: c_int = 13;
pub const CLOCK_RATE: c_int = 14;
const COUNTERS: c_int = 15;
const HARDWARE: c_int = 16;
const EXECUTABLE: c_int = 17;
const CPUS: c_int = 18;
const ATTACH: c_int = 19;
const LIBRARIES: c_int = 20;
const VERSION: c_int = 21;
const COMPONENT: c_int = 22;
const DATA_ADDRESS: c_int = 23;
const CODE_ADDRESS: c_int = 24;
const TIMER: c_int = 25;
const TIMER_NS: c_int = 26;
const CPU_ATTACH: c_int = 27;
const INHERIT: c_int = 28;
const USER_EVENTS_FILE: c_int = 29;

pub const PRELOAD_VARIABLE: &str = "LD_PRELOAD";

/// `PAPI_option_t`. Most of its members are a few `int`s, which the code names where it takes them apart.
#[repr(C)]
pub union Payload {
    numbers: [c_int; 4],
    attach: Attach,
    debug: Debug,
    preload: Preload,
    address: *const c_void,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Attach(c_int, c_ulong);

#[derive(Clone, Copy)]
#[repr(C)]
struct Debug(c_int, Option<Handler>);

/// Each variable's name, and the separator in its value.
#[derive(Clone, Copy)]
#[repr(C)]
struct Preload(Text<128>, u8, Text<128>, u8);

const _: () = assert!(size_of::<Payload>() == 264);

impl Payload {
    fn numbers(&mut self) -> &mut [c_int; 4] {
        // SAFETY: any bits are numbers.
        unsafe { &mut self.numbers }
    }
}

pub fn settings_of(handle: c_int) -> Result<Settings> {
    with(handle, |set| Ok(set.settings))
}

/// For what only the CPU's component can do.
fn reconfigure_cpu_set(handle: c_int, change: impl FnOnce(&mut Settings) -> Result) -> Result {
    with(handle, |set| Code::Component.unless(set.component()? == CPU).and_then(|()| set.reconfigure(change)))
}

fn attach_to(handle: c_int, thread: Option<c_ulong>) -> Result {
    reconfigure_cpu_set(handle, |settings| {
        Code::Component.unless(settings.cpu.is_none())?;
        Code::Invalid.unless(settings.thread.is_some() != thread.is_some())?;
        settings.thread = thread.map(existing_thread).transpose()?;
        Ok(())
    })
}

fn existing_thread(id: c_ulong) -> Result<u32> {
    let exists = |&id: &c_int| {
        // SAFETY: the call takes a number.
        unsafe { libc::sched_getscheduler(id) >= 0 }
    };
    let id = c_int::try_from(id).ok().filter(exists);
    id.map(c_int::cast_unsigned).ok_or(Code::Invalid.because("the kernel knows no thread by this id"))
}

fn attach_to_cpu(handle: c_int, cpu: c_int) -> Result {
    with(handle, |set| {
        set.reconfigure(|settings| {
            Code::Invalid.unless(settings.thread.is_none() && !settings.inherit && cpu >= 0)?;
            settings.cpu = Some(cpu.cast_unsigned());
            Ok(())
        })
    })
}

fn multiplex(handle: c_int, flags: c_int) -> Result {
    with(handle, |set| set.reconfigure(|settings| Code::Invalid.unless(settings.multiplex.replace(flags).is_none())))
}

pub fn set_domain_of(handle: c_int, wanted: c_int) -> Result {
    with(handle, |set| {
        let available = library::lock().domains(set.component()?);
        set.reconfigure(|settings| check_domain(wanted, available, Code::Domain).map(|domain| settings.domain = domain))
    })
}

fn set_default(option: c_int, value: c_int, component: c_int) -> Result {
    let mut library = library::initialised()?;
    let component = library.component_index(component)?;
    let before = library.defaults(component);
    let defaults = if option == DEFAULT_DOMAIN {
        Code::Invalid.unless((1..=super::sets::settings::domain::ALL).contains(&value))?;
        Defaults { domain: check_domain(value, library.domains(component), Code::Unsupported)?, ..before }
    } else {
        Defaults { granularity: check_granularity(value)?, ..before }
    };
    library.set_defaults(component, defaults);
    Ok(())
}

fn set(option: c_int, payload: Option<&mut Payload>) -> Result {
    Code::NoInit.unless(option == DEBUG || library::is_initialized() != 0)?;
    let payload = required(payload)?;
    match (option, *payload.numbers()) {
        // SAFETY: the header asks for a handler or null.
        (DEBUG, [level, ..]) => error::set_debugging(level, unsafe { payload.debug.1 }),
        // SAFETY: any bits are a number.
        (ATTACH, [handle, ..]) => attach_to(handle, Some(unsafe { payload.attach.1 })),
        (DETACH, [handle, ..]) => attach_to(handle, None),
        (CPU_ATTACH, [handle, cpu, ..]) => attach_to_cpu(handle, cpu),
        (MULTIPLEX, [handle, ns, flags, _]) if ns >= 0 => multiplex(handle, flags),
        (DEFAULT_DOMAIN | DEFAULT_GRANULARITY, [component, _, value, _]) => set_default(option, value, component),
        (DOMAIN, [_, handle, domain, _]) => set_domain_of(handle, domain),
        (GRANULARITY, [_, handle, wanted, _]) => with(handle, |set| {
            set.reconfigure(|settings| check_granularity(wanted).map(|wanted| settings.granularity = wanted))
        }),
        (INHERIT, [handle, flag, ..]) => reconfigure_cpu_set(handle, |settings| {
            Code::Component.unless(settings.cpu.is_none()).map(|()| settings.inherit = flag != 0)
        }),
        (TIMER_NS, [_, _, ns, _]) if ns > 0 => {
            signal::set_timer_ns(ns);
            Ok(())
        }
        (MULTIPLEX_NS, _) => Err(Code::Unsupported.because("the kernel's perf_event_mux_interval_ms sets the turns")),
        (TIMER, _) => Err(Code::Unsupported.because("hodo uses no interval timer of the process")),
        (DATA_ADDRESS | CODE_ADDRESS, _) => Err(Code::Unsupported.because("counting cannot be limited to addresses")),
        (USER_EVENTS_FILE, _) => Err(Code::Unsupported.because("hodo reads no event definitions from files")),
        _ => Err(Code::Invalid.because("no such option can be set, or not to this value")),
    }
}

fn get_of_set(option: c_int, payload: &mut Payload) -> Result<c_int> {
    let [first, second, third, _] = payload.numbers();
    let settings = settings_of(if matches!(option, DOMAIN | GRANULARITY) { *second } else { *first })?;
    match option {
        DOMAIN => *third = settings.domain,
        GRANULARITY => *third = settings.granularity,
        INHERIT => *second = settings.inherit.into(),
        CPU_ATTACH => *second = settings.cpu.unwrap_or(0).cast_signed(),
        MULTIPLEX => (*second, *third) = (0, settings.multiplex.unwrap_or(0)),
        _ => payload.attach = Attach(*first, settings.thread.unwrap_or(0).into()),
    }
    Ok(c_int::from(match option {
        ATTACH => settings.thread.is_some(),
        DETACH => settings.thread.is_none(),
        CPU_ATTACH => settings.cpu.is_some(),
        MULTIPLEX => settings.multiplex.is_some(),
        _ => false,
    }))
}

fn get_of_component(option: c_int, payload: Option<&mut Payload>, component: c_int) -> Result<c_int> {
    let mut library = events::for_trials()?;
    let component = library.component_index(component).map_err(|_| Code::Component)?;
    match option {
        COUNTERS => return Ok(library.facts(component).counters),
        MULTIPLEXED_COUNTERS => return Ok(library.facts(component).multiplexed_counters),
        DEFAULT_DOMAIN => return Ok(library.defaults(component).domain),
        DEFAULT_GRANULARITY => return Ok(library.defaults(component).granularity),
        COMPONENT => required(payload)?.address = library.publish(component),
        LIBRARIES => required(payload)?.address = library.system.libraries().cast(),
        _ => return Err(Code::Invalid.because("no such option can be read")),
    }
    Ok(0)
}

fn get(option: c_int, payload: Option<&mut Payload>) -> Result<c_int> {
    Code::NoInit.unless(matches!(option, DEBUG | VERSION) || library::is_initialized() != 0)?;
    match option {
        VERSION => return Ok(Version::current() as c_int),
        CLOCK_RATE => return Ok(library::lock().system.machine().info.cpu_max_mhz.cast_signed()),
        CPUS => return Ok(library::lock().system.machine().info.cpus_per_node.cast_signed()),
        ATTACH | DETACH | CPU_ATTACH | MULTIPLEX | INHERIT | DOMAIN | GRANULARITY => {
            return get_of_set(option, required(payload)?);
        }
        DEBUG => required(payload)?.debug = Debug(error::debugging().0, error::debugging().1),
        PRELOAD => {
            required(payload)?.preload = Preload(Text::new(PRELOAD_VARIABLE), b' ', Text::new("LD_LIBRARY_PATH"), b':')
        }
        HARDWARE => required(payload)?.address = std::ptr::from_ref(&library::lock().system.machine().info).cast(),
        EXECUTABLE => required(payload)?.address = std::ptr::from_ref(library::lock().system.executable()).cast(),
        TIMER | TIMER_NS => required(payload)?.numbers = [libc::ITIMER_PROF, signal::number(), signal::timer_ns(), 0],
        MULTIPLEX_NS => return Err(Code::Unsupported.because("the kernel's perf_event_mux_interval_ms sets the turns")),
        _ => return get_of_component(option, payload, 0),
    }
    Ok(0)
}

#[unsafe(export_name = "hodo_PAPI_set_opt")]
extern "C" fn set_opt(option: c_int, payload: Option<&mut Payload>) -> c_int {
    call(|| set(option, payload))
}

#[unsafe(export_name = "hodo_PAPI_get_opt")]
pub extern "C" fn get_opt(option: c_int, payload: Option<&mut Payload>) -> c_int {
    call(|| get(option, payload))
}

#[unsafe(export_name = "hodo_PAPI_get_cmp_opt")]
extern "C" fn get_cmp_opt(option: c_int, payload: Option<&mut Payload>, component: c_int) -> c_int {
    call(|| get_of_component(option, payload, component))
}

#[unsafe(export_name = "hodo_PAPI_num_cmp_hwctrs")]
pub extern "C" fn num_cmp_hwctrs(component: c_int) -> c_int {
    get_cmp_opt(COUNTERS, None, component)
}

#[unsafe(export_name = "hodo_PAPI_num_hwctrs")]
pub extern "C" fn num_hwctrs() -> c_int {
    num_cmp_hwctrs(0)
}

#[unsafe(export_name = "hodo_PAPI_attach")]
extern "C" fn attach(handle: c_int, thread: c_ulong) -> c_int {
    call(|| attach_to(handle, Some(thread)))
}

#[unsafe(export_name = "hodo_PAPI_detach")]
extern "C" fn detach(handle: c_int) -> c_int {
    call(|| attach_to(handle, None))
}

/// The kernel multiplexes, and needs no preparation.
#[unsafe(export_name = "hodo_PAPI_multiplex_init")]
pub extern "C" fn multiplex_init() -> c_int {
    0
}

#[unsafe(export_name = "hodo_PAPI_set_multiplex")]
pub extern "C" fn set_multiplex(handle: c_int) -> c_int {
    call(|| multiplex(handle, 0))
}

#[unsafe(export_name = "hodo_PAPI_get_multiplex")]
pub extern "C" fn get_multiplex(handle: c_int) -> c_int {
    call(|| Ok(c_int::from(settings_of(handle).is_ok_and(|settings| settings.multiplex.is_some()))))
}

#[unsafe(export_name = "hodo_PAPI_set_cmp_domain")]
pub extern "C" fn set_cmp_domain(domain: c_int, component: c_int) -> c_int {
    call(|| set_default(DEFAULT_DOMAIN, domain, component))
}

#[unsafe(export_name = "hodo_PAPI_set_domain")]
pub extern "C" fn set_domain(domain: c_int) -> c_int {
    set_cmp_domain(domain, 0)
}

#[unsafe(export_name = "hodo_PAPI_set_cmp_granularity")]
pub extern "C" fn set_cmp_granularity(granularity: c_int, component: c_int) -> c_int {
    call(|| set_default(DEFAULT_GRANULARITY, granularity, component))
}

#[unsafe(export_name = "hodo_PAPI_set_granularity")]
pub extern "C" fn set_granularity(granularity: c_int) -> c_int {
    set_cmp_granularity(granularity, 0)
}
