//! The first screen: what can be counted, what cannot, and what to type next.

use hodo_counters::Event;
use hodo_text::counted;

use super::hardware::headline;
use super::{Page, available};
use crate::adapters::Tracer;
use crate::listing::Listing;
use crate::survey::{Group, Trial, by_cause};

/// Good first events, best first.
const FAVOURITES: [&str; 4] = ["PAPI_TOT_INS", "PAPI_TOT_CYC", "perf::TASK-CLOCK", "perf::PAGE-FAULTS"];
/// The rarer causes wait for `hodo avail events`.
const MOST_CAUSES: usize = 4;

pub fn summary(page: &mut Page, listing: &Listing) {
    let (presets, events) = (listing.presets.as_deref().unwrap_or(&[]), listing.events.as_deref().unwrap_or(&[]));
    let sources = listing.components.as_deref().unwrap_or(&[]);
    listing.hardware.iter().for_each(|hardware| page.heading(&headline(hardware)));

    let families = events.chunk_by(|one, next| one.event.component == next.event.component);
    let rows = families.filter_map(|trials| offer(trials[0].event.component, trials));
    page.table("Can be counted", offer("presets", presets).into_iter().chain(rows));

    let is_active = |trial: &&Trial| sources.iter().any(|it| it.active && it.name == trial.event.component);
    let mut groups = by_cause(listing.trials().filter(is_active));
    groups.sort_by_key(|group| std::cmp::Reverse(group.events.len()));
    let rest: usize = groups.iter().skip(MOST_CAUSES).map(|group| group.events.len()).sum();
    let mut rows: Vec<_> = groups.iter().take(MOST_CAUSES).map(refusal).collect();
    rows.extend((rest > 0).then(|| [counted(rest, "other event"), "see `hodo avail events`".into()]));
    rows.extend(sources.iter().filter_map(|it| Some([it.name.into(), it.obstacle.as_ref()?.reason.clone()])));
    page.table("Cannot be counted", rows);

    let tracers: Vec<_> = listing.adapters.iter().flatten().map(state).collect();
    page.heading(&format!("GPU tracing: {}", tracers.join(", ")));

    let opens = |name: &&str| listing.trials().any(|trial| trial.available && trial.event.name == *name);
    let first: Vec<_> = FAVOURITES.into_iter().filter(opens).take(2).collect();
    page.heading("Next");
    if !first.is_empty() {
        page.wrap(2, &format!("hodo run --counters {} ", first.join(",")), "-- PROGRAM");
    }
    page.wrap(2, "hodo avail WORD...   ", "search events and presets; -a keeps the available ones");
    page.wrap(2, "hodo avail -e NAME   ", "one event, with its definition");
    page.wrap(2, "hodo avail SECTION   ", "hardware, components, adapters, presets, events or settings");
}

fn state(tracer: &Tracer) -> String {
    match &tracer.missing[..] {
        [] => format!("{} (works)", tracer.name),
        ["build"] => format!("{} (not built)", tracer.name),
        missing => format!("{} (no {})", tracer.name, missing.join(", no ").replace("gpu", "GPU")),
    }
}

fn offer(name: &str, trials: &[Trial]) -> Option<[String; 3]> {
    let favourite = available(trials).find(|event| FAVOURITES.contains(&event.name.as_str()));
    let example = favourite.or_else(|| available(trials).next())?;
    Some([name.into(), counted(available(trials).count(), "event"), format!("such as {}", example.name)])
}

fn refusal(group: &Group) -> [String; 2] {
    let is_preset = |event: &&&Event| hodo_counters::presets::find(&event.name).is_some();
    let presets = group.events.iter().filter(is_preset).count();
    let what = match (presets, group.events.len() - presets) {
        (0, 1) | (1, 0) => group.events[0].name.clone(),
        (0, events) => counted(events, "event"),
        (presets, 0) => counted(presets, "preset"),
        (presets, events) => format!("{}, {}", counted(presets, "preset"), counted(events, "event")),
    };
    [what, group.cure.iter().fold(group.cause.clone(), |cause, cure| format!("{cause}; {cure}"))]
}
