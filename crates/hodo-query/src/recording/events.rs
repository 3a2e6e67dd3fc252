//! Rows like those of Caliper's trace service, from a part's log. Each shows the moment just before its event.

use hodo_format::Part;
use hodo_format::log::{Event, Note};
use hodo_format::record::{self, ROOT};

use super::Selection;
use super::filter::Verdict;
use super::names::{Edge, Labels, Metric, Names, is_iteration, thread_label};
use super::windows::Windows;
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

struct Replay<'a> {
    part: &'a Part,
    selection: &'a Selection<'a>,
    windows: Windows,
    verdicts: Vec<Verdict>,
    names: Names<'a>,
    /// By node: the paths of its begin and its end, once they are made.
    paths: Vec<[Option<Option<NodeId>>; 2]>,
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
            paths: vec![[None; 2]; part.nodes.len()],
            calls: Metric::CALLS.define(context),
            time: columns.time.then(|| (Metric::OFFSET.define(context), Metric::DURATION.define(context))),
            seconds: columns.seconds.then(|| Metric::SECONDS.define(context)),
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
        self.part.clock.length_ns(ticks) as u64
    }

    #[inline]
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

    #[inline]
    fn leave(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64) -> Result<()> {
        let Some(Visit { node, since }) = thread.open.pop() else { return Ok(()) };
        let ending = Ending { is_call: since.is_some() || self.selection.counts_inherited, is_iteration: false, since };
        self.push_visit(query, thread, time, node, Edge::End, ending)
    }

    #[inline]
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
        let path = *self.paths[node as usize][usize::from(edge == Edge::End)].get_or_insert_with(|| {
            self.names.event(query.context_mut(), node, edge, self.selection.columns.event_info)
        });
        self.row.clear();
        self.row.extend(path.map(Entry::Node));
        thread.labels.append_to(&mut self.row);
        self.push_row(query, thread, time, ending)
    }

    /// Completes the row with its metrics, and pushes it if its time is selected.
    #[inline]
    fn push_row(&mut self, query: &mut Query<'_>, thread: &mut Thread, time: u64, ending: Ending) -> Result<()> {
        let (measured, true) = self.windows.locate(time) else { return Ok(()) };
        let now_ns = self.ns(measured);
        let duration = now_ns.saturating_sub(std::mem::replace(&mut thread.previous_ns, now_ns));
        if ending.is_call {
            self.row.push(Entry::Value(self.calls, Value::UInt(1)));
        }
        if let Some((offset_id, duration_id)) = self.time {
            let offset = self.part.clock.instant_ns(time).saturating_sub(self.selection.origin_ns);
            self.row.push(Entry::Value(offset_id, Value::UInt(offset)));
            self.row.push(Entry::Value(duration_id, Value::UInt(duration)));
        }
        if let Some(id) = self.seconds {
            self.row.push(Entry::Value(id, Value::Double(duration as f64 / 1e9)));
        }
        let iteration = ending.is_iteration.then(|| Metric::ITERATION.define(query.context_mut()));
        for id in [self.inclusive, iteration].into_iter().flatten() {
            if let Some((begin, true)) = ending.since.map(|since| self.windows.locate(since)) {
                self.row.push(Entry::Value(id, Value::UInt(now_ns.saturating_sub(self.ns(begin)))));
            }
        }
        query.push(&self.row)
    }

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
        thread.labels.chain = thread.label;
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
