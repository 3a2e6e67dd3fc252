//! Reads a run's parts in turn, and works out what no single part knows: how the run did.

use foldhash::HashSet;
use hodo_format::counter::Scope;
use hodo_format::directory::{PartName, Run, Unreadable};
use hodo_format::record::{Role, Sampling, Usage};
use hodo_format::{Part, Statistics};

use super::counts::Counts;
use super::regions::Regions;
use super::stacks::Stacks;
use super::warnings::Warnings;
use super::{Ending, Interner, Names, Observer, Overview, Profile, Thread};
use crate::lives::{Lives, Until};

/// What taking one sample costs the program, roughly. `docs/performance.md` has the measurement.
const SAMPLE_COST_S: f64 = 10e-6;
/// Likewise for reading a thread's counters, and for reading those that files hold.
const GROUP_COST_S: f64 = 1.8e-6;
const FILE_COST_S: f64 = 20e-6;

/// A host and a process on it.
pub(super) type ProcessKey = (String, u32);

#[derive(Default)]
pub(super) struct Threads(Interner<(ProcessKey, u32), Thread>);

impl Threads {
    pub fn number(&mut self, host: &str, pid: u32, tid: u32, name: &str) -> usize {
        let number = self.0.number_with(((host.into(), pid), tid), |_| Thread { pid, tid, ..Thread::default() });
        if !name.is_empty() {
            name.clone_into(&mut self.0.items[number].name);
        }
        number
    }

    /// Notes a stretch of a thread's life. After `exec` it has another.
    pub fn saw(&mut self, thread: usize, host: &str, (from, to): (u64, u64)) {
        let Thread { pid, observer, .. } = &mut self.0.items[thread];
        let from = if observer.host.is_empty() { from } else { from.min(observer.life_ns.0) };
        *observer = Observer { host: host.into(), pid: *pid, life_ns: (from, to.max(observer.life_ns.1)) };
    }
}

#[derive(Default)]
struct Merger {
    overview: Overview,
    threads: Threads,
    regions: Regions,
    counts: Counts,
    stacks: Stacks,
    warnings: Warnings,
    lives: Lives,
    /// More than `lives` has, if process numbers came round again.
    spawned: usize,
    running: HashSet<ProcessKey>,
    end_unix_ns: u64,
}

pub(super) fn read(run: &Run, names: Names<'_>) -> Result<Profile, Unreadable> {
    let mut merger = Merger::default();
    let of_role = |role| run.parts.iter().filter(move |name| name.role == role);
    let leader = of_role(Role::Launch).next().unwrap_or(&run.parts[0]);
    // Samples tell when processes ended, which regions need; regions are matched to samples afterwards.
    for name in [Role::Launch, Role::Samples, Role::Regions].into_iter().flat_map(of_role) {
        let (part, live) = run.read(name)?;
        let live = live && part.end.is_none();
        let leads =
            (&name.host, name.pid) == (&leader.host, leader.pid) && (name == leader || leader.role != Role::Launch);
        merger.add(name, &part, live, names);
        if leads {
            merger.describe_run(&part, live);
        }
    }
    merger.warnings.add_unborn(&run.unborn);
    (merger.overview.recording, merger.overview.number) = (run.directory().into(), (run.number, run.runs));
    Ok(merger.finish(leader.role == Role::Launch))
}

impl Merger {
    fn add(&mut self, name: &PartName, part: &Part, live: bool, names: Names<'_>) {
        let process = (name.host.clone(), name.pid);
        self.lives.note(part);
        if name.role == Role::Launch {
            self.spawned += part.tasks.iter().filter(|task| task.pid == task.tid).count();
        }
        let Until { ns: end_ns, exact } = self.lives.until(part, live);
        let has_open_regions = part.threads.iter().any(|history| !history.ended && history.position.node != 0);
        self.warnings.unseen_end |= !exact && has_open_regions;
        self.end_unix_ns =
            self.end_unix_ns.max(part.writer.start_unix_ns.saturating_add(end_ns.saturating_sub(part.writer.start_ns)));
        if live && name.role != Role::Launch {
            self.running.insert(process);
        }
        self.counts.add_totals(part);
        self.regions.add(name, part, end_ns, &mut self.threads, &mut self.counts);
        self.stacks.add(name, part, &mut self.threads, names);
        self.warnings.add_part(part);

        let overview = &mut self.overview;
        overview.sampling = overview.sampling.take().or_else(|| part.sampling.clone());
        overview.sampled_event = overview.sampled_event.take().or_else(|| part.sampled_event.clone());
        for entry in &part.metadata {
            let attribute = &part.attributes[entry.attribute as usize];
            overview.metadata.insert(attribute.name.clone(), (attribute.kind, part.display(entry)));
        }
        let clock_cost_s = part.clock.length_ns(part.writer.clock_cost) / 1e9;
        let cost = |cell: &Statistics| {
            let counters = &part.epochs[cell.key.epoch as usize].counters;
            let shared = counters.iter().filter(|counter| counter.scope != Scope::Thread).count();
            let reading_s = GROUP_COST_S * f64::from(shared < counters.len()) + FILE_COST_S * f64::from(shared > 0);
            (cell.begun as f64 + cell.ended as f64) * (clock_cost_s + reading_s)
        };
        overview.overhead_s += part.statistics.iter().map(cost).sum::<f64>()
            + part.samples.len() as f64 * SAMPLE_COST_S
            + part.end.map_or(0.0, |end| end.own_cpu_ns as f64 / 1e9);
    }

    /// Takes the run's facts from the launcher's part or, without one, from those of the first process.
    fn describe_run(&mut self, part: &Part, live: bool) {
        let (overview, writer) = (&mut self.overview, &part.writer);
        if overview.start_unix_ns == 0 || writer.start_unix_ns < overview.start_unix_ns {
            (overview.command, overview.host, overview.cpu) =
                (writer.command.clone(), writer.host.clone(), writer.cpu.clone());
            overview.start_unix_ns = writer.start_unix_ns;
        }
        let readings = part.usage.iter().copied().chain(part.exit.map(|exit| exit.usage));
        overview
            .usage_over_time
            .extend(readings.map(|usage| Usage { ns: usage.ns.saturating_sub(writer.start_ns), ..usage }));
        overview.usage = overview.usage_over_time.last().copied();
        overview.ending = match part.exit {
            Some(exit) => Ending::Ended(exit.status),
            None if live => Ending::Running,
            None => overview.ending,
        };
    }

    fn finish(mut self, launched: bool) -> Profile {
        let mut run = self.overview;
        run.processes = self.lives.processes().max(self.spawned).max(1);
        run.wall_s = match (run.ending, run.usage) {
            (Ending::Ended(_), Some(usage)) if launched => usage.ns,
            _ => self.end_unix_ns.saturating_sub(run.start_unix_ns),
        } as f64
            / 1e9;
        let sees_all = |sampling: &Sampling| {
            sampling.method == "perf_event" && sampling.delay_ns == 0 && sampling.duration_ns.is_none()
        };
        if self.running.is_empty()
            && matches!(run.ending, Ending::Ended(_))
            && run.sampling.as_ref().is_some_and(sees_all)
        {
            self.warnings.add_unsampled(self.lives.unsampled());
        }
        let incomplete_totals = self.counts.incomplete(run.processes);
        self.warnings
            .add_uncounted(incomplete_totals.iter().map(|&at| &*self.counts.counters.items[at].name).collect());
        self.warnings.add_ending(run.ending, launched, self.running.len());
        if run.ending == Ending::Unknown && !self.running.is_empty() {
            run.ending = Ending::Running;
        }
        let (functions, calls, samples) = self.stacks.finish(&self.regions, &mut self.warnings);
        let (paths, visits) = self.regions.finish();
        let mut profile = Profile {
            run,
            threads: self.threads.0.items,
            paths,
            visits,
            functions,
            calls,
            samples,
            counters: self.counts.counters.items,
            totals: self.counts.totals,
            incomplete_totals,
            warnings: Vec::new(),
        };
        profile.warnings = self.warnings.finish(&profile);
        profile
    }
}
