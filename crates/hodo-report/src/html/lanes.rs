//! A lane for each thread and GPU stream, gathered from the trace in one pass and in bounded memory.

use std::io;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use hodo_query::profile::{Function, Profile, Thread};
use hodo_query::trace::{Actor, Edge, Operation, Process, Reading, Sample, Series, Track, Visit, Visitor};
use serde_json::{Value, json};

use super::document::short;
use super::plots::Plots;
use super::spans::{Span, Spans};
use crate::totals::{FunctionTotal, is_shown};

const MOST_SPANS: usize = 250_000;
/// Streams take lanes too, and a thread takes another after `exec`.
pub const MOST_LANES: usize = 512;
pub const MOST_DEPTH: usize = 24;

/// Where the page's tables have what spans refer to.
pub struct Rows<'a> {
    /// By path.
    pub regions: &'a HashMap<usize, usize>,
    pub functions: &'a [FunctionTotal<'a>],
    /// By the name of a GPU's work.
    pub kernels: HashMap<&'a str, u32>,
}

/// A track's rows in [`Spans`].
pub struct Lane {
    track: Track,
    /// By depth. A visit ends before the one around it, so the outer ones may be missing for a while.
    visits: Vec<Option<usize>>,
    /// Each detached range takes the first that is free.
    detached: Vec<usize>,
    pub samples: Option<usize>,
    operations: Option<usize>,
}

pub struct Gatherer<'a> {
    profile: &'a Profile,
    pub window: RangeInclusive<u64>,
    /// By path, by name, by function, and by call as far as they were needed.
    region_rows: Vec<Option<u32>>,
    kernel_rows: Vec<Option<u32>>,
    function_rows: HashMap<&'a Function, u32>,
    call_rows: HashMap<usize, Option<u32>>,
    processes: Vec<Process>,
    pub lanes: Vec<Lane>,
    pub spans: Spans,
    pub plots: Plots,
    pub visits: u64,
    pub too_deep: u64,
    pub too_crowded: u64,
    pub operations: u64,
}

impl<'a> Gatherer<'a> {
    /// `plotted` is the part of the window in which the run went on.
    pub fn new(
        profile: &'a Profile,
        rows: &Rows<'a>,
        window: &RangeInclusive<u64>,
        plotted: &RangeInclusive<u64>,
    ) -> Self {
        Self {
            profile,
            window: window.clone(),
            region_rows: (0..profile.paths.len()).map(|path| rows.regions.get(&path).map(|&row| row as u32)).collect(),
            kernel_rows: profile.gpu.names.iter().map(|name| rows.kernels.get(name.as_str()).copied()).collect(),
            function_rows: rows.functions.iter().map(|total| total.function).zip(0..).collect(),
            call_rows: HashMap::default(),
            processes: Vec::new(),
            lanes: Vec::new(),
            spans: Spans::new(MOST_SPANS),
            plots: Plots::new(plotted),
            visits: 0,
            too_deep: 0,
            too_crowded: 0,
            operations: 0,
        }
    }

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
    pub fn describe_lanes(&self) -> Vec<Value> {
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
