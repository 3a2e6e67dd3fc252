//! The rows that a recording offers. `docs/calql.md` describes them.

use std::io::Write;
use std::path::Path;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::{Choice, PartName, Run, Unreadable};
use hodo_format::record::{Place, Role, Sample};

use super::names::{Metric, Names, label};
use super::samples::{Stacks, offset};
use super::{Columns, Filter, SampleColumns, Selection, push_events, push_totals};
use crate::input::Reader;
use crate::lives::Lives;
use crate::{Context, Entry, Error, NodeId, Query, QuerySpec, Report, Result, Type};

pub(crate) const READER: Reader = Reader {
    accepts: Path::is_dir,
    read: |path, query, inputs| read(path, Choice::Newest, query, &mut inputs.warnings),
};

const COLUMNS: Columns = Columns {
    time: true,
    plain_sums: true,
    inclusive: true,
    event_info: true,
    ends_are_calls: false,
    iterations: false,
    threads: true,
};

/// Hatchet renames the region of a row that has Caliper's `module#cali.sampler.pc`, so the module goes by another name.
const SAMPLE_COLUMNS: SampleColumns =
    SampleColumns { function: true, module: Some("source.module#cali.sampler.pc"), location: true, callpath: true };

const PROFILE: &str = "\
    select path, sum(time.duration) as time unit sec, sum(region.count) as calls unit count \
    where path, not sample.count group by path format json-split";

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

/// What a sample's row needs of the process that it fell in.
struct Process {
    base: NodeId,
    paths: HashMap<u32, Option<NodeId>>,
}

/// Regions parts are read one at a time, since a run may have thousands.
fn read(path: &Path, choice: Choice<'_>, query: &mut Query<'_>, warnings: &mut Vec<String>) -> Result<()> {
    let run = Run::find(path, choice)?;
    warnings.extend(run.unborn.iter().map(|name| format!("process {} on {} could not record", name.pid, name.host)));
    let mut read_part = |name: &PartName| {
        let (part, live) = run.read(name)?;
        let incomplete = [
            (live, "is still being written"),
            (part.losses.visits + part.losses.records > 0, "lacks visits for which there was no room"),
            (!part.lost_samples.is_empty(), "lacks some samples; `hodo report` says why"),
            (part.losses.events > 0, "lacks events for which there was no room, so its totals were read"),
        ];
        let problems = incomplete.into_iter().filter(|(applies, _)| *applies);
        warnings.extend(problems.map(|(_, problem)| format!("{} {problem}", path.join(name.to_string()).display())));
        Ok::<_, Error>((part, live))
    };
    let (regions, samplers): (Vec<_>, Vec<_>) = run.parts.iter().partition(|name| name.role == Role::Regions);
    let samplers = samplers.into_iter().map(|name| Ok(read_part(name)?.0)).collect::<Result<Vec<Part>>>()?;
    let mut lives = Lives::default();
    samplers.iter().for_each(|part| lives.note(part));
    let mut origins: HashMap<String, u64> = HashMap::default();
    let mut origin = |part: &Part| *origins.entry(part.writer.host.clone()).or_insert(part.writer.start_ns);
    samplers.iter().for_each(|part| _ = origin(part));

    let mut samples: HashMap<_, Vec<_>> = HashMap::default();
    for part in &samplers {
        for sample in &part.samples {
            if let Some((pid, serial, node)) = region_of(part, sample) {
                samples.entry((part.writer.host.as_str(), pid, serial)).or_default().push(node);
            }
        }
    }
    samplers.first().inspect(|first| describe_run(query.context_mut(), first));
    let mut processes = HashMap::default();
    for name in regions {
        let (part, live) = read_part(name)?;
        if samplers.is_empty() && processes.is_empty() {
            describe_run(query.context_mut(), &part);
        }
        let base = describe(query.context_mut(), &part);
        push_regions(&part, base, (origin(&part), lives.until(&part, live).ns), query)?;
        let key = (name.host.as_str(), name.pid, name.serial);
        let mut names = Names::new(&part, Some(base));
        let nodes = samples.get(&key).into_iter().flatten().copied().filter(|&node| (node as usize) < part.nodes.len());
        let paths = nodes.map(|node| (node, names.path(query.context_mut(), node))).collect();
        processes.insert(key, Process { base, paths });
    }

    for part in &samplers {
        let (mut stacks, origin_ns) = (Stacks::new(part, SAMPLE_COLUMNS), origin(part));
        let weight = if part.sampled_event.is_some() { "sample.events" } else { "sample.duration.ns" };
        for sample in &part.samples {
            let (context, pid) = (query.context_mut(), part.tasks[sample.task as usize].pid);
            let inside = |(pid, serial, node)| {
                let process = processes.get(&(part.writer.host.as_str(), pid, serial))?;
                process.paths.get(&node).copied().flatten().or(Some(process.base))
            };
            let path = region_of(part, sample).and_then(inside);
            let path = path.unwrap_or_else(|| process_label(context, part, pid));
            let mut row = stacks.row(context, Some(path), sample, true);
            row.push(offset(context, part, sample, origin_ns));
            for (name, amount) in [("sample.count", 1), (weight, sample.weight_ns)] {
                row.push(Entry::Value(Metric::amount(name, Type::UInt).define(context), amount.into()));
            }
            query.push(&row)?;
        }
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

/// Sets the globals of a process, and returns the values that all its rows share.
fn describe(context: &mut Context, part: &Part) -> NodeId {
    let mut names = Names::new(part, None);
    let mut base = process_label(context, part, part.writer.pid);
    let latest: HashMap<u32, usize> = part.metadata.iter().enumerate().map(|(at, it)| (it.attribute, at)).collect();
    for (_, entry) in part.metadata.iter().enumerate().filter(|(at, entry)| latest[&entry.attribute] == *at) {
        let (attribute, value) =
            (names.attribute(context, entry.attribute), names.value(entry.attribute, &entry.value));
        context.add_global(Entry::Value(attribute, value.clone()));
        base = context.child(Some(base), attribute, value);
    }
    base
}

/// A whole trace gives its events, and anything else its totals: never both, so that sums count nothing twice.
fn push_regions(part: &Part, base: NodeId, (origin_ns, end_ns): (u64, u64), query: &mut Query<'_>) -> Result<()> {
    let latest = part.threads.iter().map(|history| history.position.time).max().unwrap_or(0);
    let selection = Selection {
        epochs: std::slice::from_ref(&(0..u32::MAX)),
        now: part.clock.instant_ticks(end_ns).max(latest),
        origin_ns,
        filter: &Filter::default(),
        keeps: &|_| true,
        shows: &|_| true,
        base: Some(base),
        reader: None,
        closes_open: true,
        counts_inherited: false,
        columns: COLUMNS,
    };
    let is_traced = part.statistics.iter().all(|statistics| part.epochs[statistics.key.epoch as usize].traced);
    if is_traced && part.losses.events == 0 {
        push_events(part, &selection, query)
    } else {
        push_totals(part, &selection, query)
    }
}
