//! From the name of a native event to its counters.

use hodo_perf::{Attributes, kind};

use super::counter::{Bank, Counter, Role};
use super::machine::Machine;
use super::name::{Name, malformed, no_modifier, number};
use super::pmu::{Class, Named, Pmu};
use super::{NAME, generic, libpfm};
use crate::{Event, Kind, Result, Scope};

const TOPDOWN_SLOTS: u64 = 0x0400;

/// An event under its name without modifiers, and the counters that it adds up.
pub struct Native {
    pub event: Event,
    pub terms: Vec<(i64, Counter)>,
}

fn native(name: String, description: impl Into<String>, counters: impl IntoIterator<Item = Counter>) -> Native {
    let terms = counters.into_iter().map(|counter| (1, counter)).collect();
    Native { event: Event::new(NAME, name, description, Scope::Thread), terms }
}

/// The event with what sysfs says about it.
pub fn described(event: Event, named: &Named) -> Event {
    let kind = if named.is_level { Kind::Level } else { Kind::Sum };
    Event { unit: named.unit.clone(), scale: named.scale, kind, ..event }
}

pub fn generic_event(generic: &generic::Generic) -> Event {
    let event = Event::new(NAME, format!("perf::{}", generic.name), &*generic.description, Scope::Thread);
    Event { unit: if generic.is_clock() { "ns".into() } else { String::new() }, ..event }
}

pub fn sysfs_event(pmu: &Pmu, named: &Named) -> Event {
    let description = format!("{}/{}/", pmu.name, named.fields);
    let mut event =
        described(Event::new(NAME, format!("{}::{}", pmu.name, named.name), description, Scope::Thread), named);
    if pmu.class != Class::Core {
        event.note = "It counts in every mode, whatever the domain.".into();
    }
    event
}

impl Machine {
    pub fn native(&self, name: &Name) -> Result<Option<Native>> {
        let own = match name.pmu.filter(|pmu| !pmu.eq_ignore_ascii_case("perf")) {
            None => self.unprefixed(name)?,
            Some(pmu) => match self.pmus().iter().find(|known| known.name.eq_ignore_ascii_case(pmu)) {
                Some(pmu) if pmu.class == Class::Machine => return Ok(None),
                Some(pmu) => self.of_pmu(pmu, name)?,
                None if name.has_slashes && pmu.eq_ignore_ascii_case("cpu") => return self.on_all_cores(name),
                None => None,
            },
        };
        match own {
            None if !name.has_slashes => self.of_libpfm(name),
            own => Ok(own),
        }
    }

    fn unprefixed(&self, name: &Name) -> Result<Option<Native>> {
        if let Some(generic) = generic::find(&name.event) {
            let attributes = Attributes { kind: generic.kind, config: generic.config, ..Attributes::default() };
            let terms = match generic.kind {
                kind::SOFTWARE => vec![(1, Counter::new(attributes, Bank::None))],
                _ => self.on_each_core(attributes),
            };
            return Ok(Some(Native { event: generic_event(&generic), terms }));
        }
        if let Some((first, rest)) = name.event.split_once(':') {
            return match generic::find(first) {
                Some(_) if !first.to_ascii_uppercase().starts_with("PERF_COUNT_HW_CACHE_") => Err(no_modifier(rest)),
                _ if first.eq_ignore_ascii_case("mem") => breakpoint(&name.event, rest).map(Some),
                _ => Ok(self.tracepoint(first, rest)),
            };
        }
        if let Some(config) = name.event.strip_prefix(['r', 'R']).and_then(hexadecimal) {
            let terms = self.on_each_core(Attributes { kind: kind::RAW, config, ..Attributes::default() });
            return Ok(Some(Native { terms, ..native(format!("r{config:x}"), "A raw event of the CPU", []) }));
        }
        let cores: Vec<_> = self.cores().filter(|core| core.event(&name.event).is_some()).collect();
        match cores[..] {
            [] => Ok(None),
            [core] => self.of_pmu(core, name),
            _ => self.on_cores(&cores, name),
        }
    }

    /// A generic or raw event, once for each type of core.
    fn on_each_core(&self, attributes: Attributes) -> Vec<(i64, Counter)> {
        let terms: Vec<_> = self.cores().flat_map(|core| self.terms(core, attributes)).collect();
        // The kernel has the last word: a container may hide sysfs.
        if terms.is_empty() { vec![(1, Counter::new(attributes, Bank::Core))] } else { terms }
    }

    /// `cpu/.../` where the cores' PMUs have other names.
    fn on_all_cores(&self, name: &Name) -> Result<Option<Native>> {
        match &self.cores().collect::<Vec<_>>()[..] {
            [] => Err(super::refusal::no_pmu(self)),
            cores => self.on_cores(cores, name),
        }
    }

    fn on_cores(&self, cores: &[&Pmu], name: &Name) -> Result<Option<Native>> {
        let parts = cores.iter().map(|core| self.of_pmu(core, name)).collect::<Result<Option<Vec<_>>>>()?;
        let join = |all: Native, part: Native| Native { terms: [all.terms, part.terms].concat(), ..all };
        let all = parts.and_then(|parts| parts.into_iter().reduce(join));
        Ok(all.map(|all| Native { event: Event { name: name.base(), ..all.event }, ..all }))
    }

    /// The counter of an event on one PMU, after any that it needs beside it.
    fn terms(&self, pmu: &Pmu, attributes: Attributes) -> Vec<(i64, Counter)> {
        let mut counter = match attributes.kind {
            kind::HARDWARE | kind::CACHE => Counter::generic(attributes.kind, attributes.config, self.bank(pmu)),
            _ => Counter::new(Attributes { kind: pmu.kind, ..attributes }, self.bank(pmu)),
        };
        if pmu.class != Class::Core {
            return vec![(1, counter)];
        }
        counter.user_read_bits = pmu.bits("rdpmc").map_or(0, |bits| bits.config1);
        let is_pseudo_event = counter.attributes.kind == pmu.kind && attributes.config & 0xff == 0;
        match attributes.config & 0xffff {
            TOPDOWN_SLOTS if is_pseudo_event && pmu.event("slots").is_some() => {
                vec![(1, Counter { role: Role::Slots, ..counter })]
            }
            0x8000..=0x8f00 if is_pseudo_event && pmu.event("slots").is_some() => {
                let slots = Attributes { config: TOPDOWN_SLOTS, ..counter.attributes };
                vec![
                    (0, Counter { attributes: slots, role: Role::Slots, ..counter }),
                    (1, Counter { role: Role::Metric, ..counter }),
                ]
            }
            _ => vec![(1, counter)],
        }
    }

    fn of_pmu(&self, pmu: &Pmu, name: &Name) -> Result<Option<Native>> {
        if let Some(named) = pmu.event(&name.event) {
            let terms = self.terms(pmu, pmu.encode(&named.name)?.0);
            return Ok(Some(Native { event: sysfs_event(pmu, &named), terms }));
        }
        if let Some(generic) =
            generic::find(&name.event).filter(|it| pmu.class == Class::Core && it.kind != kind::SOFTWARE)
        {
            let event = Event { name: format!("{}::{}", pmu.name, generic.name), ..generic_event(&generic) };
            let attributes = Attributes { kind: generic.kind, config: generic.config, ..Attributes::default() };
            return Ok(Some(Native { event, terms: self.terms(pmu, attributes) }));
        }
        if !name.has_slashes {
            return Ok(None);
        }
        let (attributes, named) = pmu.encode(&name.event)?;
        let event = Event::new(
            NAME,
            format!("{}/{}/", pmu.name, name.event),
            format!("A raw event of {}", pmu.name),
            Scope::Thread,
        );
        Ok(Some(Native { event: named.iter().fold(event, described), terms: self.terms(pmu, attributes) }))
    }

    fn of_libpfm(&self, name: &Name) -> Result<Option<Native>> {
        let Some(found) = libpfm::find(&name.base())? else { return Ok(None) };
        let (attributes, by_type) =
            (found.attributes, self.pmus().iter().find(|pmu| pmu.kind == found.attributes.kind));
        let terms = match (attributes.kind, by_type) {
            (kind::SOFTWARE | kind::TRACEPOINT, _) => vec![(1, Counter::new(attributes, Bank::None))],
            (_, Some(pmu)) if pmu.class != Class::Machine => self.terms(pmu, attributes),
            (kind::HARDWARE | kind::CACHE | kind::RAW, None) if !found.is_uncore => self.on_each_core(attributes),
            _ => return Ok(None),
        };
        Ok(Some(Native { terms, ..native(found.name, found.description, []) }))
    }

    /// `sched:sched_switch`.
    fn tracepoint(&self, system: &str, event: &str) -> Option<Native> {
        let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let mut places =
            ["sys/kernel/tracing", "sys/kernel/debug/tracing"].iter().filter(|_| is_word(system) && is_word(event));
        let config =
            places.find_map(|place| self.text(&format!("{place}/events/{system}/{event}/id"))?.trim().parse().ok())?;
        let counter = Counter::new(Attributes { kind: kind::TRACEPOINT, config, ..Attributes::default() }, Bank::None);
        Some(native(format!("{system}:{event}"), "Passes of a kernel tracepoint", [counter]))
    }
}

fn hexadecimal(digits: &str) -> Option<u64> {
    let digits = digits.strip_prefix("0x").unwrap_or(digits);
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// `mem:ADDRESS[/LENGTH][:ACCESS]`.
fn breakpoint(name: &str, rest: &str) -> Result<Native> {
    let (range, access) = rest.split_once(':').unwrap_or((rest, "rw"));
    let breakpoint_type = ["r", "w", "rw", "x"].iter().position(|known| known.eq_ignore_ascii_case(access));
    let default = if access.eq_ignore_ascii_case("x") && cfg!(target_arch = "x86_64") { "8" } else { "4" };
    let (address, length) = range.split_once('/').unwrap_or((range, default));
    let (Some(config1), Some(config2), Some(index)) = (number(address), number(length), breakpoint_type) else {
        return Err(malformed(name, "is not a breakpoint").cured_by("write `mem:ADDRESS[/LENGTH][:r|w|rw|x]`"));
    };
    let attributes = Attributes {
        kind: kind::BREAKPOINT,
        breakpoint_type: index as u32 + 1,
        config1,
        config2,
        ..Attributes::default()
    };
    Ok(native(name.to_ascii_lowercase(), "Accesses to an address", [Counter::new(attributes, Bank::None)]))
}
