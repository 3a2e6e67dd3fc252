//! The program has more busy threads than processors.

use hodo_query::profile::Partition;

use super::{Finding, Run};
use crate::terminal::units::{counted, time};

/// A thread that shares its processor with other programs waits too, but never counts as more than one.
const LEAST_EXCESS: f64 = 1.25;

pub fn find(run: &Run<'_>) -> Vec<Finding> {
    let load = |it: &Partition| (it.running_s + it.waiting_s) / it.wall_s / f64::from(it.processors.usable.max(1));
    let crowded = || run.profile.partitions.iter().filter(|it| it.wall_s > 0.0 && load(it) >= LEAST_EXCESS);
    let Some(worst) = crowded().max_by(|a, b| load(a).total_cmp(&load(b))) else { return Vec::new() };
    let at_stake_s = worst.wall_s * (1.0 - 1.0 / load(worst));
    let (usable, online) = (worst.processors.usable, worst.processors.online);
    let finding = Finding {
        kind: "oversubscription",
        rank: worst.ranks.first().copied().filter(|_| worst.ranks.len() == 1),
        at_stake_s,
        headline: "There are more busy threads than processors".into(),
        evidence: format!(
            "On {}, {:.1} threads on average were ready to run on {} of {online} online; they waited {} in all.",
            worst.host,
            load(worst) * f64::from(usable),
            counted(usable.into(), "processor", "processors"),
            time(worst.waiting_s)
        ),
        next_step: if usable < online {
            "Give the program more processors (mpirun --bind-to, srun --cpus-per-task), or start fewer threads."
        } else {
            "Start fewer ranks or threads on each node (OMP_NUM_THREADS)."
        },
        ..Finding::default()
    };
    run.matters(at_stake_s, 0.0).then_some(finding).into_iter().collect()
}
