//! `papi_component_avail`: which components there are, and which are active.

use std::collections::BTreeSet;

use clap::Parser;
use hodo_counters::{Catalog, Component, CoreCounters};

use super::{Answer, Session};
use crate::survey::{self, CPU, Source, Trial};

const MARGIN: &str = "                                ";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Lists the components, and says why some are not active.
#[derive(Parser)]
#[command(name = "papi_component_avail", args_override_self = true)]
pub struct Args {
    /// Show details of each component
    #[arg(short)]
    detail: bool,
}

/// A component, with what opened.
struct Entry {
    source: Source,
    natives: Vec<String>,
    presets: usize,
}

impl Entry {
    fn of(catalog: &Catalog, component: &dyn Component) -> Self {
        let opened = |trials: Vec<Trial>| trials.into_iter().filter(|it| it.available).map(|it| it.event.name);
        let presets = if component.name() == CPU { opened(survey::presets(catalog)).count() } else { 0 };
        let natives = opened(survey::events(catalog, component, |_| true)).collect();
        Self { source: Source::check(component), natives, presets }
    }

    fn title(&self) -> String {
        format!("Name:   {:23} {}", self.source.name, self.source.description)
    }

    /// What stands before `::` in the names of its events.
    fn pmus(&self) -> Vec<&str> {
        let prefixes =
            self.natives.iter().filter(|name| !name.contains(":::")).filter_map(|name| name.split_once("::"));
        prefixes.map(|(pmu, _)| pmu).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Args {
    pub(super) fn answer(&self, mut session: Session) -> Answer {
        session.banner("Available components and hardware information.");
        let Session { root, catalog, text } = &mut session;
        let entries: Vec<_> = catalog.components().iter().map(|it| Entry::of(catalog, it.as_ref())).collect();
        text.push("Compiled-in components:");
        for entry in &entries {
            text.push(entry.title());
            entry.source.obstacle.iter().for_each(|why| text.push(format!("   \\-> Disabled: {}", why.reason)));
            if self.detail {
                text.push(format!("{MARGIN}Version:\t\t\t{VERSION}"));
                text.push(format!("{MARGIN}Number of native events:\t{}", entry.natives.len()));
                text.push(format!("{MARGIN}Number of preset events:\t{}\n", entry.presets));
            }
        }
        text.push("\nActive components:");
        for entry in entries.iter().filter(|entry| entry.source.active) {
            let (natives, presets, pmus) = (entry.natives.len(), entry.presets, entry.pmus());
            let core = (entry.source.name == CPU).then(|| CoreCounters::probe(catalog, root));
            text.push(entry.title());
            let counters = core.map_or(natives, |core| core.count);
            text.push(format!("{MARGIN}Native: {natives}, Preset: {presets}, Counters: {counters}"));
            if !pmus.is_empty() {
                text.push(format!("{MARGIN}PMUs supported: {}", pmus.join(", ")));
            }
            text.push("");
            if self.detail {
                let is_fast = u8::from(core.is_some_and(|core| core.read_in_user_space));
                text.push(format!("{MARGIN}Version:\t\t\t{VERSION}\n{MARGIN}Fast counter read:\t\t{is_fast}\n"));
            }
        }
        text.push("");
        text.rule("-");
        session.end(0)
    }
}
