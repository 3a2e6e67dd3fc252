//! One thread works longer in a region than the others that visit it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use hodo_query::profile::{ByPath, Thread, ancestry};

use super::work::Activity;
use super::{Finding, Run};
use crate::terminal::tables::thread_name;
use crate::terminal::units::time;

const LEAST_SHARE: f64 = 0.10;

/// One time of each of some lanes.
#[derive(Clone, Copy, Default)]
struct Team<'a> {
    size: u32,
    sum_s: f64,
    slowest: Option<(f64, &'a Thread)>,
    /// Processes, such as a build's compilers, have jobs of their own and are no team.
    spans_processes: bool,
}

impl<'a> Team<'a> {
    fn add(&mut self, thread: &'a Thread, seconds: f64) {
        (self.size, self.sum_s) = (self.size + 1, self.sum_s + seconds);
        self.spans_processes |= self.slowest.is_some_and(|(_, known)| known.pid != thread.pid);
        self.slowest = self.slowest.filter(|slowest| slowest.0 >= seconds).or(Some((seconds, thread)));
    }

    fn mean_s(&self) -> f64 {
        self.sum_s / f64::from(self.size.max(1))
    }

    fn excess_s(&self) -> f64 {
        self.slowest.map_or(0.0, |(seconds, _)| seconds - self.mean_s())
    }
}

#[derive(Default)]
struct Teams<'a> {
    /// The work of the lanes that visit the path.
    visitors: Team<'a>,
    /// The work and the waits in the regions inside it, of the lanes that have any.
    work_inside: Team<'a>,
    waits_inside: Team<'a>,
}

pub fn find<'a>(run: &Run<'a>) -> Vec<Finding> {
    if run.selection.root().lanes < 2 {
        return Vec::new();
    }
    let (mut work, teams) = (ByPath::default(), RefCell::new(ByPath::<Teams<'a>>::default()));
    let mut worst = BTreeMap::<usize, Finding>::new();
    run.selection.walk(
        |thread, times| {
            run.work_of(times, &mut work);
            for &(path, time) in times.items() {
                let (mut teams, seconds) = (teams.borrow_mut(), *work.at(path));
                if time.calls > 0 {
                    teams.at(path).visitors.add(thread, seconds);
                }
                if time.inclusive_s > time.exclusive_s {
                    teams.at(path).work_inside.add(thread, seconds - time.exclusive_s);
                    teams.at(path).waits_inside.add(thread, time.inclusive_s - seconds);
                }
            }
        },
        |_, _| {
            let mut teams = teams.borrow_mut();
            for (path, own) in
                teams.items().iter().filter(|(_, own)| own.visitors.size > 1 && !own.visitors.spans_processes)
            {
                // Threads that take tasks as they come differ in each kind of task, and yet none may wait.
                let around = teams.get(run.parent(*path));
                let idle_s = around.map_or(0.0, |it| it.work_inside.excess_s().max(it.waits_inside.mean_s()));
                // Inside a construct the waits are known. It may stand for teams of several sizes.
                let construct =
                    ancestry(*path, |it| run.parent(it)).find(|&it| run.profile.paths[it].is_a("omp.region"));
                let waits_s = construct.and_then(|it| teams.get(it)).map(|it| it.waits_inside.mean_s());
                let at_stake_s = own.visitors.excess_s().min(idle_s).min(waits_s.unwrap_or(f64::INFINITY));
                let is_worst = worst.get(path).is_none_or(|known| known.at_stake_s < at_stake_s);
                if is_worst && run.activities[*path] == Activity::Computing && run.matters(at_stake_s, LEAST_SHARE) {
                    worst.extend(describe(run, *path, &own.visitors, at_stake_s).map(|finding| (*path, finding)));
                }
            }
            teams.clear();
        },
    );
    run.innermost(worst.into_values().collect())
}

fn describe(run: &Run<'_>, path: usize, team: &Team<'_>, at_stake_s: f64) -> Option<Finding> {
    let (seconds, thread) = team.slowest?;
    let role = if thread.tid == thread.pid { "The main thread" } else { "A worker" };
    Some(Finding {
        kind: "imbalance",
        path,
        rank: thread.rank,
        thread: Some(thread.tid),
        at_stake_s,
        headline: format!("{role} holds the others up{}", run.place(path)),
        evidence: format!(
            "{} works {} there; the mean of {} threads is {}.",
            thread_name(run.profile, thread),
            time(seconds),
            team.size,
            time(team.mean_s())
        ),
        next_step: "Hand the work out in smaller pieces, as with schedule(dynamic). \
                    `hodo report --per-thread` shows each thread.",
        ..Finding::default()
    })
}
