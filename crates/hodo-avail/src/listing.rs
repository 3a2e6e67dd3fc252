//! The answer to one `hodo avail`. Its JSON is the command's.

use clap::ValueEnum;
use hodo_counters::hardware::Hardware;
use hodo_counters::{Catalog, Sysroot};
use serde::Serialize;

use crate::adapters::{self, Tracer};
use crate::filter::Filter;
use crate::settings::{self, Setting};
use crate::survey::{self, CPU, Source, Trial};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Section {
    Hardware,
    Components,
    Adapters,
    Presets,
    Events,
    Settings,
}

/// The sections that were asked for.
#[derive(Serialize)]
pub struct Listing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardware: Option<Hardware>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub components: Option<Vec<Source>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapters: Option<Vec<Tracer>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presets: Option<Vec<Trial>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<Trial>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Vec<Setting>>,
}

impl Listing {
    pub fn gather(root: &Sysroot, catalog: &Catalog, sections: &[Section], filter: &Filter) -> Self {
        let components = || catalog.components().iter().map(Box::as_ref).filter(|it| filter.has_component(it.name()));
        let sources = || {
            let matching = components().filter(|it| filter.has_text(it.name(), it.description()));
            matching.map(Source::check).filter(|source| filter.has_state(source.active)).collect()
        };
        let adapters = || {
            let matching = adapters::all(root, |it| filter.has_text(it.name, it.description));
            matching.into_iter().filter(|tracer| filter.has_state(tracer.active)).collect()
        };
        let events = || {
            let trials = components().flat_map(|it| survey::events(catalog, it, |event| filter.has_event(event)));
            trials.filter(|trial| filter.has_state(trial.available)).collect()
        };
        let presets = || {
            let all = hodo_counters::presets::ALL.iter().filter(|_| filter.has_component(CPU));
            let matching = all.filter(|it| filter.has_text(it.name, &format!("{}\n{}", it.short, it.long)));
            matching.map(|it| Trial::of_preset(catalog, it)).filter(|trial| filter.has_state(trial.available)).collect()
        };
        let settings = || settings::all().into_iter().filter(|it| filter.has_text(&it.name, &it.description)).collect();
        Self {
            hardware: sections.contains(&Section::Hardware).then(|| Hardware::detect(root)),
            components: sections.contains(&Section::Components).then(sources),
            adapters: sections.contains(&Section::Adapters).then(adapters),
            presets: sections.contains(&Section::Presets).then(presets),
            events: sections.contains(&Section::Events).then(events),
            settings: sections.contains(&Section::Settings).then(settings),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.hardware.is_none()
            && self.components.iter().flatten().count() + self.settings.iter().flatten().count() == 0
            && self.adapters.iter().flatten().next().is_none()
            && self.trials().next().is_none()
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial> + Clone {
        self.presets.iter().chain(&self.events).flatten()
    }
}
