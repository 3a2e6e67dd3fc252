//! An event whose overflows a sampler takes.

use hodo_perf::Attributes;

use super::machine::Machine;
use super::{NAME, wish};
use crate::{Catalog, Error, ErrorKind, Options, Overflow, Result, Sysroot};

/// The whole name of an event that opens, and what opens it for each type of core.
pub fn trigger(root: &Sysroot, name: &str) -> Result<(String, Vec<Attributes>)> {
    let (catalog, options) = (Catalog::new(root), Options::default());
    let named = |error: Error| error.about("cannot sample on", name);
    let event = catalog.find(name).map_err(named)?;
    if event.component != NAME {
        let cause = format!("{} cannot be sampled, as only the CPU's and the kernel's events overflow", event.name);
        return Err(Error::new(ErrorKind::Unsupported, cause).cured_by("count it with --counters"));
    }
    catalog.open(std::slice::from_ref(&event), &options).map_err(named)?;
    let mut wish = Machine::new(root).wish(&event, &options)?;
    wish::arm(&mut wish, &Overflow { event: 0, period: 1, signal: 0 })?;
    if wish.terms.iter().any(|(_, counter)| counter.lane.cpu.is_some()) {
        return Err(Error::new(ErrorKind::Unsupported, "samples cannot be tied to one CPU").cured_by("drop `:cpu=`"));
    }
    Ok((event.name, wish.terms.into_iter().map(|(_, counter)| counter.attributes).collect()))
}
