//! Rows like those of Caliper's trace service, from a part's log. Each shows the moment just before its event.

use hodo_format::Part;
use hodo_format::log::{Event, Note};
use hodo_format::record::{self, ROOT};

use super::Selection;
use super::filter::Verdict;
use super::names::{Edge, Labels, Metric, Names, is_iteration, thread_label};
use super::windows::Windows;
use crate::engine::Stencil;
use crate::{AttributeId, Context, Entry, NodeId, Query, Result, Value};

/// The attribute with which a snapshot names the one channel that it is for.
pub const ADDRESSEE: &str = "snapshot.channel";

/// Pushes one row for each event, in time order within each thread.
pub fn push_events(part: &Part, selection: &Selection<'_>, query: &mut Query<'_>) -> Result<()> {
    let mut replay = Replay::new(part, selection, query.context_mut());
    let mut threads: Vec<Thread> =
        part.threads.iter().map(|it| replay.start(query.context_mut(), &it.thread)).collect();
    part.read_log(|thread, time, event| replay.follow(query, &mut threads[thread as usize], time, event))?;
    for (thread, history) in threads.iter_mut().zip(&part.threads) {
        let end = if history.ended { history.position.time } else { selection.now };
        while (selection.closes_open || history.ended) && !thread.open.is_empty() {
            replay.leave(query, thread, end)?;
        }
    }
    Ok(())
}

struct Visit {
    node: u32,
    /// Unknown if it began before measuring.
    since: Option<u64>,
}

struct Variable {
    entry: record::Entry,
    since: Option<u64>,
}

#[derive(Default)]
struct Thread {
    open: Vec<Visit>,
    variables: Vec<Variable>,
    label: Option<NodeId>,
    labels: Labels,
    /// Differs from that of any other labels, of any thread.
    labels_version: u64,
    /// The measured nanoseconds up to its previous row.
    previous_ns: u64,
}

impl Thread {
    fn node(&self) -> u32 {
        self.open.last().map_or(ROOT, |visit| visit.node)
    }
}

/// What the row of an end says beyond that of a begin.
#[derive(Clone, Copy, Default)]
struct Ending {
    is_call: bool,
    is_iteration: bool,
    since: Option<u64>,
}

/// In nanoseconds.
#[derive(Clone, Copy)]
struct Times {
    offset: u64,
    duration: u64,
    /// That of the visit that ends.
    length: Option<u64>,
}

/// What, beside their times, tells apart the rows of one node's begins, or of its ends.
#[derive(Clone, Copy, PartialEq)]
struct Look {
    labels: u64,
    is_call: bool,
    has_length: bool,
}

/// The fraction bits of [`Replay::tick_ns`].
const FRACTION_BITS: u32 = 48;

struct Replay<'a> {
    part: &'a Part,
    selection: &'a Selection<'a>,
    windows: Windows,
    verdicts: Vec<Verdict>,
    names: Names<'a>,
    /// Two for each node: the paths of its begin and its end, once they are made.
    paths: Vec<Option<Option<NodeId>>>,
    /// Likewise: their latest rows.
    stencils: Vec<(Option<Look>, Stencil)>,
    labels_version: u64,
    /// The length of a tick, in fixed point: converting to a float and back would take longer than writing a row.
    tick_ns: u64,
    /// The ticks from which offsets count.
    origin: u64,
    calls: AttributeId,
    /// The offset and the duration.
    time: Option<(AttributeId, AttributeId)>,
    seconds: Option<AttributeId>,
    inclusive: Option<AttributeId>,
    row: Vec<Entry>,
}

impl<'a> Replay<'a> {
    fn new(part: &'a Part, selection: &'a Selection<'a>, context: &mut Context) -> Self {
        let columns = selection.columns;
        Self {
            part,
            selection,
            windows: Windows::new(part, selection),
            verdicts: selection.filter.judge(part),
            names: Names::new(part, selection.base),
            paths: vec![None; 2 * part.nodes.len()],
            stencils: (0..2 * part.nodes.len()).map(|_| Default::default()).collect(),
            labels_version: 0,
            tick_ns: part.clock.length_ns(1 << FRACTION_BITS) as u64,
            origin: part.clock.instant_ticks(selection.origin_ns),
            calls: Metric::CALLS.define(context),
            time: columns.time.then(|| (Metric::OFFSET.define(context), Metric::DURATION.define(context))),
            seconds: columns.plain_sums.then(|| Metric::SECONDS.define(context)),
            inclusive: columns.inclusive.then(|| Metric::INCLUSIVE.define(context)),
            row: Vec::new(),
        }
    }

    fn start(&mut self, context: &mut Context, thread: &record::Thread) -> Thread {
        let label =
            self.selection.columns.threads.then(|| thread_label(context, None, self.part.writer.pid, thread.tid));
        let previous_ns = self.ns(self.windows.locate(thread.start).0);
        self.labels_version += 1;
        Thread {
            label,
            labels: Labels { chain: label, direct: Vec::new() },
            labels_version: self.labels_version,
            previous_ns,
            ..Thread::default()
        }
    }

    #[inline]
    fn ns(&self, ticks: u64) -> u64 {
        ((u128::from(ticks) * u128::from(self.tick_ns)) >> FRACTION_BITS) as u64
    }

    #[inline(always)]
    fn follow(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64, event: Event<'_>) -> Result<()> {
        match event {
            Event::Enter(node) => {
                thread.open.push(Visit { node, since: Some(time) });
                self.push_visit(query, thread, time, node, Edge::Begin, Ending::default())
            }
            Event::Leave => self.leave(query, thread, time),
            Event::Note(note) => self.follow_note(query, thread, time, note),
        }
    }

    #[inline(always)]
    fn leave(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64) -> Result<()> {
        let Some(Visit { node, since }) = thread.open.pop() else { return Ok(()) };
        let ending = Ending { is_call: since.is_some() || self.selection.counts_inherited, is_iteration: false, since };
        self.push_visit(query, thread, time, node, Edge::End, ending)
    }

    #[inline(always)]
    fn push_visit(
        &mut self,
        query: &mut Query<'_>,
        thread: &mut Thread,
        time: u64,
        node: u32,
        edge: Edge,
        ending: Ending,
    ) -> Result<()> {
        if !self.verdicts[node as usize].counts {
            return Ok(());
        }
        let Some(times) = self.measure(thread, time, ending) else { return Ok(()) };
        let look = Look { labels: thread.labels_version, is_call: ending.is_call, has_length: times.length.is_some() };
        let place = 2 * node as usize + usize::from(edge == Edge::End);
        // Seconds are no whole numbers, so such a row is made each time.
        if self.stencils[place].0 != Some(look) || self.seconds.is_some() {
            self.cut_stencil(query.context_mut(), thread, (node, edge, place), look, times);
        }
        let numbers = [times.offset, times.duration, times.length.unwrap_or(0)];
        let count = if self.time.is_some() { 2 + usize::from(look.has_length) } else { 0 };
        query.push_numbers(&mut self.stencils[place].1, &numbers[..count])
    }

    #[inline(never)]
    fn cut_stencil(
        &mut self,
        context: &mut Context,
        thread: &Thread,
        (node, edge, place): (u32, Edge, usize),
        look: Look,
        times: Times,
    ) {
        let named = self.selection.columns.event_info;
        let path = *self.paths[place].get_or_insert_with(|| self.names.event(context, node, edge, named));
        self.row.clear();
        self.row.extend(path.map(Entry::Node));
        thread.labels.append_to(&mut self.row);
        self.append_metrics(look.is_call, times);
        let (known, stencil) = &mut self.stencils[place];
        *known = Some(look);
        stencil.reset().append(&mut self.row);
    }

    /// Nothing if the time is not selected.
    #[inline(always)]
    fn measure(&self, thread: &mut Thread, time: u64, ending: Ending) -> Option<Times> {
        let measured_ns = |time| Some(self.windows.locate(time)).filter(|it| it.1).map(|(ticks, _)| self.ns(ticks));
        let now_ns = measured_ns(time)?;
        let since = ending.since.filter(|_| self.inclusive.is_some() || ending.is_iteration);
        Some(Times {
            offset: self.ns(time.saturating_sub(self.origin)),
            duration: now_ns.saturating_sub(std::mem::replace(&mut thread.previous_ns, now_ns)),
            length: since.and_then(measured_ns).map(|begin_ns| now_ns.saturating_sub(begin_ns)),
        })
    }

    /// The times that are whole numbers come last, where a stencil expects them.
    fn append_metrics(&mut self, is_call: bool, times: Times) {
        self.row.extend(is_call.then_some(Entry::Value(self.calls, Value::UInt(1))));
        self.row.extend(self.seconds.map(|id| Entry::Value(id, Value::Double(times.duration as f64 / 1e9))));
        if let Some((offset, duration)) = self.time {
            self.row.push(Entry::Value(offset, Value::UInt(times.offset)));
            self.row.push(Entry::Value(duration, Value::UInt(times.duration)));
            self.row.extend(self.inclusive.zip(times.length).map(|(id, ns)| Entry::Value(id, Value::UInt(ns))));
        }
    }

    /// Completes the row with its metrics, and pushes it if its time is selected.
    fn push_row(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64, ending: Ending) -> Result<()> {
        let Some(times) = self.measure(thread, time, ending) else { return Ok(()) };
        self.append_metrics(ending.is_call, times);
        if let Some(ns) = times.length.filter(|_| ending.is_iteration) {
            self.row.push(Entry::Value(Metric::ITERATION.define(query.context_mut()), Value::UInt(ns)));
        }
        query.push(&self.row)
    }

    #[inline(never)]
    fn follow_note(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64, note: Note<'_>) -> Result<()> {
        let top = |thread: &Thread, id| thread.variables.iter().rposition(|known| known.entry.attribute == id);
        let variable = |id, value: &[u8]| Variable {
            entry: record::Entry { attribute: id, value: value.into() },
            since: Some(time),
        };
        match note {
            Note::Switch { .. } => return Ok(()),
            Note::Resume(node) => thread.open.push(Visit { node, since: None }),
            Note::Suspend => thread.open.clear(),
            Note::Mark(entries) => return self.push_mark(query, thread, time, &entries),
            Note::Context(entries) => {
                let since = |entry: &_| thread.variables.iter().find(|known| known.entry == *entry)?.since;
                thread.variables = entries.into_iter().map(|entry| Variable { since: since(&entry), entry }).collect();
            }
            Note::Push(id, value) => {
                let new = variable(id, value);
                self.push_change(query, thread, time, Edge::Begin, &new)?;
                thread.variables.push(new);
            }
            Note::Set(id, value) => {
                let new = variable(id, value);
                self.push_change(query, thread, time, Edge::Set, &new)?;
                match top(thread, id) {
                    Some(index) => thread.variables[index] = new,
                    None => thread.variables.push(new),
                }
            }
            Note::Pop(id) => {
                let Some(index) = top(thread, id) else { return Ok(()) };
                let old = thread.variables.remove(index);
                self.push_change(query, thread, time, Edge::End, &old)?;
            }
        }
        self.labels_version += 1;
        (thread.labels.chain, thread.labels_version) = (thread.label, self.labels_version);
        thread.labels.direct.clear();
        for Variable { entry, .. } in &thread.variables {
            self.names.add(query.context_mut(), &mut thread.labels, entry.attribute, &entry.value);
        }
        Ok(())
    }

    fn push_change(
        &mut self,
        query: &mut Query<'_>,
        thread: &mut Thread,
        time: u64,
        edge: Edge,
        variable: &Variable,
    ) -> Result<()> {
        let (record::Entry { attribute: id, value }, columns) = (&variable.entry, self.selection.columns);
        let admitted = self.selection.filter.admits(&self.part.attributes[*id as usize], Some(value));
        if !admitted || !self.verdicts[thread.node() as usize].in_branch {
            return Ok(());
        }
        let context = query.context_mut();
        let mut labels = thread.labels.clone();
        if columns.event_info {
            let event = self.names.edge(context, *id, edge);
            labels.add(context, event, self.names.value(*id, value));
        }
        let is_iteration = columns.iterations && is_iteration(self.part, *id);
        let ending = Ending { is_call: columns.ends_are_calls, is_iteration, since: variable.since };
        self.begin_row(context, thread, &labels);
        self.push_row(query, thread, time, if edge == Edge::End { ending } else { Ending::default() })
    }

    fn push_mark(
        &mut self,
        query: &mut Query<'_>,
        thread: &mut Thread,
        time: u64,
        extra: &[record::Entry],
    ) -> Result<()> {
        let mut labels = thread.labels.clone();
        for record::Entry { attribute, value } in extra {
            if self.part.attributes[*attribute as usize].name != ADDRESSEE {
                self.names.add(query.context_mut(), &mut labels, *attribute, value);
            } else if self.selection.reader.is_some_and(|reader| reader.to_le_bytes() != value[..]) {
                return Ok(());
            }
        }
        self.begin_row(query.context_mut(), thread, &labels);
        self.push_row(query, thread, time, Ending::default())
    }

    fn begin_row(&mut self, context: &mut Context, thread: &Thread, labels: &Labels) {
        self.row.clear();
        self.row.extend(self.names.path(context, thread.node()).map(Entry::Node));
        labels.append_to(&mut self.row);
    }
}
