//! From an event and the options to the counters that it needs.

use hodo_perf::{flag, kind};
use hodo_text::printable;

use super::counter::{Bank, Counter, Span, Wish};
use super::generic::happens_in_kernel;
use super::machine::Machine;
use super::name::{Modifiers, Name, malformed};
use crate::{Domain, Error, ErrorKind, Event, Options, Overflow, Result, Target};

const EVERY_MODE: Domain = Domain { user: true, kernel: true, hypervisor: true };

fn unsupported(name: &str, fault: &str, cure: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("`{}` {fault}", printable(name))).cured_by(cure)
}

impl Machine {
    pub fn wish(&self, event: &Event, options: &Options) -> Result<Wish> {
        let name = Name::parse(&event.name)?;
        let terms_of = |name: &Name| {
            self.native(name)?.map(|it| it.terms).ok_or_else(|| malformed(&name.base(), "is not an event"))
        };
        let mut terms = if event.definition.is_empty() { terms_of(&name)? } else { Vec::new() };
        for term in &event.definition {
            let counters = terms_of(&Name::parse(&term.encoding)?)?;
            terms.extend(counters.into_iter().map(|(weight, counter)| (weight * term.weight, counter)));
        }
        let only_cpu = name.modifiers.cpu.or(if let Target::Cpu(cpu) = options.target { Some(cpu) } else { None });
        if let Some(core) = only_cpu.and_then(|cpu| self.cores().find(|core| core.cpus.contains(&cpu))) {
            terms.retain(|(_, counter)| !matches!(counter.lane.bank, Bank::CoreType(pmu) if pmu != core.kind));
        }
        if terms.is_empty() {
            return Err(unsupported(&event.name, "belongs to another type of core than that CPU", "name another CPU"));
        }
        for (_, counter) in &mut terms {
            counter.lane.cpu = name.modifiers.cpu;
            counter.attributes.flags |= exclusions(&event.name, counter, &name.modifiers, options.domain)?;
        }
        let is_on = |pmu| terms.iter().any(|(_, counter)| counter.lane.bank == Bank::CoreType(pmu));
        let span = match terms[0].1.lane.bank {
            _ if matches!(options.target, Target::Cpu(_)) => Span::Each,
            _ if only_cpu.is_some() => Span::Tied,
            Bank::CoreType(_) if self.cores().all(|core| is_on(core.kind)) => Span::Shared,
            Bank::CoreType(_) => Span::Tied,
            _ => Span::Each,
        };
        Ok(Wish { name: event.name.clone(), terms, span })
    }
}

fn exclusions(name: &str, counter: &Counter, modifiers: &Modifiers, default: Domain) -> Result<u64> {
    let (kind, bank) = (counter.attributes.kind, counter.lane.bank);
    let in_kernel = happens_in_kernel(kind, counter.attributes.config);
    // Most other PMUs cannot tell the modes apart, and refuse to try.
    let follows_domain = bank.is_core() || (matches!(kind, kind::SOFTWARE | kind::BREAKPOINT) && !in_kernel);
    let default = if follows_domain { default } else { EVERY_MODE };
    match modifiers.domain(default) {
        Domain { kernel: false, .. } if in_kernel => {
            Err(unsupported(name, "would always be 0, as it happens only in the kernel", "drop the modifier"))
        }
        Domain { user: false, kernel: false, hypervisor: false } => {
            Err(unsupported(name, "would count in no mode", "add `:u` or `:k`"))
        }
        _ if in_kernel => Ok(modifiers.exclusions(default) & !flag::EXCLUDE_USER),
        _ => Ok(modifiers.exclusions(default)),
    }
}

/// Makes the counters of an event send signals.
pub fn arm(Wish { name, terms, .. }: &mut Wish, overflow: &Overflow) -> Result<()> {
    let shares_a_lane = |at: usize| terms[..at].iter().any(|(_, other)| other.lane == terms[at].1.lane);
    if (0..terms.len()).any(|at| terms[at].0 != 1 || shares_a_lane(at)) {
        return Err(unsupported(name, "is made of several counters, so it cannot overflow", "use one of its terms"));
    }
    if overflow.period == 0 || overflow.period > i64::MAX.cast_unsigned() {
        return Err(unsupported(
            name,
            &format!("cannot overflow every {} counts", overflow.period),
            "use 1 to 2^63 - 1",
        ));
    }
    for (_, counter) in terms {
        (counter.attributes.sample_period, counter.signal) = (overflow.period, Some(overflow.signal));
    }
    Ok(())
}
