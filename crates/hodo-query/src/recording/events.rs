//! Rows like those of Caliper's trace service, from a part's log. Each shows the moment just before its event.

use hodo_format::Part;
use hodo_format::counter::Count;
use hodo_format::log::{Event, Note};
use hodo_format::record::{self, ROOT};
use smallvec::SmallVec;

use super::Selection;
use super::filter::Verdict;
use super::names::{Edge, Labels, Metric, Names, is_iteration, thread_label};
use super::windows::Windows;
use crate::engine::Stencil;
use crate::{AttributeId, Context, Entry, NodeId, Query, Result, Type, Value};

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
    attribute: u32,
    value: SmallVec<[u8; 16]>,
    since: Option<u64>,
}

#[derive(Default)]
struct Thread {
    open: Vec<Visit>,
    variables: Vec<Variable>,
    label: Option<NodeId>,
    labels: Labels,
    /// The measured nanoseconds up to its previous row.
    previous_ns: u64,
    /// What its counters have counted since then.
    counts: Vec<(AttributeId, Count)>,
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

/// The most direct values that the rows of a stencil have beside their metrics.
const MOST_DIRECT: usize = 3;
/// For a node's begins and ends, and for the begins and ends of values inside it.
const STENCILS_PER_NODE: usize = 4;

/// What, beside their numbers, tells apart the rows that share a place among the stencils.
#[derive(Clone, Copy, PartialEq)]
struct Look {
    chain: Option<NodeId>,
    direct: [Option<AttributeId>; MOST_DIRECT],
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
    /// See [`STENCILS_PER_NODE`]: each with the look of the rows that it stands for.
    stencils: Vec<Option<Box<(Look, Stencil)>>>,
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
            names: Names::of(part, selection),
            stencils: (0..STENCILS_PER_NODE * part.nodes.len()).map(|_| None).collect(),
            tick_ns: part.clock.length_ns(1 << FRACTION_BITS) as u64,
            origin: part.clock.instant_ticks(selection.origin_ns),
            calls: Metric::CALLS.define(context),
            time: columns.time.then(|| (Metric::OFFSET.define(context), Metric::DURATION.define(context))),
            seconds: columns.plain_sums.then(|| Metric::SECONDS.define(context)),
            inclusive: columns.inclusive.then(|| Metric::INCLUSIVE.define(context)),
            row: Vec::new(),
        }
    }

    fn start(&self, context: &mut Context, thread: &record::Thread) -> Thread {
        let label =
            self.selection.columns.threads.then(|| thread_label(context, None, self.part.writer.pid, thread.tid));
        let previous_ns = self.ns(self.windows.locate(thread.start).0);
        Thread { label, labels: Labels { chain: label, direct: Vec::new() }, previous_ns, ..Thread::default() }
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
        let named = self.selection.columns.event_info;
        let path = |names: &mut Names<'_>, context: &mut Context| names.event(context, node, edge, named);
        let place = STENCILS_PER_NODE * node as usize + usize::from(edge == Edge::End);
        self.push_like(query, (place, path), thread, ending, times)
    }

    /// Pushes a row, from the stencil at `place` if all its direct values are whole numbers.
    #[inline(always)]
    fn push_like(
        &mut self,
        query: &mut Query<'_>,
        (place, path): (usize, impl FnOnce(&mut Names<'_>, &mut Context) -> Option<NodeId>),
        Thread { labels, counts, .. }: &mut Thread,
        ending: Ending,
        times: Times,
    ) -> Result<()> {
        let has_length = self.time.is_some() && self.inclusive.is_some() && times.length.is_some();
        let mut look = Look { chain: labels.chain, direct: [None; MOST_DIRECT], is_call: ending.is_call, has_length };
        let (mut numbers, mut count) = ([0; MOST_DIRECT + 4], 0);
        for (entry, slot) in labels.direct.iter().zip(&mut look.direct) {
            if let Entry::Value(id, value @ (Value::UInt(_) | Value::Int(0..))) = entry {
                (*slot, numbers[count]) = (Some(*id), value.bits());
                count += 1;
            }
        }
        let fits = count == labels.direct.len() && self.seconds.is_none() && !ending.is_iteration && counts.is_empty();
        let timed = self.time.is_some();
        let length = times.length.unwrap_or(0);
        for (present, number) in
            [(look.is_call, 1), (timed, times.offset), (timed, times.duration), (has_length, length)]
        {
            numbers[count] = number;
            count += usize::from(present);
        }
        if let Some((_, stencil)) = self.stencils[place].as_deref_mut().filter(|(known, _)| fits && *known == look) {
            return query.push_numbers(stencil, &numbers[..count]);
        }
        let path = path(&mut self.names, query.context_mut());
        self.push_row(query, path, (labels, counts), ending, times)?;
        if fits {
            self.stencils[place] = Some(Box::new((look, Stencil::new(self.row.clone()))));
        }
        Ok(())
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

    #[inline(never)]
    fn push_row(
        &mut self,
        query: &mut Query<'_>,
        path: Option<NodeId>,
        (labels, counts): (&Labels, &mut Vec<(AttributeId, Count)>),
        ending: Ending,
        times: Times,
    ) -> Result<()> {
        self.row.clear();
        self.row.extend(path.map(Entry::Node));
        labels.append_to(&mut self.row);
        self.row.extend(ending.is_call.then_some(Entry::Value(self.calls, Value::UInt(1))));
        if let Some((offset, duration)) = self.time {
            self.row.push(Entry::Value(offset, Value::UInt(times.offset)));
            self.row.push(Entry::Value(duration, Value::UInt(times.duration)));
            self.row.extend(self.inclusive.zip(times.length).map(|(id, ns)| Entry::Value(id, Value::UInt(ns))));
        }
        self.row.extend(self.seconds.map(|id| Entry::Value(id, Value::Double(times.duration as f64 / 1e9))));
        if let Some(ns) = times.length.filter(|_| ending.is_iteration) {
            self.row.push(Entry::Value(Metric::ITERATION.define(query.context_mut()), Value::UInt(ns)));
        }
        // The time of a counter that got no turn waits for the next row in which it has one.
        counts.retain(|&(id, count)| count.estimate().map(|sum| self.row.push(Entry::Value(id, sum.into()))).is_none());
        query.push(&self.row)
    }

    #[inline(never)]
    fn follow_note(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64, note: Note<'_>) -> Result<()> {
        let top = |thread: &Thread, id| thread.variables.iter().rposition(|known| known.attribute == id);
        let variable =
            |attribute, value: &[u8]| Variable { attribute, value: SmallVec::from_slice(value), since: Some(time) };
        match note {
            Note::Switch { .. } | Note::Message(_) | Note::Detached(_) => return Ok(()),
            Note::Resume(node) => thread.open.push(Visit { node, since: None }),
            Note::Suspend => thread.open.clear(),
            Note::Counts(epoch, counts) => {
                self.add_counts(query.context_mut(), thread, epoch, counts);
                return Ok(());
            }
            Note::Mark(entries) => return self.push_mark(query, thread, time, &entries),
            Note::Context(entries) => {
                let renew = |record::Entry { attribute, value }: &record::Entry| {
                    let known =
                        thread.variables.iter().find(|it| it.attribute == *attribute && it.value[..] == value[..]);
                    Variable { since: known.and_then(|known| known.since), ..variable(*attribute, value) }
                };
                thread.variables = entries.iter().map(renew).collect();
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
        thread.labels.chain = thread.label;
        thread.labels.direct.clear();
        for Variable { attribute, value, .. } in &thread.variables {
            self.names.add(query.context_mut(), &mut thread.labels, *attribute, value);
        }
        Ok(())
    }

    fn add_counts(&self, context: &mut Context, thread: &mut Thread, epoch: u32, counts: Vec<Count>) {
        let all = self.part.epochs[epoch as usize].counters.iter().zip(counts);
        for (counter, count) in
            all.filter(|(it, _)| self.selection.has_epoch(epoch) && (self.selection.shows)(&it.name))
        {
            if counter.is_level && count.estimate().is_none() {
                continue;
            }
            let id = Metric::amount(&counter.name, Type::UInt).define(context);
            match thread.counts.iter_mut().find(|(known, _)| *known == id) {
                Some((_, known)) => *known = counter.join(*known, count),
                None => thread.counts.push((id, count)),
            }
        }
    }

    /// Adds the event to the thread's labels, which the change outdates anyway.
    fn push_change(
        &mut self,
        query: &mut Query<'_>,
        thread: &mut Thread,
        time: u64,
        edge: Edge,
        variable: &Variable,
    ) -> Result<()> {
        let (Variable { attribute: id, value, since }, columns, node) =
            (variable, self.selection.columns, thread.node());
        let admitted = self.selection.filter.admits(&self.part.attributes[*id as usize], Some(value));
        let is_iteration = columns.iterations && is_iteration(self.part, *id);
        let ending = Ending { is_call: columns.ends_are_calls, is_iteration, since: *since };
        let ending = if edge == Edge::End { ending } else { Ending::default() };
        let counts = admitted && self.verdicts[node as usize].in_branch;
        let Some(times) = counts.then(|| self.measure(thread, time, ending)).flatten() else { return Ok(()) };
        if columns.event_info {
            let event = self.names.edge(query.context_mut(), *id, edge);
            thread.labels.add(query.context_mut(), event, self.names.value(*id, value));
        }
        let path = |names: &mut Names<'_>, context: &mut Context| names.path(context, node);
        let place = STENCILS_PER_NODE * node as usize + 2 + usize::from(edge == Edge::End);
        self.push_like(query, (place, path), thread, ending, times)
    }

    fn push_mark(
        &mut self,
        query: &mut Query<'_>,
        thread: &mut Thread,
        time: u64,
        extra: &[record::Entry],
    ) -> Result<()> {
        if extra.iter().any(|entry| self.selection.filter.disowns_message(self.part, thread.node(), entry.attribute)) {
            return Ok(());
        }
        let mut labels = thread.labels.clone();
        for record::Entry { attribute, value } in extra {
            if self.part.attributes[*attribute as usize].name != ADDRESSEE {
                self.names.add(query.context_mut(), &mut labels, *attribute, value);
            } else if self.selection.reader.is_some_and(|reader| reader.to_le_bytes() != value[..]) {
                return Ok(());
            }
        }
        let Some(times) = self.measure(thread, time, Ending::default()) else { return Ok(()) };
        let path = self.names.path(query.context_mut(), thread.node());
        self.push_row(query, path, (&labels, &mut thread.counts), Ending::default(), times)
    }
}
