//! The report for programs. Its keys are a promise: add, but never change or remove.

mod gpu;

use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use hodo_format::counter::Counter;
use hodo_format::record::{Kind, Usage};
use hodo_format::sensor::Measure;
use hodo_query::profile::{Ending, Overview, Profile, Quantity, ROOT, Rank, Tally, WatchedGpu};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::Selection;
use crate::counts::{self, Figure};
use crate::derived::derive;
use crate::findings::{self, Finding};
use crate::regions::RegionTotal;
use crate::spread::Spread;
use crate::totals::{FunctionTotal, heaviest};

/// A list whose items are built one at a time, while it is written.
struct Lazy<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Serialize)]
struct Report<'a, R, F, T, P, M> {
    run: Value,
    counters: Vec<Value>,
    regions: R,
    functions: F,
    #[serde(skip_serializing_if = "Option::is_none")]
    threads: Option<T>,
    ranks: P,
    messages: M,
    gpu: Value,
    usage: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gpu_sensors: Vec<Value>,
    findings: Vec<Value>,
    warnings: &'a [String],
}

/// Writes the report. `per_thread` adds each thread's regions and functions.
pub fn write(selection: &Selection<'_>, per_thread: bool, out: &mut dyn Write) -> io::Result<()> {
    let profile = selection.profile;
    let threads = || {
        selection.per_thread().map(|(thread, share)| {
            let (regions, functions): (Vec<_>, Vec<_>) = (regions(&share).collect(), functions(&share).collect());
            json!({"rank": thread.rank, "pid": thread.pid, "tid": thread.tid, "name": thread.name, weight_key(profile, "sampled"): share.sampled(), "regions": regions, "functions": functions})
        })
    };
    let pair =
        |((from, to), tally): (_, Tally)| json!({"from": from, "to": to, "count": tally.count, "bytes": tally.sum});
    let report = Report {
        run: run(selection),
        counters: profile.counters.iter().map(counter).collect(),
        regions: Lazy(|| regions(selection)),
        functions: Lazy(|| functions(selection)),
        threads: per_thread.then_some(Lazy(threads)),
        ranks: Lazy(|| selection.ranks.iter().filter_map(|&number| profile.rank(number)).map(rank)),
        messages: Lazy(|| selection.pairs().map(pair)),
        gpu: gpu::of_run(selection),
        usage: profile.run.usage_over_time.iter().map(usage).collect(),
        gpu_sensors: profile.sensors.iter().map(watched).collect(),
        findings: findings::find(selection).iter().map(|it| finding(profile, it)).collect(),
        warnings: &profile.warnings,
    };
    serde_json::to_writer_pretty(&mut *out, &report)?;
    writeln!(out)
}

pub(crate) fn start_time(run: &Overview) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_nanos(run.start_unix_ns)).to_string()
}

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

/// A weight of samples is in seconds, or counts the event that they were taken on.
fn weight_key(profile: &Profile, stem: &str) -> String {
    format!("{stem}_{}", if profile.run.sampled_event.is_some() { "events" } else { "s" })
}

fn run(selection: &Selection<'_>) -> Value {
    let profile @ Profile { run, threads, .. } = selection.profile;
    let typed = |(kind, text): &(Kind, String)| match kind {
        Kind::Int | Kind::Uint | Kind::Float | Kind::Bool => serde_json::from_str(text).unwrap_or_else(|_| json!(text)),
        _ => json!(text),
    };
    let (samples, whole_stacks) = selection.sample_counts();
    let facts = json!({
        "command": run.command,
        "wall_s": run.wall_s,
        "processes": run.processes,
        "threads": threads.len(),
        "ranks": profile.ranks.len().max(1),
        "world_size": run.world_size,
        "missing_ranks": run.missing_ranks.to_string(),
        "measured_s": selection.root().inclusive_s,
        "outside_s": selection.root().exclusive_s,
        "outside_ranks": selection.root().exclusive_ranks.map(|ranks| spread(ranks, |stem| format!("{stem}_s"))),
        "exit": exit(run.ending),
        "running": run.ending == Ending::Running,
        "attached": run.attached.map(|pid| json!({"pid": pid, "ended": run.ending == Ending::Detached { ended: true }})),
        "series": run.series,
        "host": run.host,
        "cpu": run.cpu,
        "start": start_time(run),
        "number": run.number.0,
        "metadata": run.metadata.iter().map(|(name, value)| (name.clone(), typed(value))).collect::<serde_json::Map<_, _>>(),
        "usage": run.usage.as_ref().map(usage),
        "sampling": run.sampling.as_ref().map(|sampling| json!({
            "method": sampling.method,
            "event": run.sampled_event,
            "period_s": run.sampled_event.is_none().then(|| seconds(sampling.period_ns)),
            "period_events": run.sampled_event.is_some().then_some(sampling.period_ns),
            "delay_s": seconds(sampling.delay_ns),
            "duration_s": sampling.duration_ns.map(seconds),
            "samples": samples,
            "whole_stacks": whole_stacks,
            "lost": run.lost_samples.iter().map(|(cause, &count)| json!({"cause": cause, "samples": (count > 0).then_some(count)})).collect::<Vec<_>>(),
            weight_key(profile, "sampled"): selection.sampled(),
        })),
        "overhead_s": run.overhead_s,
    });
    with_counts(with_amounts(facts, selection.root()), &counts::of_run(selection.profile))
}

fn watched(gpu: &WatchedGpu) -> Value {
    let mut object =
        json!({"host": gpu.host, "name": gpu.name, "model": gpu.model, "id": gpu.id, "watched_s": gpu.seconds()});
    for series in gpu.series.iter().filter(|series| series.measure != Measure::Energy) {
        let (unit, points) = (series.measure.unit(), &series.points);
        object[series.measure.name()] =
            json!({"unit": unit, "mean": series.mean, "peak": series.peak, "points": points});
    }
    if let Some((total, is_estimate)) = gpu.energy() {
        object["energy"] = json!({"unit": Measure::Energy.unit(), "total": total, "estimated": is_estimate});
    }
    object
}

fn counter(counter: &Counter) -> Value {
    let Counter { name, event, definition, unit, is_level, scope, .. } = counter;
    json!({"name": name, "event": event, "definition": definition, "unit": unit, "level": is_level, "scope": scope})
}

/// Adds `counters`, `coverage` and `derived`, each by the counters' names, and `lower_bounds`.
fn with_counts(mut object: Value, figures: &[Figure<'_>]) -> Value {
    let by_name =
        |value: fn(&Figure<'_>) -> Value| figures.iter().map(|it| (it.counter.name.clone(), value(it))).collect();
    let amount = |it: &Figure<'_>| if it.counter.scale == 1.0 { json!(it.count) } else { json!(it.amount()) };
    object["counters"] = Value::Object(by_name(amount));
    object["coverage"] = Value::Object(by_name(|figure| json!(figure.coverage)));
    object["lower_bounds"] = figures.iter().filter(|it| it.is_lower_bound).map(|it| it.counter.name.as_str()).collect();
    let derived = derive(figures).into_iter().map(|it| (it.counter, json!({"value": it.value, "unit": it.unit})));
    object["derived"] = Value::Object(derived.collect());
    object
}

fn usage(usage: &Usage) -> Value {
    json!({
        "time_s": seconds(usage.ns),
        "user_s": seconds(usage.user_ns),
        "system_s": seconds(usage.system_ns),
        "resident_bytes": usage.resident_bytes,
        "peak_resident_bytes": usage.peak_resident_bytes,
        "minor_faults": usage.minor_faults,
        "major_faults": usage.major_faults,
        "voluntary_switches": usage.voluntary_switches,
        "involuntary_switches": usage.involuntary_switches,
        "read_bytes": usage.io_bytes.map(|(read, _)| read),
        "written_bytes": usage.io_bytes.map(|(_, written)| written),
    })
}

fn spread(spread: Spread, key: impl Fn(&str) -> String) -> Value {
    let Spread { min, mean, max, min_rank, max_rank } = spread;
    json!({key("min"): min, key("mean"): mean, key("max"): max, "min_rank": min_rank, "max_rank": max_rank})
}

/// Adds `amounts`, for the region itself, and `inclusive_amounts`.
fn with_amounts(mut object: Value, region: &RegionTotal) -> Value {
    let amount = |(quantity, Tally { count, sum, min, max }): (&Quantity, &Tally)| match quantity {
        Quantity::InUse => (quantity.name(), json!({"max_bytes": max})),
        _ => (quantity.name(), json!({"count": count, "bytes": sum, "min_bytes": min, "max_bytes": max})),
    };
    object["amounts"] = region.amounts.iter().map(amount).collect();
    object["inclusive_amounts"] = region.inclusive_amounts.iter().map(amount).collect();
    object
}

pub(crate) fn exit(ending: Ending) -> Value {
    if let Ending::Ended(status) = ending { json!(status) } else { Value::Null }
}

fn rank(rank: &Rank) -> Value {
    json!({
        "rank": rank.number,
        "host": rank.host,
        "pid": rank.pid,
        "exit": exit(rank.ending),
        "running": rank.ending == Ending::Running,
        "start_s": rank.start_s,
        "wall_s": rank.wall_s,
        "usage": rank.usage.as_ref().map(usage),
    })
}

fn regions(selection: &Selection<'_>) -> impl Iterator<Item = Value> {
    let profile = selection.profile;
    selection.regions().iter().map(|region| {
        let origin = profile.paths[region.path].origin;
        let facts = json!({
            "path": profile.path_names(region.path),
            "calls": region.calls,
            "inclusive_s": region.inclusive_s,
            "exclusive_s": region.exclusive_s,
            "min_s": region.range_s.map(|(min, _)| min),
            "max_s": region.range_s.map(|(_, max)| max),
            "open": region.open,
            "detached_s": region.detached_s,
            "threads": region.threads,
            "wall_s": region.wall_s,
            "concurrent_threads": region.lanes,
            "ranks": region.ranks.map(|ranks| spread(ranks, |stem| format!("{stem}_s"))),
            "exclusive_ranks": region.exclusive_ranks.map(|ranks| spread(ranks, |stem| format!("{stem}_s"))),
            "gpu": gpu::of_region(region),
            "adapter": origin.map(|origin| origin.adapter.name),
            "attribute": origin.map(|origin| origin.attribute),
            weight_key(profile, "sampled"): profile.run.sampling.as_ref().map(|_| region.sampled),
        });
        with_counts(with_amounts(facts, region), &region.figures(profile))
    })
}

fn functions<'a>(selection: &Selection<'a>) -> impl Iterator<Item = Value> + use<'a> {
    let profile = selection.profile;
    selection.functions().into_iter().map(|total: FunctionTotal<'_>| {
        let regions = total.regions.iter().filter(|(path, _)| **path != ROOT);
        json!({
            "name": total.function.name,
            "module": total.function.module,
            weight_key(profile, "self"): total.own,
            weight_key(profile, "total"): total.total,
            "ranks": total.ranks.map(|ranks| spread(ranks, |stem| weight_key(profile, stem))),
            "file": heaviest(&total.lines).map(|(file, _)| file),
            "line": heaviest(&total.lines).map(|(_, line)| line),
            "regions": regions.map(|(&path, own)| json!({"path": profile.path_names(path), weight_key(profile, "self"): own})).collect::<Vec<_>>(),
        })
    })
}

fn finding(profile: &Profile, finding: &Finding) -> Value {
    let Finding { kind, path, rank, thread, at_stake_s, share, headline, evidence, next_step } = finding;
    json!({
        "kind": kind, "path": profile.path_names(*path), "rank": rank, "thread": thread, "at_stake_s": at_stake_s,
        "share": share, "text": format!("{headline}. {evidence}"), "next_step": next_step,
    })
}
