//! A comparison in sentences.

use hodo_query::profile::{ROOT, RankSet};

use super::Diff;
use super::judging::{CHANCE, Change, Verdict, floor};
use super::measures::{Catalog, Kind, Measured, Metric};
use crate::json::start_time;
use crate::terminal::overview::command;
use crate::terminal::tables::short_path;
use crate::terminal::units::{self, counted, time};

/// How many changes a sentence names.
const NAMED: usize = 3;

/// A region's path, or another subject's name.
pub fn name(catalog: &Catalog, subject: usize) -> String {
    let names = catalog.ancestry(subject).map(|number| &*catalog.subject(number).name);
    if subject == ROOT { "the run".into() } else { short_path(names) }
}

pub fn verdict(change: &Change) -> &'static str {
    match (change.verdict, change.metric) {
        (Verdict::Same, _) if change.matters => "unclear",
        (Verdict::Same, _) => "same",
        (Verdict::New, _) => "new",
        (Verdict::Vanished, _) => "vanished",
        (Verdict::More, _) if !change.is_shown() => "likely slower",
        (Verdict::More, Metric::Time) => "slower",
        (Verdict::Less, Metric::Time) => "faster",
        (Verdict::More, _) => "more",
        (Verdict::Less, _) => "less",
    }
}

/// An amount in its unit. `run` says what samples stand for.
pub fn amount(catalog: &Catalog, run: &Measured, (kind, metric): (Kind, Metric), amount: f64) -> String {
    let whole = amount.round() as u64;
    match metric {
        Metric::Time if kind == Kind::Function && run.run.sampled_event.is_some() => units::count(whole),
        Metric::Time | Metric::Cpu => time(amount),
        Metric::Memory => units::bytes(whole),
        Metric::Calls => units::count(whole),
        Metric::Count(number) => {
            let counter = &catalog.counters.items[number];
            units::amount(whole, counter.scale, &counter.unit)
        }
    }
}

pub fn difference(diff: &Diff, change: &Change) -> String {
    let size = amount(&diff.catalog, &diff.sides[0][0], (change.kind, change.metric), change.difference().abs());
    format!("{}{size}", if change.difference() < 0.0 { '-' } else { '+' })
}

pub fn growth(change: &Change) -> Option<String> {
    change.relative(change.difference()).map(|share| format!("{:+.1}%", 100.0 * share))
}

/// Where a side's runs come from.
pub fn side(runs: &[Measured]) -> Vec<String> {
    let of_recording = |runs: &[Measured]| {
        let (first, numbers) = (&runs[0].run, RankSet::from_iter(runs.iter().map(|it| it.run.number.0 as u32)));
        let which = format!(", run{} {numbers} of {}", if runs.len() > 1 { "s" } else { "" }, first.number.1);
        format!("{}{}", first.recording.display(), if first.number.1 > 1 { &which } else { "" })
    };
    let mut facts: Vec<_> = runs.chunk_by(|a, b| a.run.recording == b.run.recording).map(of_recording).collect();
    facts.extend([command(&runs[0].run), start_time(&runs[0].run)]);
    facts
}

/// The largest few; origins first.
fn listed<'a>(diff: &Diff, changes: impl Iterator<Item = &'a Change>) -> Option<String> {
    let mut changes: Vec<_> = changes.collect();
    let rank = |change: &Change| (change.is_origin, change.difference().abs().to_bits());
    changes.sort_by_key(|change| std::cmp::Reverse(rank(change)));
    let one = |change: &&Change| {
        let detail = growth(change).filter(|_| change.verdict != Verdict::Vanished).unwrap_or(verdict(change).into());
        format!("{} ({}, {detail})", name(&diff.catalog, change.subject), difference(diff, change))
    };
    let mut names: Vec<_> = changes.iter().take(NAMED).map(one).collect();
    names.extend((changes.len() > NAMED).then(|| format!("{} more", changes.len() - NAMED)));
    (!names.is_empty()).then(|| names.join(", "))
}

fn limit(diff: &Diff) -> Option<String> {
    diff.limit.map(|limit| format!("{}%", (limit * 100.0) as f32))
}

pub fn failure(diff: &Diff) -> Option<String> {
    Some(format!("more than {} slower: {}", limit(diff)?, listed(diff, diff.changes.iter().filter(|it| it.fails()))?))
}

/// The result, first for the run.
pub fn conclusions(diff: &Diff) -> Vec<String> {
    let times = || diff.changes.iter().filter(|change| change.metric == Metric::Time);
    let of_run = |change: &Change| {
        let ([a, b], growth) = (change.sides.map(|side| time(side.mean)), growth(change).unwrap_or_default());
        let verdict = match change.verdict {
            Verdict::Same if change.matters => "differs within the noise",
            Verdict::Same => "shows no change",
            _ => &format!("is {}", verdict(change)),
        };
        format!("The run {verdict}: {a} in A, {b} in B ({growth}).")
    };
    let mut sentences = Vec::from_iter(times().find(|change| change.kind == Kind::Run).map(of_run));
    for (way, sign) in [("Slower", 1.0), ("Faster", -1.0)] {
        for (kind, noun) in [(Kind::Region, "regions"), (Kind::Gpu, "GPU work"), (Kind::Function, "functions")] {
            let origins =
                times().filter(|it| it.kind == kind && it.is_origin && it.matters && it.difference() * sign > 0.0);
            sentences.extend(listed(diff, origins).map(|list| format!("{way} {noun}: {list}.")));
        }
    }
    sentences.extend(limit(diff).map(|limit| match failure(diff) {
        Some(failure) => format!("Failed, as {failure}."),
        None => format!("Passed: nothing is shown to be more than {limit} slower."),
    }));
    sentences
}

/// All reasons for doubt.
pub fn warnings(diff: &Diff) -> Vec<String> {
    let mut warnings = diff.warnings.clone();
    if !diff.knows_noise() {
        let least = (100.0 * floor(&diff.sides, diff.limit).of_itself) as f32;
        warnings.push(format!(
            "with one run a side the noise is unknown, so any difference over {least}% counts; \
             hodo run --repeat 5 measures it"
        ));
    }
    let unsure = listed(diff, diff.changes.iter().filter(|change| change.is_over && !change.fails()));
    warnings
        .extend(unsure.map(|list| format!("over the limit, but within the noise, so more runs are needed: {list}")));
    let run = diff.changes.iter().find(|change| change.kind == Kind::Run && change.metric == Metric::Time);
    let hidden = run.and_then(|run| run.relative(run.resolution()));
    if let Some(hidden) = hidden.filter(|&it| diff.limit.is_some_and(|limit| it > limit) && failure(diff).is_none()) {
        warnings.push(format!("the noise would hide a run that is {:.1}% slower; record more runs", 100.0 * hidden));
    }
    warnings
}

/// How to read the numbers.
pub fn method(diff: &Diff) -> String {
    let ([a, b], level) =
        (diff.sides.each_ref().map(|side| counted(side.len() as u64, "run", "runs")), 100.0 * (1.0 - CHANCE));
    let of = if diff.knows_noise() { "noise" } else { "sampling error" };
    format!("{a} against {b}. ± bounds the {of} of a whole table with {level:.0}% confidence.")
}
