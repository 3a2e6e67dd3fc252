//! The rows that a recording offers. `docs/calql.md` describes them.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use hodo_format::Part;
use hodo_format::directory::{Choice, PartName, Run, Unreadable};
use hodo_format::record::{Place, Rank, Role, Sample, property};

use super::names::{Metric, Names, label};
use super::neighbours::Neighbours;
use super::samples::{Stacks, offset};
use super::{
    Columns, Filter, GpuTerms, SampleColumns, Selection, push_events, push_gpu_operations, push_gpu_totals, push_totals,
};
use crate::input::Reader;
use crate::{Attribute, Context, Entry, Error, NodeId, Properties, Query, QuerySpec, Report, Result, Type, Value};

pub(crate) const READER: Reader = Reader {
    accepts: Path::is_dir,
    read: |path, query, inputs| read(path, Choice::Newest, query, &mut inputs.warnings),
};

/// The attribute for a process's rank in `MPI_COMM_WORLD`.
pub const RANK: &str = "mpi.rank";

const COLUMNS: Columns = Columns {
    time: true,
    plain_sums: true,
    inclusive: true,
    event_info: true,
    ends_are_calls: false,
    iterations: false,
    threads: true,
    nvidia: Some(GpuTerms::Own),
    amd: Some(GpuTerms::Own),
    host_duration: None,
};

/// Hatchet renames the region of a row that has Caliper's `module#cali.sampler.pc`, so the module goes by another name.
const SAMPLE_COLUMNS: SampleColumns =
    SampleColumns { function: true, module: Some("source.module#cali.sampler.pc"), location: true, callpath: true };

const PROFILE: &str = "\
    select path, mpi.rank, sum(time.duration) as time unit sec, sum(region.count) as calls unit count \
    where path, not sample.count, not gpu.kind group by path, mpi.rank format json-split";

/// Writes every row of one run as `.cali` text. Returns what was doubtful about the recording.
pub fn export_cali(recording: &Path, run: Choice<'_>, out: impl Write) -> Result<Vec<String>> {
    export(recording, run, &QuerySpec::default(), out)
}

/// Writes the time and the calls of each region of one run as `json-split`. Returns what was doubtful about the
/// recording.
pub fn export_json_split(recording: &Path, run: Choice<'_>, out: impl Write) -> Result<Vec<String>> {
    export(recording, run, &QuerySpec::parse(PROFILE)?, out)
}

fn export(recording: &Path, run: Choice<'_>, spec: &QuerySpec, out: impl Write) -> Result<Vec<String>> {
    let (mut report, mut warnings) = (Report::new(spec, out), Vec::new());
    read(recording, run, report.query(), &mut warnings)?;
    report.finish().map(|_| warnings)
}

impl From<Unreadable> for Error {
    fn from(error: Unreadable) -> Self {
        Self::Recording(error.to_string())
    }
}

fn read(path: &Path, choice: Choice<'_>, query: &mut Query<'_>, warnings: &mut Vec<String>) -> Result<()> {
    let run = reading_order(Run::find(path, choice)?, warnings);
    read_parts(&run, 0..run.parts.len(), query, warnings)
}

/// Puts the regions before the samples, and warns of the parts that are missing.
pub(crate) fn reading_order(run: Run, warnings: &mut Vec<String>) -> Run {
    let mut run = run.oldest_first();
    warnings.extend(run.unborn.iter().map(|name| format!("process {} on {} could not record", name.pid, name.host)));
    run.parts.sort_by_key(|name| name.role != Role::Regions);
    run
}

/// Pushes the rows of some of the parts. They are read one at a time, since a run may have thousands.
pub(crate) fn read_parts(
    run: &Run,
    chosen: Range<usize>,
    query: &mut Query<'_>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut neighbours = Neighbours::new(run);
    if chosen.start == 0 {
        let first = run.parts.iter().find(|name| name.role != Role::Regions).unwrap_or(&run.parts[0]);
        describe_run(query.context_mut(), &neighbours.read(first)?.0);
    }
    for name in &run.parts[chosen] {
        let (part, live) = neighbours.read(name)?;
        let incomplete = [
            (live, "is still being written"),
            (part.losses.visits + part.losses.records > 0, "lacks visits for which there was no room"),
            (!part.lost_samples.is_empty(), "lacks some samples; `hodo report` says why"),
            (part.gpu.lost().next().is_some(), "lacks some GPU operations; `hodo report` says why"),
            (part.losses.events > 0, "lacks events for which there was no room, so its totals were read"),
        ];
        let (problems, path) = (incomplete.into_iter().filter(|it| it.0), run.directory().join(name.to_string()));
        warnings.extend(problems.map(|(_, problem)| format!("{} {problem}", path.display())));
        let origin_ns = neighbours.origin_ns(name)?;
        if name.role == Role::Regions {
            let (common, end_ns) = (describe(query.context_mut(), &part), neighbours.end_ns(name, &part, live)?);
            query.with_common(common, |query| push_regions(&part, (origin_ns, end_ns), query))?;
        } else {
            push_sampled(&part, name, origin_ns, &neighbours, query)?;
        }
    }
    Ok(())
}

/// What a sample's row needs of the regions part that it fell in.
struct Process {
    common: Vec<Entry>,
    paths: HashMap<u32, Option<NodeId>>,
}

fn push_sampled(
    part: &Part,
    name: &PartName,
    origin_ns: u64,
    neighbours: &Neighbours<'_>,
    query: &mut Query<'_>,
) -> Result<()> {
    let pid_of = |sample: &Sample| part.tasks[sample.task as usize].pid;
    let mut wanted: BTreeMap<u32, HashSet<(u32, u32)>> = BTreeMap::new();
    for sample in &part.samples {
        wanted.entry(pid_of(sample)).or_default();
        if let Some((pid, serial, node)) = region_of(part, sample) {
            wanted.entry(pid).or_default().insert((serial, node));
        }
    }
    let (mut inside, mut outside) = (HashMap::default(), HashMap::default());
    for (pid, nodes) in wanted {
        let (context, mut rank) = (query.context_mut(), None);
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_unstable();
        for outcome in neighbours.regions_of(&name.host, pid) {
            let (serial, regions) = outcome?;
            let (common, mut names) = (describe(context, &regions), Names::new(&regions, None));
            let own = nodes.iter().filter(|it| it.0 == serial && (it.1 as usize) < regions.nodes.len());
            let paths = own.map(|&(_, node)| (node, names.path(context, node))).collect();
            inside.insert((pid, serial), Process { common, paths });
            rank = regions.rank.or(rank);
        }
        let label = Entry::Node(process_label(context, part, pid));
        outside.insert(pid, rank_entry(context, rank.or(part.rank)).into_iter().chain([label]).collect::<Vec<_>>());
    }

    let mut stacks = Stacks::new(part, SAMPLE_COLUMNS);
    let weight = if part.sampled_event.is_some() { "sample.events" } else { "sample.duration.ns" };
    for sample in &part.samples {
        let place = region_of(part, sample).and_then(|(pid, serial, node)| Some((inside.get(&(pid, serial))?, node)));
        let path = place.and_then(|(process, node)| *process.paths.get(&node)?);
        let mut row = place.map_or(&outside[&pid_of(sample)], |(process, _)| &process.common).clone();
        let context = query.context_mut();
        row.extend(stacks.row(context, path, sample, true));
        row.push(offset(context, part, sample, origin_ns));
        for (name, amount) in [("sample.count", 1), (weight, sample.weight_ns)] {
            row.push(Entry::Value(Metric::amount(name, Type::UInt).define(context), amount.into()));
        }
        query.push(&row)?;
    }
    Ok(())
}

/// The process, the serial number of its regions part, and the node there.
fn region_of(part: &Part, sample: &Sample) -> Option<(u32, u32, u32)> {
    match sample.place {
        Place::Inside { serial, node } => Some((part.tasks[sample.task as usize].pid, serial, node)),
        Place::Inherited { pid, serial, node } => Some((pid, serial, node)),
        Place::Outside | Place::Unknown => None,
    }
}

/// Says what ran. Caliper's tools refuse a file without globals.
fn describe_run(context: &mut Context, first: &Part) {
    context.set_global("hodo.version", first.writer.version.as_str().into());
    context.set_global("hodo.command", first.writer.command.join(" ").as_str().into());
    context.set_global("hodo.host", first.writer.host.as_str().into());
    first.sampled_event.iter().for_each(|event| context.set_global("sample.event", event.as_str().into()));
    context.set_global("starttime.sec", (first.writer.start_unix_ns / 1_000_000_000).into());
}

fn process_label(context: &mut Context, part: &Part, pid: u32) -> NodeId {
    let host = label(context, None, "process.host", part.writer.host.as_str().into());
    label(context, Some(host), "process.id", u64::from(pid).into())
}

/// The value of `mpi.rank` for a row, as Caliper's MPI service defines it. Sets the global `mpi.world.size`.
pub fn rank_entry(context: &mut Context, rank: Option<Rank>) -> Option<Entry> {
    let Rank { rank, size } = rank?;
    size.into_iter().for_each(|size| context.set_global("mpi.world.size", Value::Int(size.into())));
    let properties = Properties(property::AS_VALUE | property::SCOPE_PROCESS | property::SKIP_EVENTS);
    Some(Entry::Value(context.define(Attribute::new(RANK, Type::Int, properties)), Value::Int(rank.into())))
}

/// Sets the globals of a process, and returns the values that all its rows share.
fn describe(context: &mut Context, part: &Part) -> Vec<Entry> {
    let mut names = Names::new(part, None);
    let mut base = process_label(context, part, part.writer.pid);
    let latest: HashMap<u32, usize> = part.metadata.iter().enumerate().map(|(at, it)| (it.attribute, at)).collect();
    for (_, entry) in part.metadata.iter().enumerate().filter(|(at, entry)| latest[&entry.attribute] == *at) {
        let (attribute, value) =
            (names.attribute(context, entry.attribute), names.value(entry.attribute, &entry.value));
        context.add_global(Entry::Value(attribute, value.clone()));
        base = context.child(Some(base), attribute, value);
    }
    rank_entry(context, part.rank).into_iter().chain([Entry::Node(base)]).collect()
}

/// A whole trace gives its events, and anything else its totals: never both, so that sums count nothing twice.
fn push_regions(part: &Part, (origin_ns, end_ns): (u64, u64), query: &mut Query<'_>) -> Result<()> {
    let latest = part.threads.iter().map(|history| history.position.time).max().unwrap_or(0);
    let selection = Selection {
        epochs: std::slice::from_ref(&(0..u32::MAX)),
        now: part.clock.instant_ticks(end_ns).max(latest),
        origin_ns,
        filter: &Filter::default(),
        keeps: &|_| true,
        shows: &|_| true,
        base: None,
        reader: None,
        closes_open: true,
        counts_inherited: false,
        columns: COLUMNS,
    };
    let is_traced = part.statistics.iter().all(|statistics| part.epochs[statistics.key.epoch as usize].traced);
    if is_traced && part.losses.events == 0 {
        push_events(part, &selection, query)?;
    } else {
        push_totals(part, &selection, query)?;
    }
    if part.gpu.losses.unlogged == 0 && part.gpu.cells.iter().all(|(key, _)| part.epochs[key.epoch as usize].traced) {
        push_gpu_operations(part, &selection, query)
    } else {
        push_gpu_totals(part, &selection, query)
    }
}
