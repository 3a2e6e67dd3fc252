//! The counts of the whole run, and of each region.

use std::io;

use hodo_query::profile::Profile;
use hodo_text::{printable, shorten, width};

use super::page::{FAINT, Page, Row};
use super::tables::{Limit, region_shares, show};
use super::units;
use crate::Selection;
use crate::counts::{self, Figure};
use crate::derived::{Derived, derive};
use crate::regions::RegionTotal;

const LONGEST_HEADING: usize = 32;
const ESTIMATED: &str = "~";
const UNKNOWN: &str = "-";

/// A heading, and a cell for each region.
type Column = (String, Vec<String>);

pub fn amount(figure: &Figure<'_>) -> String {
    let Some(count) = figure.count else { return UNKNOWN.into() };
    let mark = if figure.coverage < 1.0 { ESTIMATED } else { "" };
    let bound = if figure.is_lower_bound { "≥" } else { "" };
    format!("{bound}{mark}{}", units::amount(count, figure.counter.scale, &printable(&figure.counter.unit)))
}

pub fn coverage(figure: &Figure<'_>) -> Option<String> {
    match figure.count {
        None => Some("never counted".into()),
        // Rounding down keeps "100%" for when it is true.
        Some(_) => (figure.coverage < 1.0)
            .then(|| format!("counted {}% of the time", (1000.0 * figure.coverage).floor() / 10.0)),
    }
}

pub fn whole_run(page: &mut Page<'_>, profile: &Profile) -> io::Result<()> {
    let figures = counts::of_run(profile);
    let derived = derive(&figures);
    let row = |figure: &Figure<'_>| {
        let own = derived.iter().filter(|derived| derived.counter == figure.counter.name);
        let notes =
            own.map(|Derived { value, unit, .. }| format!("{} {unit}", units::decimal(*value)).replace(" %", "%"));
        let notes = notes.chain(figure.counter.is_level.then(|| "highest reading".into())).chain(coverage(figure));
        Row {
            numbers: vec![amount(figure)],
            name: figure.counter.name.clone(),
            notes: notes.collect(),
            ..Row::default()
        }
    };
    show(page, &["whole run"], "event", figures.iter().map(row).collect(), Limit::NONE)
}

pub fn regions(page: &mut Page<'_>, selection: &Selection<'_>, limit: Limit) -> io::Result<()> {
    let (profile, totals) = (selection.profile, selection.regions());
    let figures: Vec<_> = totals.iter().map(|total| total.figures(profile)).collect();
    let mut columns = columns(profile, &figures).into_iter().peekable();
    while let Some(first) = columns.next() {
        let cells =
            |(heading, cells): &Column| cells.iter().chain([heading]).map(|cell| width(cell)).max().unwrap_or(0);
        let mut chosen = vec![first];
        while let Some(next) = columns.next_if(|next| page.has_room(chosen.iter().chain([next]).map(cells))) {
            chosen.push(next);
        }
        let row = |(index, (total, share)): (usize, (&RegionTotal, f64))| Row {
            numbers: chosen.iter().map(|(_, cells)| cells[index].clone()).collect(),
            share,
            depth: total.depth,
            name: profile.paths[total.path].name.clone(),
            notes: Vec::new(),
        };
        let rows = totals.iter().zip(region_shares(selection)).enumerate().map(row).collect();
        let headings: Vec<_> = chosen.iter().map(|(heading, _)| heading.as_str()).collect();
        show(page, &headings, "region (inclusive)", rows, Limit { bars: false, ..limit })?;
    }
    let least =
        figures.iter().flatten().filter(|figure| figure.count.is_some()).map(|it| it.coverage).fold(1.0, f64::min);
    if least < 1.0 {
        let percent = (100.0 * least).floor();
        page.paragraph(FAINT, &format!("{ESTIMATED} scaled up from at least {percent}% of a region's time. Where events took turns, name fewer, or add --count-only regions"))?;
    }
    Ok(())
}

/// For each counter that a region has: its counts, then what follows from them.
fn columns(profile: &Profile, regions: &[Vec<Figure<'_>>]) -> Vec<Column> {
    let derived: Vec<_> = regions.iter().map(|figures| derive(figures)).collect();
    let mut columns = Vec::new();
    for counter in &profile.counters {
        let counts: Vec<_> = regions.iter().map(|all| all.iter().find(|it| it.counter.name == counter.name)).collect();
        if counts.iter().all(Option::is_none) {
            continue;
        }
        let name = shorten(&printable(&counter.name), LONGEST_HEADING).into_owned();
        let heading = if counter.is_level { format!("highest {name}") } else { name };
        columns.push((heading, counts.into_iter().map(|figure| figure.map_or(UNKNOWN.into(), amount)).collect()));

        let own: Vec<_> = derived.iter().map(|all| all.iter().find(|it| it.counter == counter.name)).collect();
        if let Some(Derived { unit, .. }) = own.iter().flatten().next() {
            let cell = |it: &Option<&Derived>| {
                it.filter(|it| it.unit == *unit).map_or(UNKNOWN.into(), |it| units::decimal(it.value))
            };
            columns.push((unit.to_string(), own.iter().map(cell).collect()));
        }
    }
    columns
}
