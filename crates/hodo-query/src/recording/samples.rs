//! Rows like those of Caliper's sampler, callpath and symbollookup services.

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::record::{Code, Location, Place, ROOT, Sample};

use super::Selection;
use super::names::{Metric, Names, label, thread_label};
use super::windows::Windows;
use crate::{Context, Entry, NodeId, Query, Result, Type, Value};

/// Caliper's word for code without a name.
const UNKNOWN: &str = "UNKNOWN";

/// What the rows of samples say about the code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SampleColumns {
    /// `source.function#cali.sampler.pc`.
    pub function: bool,
    /// The attribute that names the file of code, if one does.
    pub module: Option<&'static str>,
    /// `sourceloc#cali.sampler.pc`.
    pub location: bool,
    /// `source.function#callpath.address`.
    pub callpath: bool,
}

/// Pushes one row for each `period_ns` of sampled CPU time, whatever period the sampler achieved, so that a count of
/// rows can be scaled to time. `regions` is the part of the one process that `samples` is about.
pub fn push_samples(
    samples: &Part,
    regions: &Part,
    selection: &Selection<'_>,
    (columns, period_ns): (SampleColumns, u64),
    query: &mut Query<'_>,
) -> Result<()> {
    let (mut stacks, mut names) = (Stacks::new(samples, columns), Names::of(regions, selection));
    let windows = Windows::new(regions, selection);
    let period_ns = period_ns.max(1);
    let mut owed_ns = vec![period_ns / 2; samples.tasks.len()];
    for sample in &samples.samples {
        if !windows.locate(regions.clock.instant_ticks(samples.sample_ns(sample))).1 {
            continue;
        }
        let context = query.context_mut();
        let path = names.path(context, node_in(regions, sample));
        let mut row = stacks.row(context, path, sample, selection.columns.threads);
        if selection.columns.time {
            row.push(offset(context, samples, sample, selection.origin_ns));
        }
        // Events, where there are any, already account for all the time.
        if selection.columns.time && selection.filter.silent {
            row.push(Entry::Value(Metric::DURATION.define(context), period_ns.into()));
        }
        let owed = &mut owed_ns[sample.task as usize];
        *owed += sample.weight_ns;
        (0..*owed / period_ns).try_for_each(|_| query.push(&row))?;
        *owed %= period_ns;
    }
    Ok(())
}

pub(super) fn node_in(regions: &Part, sample: &Sample) -> u32 {
    match sample.place {
        Place::Inside { node, .. } if (node as usize) < regions.nodes.len() => node,
        _ => ROOT,
    }
}

pub(super) fn offset(context: &mut Context, part: &Part, sample: &Sample, origin_ns: u64) -> Entry {
    Entry::Value(Metric::OFFSET.define(context), part.sample_ns(sample).saturating_sub(origin_ns).into())
}

/// Names the stacks of one part's samples.
pub(super) struct Stacks<'a> {
    part: &'a Part,
    columns: SampleColumns,
    symbols: HashMap<Code, &'a [Location]>,
    /// By frame and thread.
    chains: HashMap<(u32, Option<u32>), Option<NodeId>>,
}

impl<'a> Stacks<'a> {
    pub(super) fn new(part: &'a Part, columns: SampleColumns) -> Self {
        let symbols = part.symbols.iter().map(|symbol| (symbol.code, &symbol.locations[..])).collect();
        Self { part, columns, symbols, chains: HashMap::default() }
    }

    pub(super) fn row(
        &mut self,
        context: &mut Context,
        path: Option<NodeId>,
        sample: &Sample,
        threads: bool,
    ) -> Vec<Entry> {
        let key = (sample.frame, threads.then_some(sample.task));
        let chain = self.chains.get(&key).copied().unwrap_or_else(|| self.chain(context, key));
        self.chains.insert(key, chain);
        let mut row: Vec<Entry> = [path, chain].into_iter().flatten().map(Entry::Node).collect();
        let address = self.part.frames[sample.frame as usize].code.map(|code| Value::Address(code.address));
        row.extend(address.map(|it| Entry::Value(Metric::label("cali.sampler.pc", Type::Addr).define(context), it)));
        row
    }

    fn locations(&self, code: Option<Code>) -> &'a [Location] {
        code.and_then(|code| self.symbols.get(&code).copied()).unwrap_or_default()
    }

    /// As in Caliper, inlined code goes by the function that holds it.
    fn function(&self, code: Option<Code>) -> Value {
        self.locations(code).last().map_or(UNKNOWN, |at| &self.part.texts[at.function as usize]).into()
    }

    fn chain(&self, context: &mut Context, (frame, task): (u32, Option<u32>)) -> Option<NodeId> {
        let Self { part, columns, .. } = *self;
        let code = part.frames[frame as usize].code;
        let task = task.map(|task| &part.tasks[task as usize]);
        let mut chain = task.map(|task| thread_label(context, None, task.pid, task.tid));
        let mut add = |name: &str, value: Value| chain = Some(label(context, chain, name, value));
        if let Some(name) = columns.module {
            add(name, code.and_then(|code| code.module).map_or(UNKNOWN, |it| &part.modules[it as usize].path).into());
        }
        if columns.function {
            add("source.function#cali.sampler.pc", self.function(code));
        }
        if columns.location {
            let at = self.locations(code).first();
            let file = at.and_then(|at| at.file).map_or(UNKNOWN, |file| &part.texts[file as usize]);
            add("sourceloc#cali.sampler.pc", format!("{file}:{}", at.and_then(|at| at.line).unwrap_or(0)).into());
        }
        if columns.callpath {
            let callers = std::iter::successors(Some(frame), |&frame| Some(part.frames[frame as usize].parent));
            let frames: Vec<u32> = callers.take_while(|&frame| frame != ROOT).collect();
            for &frame in frames.iter().rev() {
                add("source.function#callpath.address", self.function(part.frames[frame as usize].code));
            }
        }
        chain
    }
}
