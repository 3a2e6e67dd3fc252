//! A comparison for programs. Its keys are a promise: add, but never change or remove.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::judging::{CHANCE, Change};
use super::measures::{Kind, Measured, Metric};
use super::{Diff, words};
use crate::json::{exit, start_time};

/// Writes it, with the rows that are the same too.
pub fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let of_kind = |kind| {
        let subjects = diff.changes.chunk_by(|a, b| a.subject == b.subject);
        Vec::from_iter(subjects.filter(|changes| changes[0].kind == kind).map(|changes| subject(diff, changes)))
    };
    let [a, b] = diff.sides.each_ref().map(|side| Vec::from_iter(side.iter().map(run)));
    let report = json!({
        "a": a,
        "b": b,
        "noise_known": diff.knows_noise(),
        "confidence": 1.0 - CHANCE,
        "fail_above_percent": diff.limit.map(|limit| (limit * 1e11).round() / 1e9),
        "failed": diff.failure().is_some(),
        "run": of_kind(Kind::Run).pop(),
        "regions": of_kind(Kind::Region),
        "functions": of_kind(Kind::Function),
        "gpu": of_kind(Kind::Gpu),
        "warnings": words::warnings(diff),
    });
    serde_json::to_writer_pretty(&mut *out, &report)?;
    writeln!(out)
}

fn run(Measured { run, ranks, .. }: &Measured) -> Value {
    json!({
        "recording": run.recording.to_string_lossy(),
        "number": run.number.0,
        "command": run.command,
        "start": start_time(run),
        "wall_s": run.wall_s,
        "ranks": ranks,
        "exit": exit(run.ending),
    })
}

fn subject(diff: &Diff, changes: &[Change]) -> Value {
    let (catalog, Change { kind, subject, .. }) = (&diff.catalog, &changes[0]);
    let mut object = match kind {
        Kind::Run => json!({"counters": {}}),
        Kind::Region => {
            let mut path: Vec<_> = catalog.ancestry(*subject).map(|number| &catalog.subject(number).name).collect();
            path.reverse();
            json!({"path": path, "attribute": catalog.subject(*subject).attribute, "counters": {}})
        }
        Kind::Function | Kind::Gpu => json!({"name": catalog.subject(*subject).name}),
    };
    for change in changes {
        let (place, scale) = match (kind, change.metric) {
            (Kind::Function, _) if diff.sides[0][0].run.sampled_event.is_some() => (&mut object["self_events"], 1.0),
            (Kind::Function, _) => (&mut object["self_s"], 1.0),
            (Kind::Gpu, Metric::Time) => (&mut object["time_s"], 1.0),
            (Kind::Gpu, Metric::Calls) => (&mut object["count"], 1.0),
            (_, Metric::Time) => (&mut object["wall_s"], 1.0),
            (_, Metric::Cpu) => (&mut object["cpu_s"], 1.0),
            (_, Metric::Memory) => (&mut object["peak_resident_bytes"], 1.0),
            (_, Metric::Calls) => (&mut object["calls"], 1.0),
            (_, Metric::Count(number)) => {
                let counter = &catalog.counters.items[number];
                (&mut object["counters"][&counter.name], counter.scale)
            }
        };
        *place = measure(change, scale);
    }
    object
}

fn measure(change: &Change, scale: f64) -> Value {
    json!({
        "a": scale * change.sides[0].mean,
        "b": scale * change.sides[1].mean,
        "difference": scale * change.difference(),
        "percent": change.relative(100.0 * change.difference()),
        "interval": change.margin.map(|margin| [-margin, margin].map(|way| scale * (change.difference() + way))),
        "outliers": change.outliers,
        "verdict": words::verdict(change),
        "origin": change.is_origin,
        "fails": change.fails(),
    })
}
