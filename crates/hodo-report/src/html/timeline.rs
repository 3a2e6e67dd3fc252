//! The timeline: a lane for each thread and GPU stream, gathered from the trace in one pass and in bounded memory.

use std::collections::BTreeSet;
use std::io;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use hodo_query::profile::{Function, Profile, Thread};
use hodo_query::trace::{ALWAYS, Actor, Edge, Operation, Process, Reading, Sample, Series, Track, Visit, Visitor};
use serde_json::{Value, json};

use super::document::short;
use super::plots::Plots;
use super::spans::{Span, Spans};
use super::table::largest;
use crate::findings::Finding;
use crate::terminal::units::{count, counted, time};
use crate::totals::{FunctionTotal, is_shown};
use crate::{Selection, gpu};

const MOST_SPANS: usize = 250_000;
const MOST_RANKS: usize = 64;
const MOST_THREADS: usize = 256;
/// Streams take lanes too, and a thread takes another after `exec`.
const MOST_LANES: usize = 512;
const MOST_DEPTH: usize = 24;

/// Where the page's tables have what spans refer to.
pub struct Rows<'a> {
    /// By path.
    pub regions: &'a HashMap<usize, usize>,
    pub functions: &'a [FunctionTotal<'a>],
    /// By the name of a GPU's work.
    pub kernels: HashMap<&'a str, u32>,
}

/// A track's rows in [`Spans`].
struct Lane {
    track: Track,
    /// By depth. A visit ends before the one around it, so the outer ones may be missing for a while.
    visits: Vec<Option<usize>>,
    /// Each detached range takes the first that is free.
    detached: Vec<usize>,
    samples: Option<usize>,
    operations: Option<usize>,
}

struct Gatherer<'a> {
    profile: &'a Profile,
    window: RangeInclusive<u64>,
    /// By path, by name, by function, and by call as far as they were needed.
    region_rows: Vec<Option<u32>>,
    kernel_rows: Vec<Option<u32>>,
    function_rows: HashMap<&'a Function, u32>,
    call_rows: HashMap<usize, Option<u32>>,
    processes: Vec<Process>,
    lanes: Vec<Lane>,
    spans: Spans,
    plots: Plots,
    visits: u64,
    too_deep: u64,
    too_crowded: u64,
    operations: u64,
}

impl Gatherer<'_> {
    fn process_name(&self, process: usize) -> String {
        let Process { rank, name, pid, .. } = &self.processes[process];
        rank.map_or_else(|| format!("{} {pid}", short(name)), |rank| format!("rank {rank}"))
    }

    /// A title, and a line below it.
    fn lane_name(&self, Track { process, actor }: &Track) -> (String, String) {
        let Profile { threads, gpu, ranks, .. } = self.profile;
        let rank = self.processes[*process].rank.filter(|_| ranks.len() > 1).map(|rank| format!("rank {rank}"));
        match (*actor, rank) {
            (Actor::Thread(it), Some(rank)) => (rank, format!("{} {}", short(&threads[it].name), threads[it].tid)),
            (Actor::Thread(it), None) => {
                let Thread { name, pid, tid, .. } = &threads[it];
                let is_one_of_several = pid == tid && self.profile.run.processes > 1;
                (short(name), format!("{} {tid}", if is_one_of_several { "process" } else { "thread" }))
            }
            (Actor::Stream(it), rank) => {
                let (stream, rank) = (gpu.streams[it], rank.map(|rank| rank + ", ").unwrap_or_default());
                let detail = stream.id.map_or("later streams".into(), |id| format!("stream {id}"));
                (format!("{rank}GPU {}", gpu.devices[stream.device].index), detail)
            }
        }
    }

    /// The lanes that have anything: ranks first, and a process's streams after its threads.
    fn describe_lanes(&self) -> Vec<Value> {
        let mut lanes: Vec<_> = self.lanes.iter().collect();
        lanes.sort_by_key(|Lane { track, .. }| {
            let Process { rank, host, pid, .. } = &self.processes[track.process];
            let place = match track.actor {
                // The kernel's numbers start again when they run out.
                Actor::Thread(it) => (None, Some(self.profile.threads[it].tid.wrapping_sub(*pid).into())),
                Actor::Stream(it) => (Some(self.profile.gpu.streams[it].device), self.profile.gpu.streams[it].id),
            };
            (rank.is_none(), *rank, host, *pid, place)
        });
        let describe = |lane: &Lane| {
            let visits = lane.visits.iter().flatten().chain(&lane.detached).map(|row| ("regions", row));
            let rows = visits.chain(lane.samples.iter().map(|row| ("functions", row)));
            let rows = rows.chain(lane.operations.iter().map(|row| ("kernels", row)));
            let rows: Vec<_> = rows.map(|(kind, row)| json!({"kind": kind, "spans": row})).collect();
            let (title, detail) = self.lane_name(&lane.track);
            (!rows.is_empty()).then(|| json!({"title": title, "detail": detail, "rows": rows}))
        };
        lanes.into_iter().filter_map(describe).collect()
    }
}

impl Visitor for Gatherer<'_> {
    fn process(&mut self, _: usize, process: &Process) -> io::Result<()> {
        self.processes.push(process.clone());
        Ok(())
    }

    fn track(&mut self, _: usize, track: &Track) -> io::Result<()> {
        let (visits, detached, samples, operations) = Default::default();
        self.lanes.push(Lane { track: track.clone(), visits, detached, samples, operations });
        Ok(())
    }

    fn series(&mut self, _: usize, series: &Series) -> io::Result<()> {
        let owner = match (&series.sensor, series.track.map(|track| self.lane_name(&self.lanes[track].track))) {
            (Some(sensor), _) => short(&format!("{} on {}", sensor.gpu, self.processes[series.process].host)),
            (None, Some((title, detail))) => format!("{title}, {detail}"),
            (None, None) => self.process_name(series.process),
        };
        self.plots.announce(series, owner);
        Ok(())
    }

    #[inline]
    fn end(&mut self, visit: &Visit) -> io::Result<()> {
        let depth = visit.depth as usize;
        self.too_deep += u64::from(depth >= MOST_DEPTH);
        if depth < MOST_DEPTH && visit.track < MOST_LANES {
            let rows = &mut self.lanes[visit.track].visits;
            rows.resize(rows.len().max(depth + 1), None);
            let row = *rows[depth].get_or_insert_with(|| self.spans.add_row());
            let (item, is_open) = (self.region_rows[visit.path], visit.end == Edge::Open);
            self.spans.push(row, Span::new(visit.begin_ns, visit.end_ns, item, is_open));
            self.visits += u64::from(visit.begin != Edge::Unmeasured);
        }
        Ok(())
    }

    fn detached(&mut self, range: &Visit) -> io::Result<()> {
        if range.track < MOST_LANES {
            let rows = &mut self.lanes[range.track].detached;
            let free = rows.iter().position(|&row| self.spans.end_ns(row) <= range.begin_ns).unwrap_or(rows.len());
            if free == rows.len() && free < MOST_DEPTH {
                rows.push(self.spans.add_row());
            }
            let span = Span::new(range.begin_ns, range.end_ns, self.region_rows[range.path], range.end == Edge::Open);
            match rows.get(free) {
                Some(&row) => self.spans.push(row, span),
                None => self.too_crowded += 1,
            }
        }
        Ok(())
    }

    /// A sample reaches back over the CPU time that it stands for.
    fn sample(&mut self, sample: &Sample) -> io::Result<()> {
        if sample.track < MOST_LANES {
            let profile = self.profile;
            let item = *self.call_rows.entry(sample.call).or_insert_with(|| {
                let call = profile.stack(sample.call).find(|call| is_shown(profile, call))?;
                self.function_rows.get(&profile.functions[call.function]).copied()
            });
            let row = *self.lanes[sample.track].samples.get_or_insert_with(|| self.spans.add_row());
            let length_ns = if profile.run.sampled_event.is_some() { 0 } else { sample.weight };
            let earliest_ns = self.spans.end_ns(row).max(*self.window.start()).min(sample.ns);
            let start_ns = sample.ns.saturating_sub(length_ns).max(earliest_ns);
            self.spans.push(row, Span::new(start_ns, sample.ns, item, false));
        }
        Ok(())
    }

    fn operation(&mut self, operation: &Operation) -> io::Result<()> {
        if operation.track < MOST_LANES {
            self.operations += 1;
            let row = *self.lanes[operation.track].operations.get_or_insert_with(|| self.spans.add_row());
            self.spans
                .push(row, Span::new(operation.begin_ns, operation.end_ns, self.kernel_rows[operation.name], false));
        }
        Ok(())
    }

    fn reading(&mut self, reading: &Reading) -> io::Result<()> {
        self.plots.add(reading);
        Ok(())
    }
}

/// Of many ranks, those that findings name and others at equal distances. Of many threads, the busiest.
fn narrow<'a>(selection: &Selection<'a>, findings: &[Finding], notes: &mut Vec<String>) -> Selection<'a> {
    let spaced = selection.ranks.iter().copied().step_by(selection.ranks.len().div_ceil(MOST_RANKS).max(1));
    let ranks: BTreeSet<_> = spaced.chain(findings.iter().filter_map(|finding| finding.rank)).collect();
    if ranks.len() < selection.ranks.len() {
        let (some, all) = (ranks.len(), count(selection.ranks.len() as u64));
        notes.push(format!(
            "It shows {some} of {all} ranks: evenly spaced, and those of findings. --rank chooses others."
        ));
    }
    let all = &selection.profile.threads;
    let mut threads = selection.threads.clone();
    threads.retain(|&thread| all[thread].rank.is_none_or(|rank| ranks.contains(&rank)));
    if threads.len() > MOST_THREADS {
        let number = count(threads.len() as u64);
        notes.push(format!("It shows the {MOST_THREADS} busiest of {number} threads. --thread chooses others."));
        let mut sampled = vec![0.0_f64; all.len()];
        selection.samples.iter().for_each(|row| sampled[row.thread] += row.weight);
        let in_regions_s = |thread: usize| selection.visits(&all[thread]).map(|it| it.exclusive_s).sum();
        let busiest = largest(threads.iter().map(|&thread| sampled[thread].max(in_regions_s(thread))), MOST_THREADS);
        threads = busiest.into_iter().map(|place| threads[place]).collect();
    }
    selection.narrowed(threads, ranks.into_iter().collect())
}

/// How much of what was counted is in the logs. A window, or a choice of lanes, leaves only the first number.
fn about(selection: &Selection<'_>, narrowed: &Selection<'_>, gatherer: &Gatherer<'_>) -> String {
    let is_whole = gatherer.window == ALWAYS
        && narrowed.threads.len() == selection.threads.len()
        && gatherer.lanes.len() <= MOST_LANES;
    let calls = selection.regions().iter().map(|region| region.calls).fold(0, u64::saturating_add);
    let operations = gpu::sum(selection.gpu_work.iter().copied()).count;
    let tally = |shown: u64, all: u64, noun: &str| match shown {
        _ if is_whole && shown < all => Some(format!("{} of {} {noun}s were logged.", count(shown), count(all))),
        0 => None,
        _ => Some(format!("{}.", counted(shown, noun, &format!("{noun}s")))),
    };
    let is_short = is_whole && (gatherer.visits + gatherer.too_deep < calls || gatherer.operations < operations);
    let cause = match selection.profile.sources.is_traced() {
        true => "The trace is incomplete: see the warnings.",
        false => "Short ones need hodo run --trace.",
    };
    let has_samples = gatherer.lanes.iter().any(|lane| lane.samples.is_some());
    let sentences = [
        tally(gatherer.visits + gatherer.too_deep, calls, "visit"),
        tally(gatherer.operations, operations, "GPU operation"),
        is_short.then(|| cause.into()),
        has_samples.then(|| "A thread's last row shows its sampled functions.".into()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The section, and its rows of spans.
pub fn gather(
    selection: &Selection<'_>,
    window: &RangeInclusive<u64>,
    findings: &[Finding],
    rows: &Rows<'_>,
    warnings: &mut Vec<String>,
) -> (Option<Value>, Vec<Vec<i64>>) {
    let (profile, mut notes) = (selection.profile, Vec::new());
    let (from_ns, to_ns) = (*window.start(), (*window.end()).min((profile.run.wall_s * 1e9).ceil() as u64));
    let mut gatherer = Gatherer {
        profile,
        window: window.clone(),
        region_rows: (0..profile.paths.len()).map(|path| rows.regions.get(&path).map(|&row| row as u32)).collect(),
        kernel_rows: profile.gpu.names.iter().map(|name| rows.kernels.get(name.as_str()).copied()).collect(),
        function_rows: rows.functions.iter().map(|total| total.function).zip(0..).collect(),
        call_rows: HashMap::default(),
        processes: Vec::new(),
        lanes: Vec::new(),
        spans: Spans::new(MOST_SPANS),
        plots: Plots::new(&(from_ns..=to_ns.max(from_ns))),
        visits: 0,
        too_deep: 0,
        too_crowded: 0,
        operations: 0,
    };
    if *window != ALWAYS {
        notes.push(
            "Only the timeline keeps to --from and --to, and cuts visits there. The rest is of the whole run.".into(),
        );
    }
    let narrowed = narrow(selection, findings, &mut notes);
    // The other sections need no logs, so a damaged one spoils only this.
    let damage = narrowed.trace(window.clone(), &mut gatherer).err();
    warnings.extend(damage.map(|cause| format!("the timeline is incomplete, since {cause}")));

    let (lanes, plots) = (gatherer.describe_lanes(), gatherer.plots.finish());
    if gatherer.spans.resolution_ns > 0 {
        let resolution = time(gatherer.spans.resolution_ns as f64 / 1e9);
        notes.push(format!(
            "Coarsened: neighbours that together last under {resolution} are merged. --from and --to show a stretch in more detail."
        ));
    }
    if gatherer.too_deep > 0 {
        let visits = counted(gatherer.too_deep, "visit", "visits");
        notes.push(format!("It lacks {visits} nested deeper than {MOST_DEPTH} levels. --region starts further in."));
    }
    if gatherer.too_crowded > 0 {
        let ranges = counted(gatherer.too_crowded, "detached range", "detached ranges");
        notes.push(format!("It lacks {ranges}: a thread has {MOST_DEPTH} rows for those. --region chooses some."));
    }
    if gatherer.lanes.len() > MOST_LANES {
        notes.push(format!("It shows the first {MOST_LANES} of {} lanes.", count(gatherer.lanes.len() as u64)));
    }
    notes.extend(gatherer.plots.are_too_many.then(|| "Some counters found no room for their plots.".into()));

    let about = about(selection, &narrowed, &gatherer);
    let section = (!lanes.is_empty() || !plots.is_empty())
        .then(|| json!({"about": about, "notes": notes, "from": from_ns, "to": to_ns, "lanes": lanes, "plots": plots}));
    (section, gatherer.spans.into_words())
}
