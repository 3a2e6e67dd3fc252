//! One rank works longer than the others, which wait for it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hodo_query::profile::{ByPath, ROOT, ancestry};

use super::work::Activity;
use super::{Finding, Run};
use crate::spread::{Spread, Spreading};
use crate::terminal::units::time;

const LEAST_SHARE: f64 = 0.10;

pub fn find(run: &Run<'_>) -> Vec<Finding> {
    run.rank_imbalances.get_or_init(|| search(run)).clone()
}

/// The rank that costs the others most, if any does.
pub fn holder_up(run: &Run<'_>) -> Option<u32> {
    find(run).into_iter().max_by(|a, b| a.at_stake_s.total_cmp(&b.at_stake_s))?.rank
}

fn search(run: &Run<'_>) -> Vec<Finding> {
    let ranks = &run.selection.ranks;
    if ranks.len() < 2 {
        return Vec::new();
    }
    let (mut lane, busiest, mut spreads) = (ByPath::default(), RefCell::new(ByPath::default()), ByPath::default());
    run.selection.walk(
        |_, times| {
            run.work_of(times, &mut lane);
            let mut busiest = busiest.borrow_mut();
            if busiest.items().is_empty() {
                return std::mem::swap(&mut *busiest, &mut lane);
            }
            lane.items().iter().for_each(|&(path, seconds)| *busiest.at(path) = seconds.max(*busiest.at(path)));
        },
        |rank, _| {
            let mut busiest = busiest.borrow_mut();
            if let Some(place) = rank.and_then(|rank| ranks.binary_search(&rank).ok()) {
                busiest.items().iter().for_each(|&(path, seconds)| Spreading::add(spreads.at(path), place, seconds));
            }
            busiest.clear();
        },
    );
    // Ranks with different jobs differ in every region, and yet none may wait.
    let Some(whole) = spreads.get(ROOT).and_then(|spread| spread.finish(ranks)) else { return Vec::new() };
    let sees_waits = run.doing(Activity::MpiLifeCycle).chain(run.doing(Activity::Communicating)).next().is_some();
    let idle_s = if sees_waits { run.selection.root().wall_s - start_s(run) - whole.mean } else { f64::INFINITY };

    let own = spreads.items().iter().filter(|(path, _)| run.activities[*path] == Activity::Computing);
    let found = own.filter_map(|&(path, spread)| {
        let spread = spread.finish(ranks)?;
        let at_stake_s = (spread.max - spread.mean).min(idle_s);
        let finding =
            Finding { kind: "imbalance", path, rank: Some(spread.max_rank), at_stake_s, ..Finding::default() };
        run.matters(at_stake_s, LEAST_SHARE).then_some(finding)
    });
    let mut found = run.innermost(found.collect());
    for finding in &mut found {
        spreads.at(finding.path).finish(ranks).inspect(|spread| describe(run, spread, finding));
    }
    found
}

/// The time in `MPI_Init`. That in `MPI_Finalize` may well be a wait for the slowest rank.
fn start_s(run: &Run<'_>) -> f64 {
    let starts = run.doing(Activity::MpiLifeCycle).filter(|it| run.profile.paths[it.path].name.contains("Init"));
    starts.map(|region| region.exclusive_s / run.ranks()).sum()
}

fn describe(run: &Run<'_>, spread: &Spread, finding: &mut Finding) {
    let &Spread { min, mean, max, min_rank, max_rank } = spread;
    let there = if finding.path == ROOT { "" } else { " there" };
    finding.headline = format!("Rank {max_rank} holds the others up{}", run.place(finding.path));
    finding.evidence = format!(
        "Without its waits, it works {}{there}; the mean is {}, and rank {min_rank} needs {}.",
        time(max),
        time(mean),
        time(min)
    );
    if let Some((function, seconds)) = culprit(run, finding.path, max_rank).filter(|it| it.1 >= (max - mean) / 3.0) {
        finding.evidence += &format!(" It runs {} longer than the mean in {function}.", time(seconds));
    }
    finding.next_step = "Share that work out more evenly. If it is even, look for a slow or shared node. \
                         `hodo report --rank N` shows one rank alone.";
}

/// The function in which the rank's samples inside `path` exceed the mean most, and by how long.
fn culprit<'a>(run: &Run<'a>, path: usize, rank: u32) -> Option<(&'a str, f64)> {
    let profile = run.profile;
    let mut excess = BTreeMap::<usize, f64>::new();
    for row in run.selection.samples.iter().filter(|row| run.activities[row.path].is_work() && row.call != ROOT) {
        let is_inside = || path == ROOT || ancestry(row.path, |it| run.parent(it)).any(|it| it == path);
        if let Some(own) = profile.threads[row.thread].rank.filter(|_| is_inside()) {
            let weight = f64::from(own == rank) - 1.0 / run.ranks();
            *excess.entry(profile.calls[row.call].function).or_default() += row.weight * weight;
        }
    }
    let (function, seconds) = excess.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    profile.run.sampled_event.is_none().then(|| (&*profile.functions[function].name, seconds))
}
