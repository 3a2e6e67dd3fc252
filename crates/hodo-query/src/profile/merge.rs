//! Takes a run's parts in turn, and works out what no single part knows: how the run did.

use foldhash::HashSet;
use hodo_format::Part;
use hodo_format::counter::Scope;
use hodo_format::directory::{PartName, Run, Unreadable};
use hodo_format::record::{Epoch, Role, Sampling};
use hodo_format::timeline::Clocks;

use super::counts::Counts;
use super::gpu::Gpus;
use super::partitions::Partitions;
use super::processes::{ProcessKey, Threads};
use super::ranks::Programs;
use super::regions::Regions;
use super::sensors::Sensors;
use super::sources::Sources;
use super::stacks::Stacks;
use super::turns::read_in_order;
use super::warnings::Warnings;
use super::{Ending, Names, OWN_WORK, Overview, Profile, ROOT};
use crate::lives::{Lives, Until};

/// What taking one sample costs the program, roughly. `docs/performance.md` has the measurement.
const SAMPLE_COST_S: f64 = 10e-6;
/// Likewise for reading a thread's counters, and for reading those that files hold.
const GROUP_COST_S: f64 = 1.8e-6;
const FILE_COST_S: f64 = 20e-6;

#[derive(Default)]
struct Merger {
    overview: Overview,
    programs: Programs,
    partitions: Partitions,
    clocks: Clocks,
    threads: Threads,
    regions: Regions,
    counts: Counts,
    sensors: Sensors,
    stacks: Stacks,
    sources: Sources,
    gpus: Gpus,
    warnings: Warnings,
    lives: Lives,
    recording_s: f64,
    /// More than `lives` has, if process numbers came round again.
    spawned: usize,
    running: HashSet<ProcessKey>,
}

pub(super) fn read(run: &Run, names: Names<'_>) -> Result<Profile, Unreadable> {
    let mut merger = Merger::default();
    let of_role = |role| run.parts.iter().filter(move |name| name.role == role);
    // Samples tell when processes ended, which regions need; regions are matched to samples afterwards.
    let order: Vec<_> = [Role::Launch, Role::Samples, Role::Regions].into_iter().flat_map(of_role).collect();
    read_in_order(run, &order, |name, part, live| merger.add(name, part, live && part.end.is_none()))?;
    merger.warnings.add_unborn(&run.unborn);
    (merger.overview.recording, merger.overview.number) = (run.directory().into(), (run.number, run.runs));
    Ok(merger.finish(names))
}

/// What recording the part's regions has cost, at least.
fn recording_s(part: &Part) -> f64 {
    let clock_cost_s = part.clock.length_ns(part.writer.clock_cost) / 1e9;
    let event_cost_s = |Epoch { counters, .. }: &Epoch| {
        let shared = counters.iter().filter(|counter| counter.scope != Scope::Thread).count();
        clock_cost_s + GROUP_COST_S * f64::from(shared < counters.len()) + FILE_COST_S * f64::from(shared > 0)
    };
    let costs: Vec<_> = part.epochs.iter().map(event_cost_s).collect();
    let events = part.statistics.iter().map(|it| (it.begun as f64 + it.ended as f64) * costs[it.key.epoch as usize]);
    events.sum()
}

fn sampling_s(part: &Part) -> f64 {
    part.samples.len() as f64 * SAMPLE_COST_S + part.end.map_or(0.0, |end| end.own_cpu_ns as f64 / 1e9)
}

/// Samples also see what no estimate covers, such as patching functions and noting allocations.
fn sampled_own_work_s(profile: &Profile) -> f64 {
    let is_own = |call: usize| call != ROOT && profile.functions[profile.calls[call].function].name == OWN_WORK;
    let own = profile.samples.iter().filter(|row| profile.run.sampled_event.is_none() && is_own(row.call));
    own.map(|row| row.weight).sum()
}

impl Merger {
    fn add(&mut self, name: &PartName, part: &Part, live: bool) {
        let process = self.threads.process(&name.host, name.pid);
        self.lives.note(part);
        self.threads.given_names.extend(part.given_names.iter().map(|(tid, name)| ((process, *tid), name.clone())));
        if name.role == Role::Launch {
            self.spawned += part.tasks.iter().filter(|task| task.pid == task.tid).count();
        } else if live {
            self.running.insert(process);
        }
        let Until { ns: end_ns, exact } = self.lives.until(part, live);
        let has_open_regions = part.threads.iter().any(|history| !history.ended && history.position.node != 0);
        self.warnings.unseen_end |= !exact && has_open_regions;
        // A launcher goes on after its program, to name the samples.
        let last_ns = part.exit.filter(|_| name.role == Role::Launch).map_or(end_ns, |exit| exit.usage.ns);
        let last_ns = part.detached.map_or(last_ns, |detached| detached.ns);
        self.partitions.add(part, last_ns);
        self.programs.add(process, part, live, Until { ns: last_ns, exact });
        self.clocks.add(part);
        self.counts.add_totals(part);
        self.sensors.add(part);
        self.regions.add((name, part), end_ns, &mut self.threads, &mut self.counts, &mut self.warnings);
        let frames = self.stacks.add(process, part, &mut self.threads);
        self.sources.add((name, part), process.0, end_ns, live, frames);
        let places = self.regions.places.get(&(process, name.serial));
        self.gpus.add((process, part), end_ns, places, &mut self.threads);
        Gpus::warn_of_part(process, part, live, &mut self.warnings);
        self.warnings.add_part(process, part);

        let overview = &mut self.overview;
        overview.sampling = overview.sampling.take().or_else(|| part.sampling.clone());
        overview.sampled_event = overview.sampled_event.take().or_else(|| part.sampled_event.clone());
        overview.series = overview.series.take().or_else(|| part.series.clone());
        overview.attached = overview.attached.or(part.attached);
        overview.overhead_s += sampling_s(part);
        self.recording_s += recording_s(part);
        for lost in &part.lost_samples {
            let count = overview.lost_samples.entry(lost.cause.clone()).or_default();
            *count = count.saturating_add(lost.count);
        }
        // Where ranks disagree, the first rank has the last word.
        let is_first = part.rank.is_none_or(|rank| rank.rank == 0);
        let unknown_before: HashSet<_> =
            part.attributes.iter().map(|it| &it.name).filter(|&name| !overview.metadata.contains_key(name)).collect();
        for entry in &part.metadata {
            let attribute = &part.attributes[entry.attribute as usize];
            if is_first || unknown_before.contains(&attribute.name) {
                overview.metadata.insert(attribute.name.clone(), (attribute.kind, part.display(entry)));
            }
        }
    }

    fn finish(mut self, names: Names<'_>) -> Profile {
        let mut run = self.overview;
        let timeline = self.clocks.align();
        let ranks = self.programs.finish(&mut run, &timeline);
        run.processes = self.lives.processes().max(self.spawned).max(1);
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
        self.warnings.add_endings(&run, &ranks, &self.programs, self.running.len());
        if run.ending == Ending::Unknown && !self.running.is_empty() {
            run.ending = Ending::Running;
        }
        let mut sources = self.sources;
        sources.places = self.regions.places;
        let (functions, calls, samples) = self.stacks.finish(&mut sources, &self.threads, names, &mut self.warnings);
        let rank_of = |process| self.programs.rank_of(process);
        sources
            .parts
            .iter_mut()
            .for_each(|part| part.rank = rank_of(part.process).or(rank_of((part.process.0, part.name.pid))));
        let sensors = self.sensors.finish(&timeline, run.start_unix_ns);
        let mut profile = Profile {
            run,
            ranks,
            partitions: self.partitions.0.items,
            timeline,
            threads: self.threads.finish(rank_of),
            paths: self.regions.paths.items,
            functions,
            calls,
            samples,
            counters: self.counts.counters.items,
            totals: self.counts.totals,
            incomplete_totals,
            sensors,
            sources,
            gpu: self.gpus.finish(rank_of, &mut self.warnings),
            warnings: Vec::new(),
        };
        profile.run.overhead_s += self.recording_s.max(sampled_own_work_s(&profile));
        profile.warnings = self.warnings.finish(&profile, rank_of);
        profile
    }
}
