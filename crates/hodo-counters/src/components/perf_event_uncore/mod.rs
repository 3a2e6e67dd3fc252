//! The PMUs that count for the whole machine: memory controllers, shared caches, links and energy.

#[cfg(test)]
mod tests;

use hodo_perf::Attributes;
use hodo_text::printable;

use super::perf_event::counter::{Bank, Counter, Lane, Span, Wish};
use super::perf_event::libpfm;
use super::perf_event::linux::Linux;
use super::perf_event::machine::Machine;
use super::perf_event::name::{Name, malformed};
use super::perf_event::native::described;
use super::perf_event::opening::Opening;
use super::perf_event::pmu::{Class, Named, Pmu};
use crate::{Component, Error, ErrorKind, Event, Options, Reader, Result, Scope, Sysroot};

const NAME: &str = "perf_event_uncore";

/// libpfm4's names for the events of the `power` PMU.
const RAPL: [(&str, &str); 5] = [
    ("RAPL_ENERGY_PKG", "energy-pkg"),
    ("RAPL_ENERGY_CORES", "energy-cores"),
    ("RAPL_ENERGY_DRAM", "energy-ram"),
    ("RAPL_ENERGY_GPU", "energy-gpu"),
    ("RAPL_ENERGY_PSYS", "energy-psys"),
];

pub struct Uncore(Machine);

/// An event, and its encoding on each box that counts it.
type Found<'a> = (Event, Vec<(&'a Pmu, Attributes)>);

/// `uncore_imc` for `uncore_imc_3`.
fn family(pmu: &Pmu) -> &str {
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    pmu.name.rsplit_once('_').filter(|(_, last)| is_number(last)).map_or(&pmu.name, |(family, _)| family)
}

fn named_event(boxes: &str, named: &Named) -> Event {
    let description = format!("{boxes}/{}/", named.fields);
    described(Event::new(NAME, format!("{boxes}::{}", named.name), description, Scope::Machine), named)
}

fn no_pmu() -> Error {
    Error::new(ErrorKind::Absent, "the kernel shows no uncore PMU").cured_by(
        "virtual machines have none; elsewhere, have root load the driver (intel_uncore, amd_uncore, rapl or arm-cmn)",
    )
}

impl Uncore {
    pub fn new(root: &Sysroot) -> Self {
        Self(Machine::new(root))
    }

    fn pmus(&self) -> impl Iterator<Item = &Pmu> {
        self.0.pmus().iter().filter(|pmu| pmu.class == Class::Machine && !pmu.cpus.is_empty())
    }

    /// The box or the family of this name, which may lack `uncore_`, and that name as sysfs spells it.
    fn boxes(&self, typed: &str) -> Option<(&str, Vec<&Pmu>)> {
        let is_meant =
            |name: &&str| [name, name.trim_start_matches("uncore_")].iter().any(|it| it.eq_ignore_ascii_case(typed));
        let name = self.pmus().flat_map(|pmu| [&pmu.name, family(pmu)]).find(is_meant)?;
        Some((name, self.pmus().filter(|pmu| pmu.name == name || family(pmu) == name).collect()))
    }

    fn resolve(&self, name: &Name) -> Result<Option<Found<'_>>> {
        let rapl = RAPL.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name.event));
        if let Some((known, event)) = rapl.filter(|_| name.pmu.is_none_or(|pmu| pmu.eq_ignore_ascii_case("rapl"))) {
            let absent = || Error { cause: format!("the kernel has no `power` PMU with `{event}`"), ..no_pmu() };
            let (event, boxes) = self.of_sysfs("power", event, false)?.ok_or_else(absent)?;
            return Ok(Some((Event { name: format!("rapl::{known}"), ..event }, boxes)));
        }
        let own = name.pmu.map(|pmu| self.of_sysfs(pmu, &name.event, name.has_slashes)).transpose()?.flatten();
        if own.is_some() || name.has_slashes || self.pmus().next().is_none() {
            return Ok(own);
        }
        Ok(libpfm::find(&name.base())?.and_then(|found| {
            let pmu = self.pmus().find(|pmu| pmu.kind == found.attributes.kind)?;
            Some((Event::new(NAME, found.name, found.description, Scope::Machine), vec![(pmu, found.attributes)]))
        }))
    }

    fn of_sysfs(&self, pmu: &str, event: &str, has_fields: bool) -> Result<Option<Found<'_>>> {
        let Some((name, mut boxes)) = self.boxes(pmu) else { return Ok(None) };
        let named = boxes.iter().find_map(|pmu| pmu.event(event));
        let whole = match &named {
            Some(named) => {
                boxes.retain(|pmu| pmu.event(event).is_some());
                named_event(name, named)
            }
            None if has_fields => {
                let raw =
                    Event::new(NAME, format!("{name}/{event}/"), format!("A raw event of {name}"), Scope::Machine);
                boxes[0].encode(event)?.1.iter().fold(raw, described)
            }
            None => return Ok(None),
        };
        let encoded = boxes.into_iter().map(|pmu| Ok((pmu, pmu.encode(event)?.0))).collect::<Result<_>>()?;
        Ok(Some((whole, encoded)))
    }

    fn wish(&self, event: &Event) -> Result<Wish> {
        let name = Name::parse(&event.name)?;
        let (_, boxes) = self.resolve(&name)?.ok_or_else(|| malformed(&event.name, "is not an event"))?;
        if name.modifiers.name_a_mode() {
            let cause = format!("`{}` cannot tell the processor's modes apart", printable(&event.name));
            return Err(Error::new(ErrorKind::Unsupported, cause).cured_by("drop the modifier"));
        }
        let mut terms = Vec::new();
        for (pmu, attributes) in boxes {
            let (bank, cpus) = (Bank::Machine(pmu.kind), name.modifiers.cpu.map_or(pmu.cpus.clone(), |cpu| vec![cpu]));
            let on = |cpu| (1, Counter { lane: Lane { bank, cpu: Some(cpu) }, ..Counter::new(attributes, bank) });
            terms.extend(cpus.into_iter().map(on));
        }
        Ok(Wish { name: event.name.clone(), terms, span: Span::Each })
    }
}

impl Component for Uncore {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "Counters outside the cores, for the whole machine"
    }

    fn events(&self) -> Result<Vec<Event>> {
        self.pmus().next().ok_or_else(no_pmu)?;
        let mut events: Vec<Event> = Vec::new();
        for pmu in self.pmus() {
            for event in pmu.events().iter().map(|named| named_event(family(pmu), named)) {
                if events.iter().all(|listed| listed.name != event.name) {
                    events.push(event);
                }
            }
        }
        events.extend(RAPL.iter().filter_map(|(name, _)| self.find(name).ok().flatten()));
        let vendors = libpfm::list(true).into_iter().filter(|(name, _)| !name.contains("rapl::"));
        events.extend(vendors.map(|(name, text)| Event::new(NAME, name, text, Scope::Machine)));
        Ok(events)
    }

    fn find(&self, name: &str) -> Result<Option<Event>> {
        let name = Name::parse(name)?;
        Ok(self.resolve(&name)?.map(|(event, _)| Event { name: event.name + &name.modifiers.text, ..event }))
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        if !options.overflows.is_empty() {
            return Err(Error::new(ErrorKind::Unsupported, "uncore events cannot signal their overflows"));
        }
        let wishes = events.iter().map(|event| self.wish(event)).collect::<Result<_>>()?;
        Opening { kernel: &Linux, machine: &self.0, options }.open(wishes)
    }

    /// Tries one event of each PMU, as listing them all would load libpfm4.
    fn check(&self) -> Result<()> {
        let opening = Opening { kernel: &Linux, machine: &self.0, options: &Options::default() };
        let mut failure = None;
        for pmu in self.pmus() {
            let fields = pmu.events().into_iter().next().map_or("config=0".into(), |named| named.name);
            let event = Event::new(NAME, format!("{}/{fields}/:cpu={}", pmu.name, pmu.cpus[0]), "", Scope::Machine);
            match self.wish(&event).and_then(|wish| opening.check(&wish)) {
                Err(error) if error.kind != ErrorKind::Forbidden => failure = failure.or(Some(error)),
                answer => return answer,
            }
        }
        Err(failure.unwrap_or_else(no_pmu))
    }
}
