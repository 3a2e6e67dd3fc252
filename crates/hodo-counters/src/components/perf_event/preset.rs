//! Chooses a preset's definition for each type of core.

use super::kernel::Kernel;
use super::name::Name;
use super::refusal::no_pmu;
use super::{NAME, PerfEvent};
use crate::presets::{Definition, Preset, Table};
use crate::{Error, ErrorKind, Event, Result, Scope};

impl<K: Kernel> PerfEvent<K> {
    /// The name of each core PMU, with its definitions.
    fn tables(&self) -> &[(String, Table)] {
        self.tables.get_or_init(|| {
            let names = self.machine.cores().map(|core| core.name.as_str());
            let stand_in = self.machine.cores().next().is_none().then_some("cpu");
            names.chain(stand_in).map(|name| (name.into(), Table::detect(&self.machine.root, name))).collect()
        })
    }

    pub(super) fn preset(&self, preset: &Preset) -> Result<Event> {
        let choose = |(pmu, table): &(String, Table)| self.choose(preset, pmu, table);
        let parts = self.tables().iter().map(choose).collect::<Result<Vec<_>>>()?;
        let mut notes: Vec<_> = parts.iter().map(|part| part.note.as_str()).filter(|note| !note.is_empty()).collect();
        notes.dedup();
        let note = notes.join(" ");
        Ok(Event { note, ..event(preset, parts.into_iter().flat_map(|part| part.terms).collect()) })
    }

    /// The best definition that the CPU offers. Whether counters are free at the moment must not change a meaning.
    fn choose(&self, preset: &Preset, pmu: &str, table: &Table) -> Result<Definition> {
        let mut definitions = table.definitions(preset);
        for term in definitions.iter_mut().flat_map(|it| &mut it.terms).filter(|_| self.machine.is_hybrid()) {
            if let Some(generic) = term.encoding.strip_prefix("perf::") {
                term.encoding = format!("{pmu}::{generic}");
            }
        }
        let encodes =
            |encoding| Name::parse(encoding).and_then(|name| self.machine.native(&name)).is_ok_and(|it| it.is_some());
        let usable: Vec<_> =
            definitions.iter().filter(|it| it.terms.iter().all(|term| encodes(&term.encoding))).collect();
        let is_offered = |definition: &&&Definition| {
            usable.len() == 1
                || !self
                    .try_to_open(&event(preset, definition.terms.clone()))
                    .is_err_and(|error| error.kind == ErrorKind::Absent)
        };
        let chosen = usable.iter().find(is_offered).or(usable.first());
        chosen.map(|&definition| definition.clone()).ok_or_else(|| {
            let place = match self.machine.cores().count() {
                0 => return no_pmu(&self.machine),
                1 => "this CPU".into(),
                _ => format!("the `{pmu}` cores"),
            };
            Error::new(ErrorKind::Absent, format!("`{}` has no definition for {place}", preset.name))
                .cured_by("count a native event instead; `hodo avail` lists them")
        })
    }
}

fn event(preset: &Preset, definition: Vec<crate::Term>) -> Event {
    Event { definition, ..Event::new(NAME, preset.name, preset.long, Scope::Thread) }
}
