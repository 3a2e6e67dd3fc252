//! A region spends its time on files.

use std::collections::BTreeMap;

use hodo_query::profile::{Quantity, Tally};

use super::work::Activity;
use super::{Finding, Run};
use crate::terminal::units::{bytes, counted, time};

const LEAST_SHARE: f64 = 0.20;
/// Below this size a call costs more than its bytes do.
const SMALL_BYTES: u64 = 4096;

/// Fewer calls that move nothing were waiting for something else, as when a named pipe is opened.
const MANY_CALLS: u64 = 100;

#[derive(Default)]
struct Phase {
    calls: u64,
    /// That of the busiest thread.
    wall_s: f64,
    moved: Tally,
}

pub fn find(run: &Run<'_>) -> Vec<Finding> {
    let mut phases = BTreeMap::<usize, Phase>::new();
    for call in run.doing(Activity::Files).filter(|it| run.activities[run.parent(it.path)] != Activity::Files) {
        let phase = phases.entry(run.parent(call.path)).or_default();
        (phase.calls, phase.wall_s) = (phase.calls.saturating_add(call.calls), phase.wall_s + call.wall_s);
        let moved = [Quantity::Read, Quantity::Written].into_iter().filter_map(|it| call.inclusive_amounts.get(&it));
        moved.for_each(|&tally| phase.moved.add(tally));
    }
    let finding = |(path, Phase { calls, wall_s, moved })| {
        (run.matters(wall_s, LEAST_SHARE) && (moved.sum > 0 || calls >= MANY_CALLS)).then(|| Finding {
            kind: "io",
            path,
            at_stake_s: wall_s,
            headline: format!("File I/O sets the pace{}", run.place(path)),
            evidence: format!(
                "{} and {} take {}, which is {}/s.",
                counted(calls, "call", "calls"),
                bytes(moved.sum),
                time(wall_s),
                bytes((moved.sum as f64 / wall_s) as u64)
            ),
            next_step: if moved.sum / calls.max(1) < SMALL_BYTES {
                "Move larger blocks in fewer calls, and open, flush and sync less often."
            } else {
                "Move fewer bytes, do it beside the computation, or use faster storage."
            },
            ..Finding::default()
        })
    };
    phases.into_iter().filter_map(finding).collect()
}
