//! Threads wait for each other's locks.

use super::work::Activity;
use super::{Finding, Run};
use crate::regions::RegionTotal;
use crate::terminal::units::{counted, time};

const LEAST_SHARE: f64 = 0.10;

pub fn find(run: &Run<'_>) -> Vec<Finding> {
    let finding = |wait: &RegionTotal| {
        let at_stake_s = wait.exclusive_s / run.ranks() / wait.lanes.max(1) as f64;
        let path = run.parent(wait.path);
        run.matters(at_stake_s, LEAST_SHARE).then(|| Finding {
            kind: "lock-contention",
            path,
            at_stake_s,
            headline: format!("Threads wait for a lock{}", run.place(path)),
            evidence: format!(
                "{} of {} by {} wait {} in all.",
                counted(wait.calls, "call", "calls"),
                run.profile.paths[wait.path].name,
                counted(wait.threads as u64, "thread", "threads"),
                time(wait.exclusive_s)
            ),
            next_step: "Hold the lock for less time, or give each thread its own data and combine them at the end.",
            ..Finding::default()
        })
    };
    run.doing(Activity::Locking).filter_map(finding).collect()
}
