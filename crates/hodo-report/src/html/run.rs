//! The facts of the whole run, as pairs of a label and a text.

use std::path::Path;

use hodo_format::record::{Status, Usage};
use hodo_query::profile::{Ending, Profile};
use hodo_text::shell_word;
use serde_json::{Value, json};

use super::document::short;
use crate::derived::derive;
use crate::terminal::counters::{amount, coverage};
use crate::terminal::overview::{command, cpu_s, ending, job, mishaps};
use crate::terminal::units::{bytes, count, decimal, time};
use crate::{Filter, counts, json};

const MOST_ITEMS: usize = 200;

type Pairs = Vec<(String, String)>;

fn pairs<const N: usize>(all: [(&str, Option<String>); N]) -> Pairs {
    let known = all.into_iter().filter_map(|(label, text)| Some((label.into(), text?)));
    known.filter(|(_, text)| !text.is_empty()).collect()
}

/// The filter as it would be typed.
fn typed(Filter { rank, thread, region, function }: &Filter) -> String {
    let patterns = [("--thread", thread), ("--region", region), ("--function", function)];
    let patterns =
        patterns.into_iter().filter_map(|(flag, it)| Some(format!("{flag} {}", shell_word(it.as_ref()?.as_str()))));
    rank.iter().map(|ranks| format!("--rank {ranks}")).chain(patterns).collect::<Vec<_>>().join(" ")
}

fn usage(profile: &Profile) -> Pairs {
    let used = |text: fn(Usage) -> Option<String>| profile.run.usage.and_then(text);
    let mut all = pairs([
        ("User time", used(|it| Some(time(it.user_ns as f64 / 1e9)))),
        ("System time", used(|it| Some(time(it.system_ns as f64 / 1e9)))),
        ("Page faults", used(|it| Some(format!("{} minor, {} major", count(it.minor_faults), count(it.major_faults))))),
        ("Voluntary switches", used(|it| Some(count(it.voluntary_switches)))),
        ("Involuntary switches", used(|it| Some(count(it.involuntary_switches)))),
        ("Read", used(|it| Some(bytes(it.io_bytes?.0)))),
        ("Written", used(|it| Some(bytes(it.io_bytes?.1)))),
    ]);
    let figures = counts::of_run(profile);
    let derived = derive(&figures);
    for figure in &figures {
        let own = derived.iter().filter(|it| it.counter == figure.counter.name);
        let notes = own.map(|it| format!("{} {}", decimal(it.value), it.unit));
        let notes = notes.chain(figure.counter.is_level.then(|| "highest reading".into())).chain(coverage(figure));
        all.push((figure.counter.name.clone(), notes.fold(amount(figure), |text, note| format!("{text} · {note}"))));
    }
    all
}

pub fn facts(profile: &Profile, filter: &Filter) -> Value {
    let run = &profile.run;
    let several = |number: usize, usual: usize| (number > usual.max(1)).then(|| count(number as u64));
    let figures = pairs([
        ("Wall time", Some(time(run.wall_s))),
        ("CPU time", run.usage.map(|usage| time(cpu_s(&usage)))),
        ("Peak memory", run.usage.map(|usage| bytes(usage.peak_resident_bytes))),
        ("Ranks", several(profile.ranks.len(), 1)),
        ("Processes", several(run.processes, profile.ranks.len())),
        ("Threads", several(profile.threads.len(), run.processes)),
        ("End", Some(ending(run.ending))),
    ]);
    let failed = matches!(run.ending, Ending::Ended(status) if status != Status::Code(0));
    let mut alerts = mishaps(profile);
    alerts.extend((failed && alerts.is_empty()).then(|| format!("The run failed: {}", ending(run.ending))));
    let sampling = run.sampling.as_ref().map(|sampling| match &run.sampled_event {
        Some(event) => format!("{}, every {} {event}", sampling.method, count(sampling.period_ns)),
        None => format!("{}, every {} of CPU time", sampling.method, time(sampling.period_ns as f64 / 1e9)),
    });
    let facts = pairs([
        ("Path", Some(run.recording.display().to_string())),
        ("Run", (run.number.1 > 1).then(|| format!("{} of {}", run.number.0, run.number.1))),
        ("Start", Some(json::start_time(run))),
        ("Job", job(profile)),
        ("Host", profile.ranks.is_empty().then(|| run.host.clone())),
        ("Processor", Some(run.cpu.clone())),
        ("Sampling", sampling),
        ("hodo's overhead", Some(format!("about {} of CPU time", time(run.overhead_s)))),
    ]);
    let metadata = run.metadata.iter().take(MOST_ITEMS).map(|(name, (_, value))| (short(name), short(value)));
    let more = (run.metadata.len() > MOST_ITEMS).then(|| left_out(run.metadata.len(), "metadata"));
    json!({
        "program": run.command.first().and_then(|program| Path::new(program).file_name()?.to_str()).unwrap_or_default(),
        "command": command(run),
        "figures": figures, "alerts": alerts, "filter": typed(filter), "facts": facts, "usage": usage(profile),
        "metadata": metadata.collect::<Pairs>(), "notes": Vec::from_iter(more),
    })
}

fn left_out(all: usize, what: &str) -> String {
    format!("The JSON report has {} more {what}.", count((all - MOST_ITEMS) as u64))
}

pub fn warnings(Profile { warnings, .. }: &Profile) -> Vec<String> {
    let more = (warnings.len() > MOST_ITEMS).then(|| left_out(warnings.len(), "warnings"));
    warnings.iter().take(MOST_ITEMS).cloned().chain(more).collect()
}
