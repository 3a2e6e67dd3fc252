//! A program with several threads has stretches in which only one works.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hodo_query::profile::{ByPath, ROOT};

use super::work::Activity;
use super::{Finding, Run};
use crate::terminal::units::time;
use crate::times::Times;

const LEAST_SHARE: f64 = 0.15;
/// Threads that work less than this share of the run are helpers, and make no program parallel.
const LEAST_WORKER_SHARE: f64 = 0.02;

#[derive(Default)]
struct Lanes {
    /// The process of the first lane. Other processes share no work with it.
    pid: u32,
    /// The work of a rank's first lane, with and without the regions inside.
    first: ByPath<(f64, f64)>,
    /// Which paths the others visit.
    shared: ByPath<()>,
    /// The work of each of the others.
    others_s: Vec<f64>,
}

pub fn find(run: &Run<'_>) -> Vec<Finding> {
    if run.selection.root().lanes < 2 {
        return Vec::new();
    }
    let (mut work, lanes) = (ByPath::default(), RefCell::new(Lanes::default()));
    let mut stretches = BTreeMap::<usize, (f64, f64, usize)>::new();
    run.selection.walk(
        |thread, times| {
            run.work_of(times, &mut work);
            let mut lanes = lanes.borrow_mut();
            if lanes.first.items().is_empty() {
                lanes.pid = thread.pid;
                times.items().iter().for_each(|(path, it)| *lanes.first.at(*path) = (*work.at(*path), it.exclusive_s));
            } else if thread.pid == lanes.pid {
                times.items().iter().filter(|(_, it)| it.calls > 0).for_each(|(path, _)| _ = lanes.shared.at(*path));
                lanes.others_s.push(*work.at(ROOT));
            }
        },
        |_, times| {
            let lanes = lanes.take();
            let workers = lanes.others_s.iter().filter(|&&seconds| seconds >= LEAST_WORKER_SHARE * run.span_s).count();
            // Workers that were started further out may well run meanwhile.
            let idle_s = run.span_s - lanes.others_s.iter().copied().fold(0.0, f64::max);
            for (path, seconds) in alone(run, &lanes, times).into_iter().filter(|_| workers > 0) {
                let (length_s, at_stake_s, others) = stretches.entry(path).or_default();
                *length_s += seconds / run.ranks();
                *at_stake_s += seconds.min(idle_s) * workers as f64 / (workers + 1) as f64 / run.ranks();
                *others = workers.max(*others);
            }
        },
    );
    let finding = |(path, (length_s, at_stake_s, others)): (usize, (f64, f64, usize))| {
        run.matters(at_stake_s, LEAST_SHARE).then(|| Finding {
            kind: "serial",
            path,
            at_stake_s,
            headline: format!("Only one thread works{}", if path == ROOT { " between the parallel regions".into() } else { run.place(path) }),
            evidence: format!("That takes {}, while elsewhere {} threads work.", time(length_s), others + 1),
            next_step: "Share that work among the threads, or overlap it with theirs. More threads will not shorten it.",
            ..Finding::default()
        })
    };
    run.innermost(stretches.into_iter().filter_map(finding).collect())
}

/// The regions outside all shared ones in which the first lane is by itself, and for how long.
fn alone(run: &Run<'_>, lanes: &Lanes, times: &Times) -> Vec<(usize, f64)> {
    // Only OpenMP's constructs say that a region's own time is not a wait for its workers.
    let mut forks = ByPath::<()>::default();
    let constructs = times.items().iter().filter(|(path, _)| run.profile.paths[*path].is_a("omp.region"));
    constructs.for_each(|(path, _)| _ = forks.at(run.parent(*path)));

    let (mut outside, mut found) = (ByPath::<()>::default(), Vec::new());
    for &(path, (work_s, own_s)) in lanes.first.items() {
        let is_unshared = lanes.shared.get(path).is_none() && run.activities[path] == Activity::Computing;
        if path == ROOT || is_unshared && outside.get(run.parent(path)).is_some() {
            outside.at(path);
            match times.get(path).map(|time| time.lanes) {
                Some(1) => found.push((path, work_s)),
                _ => found.extend(forks.get(path).map(|()| (path, own_s))),
            }
        }
    }
    found
}
