//! Works out which process belongs to which rank, and how each rank and the whole run did.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::record::{self, Role, Status, Usage};
use hodo_format::timeline::Timeline;

use super::processes::ProcessKey;
use super::{Ending, Interner, Overview, Rank, RankSet, usage};
use crate::lives::Until;

/// What a launcher of jobs sends to the other ranks once one has failed.
const SIGTERM: i32 = 15;

/// A `hodo run` with all that it started, or one measured process with all its parts.
struct Program {
    process: ProcessKey,
    rank: Option<record::Rank>,
    /// For a launcher, the processes that it saw. The first is the one that it started, if that is known.
    members: Vec<u32>,
    command: Vec<String>,
    host: String,
    cpu: String,
    /// On its host's monotonic clock, until all are put on the run's.
    start_ns: u64,
    end_ns: u64,
    /// If not, it was last seen then.
    end_is_exact: bool,
    ending: Ending,
    /// With `ns` counted from its start.
    readings: Vec<Usage>,
}

impl Program {
    fn new(process: ProcessKey, part: &Part) -> Self {
        let writer = &part.writer;
        Self {
            process,
            rank: None,
            members: Vec::new(),
            command: writer.command.clone(),
            host: writer.host.clone(),
            cpu: writer.cpu.clone(),
            start_ns: writer.start_ns,
            end_ns: 0,
            end_is_exact: false,
            ending: Ending::Unknown,
            readings: Vec::new(),
        }
    }

    fn add(&mut self, part: &Part, live: bool, end: Until) {
        let writer = &part.writer;
        if writer.start_ns < self.start_ns {
            (self.command, self.start_ns) = (writer.command.clone(), writer.start_ns);
        }
        self.rank = part.rank.or(self.rank);
        (self.end_ns, self.end_is_exact) = (self.end_ns, self.end_is_exact).max((end.ns, end.exact));
        let readings = part.usage.iter().copied().chain(part.exit.map(|exit| exit.usage));
        self.readings.extend(readings.map(|usage| Usage { ns: usage.ns.saturating_sub(writer.start_ns), ..usage }));
        self.ending = match (part.exit, part.detached) {
            (Some(exit), _) => Ending::Ended(exit.status),
            (_, Some(detached)) => Ending::Detached { ended: detached.ended },
            _ if live => Ending::Running,
            _ => self.ending,
        };
    }

    fn wall_ns(&self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }

    /// The greatest is the one that explains the run's end best: the first to fail by itself.
    fn badness(&self) -> impl Ord + use<> {
        let class = match self.ending {
            Ending::Ended(Status::Code(0)) | Ending::Detached { .. } => 0,
            Ending::Unknown => 1,
            Ending::Running => 2,
            Ending::Ended(Status::Signal(SIGTERM)) => 3,
            Ending::Ended(Status::Code(_)) => 4,
            Ending::Ended(Status::Signal(_)) => 5,
        };
        (class, Reverse(self.end_ns))
    }
}

#[derive(Default)]
pub(super) struct Programs {
    launchers: Vec<Program>,
    processes: Interner<ProcessKey, Program>,
    ranks: HashMap<ProcessKey, u32>,
}

impl Programs {
    pub fn add(&mut self, process: ProcessKey, part: &Part, live: bool, end: Until) {
        if part.writer.role != Role::Launch {
            return self.processes.item_with(process, |_| Program::new(process, part)).add(part, live, end);
        }
        let mut launcher = Program::new(process, part);
        launcher.add(part, live, end);
        let sampled = part.tasks.iter().filter(|task| task.pid == task.tid).map(|task| task.pid);
        launcher.members = part
            .exit
            .iter()
            .map(|exit| exit.pid)
            .chain(sampled)
            .chain(part.last_seen.iter().map(|it| it.pid))
            .collect();
        if !self.launchers.is_empty() {
            usage::thin(&mut launcher.readings);
        }
        self.launchers.push(launcher);
    }

    pub fn launched(&self) -> bool {
        !self.launchers.is_empty()
    }

    /// Whether a launcher answers for each rank, or for the whole run.
    pub fn has_launcher_per_rank(&self) -> bool {
        self.launchers.iter().any(|launcher| launcher.rank.is_some())
    }

    /// Valid after [`Self::finish`]. A launcher counts as a process of its rank.
    pub fn rank_of(&self, process: ProcessKey) -> Option<u32> {
        self.ranks.get(&process).copied()
    }

    /// A process's own word counts most: its launcher only had the environment to go by.
    fn settle_ranks(&mut self) {
        let own: HashMap<_, _> = self.processes.items.iter().filter_map(|it| Some((it.process, it.rank?))).collect();
        self.ranks = own.iter().map(|(&process, rank)| (process, rank.rank)).collect();
        for launcher in self.launchers.iter_mut().filter(|launcher| launcher.rank.is_some()) {
            let members = || launcher.members.iter().map(|&pid| (launcher.process.0, pid));
            let mut claims = members().filter_map(|process| own.get(&process).copied());
            if let Some(first) = claims.next() {
                // One task of a batch job may start a whole MPI job of its own.
                launcher.rank = claims.all(|claim| claim.rank == first.rank).then_some(first);
            }
            if let Some(rank) = launcher.rank {
                members()
                    .chain([launcher.process])
                    .for_each(|process| _ = self.ranks.entry(process).or_insert(rank.rank));
            }
        }
    }

    /// For each rank its launcher or, without one, the process that lived longest.
    fn of_ranks(&self) -> BTreeMap<u32, &Program> {
        let mut chosen = BTreeMap::<u32, (bool, &Program)>::new();
        let launchers = self.launchers.iter().map(|launcher| (true, launcher));
        for (launches, program) in launchers.chain(self.processes.items.iter().map(|process| (false, process))) {
            let Some(rank) = program.rank else { continue };
            let known = chosen.entry(rank.rank).or_insert((launches, program));
            if (launches, program.wall_ns()) > (known.0, known.1.wall_ns()) {
                *known = (launches, program);
            }
        }
        chosen.into_iter().map(|(number, (_, program))| (number, program)).collect()
    }

    /// Of several ranks whose status nobody learned: the one that died first, and how many seconds before the next.
    /// Only the kernel's word on each end counts, and only on one clock. Valid after [`Self::finish`].
    pub fn first_to_die(&self) -> Option<(u32, f64)> {
        let mut dead: Vec<_> =
            self.of_ranks().into_iter().filter(|(_, it)| it.ending != Ending::Ended(Status::Code(0))).collect();
        dead.sort_by_key(|(_, program)| program.end_ns);
        let [(rank, first), (_, next), ..] = dead[..] else { return None };
        let is_known = dead.iter().all(|(_, it)| it.end_is_exact && it.host == first.host);
        (is_known && first.ending == Ending::Unknown).then(|| (rank, (next.end_ns - first.end_ns) as f64 / 1e9))
    }

    /// Describes the run by its launchers; without any, by its ranks; without any, by its first process.
    pub fn finish(&mut self, run: &mut Overview, timeline: &Timeline) -> Vec<Rank> {
        self.settle_ranks();
        for program in self.launchers.iter_mut().chain(&mut self.processes.items) {
            [program.start_ns, program.end_ns] =
                [program.start_ns, program.end_ns].map(|ns| timeline.common_ns(&program.host, ns));
        }
        let (ranks, all) = (self.of_ranks(), || self.launchers.iter().chain(&self.processes.items));
        let leaders: Vec<_> = match (self.launched(), ranks.is_empty()) {
            (true, _) => self.launchers.iter().collect(),
            (false, false) => ranks.values().copied().collect(),
            (false, true) => all().min_by_key(|process| process.start_ns).into_iter().collect(),
        };
        let place = |leader: &&&Program| (leader.rank.map(|rank| rank.rank), leader.start_ns);
        if let Some(first) = leaders.iter().min_by_key(place) {
            (run.command, run.host, run.cpu) = (first.command.clone(), first.host.clone(), first.cpu.clone());
        }
        let start_ns = leaders.iter().map(|leader| leader.start_ns).min().unwrap_or(0);
        let after_start = |unix_ns: u64| unix_ns.saturating_sub(start_ns);
        run.start_unix_ns = start_ns;
        run.ending = leaders.iter().max_by_key(|leader| leader.badness()).map_or(Ending::Unknown, |worst| worst.ending);
        let histories: Vec<_> = leaders.iter().map(|it| (after_start(it.start_ns), &*it.readings)).collect();
        run.usage_over_time = usage::sum(&histories);
        run.usage = run.usage_over_time.last().copied();
        // What outlives a launched program is no part of its run.
        let all_ended = self.launched() && leaders.iter().all(|leader| matches!(leader.ending, Ending::Ended(_)));
        let ends = all().map(|it| it.end_ns).take(if all_ended { leaders.len() } else { usize::MAX });
        run.wall_s = after_start(ends.max().unwrap_or(0)) as f64 / 1e9;
        run.world_size = all().filter_map(|program| program.rank?.size).max();
        run.missing_ranks = RankSet::from_iter(ranks.keys().copied()).complement(run.world_size.unwrap_or(0));

        let rank = |(number, program): (u32, &Program)| Rank {
            number,
            host: program.host.clone(),
            pid: program.members.first().copied().unwrap_or(program.process.1),
            ending: program.ending,
            start_s: after_start(program.start_ns) as f64 / 1e9,
            wall_s: program.wall_ns() as f64 / 1e9,
            usage: program.readings.last().copied(),
        };
        ranks.into_iter().map(rank).collect()
    }
}
