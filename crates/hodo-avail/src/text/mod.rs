//! `hodo avail` for people.

mod hardware;
mod page;
mod summary;

use hodo_counters::{Event, Kind, Scope};

pub use self::page::Page;
pub use self::summary::summary;
use crate::adapters::Tracer;
use crate::listing::Listing;
use crate::settings::Setting;
use crate::survey::{Source, Trial, by_cause};

pub fn sections(page: &mut Page, listing: &Listing) {
    listing.hardware.iter().for_each(|it| hardware::show(page, it));
    listing.components.iter().for_each(|it| components(page, it));
    listing.adapters.iter().flatten().for_each(|it| adapter(page, it));
    listing.presets.iter().for_each(|it| presets(page, it));
    listing.events.iter().for_each(|it| events(page, it));
    for group in by_cause(listing.trials()) {
        page.heading(&format!("Not available ({})", group.events.len()));
        obstacle(page, 2, &group.cause, group.cure);
        page.wrap(4, "", &group.events.iter().map(|event| event.name.as_str()).collect::<Vec<_>>().join(" "));
    }
    listing.settings.iter().for_each(|it| settings(page, it));
    if listing.is_empty() {
        page.wrap(0, "", "Nothing of that kind can be counted here. `hodo avail` says why.");
    }
}

fn obstacle(page: &mut Page, indent: usize, cause: &str, cure: Option<&str>) {
    page.wrap(indent, "cause: ", cause);
    cure.iter().for_each(|cure| page.wrap(indent, "cure:  ", cure));
}

fn components(page: &mut Page, sources: &[Source]) {
    let active = sources.iter().filter(|source| source.active);
    page.table("Active components", active.map(|source| [source.name.into(), source.description.into()]));
    for (source, why) in sources.iter().filter_map(|source| Some((source, source.obstacle.as_ref()?))) {
        page.heading(&format!("Not active: {} ({})", source.name, source.description));
        obstacle(page, 2, &why.cause, why.cure.as_deref());
    }
}

fn adapter(page: &mut Page, tracer: &Tracer) {
    let state = if tracer.active { "Can be traced" } else { "Cannot be traced" };
    page.heading(&format!("{state}: {} ({})", tracer.name, tracer.description));
    tracer.library.iter().for_each(|library| page.wrap(2, "through: ", library));
    tracer.obstacle.iter().for_each(|why| obstacle(page, 2, &why.cause, why.cure.as_deref()));
}

fn available(trials: &[Trial]) -> impl Iterator<Item = &Event> {
    trials.iter().filter(|trial| trial.available).map(|trial| &trial.event)
}

fn presets(page: &mut Page, trials: &[Trial]) {
    for (index, event) in available(trials).enumerate() {
        if index == 0 {
            page.heading("Presets");
        }
        page.wrap(2, &format!("{:14}", event.name), &event.description);
        page.wrap(16, "= ", &event.formula());
        page.wrap(16, "note: ", &event.note);
    }
}

fn events(page: &mut Page, trials: &[Trial]) {
    let events: Vec<_> = available(trials).collect();
    for events in events.chunk_by(|one, next| one.component == next.component) {
        let rows = events.iter().map(|event| [event.name.clone(), unit(event), event.description.clone()]);
        page.table(&format!("Events of {}", events[0].component), rows);
    }
}

fn settings(page: &mut Page, settings: &[Setting]) {
    let row = |setting: &Setting| {
        let [value, default] = [setting.value.as_deref(), setting.default].map(|text| text.unwrap_or("-").into());
        [setting.name.clone(), value, default, setting.description.clone()]
    };
    let header = settings.first().map(|_| ["NAME", "VALUE", "DEFAULT", "MEANING"].map(String::from));
    page.table("Settings", header.into_iter().chain(settings.iter().map(row)));
}

/// What one count is worth.
pub fn unit(event: &Event) -> String {
    match event.scale {
        1.0 => event.unit.clone(),
        0.001..1e6 => format!("{} {}", event.scale as f32, event.unit),
        _ => format!("{:.3e} {}", event.scale, event.unit),
    }
}

pub fn detail(page: &mut Page, Trial { event, obstacle, .. }: &Trial) {
    let kind = match event.kind {
        Kind::Sum => "a running total",
        Kind::Level | Kind::Real => "a present value",
    };
    let scope = match event.scope {
        Scope::Thread => "one thread",
        Scope::Process => "all threads of a process",
        Scope::Machine => "the whole machine",
    };
    page.heading(&event.name);
    let mut field = |label: &str, text: &str| page.wrap(2, &format!("{label:12}"), text);
    field("counts", &event.description);
    field("component", event.component);
    field("reads as", &format!("{kind} for {scope}"));
    field("unit", &unit(event));
    field("definition", &event.formula());
    for term in event.definition.iter().filter(|term| term.name != term.encoding) {
        field("", &format!("{} is {}", term.name, term.encoding));
    }
    field("note", &event.note);
    field("available", if obstacle.is_none() { "yes" } else { "no" });
    if let Some(obstacle) = obstacle {
        field("cause", &obstacle.cause);
        field("cure", obstacle.cure.as_deref().unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use hodo_counters::Term;

    use super::*;

    #[test]
    fn a_preset_shows_its_weights_signs_and_note() {
        let term = |(weight, name): (i64, &str)| Term { weight, name: name.into(), encoding: "cpu/event=1/".into() };
        let definition = [(1, "A"), (-1, "B"), (4, "C")].map(term).into();
        let event = Event::new("perf_event", "PAPI_DP_OPS", "Operations", Scope::Thread);
        let event = Event { definition, note: "near".into(), ..event };
        let mut page = Page::new(None);
        presets(&mut page, &[Trial { event, available: true, obstacle: None }]);
        let expected =
            "Presets\n  PAPI_DP_OPS   Operations\n                = A - B + 4 * C\n                note: near\n";
        assert_eq!(page.finish(), expected);
    }
}
