//! Time that goes to MPI.

use std::collections::BTreeMap;

use hodo_format::record::Status;
use hodo_query::profile::{Ending, Quantity, Tally};

use super::work::Activity;
use super::{Finding, Run};
use crate::terminal::units::{bytes, count, percent, time};

const LEAST_WAITING_SHARE: f64 = 0.20;

/// Up to this size a message takes about as long as an empty one.
const TINY_BYTES: u64 = 512;
const MANY_FOR_A_RANK: f64 = 1000.0;
/// What a tiny message may take on a slow network. Any more is a wait for the other rank.
const LATENCY_S: f64 = 20e-6;
const LEAST_TINY_SHARE: f64 = 0.05;

pub fn waiting(run: &Run<'_>) -> Vec<Finding> {
    // A thread that only serves MPI takes no time from the others.
    let mean_s = |seconds: f64, lanes: usize| seconds / run.ranks() / lanes.max(1) as f64;
    // Once a rank has failed, the others wait in vain, and no tuning cures that.
    let has_failed = !matches!(run.profile.run.ending, Ending::Running | Ending::Ended(Status::Code(0)));
    let calls = || run.doing(Activity::Communicating).filter(|call| !(has_failed && call.open));
    let at_stake_s: f64 = calls().map(|it| mean_s(it.exclusive_s, it.lanes)).sum();
    let worst = calls().max_by(|a, b| a.inclusive_s.total_cmp(&b.inclusive_s));
    let worst = worst.filter(|_| run.matters(at_stake_s, LEAST_WAITING_SHARE));
    let Some((worst, spread)) = worst.and_then(|worst| Some((worst, worst.ranks?))) else { return Vec::new() };
    // The rank that waits least in one call may have waited in another, so the straggler is the one that works most.
    let straggler = super::rank_imbalance::holder_up(run);
    let mut evidence = format!(
        "Most of all in {}: {} on average, from {} on rank {} to {} on rank {}.",
        run.name(worst.path),
        time(spread.mean),
        time(spread.min),
        spread.min_rank,
        time(spread.max),
        spread.max_rank
    );
    evidence.extend(straggler.map(|rank| format!(" They wait for rank {rank}.")));
    vec![Finding {
        kind: "mpi-wait",
        path: worst.path,
        rank: straggler,
        at_stake_s,
        headline: format!(
            "Ranks spend {} of the time between MPI's start and end in its calls",
            percent(at_stake_s.min(run.span_s), run.span_s)
        ),
        evidence,
        next_step: if straggler.is_some() {
            "Cure the imbalance first: MPI is only where it shows."
        } else {
            "Overlap the calls with work, make fewer of them, or give each rank more to do."
        },
        ..Finding::default()
    }]
}

pub fn tiny_messages(run: &Run<'_>) -> Vec<Finding> {
    let mut by_region = BTreeMap::<usize, (Tally, f64)>::new();
    for call in run.doing(Activity::Communicating) {
        let (tiny, seconds) = by_region.entry(run.parent(call.path)).or_default();
        call.amounts.get(&Quantity::Sent).filter(|it| it.sum <= TINY_BYTES * it.count).inspect(|&&sent| tiny.add(sent));
        *seconds += if call.amounts.contains_key(&Quantity::Collective) { 0.0 } else { call.exclusive_s };
    }
    let finding = |(path, (tiny, seconds)): (usize, (Tally, f64))| {
        let per_rank = tiny.count as f64 / run.ranks();
        let at_stake_s = (seconds / run.ranks()).min(per_rank * LATENCY_S);
        (per_rank >= MANY_FOR_A_RANK && at_stake_s >= LEAST_TINY_SHARE * run.span_s).then(|| Finding {
            kind: "tiny-messages",
            path,
            at_stake_s,
            headline: format!("Many tiny messages{}", run.place(path)),
            evidence: format!(
                "{} messages hold {} on average; sending and receiving takes each rank {}.",
                count(tiny.count),
                bytes(tiny.sum / tiny.count),
                time(seconds / run.ranks())
            ),
            next_step: "Pack what goes to one rank into one message.",
            ..Finding::default()
        })
    };
    by_region.into_iter().filter_map(finding).collect()
}
