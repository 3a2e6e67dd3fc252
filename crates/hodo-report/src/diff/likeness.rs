//! Says where runs differ in more than the program.

use std::collections::BTreeSet;

use hodo_format::record::Status;
use hodo_query::profile::Ending;

use super::measures::Measured;
use crate::terminal::overview::{command, ending};
use crate::terminal::units::{percent, time};

/// From this share of waiting for a processor, times say more about the machine than about the program.
const NOTABLE_QUEUEING: f64 = 0.2;

type Trait = (&'static str, fn(&Measured) -> String);

/// What should be the same in all runs.
const TRAITS: [Trait; 8] = [
    ("numbers of ranks", |it| it.ranks.to_string()),
    ("numbers of threads in regions", |it| it.lanes.to_string()),
    ("processors", |it| it.run.cpu.clone()),
    ("arguments", |it| format!("{:?}", it.run.command.get(1..).unwrap_or_default().join(" "))),
    ("adapters", |it| listed(it.adapters.iter().copied())),
    ("counters", |it| listed(it.counters.iter().map(String::as_str))),
    ("sampling", sampling),
    ("beginnings", |it| if it.run.attached.is_some() { "attached" } else { "started" }.into()),
];

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Some(Vec::from_iter(names).join(", ")).filter(|list| !list.is_empty()).unwrap_or("none".into())
}

fn sampling(it: &Measured) -> String {
    let Some(sampling) = &it.run.sampling else { return "none".into() };
    let seconds = |ns| time(ns as f64 / 1e9);
    let mut text = match &it.run.sampled_event {
        Some(event) => format!("every {} of {event}", sampling.period_ns),
        None => format!("every {}", seconds(sampling.period_ns)),
    };
    text.extend((sampling.method == "timer").then_some(" by timer"));
    text.extend((sampling.delay_ns > 0).then(|| format!(" after {}", seconds(sampling.delay_ns))));
    text.extend(sampling.duration_ns.map(|ns| format!(" for {}", seconds(ns))));
    text
}

fn is_whole(it: &Measured) -> bool {
    matches!(it.run.ending, Ending::Ended(Status::Code(0)) | Ending::Detached { .. })
}

/// A run that stopped early would pass for a fast one, so it counts only on a side that has no other.
pub fn without_failures(side: &str, mut runs: Vec<Measured>, warnings: &mut Vec<String>) -> Vec<Measured> {
    let has_whole = runs.iter().any(is_whole);
    let consequence = if has_whole { "it is left out" } else { "its times may cover only a part of the work" };
    for Measured { run, .. } in runs.iter().filter(|it| !is_whole(it)) {
        let (number, recording, ending) = (run.number.0, run.recording.display(), ending(run.ending));
        warnings.push(format!("{side}: run {number} of {recording} did not succeed ({ending}); {consequence}"));
    }
    runs.retain(|it| is_whole(it) || !has_whole);
    runs
}

/// Why a limit would pass whatever the program did.
pub fn obstacle(sides: &[Vec<Measured>; 2]) -> Option<String> {
    let mut runs = ["A", "B"].into_iter().zip(sides).flat_map(|(name, side)| side.iter().map(move |it| (name, it)));
    let (name, Measured { run, .. }) = runs.find(|(_, it)| !is_whole(it) || it.run.attached.is_some())?;
    let cause = match run.attached {
        Some(_) => "only watched a process, so its times say how long the watch was".into(),
        None => format!("did not succeed ({}), and {name} has no run that did", ending(run.ending)),
    };
    Some(format!("run {} of {:?} {cause}", run.number.0, run.recording))
}

pub fn warnings(sides: &[Vec<Measured>; 2]) -> Vec<String> {
    let (runs, mut warnings) = (|| sides.iter().flatten(), Vec::new());
    let values =
        |side: &[Measured], of: fn(&Measured) -> String| Vec::from_iter(BTreeSet::from_iter(side.iter().map(of)));
    for (name, of) in TRAITS {
        let [a, b] = sides.each_ref().map(|side| values(side, of));
        if a != b || a.len() > 1 {
            warnings.push(format!("the runs differ in their {name}: {} in A, {} in B", a.join(" or "), b.join(" or ")));
        }
    }
    if runs().any(|it| it.sampled_on() != sides[0][0].sampled_on()) {
        warnings.push("functions are not compared, since the runs were not sampled on the same".into());
    }
    if runs().any(|it| it.run.attached.is_some()) {
        warnings.push("the times of an attached process depend on how long it was watched".into());
    }
    for (name, side) in ["A", "B"].into_iter().zip(sides) {
        let commands = values(side, |it| command(&it.run));
        warnings.extend((commands.len() > 1).then(|| format!("{name} mixes commands: {}", commands.join("; "))));
        let series = BTreeSet::from_iter(side.iter().filter_map(|it| Some(&it.run.series.as_ref()?.id))).len();
        warnings.extend((series > 1).then(|| format!("{name} mixes {series} series; they should be of one build")));
        let queued = side.iter().map(|it| it.queued).sum::<f64>() / side.len() as f64;
        warnings.extend((queued > NOTABLE_QUEUEING).then(|| {
            format!(
                "{name}: threads waited {} of their time for a processor; the machine was busy",
                percent(queued, 1.0)
            )
        }));
        warnings.extend(side.last().into_iter().flat_map(|it| &it.warnings).map(|text| format!("{name}: {text}")));
    }
    warnings
}
