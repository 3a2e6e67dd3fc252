//! Rows like those of Caliper's aggregate service, from a part's statistics.

use foldhash::HashMap;
use hodo_format::counter::Count;
use hodo_format::record::{self, ROOT, Subject, property};
use hodo_format::{Part, Spread, Statistics};

use super::filter::Verdict;
use super::names::{Edge, Labels, Metric, Names, is_iteration, own_node, thread_label};
use super::windows::Windows;
use super::{ADDRESSEE, Selection};
use crate::{Context, Entry, Query, Result, Type, Value};

/// Pushes one row for each path and set of kept values, in the order of their first use.
pub fn push_totals(part: &Part, selection: &Selection<'_>, query: &mut Query<'_>) -> Result<()> {
    let mut totals = Totals::new(part, selection);
    for statistics in part.statistics.iter().filter(|statistics| selection.has_epoch(statistics.key.epoch)) {
        totals.add_cell(statistics);
    }
    for (subject, tally) in part.tallies.iter().filter(|(_, tally)| selection.has_epoch(tally.key.epoch)) {
        totals.add_tally(*subject, tally);
    }
    totals.add_open_visits();
    let mut writer = Writer { part, selection, names: Names::of(part, selection), slot: 0 };
    totals.groups.iter().try_for_each(|(key, group)| writer.push_group(query, key, group))
}

/// Some values of one metric.
#[derive(Clone)]
struct Summary {
    count: u64,
    sum: Value,
    /// Unknown unless the recorder was asked for them.
    extremes: Option<(Value, Value)>,
}

impl Summary {
    fn of(count: u64, spread: Spread, convert: impl Fn(u64) -> u64) -> Self {
        let [sum, min, max] = [spread.sum, spread.min, spread.max].map(|number| Value::UInt(convert(number)));
        Self { count, sum, extremes: Some((min, max)) }
    }

    fn repeating(value: Value, count: u64) -> Option<Self> {
        let sum = match value {
            Value::Int(number) => Value::Int(number.saturating_mul(count.cast_signed())),
            Value::UInt(number) => Value::UInt(number.saturating_mul(count)),
            Value::Double(number) => Value::Double(number * count as f64),
            _ => return None,
        };
        (count > 0).then(|| Self { count, sum, extremes: Some((value.clone(), value)) })
    }

    fn merge(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.sum.add(&other.sum);
        self.extremes = match (self.extremes.take(), other.extremes) {
            (Some((min, max)), Some((low, high))) => {
                Some((std::cmp::min_by(min, low, Value::compare), std::cmp::max_by(max, high, Value::compare)))
            }
            (ours, theirs) => ours.or(theirs),
        };
    }

    fn mean(&self) -> Option<Value> {
        match self.sum {
            Value::UInt(sum) => sum.checked_div(self.count).map(Value::UInt),
            Value::Int(sum) => sum.checked_div(self.count.cast_signed()).map(Value::Int),
            _ => Some(Value::Double(self.sum.as_f64()? / self.count as f64)),
        }
    }
}

#[derive(Default)]
struct Metrics<'a>(Vec<(&'a str, Summary)>);

impl<'a> Metrics<'a> {
    fn add(&mut self, name: &'a str, summary: Option<Summary>) {
        match (self.0.iter_mut().find(|(known, _)| *known == name), summary) {
            (Some((_, known)), Some(summary)) => known.merge(summary),
            (None, Some(summary)) => self.0.push((name, summary)),
            (_, None) => {}
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<'a> {
    /// The kernel's number, where threads are kept apart.
    thread: Option<u32>,
    node: u32,
    tags: Vec<&'a record::Entry>,
    /// The values whose ends it counts. With event names, their row is another than the region's.
    subject: Option<Subject>,
}

#[derive(Default)]
struct Group<'a> {
    /// The events that were taken here. Those of regions that do not count are subtracted, in any order.
    events: i64,
    begun: u64,
    ended: u64,
    calls: u64,
    ticks: u64,
    /// The stretches that make up those ticks.
    intervals: u64,
    metrics: Metrics<'a>,
    /// The shortest and longest interval, in ticks.
    extremes: Option<(u64, u64)>,
}

struct Totals<'a> {
    part: &'a Part,
    selection: &'a Selection<'a>,
    verdicts: Vec<Verdict>,
    groups: Vec<(Key<'a>, Group<'a>)>,
    places: HashMap<Key<'a>, usize>,
    /// By thread and node: how many more visits end than begin.
    inherited: HashMap<(u32, u32), i64>,
}

impl<'a> Totals<'a> {
    fn new(part: &'a Part, selection: &'a Selection<'a>) -> Self {
        let mut inherited: HashMap<_, i64> = HashMap::default();
        if !selection.counts_inherited {
            for Statistics { key, begun, ended, .. } in &part.statistics {
                *inherited.entry((key.thread, key.node)).or_default() += ended.wrapping_sub(*begun).cast_signed();
            }
            for (thread, history) in (0..).zip(&part.threads) {
                part.ancestry(history.position.node)
                    .for_each(|node| *inherited.entry((thread, node)).or_default() += 1);
            }
        }
        let verdicts = selection.filter.judge(part);
        Self { part, selection, verdicts, groups: Vec::new(), places: HashMap::default(), inherited }
    }

    fn tags(&self, tags: u32) -> impl Iterator<Item = (&'a record::Attribute, &'a record::Entry)> + use<'a> {
        let part = self.part;
        let entries = part.ancestry(tags).map(|node| &part.nodes[node as usize].entry);
        entries.map(|entry| (&part.attributes[entry.attribute as usize], entry))
    }

    fn group(&mut self, thread: u32, node: u32, tags: u32, subject: Option<Subject>) -> &mut Group<'a> {
        let is_key = |attribute: &record::Attribute| {
            (self.selection.keeps)(attribute) && !is_amount(attribute) && attribute.name != ADDRESSEE
        };
        let key = Key {
            thread: self.selection.columns.threads.then(|| self.part.threads[thread as usize].thread.tid),
            node: own_node(self.part, self.verdicts[node as usize].shown_as),
            tags: self.tags(tags).filter(|(attribute, _)| is_key(attribute)).map(|(_, entry)| entry).collect(),
            subject: subject.filter(|_| self.selection.columns.event_info),
        };
        let place = *self.places.entry(key).or_insert_with_key(|key| {
            self.groups.push((key.clone(), Group::default()));
            self.groups.len() - 1
        });
        &mut self.groups[place].1
    }

    /// How many of `ends` are calls.
    fn calls(&mut self, thread: u32, node: u32, ends: u64) -> u64 {
        let Some(surplus) = self.inherited.get_mut(&(thread, node)).filter(|surplus| **surplus > 0) else {
            return ends;
        };
        let taken = surplus.cast_unsigned().min(ends);
        *surplus -= taken.cast_signed();
        ends - taken
    }

    fn in_ns(&self, count: u64, ticks: Option<Spread>) -> Option<Summary> {
        ticks.map(|spread| Summary::of(count, spread, |ticks| self.part.clock.length_ns(ticks) as u64))
    }

    fn add_cell(&mut self, cell: &Statistics) {
        let (part, selection) = (self.part, self.selection);
        let record::Cell { thread, node, tags, epoch, .. } = cell.key;
        let counts = self.verdicts[node as usize].counts;
        if cell.begun > 0 && (!counts || selection.columns.event_info) {
            let parent = self.group(thread, part.nodes[node as usize].parent, tags, None);
            parent.events = parent.events.saturating_sub_unsigned(cell.begun);
        }
        let calls = self.calls(thread, node, cell.ended);
        let visits = self.in_ns(cell.ended, cell.visits).filter(|_| counts && selection.columns.inclusive);
        let amounts = self.tags(tags).filter(|(attribute, _)| is_amount(attribute) && (selection.keeps)(attribute));

        let group = self.group(thread, node, tags, None);
        // A spawner's time is the program's only while that has given the thread some value.
        let is_timed = own_node(part, node) == node || tags != ROOT;
        if is_timed {
            group.ticks = group.ticks.saturating_add(cell.exclusive);
            group.intervals = group.intervals.saturating_add(cell.intervals);
        }
        group.events = group.events.saturating_add(cell.intervals.cast_signed());
        if counts {
            group.add_visits(cell.begun, cell.ended, calls);
        } else {
            group.events = group.events.saturating_sub_unsigned(cell.ended);
        }
        if let Some(Spread { min, max, .. }) = cell.lengths.as_ref().filter(|_| is_timed) {
            group.extremes = Some(group.extremes.map_or((*min, *max), |(low, high)| (low.min(*min), high.max(*max))));
        }
        group.metrics.add(Metric::INCLUSIVE.name, visits);
        for (counter, &(spread, whole)) in part.epochs[epoch as usize].counters.iter().zip(&cell.counts) {
            let known = spread.filter(|_| whole.estimate().is_some() && (selection.shows)(&counter.name));
            let whole = if counter.is_level { Count::default() } else { whole };
            let summary = |spread| {
                Summary::of(cell.intervals, spread, |count| Count { count, ..whole }.estimate().unwrap_or(count))
            };
            group.metrics.add(&counter.name, known.map(summary));
        }
        for (attribute, entry) in amounts {
            let amount = super::value(attribute.kind, &entry.value);
            group.metrics.add(&attribute.name, Summary::repeating(amount, cell.intervals));
        }
    }

    fn add_tally(&mut self, subject: Subject, tally: &Statistics) {
        let (part, columns) = (self.part, self.selection.columns);
        let record::Cell { thread, node, tags, .. } = tally.key;
        match subject {
            Subject::Amounts(id) if self.selection.filter.disowns_message(part, node, id) => {}
            Subject::Amounts(id) if (self.selection.keeps)(&part.attributes[id as usize]) => {
                let group = self.group(thread, node, tags, None);
                let amounts = tally.visits.map(|spread| Summary::of(tally.ended, spread, |amount| amount));
                group.metrics.add(&part.attributes[id as usize].name, amounts);
            }
            Subject::SentTo(_) if self.selection.filter.shows_mpi_bytes() => {
                let sizes = tally.visits.map(|spread| Summary::of(tally.ended, spread, |bytes| bytes));
                self.group(thread, node, tags, None).metrics.add("mpi.bytes.sent", sizes);
            }
            Subject::Detached if !self.selection.filter.disowns(part, node) => {
                let ns = |ticks| part.clock.length_ns(ticks) as u64;
                let lengths = tally.visits.map(|spread| Summary::of(tally.ended, spread, ns));
                self.group(thread, node, tags, None).metrics.add("event.duration.ns", lengths);
            }
            Subject::Amounts(_) | Subject::SentTo(_) | Subject::Detached => {}
            Subject::Visits(id) => {
                let value = self.tags(tags).find(|(_, entry)| entry.attribute == id).map(|(_, it)| &it.value[..]);
                let counts = self.verdicts[node as usize].in_branch
                    && self.selection.filter.admits(&part.attributes[id as usize], value);
                let lengths = self.in_ns(tally.ended, tally.visits);
                if !counts {
                    let region = self.group(thread, node, tags, None);
                    region.events = region.events.saturating_sub_unsigned(tally.begun.saturating_add(tally.ended));
                } else if columns.ends_are_calls {
                    let region = self.group(thread, node, tags, None);
                    region.events = region.events.saturating_sub_unsigned(tally.ended);
                    let group = self.group(thread, node, tags, Some(subject));
                    group.events = group.events.saturating_add_unsigned(tally.ended);
                    group.calls = group.calls.saturating_add(tally.ended);
                    group.metrics.add(Metric::INCLUSIVE.name, lengths.clone().filter(|_| columns.inclusive));
                }
                if columns.iterations && is_iteration(part, id) {
                    self.group(thread, node, tags, Some(subject)).metrics.add(Metric::ITERATION.name, lengths);
                }
            }
        }
    }

    /// A thread's cells are complete up to its latest event; what follows belongs to the region that it is in.
    fn add_open_visits(&mut self) {
        let (part, selection) = (self.part, self.selection);
        let windows = Windows::new(part, selection);
        for (thread, history) in
            (0..).zip(&part.threads).filter(|(_, history)| own_node(part, history.position.node) != ROOT)
        {
            let position = history.position;
            let end = if history.ended { position.time } else { selection.now.max(position.time) };
            let ticks = windows.between(position.time, end);
            if ticks > 0 {
                let group = self.group(thread, position.node, position.tags, None);
                group.ticks = group.ticks.saturating_add(ticks);
            }
            if !(selection.closes_open || history.ended) || !windows.locate(end).1 {
                continue;
            }
            for node in part.ancestry(position.node) {
                let calls = self.calls(thread, node, 1);
                if self.verdicts[node as usize].counts {
                    let group = self.group(thread, node, position.tags, None);
                    group.events = group.events.saturating_add(1);
                    group.add_visits(0, 1, calls);
                }
            }
        }
    }
}

impl Group<'_> {
    fn add_visits(&mut self, begun: u64, ended: u64, calls: u64) {
        for (total, more) in [(&mut self.begun, begun), (&mut self.ended, ended), (&mut self.calls, calls)] {
            *total = total.saturating_add(more);
        }
    }
}

pub(super) fn is_amount(attribute: &record::Attribute) -> bool {
    const BOTH: u32 = property::AGGREGATABLE | property::AS_VALUE;
    attribute.properties & BOTH == BOTH
}

struct Writer<'a> {
    part: &'a Part,
    selection: &'a Selection<'a>,
    names: Names<'a>,
    slot: u64,
}

impl Writer<'_> {
    /// With event names, a group is up to three rows: its begins, its ends with its time, and its other events.
    fn push_group(&mut self, query: &mut Query<'_>, key: &Key<'_>, group: &Group<'_>) -> Result<()> {
        let named = self.selection.columns.event_info;
        let events = group.events.max(0).cast_unsigned();
        let context = query.context_mut();
        let labels = self.labels(context, key);
        let begin = (named && group.begun > 0).then(|| self.names.event(context, key.node, Edge::Begin, true));
        let end = (named && group.ended > 0).then(|| self.names.event(context, key.node, Edge::End, true));
        let path = self.names.path(context, key.node);
        let has_time = group.ticks > 0 && (key.node != ROOT || events > 0 || named);
        let mut metrics = Vec::new();
        self.append_metrics(context, group, &mut metrics);

        let mut push = |path: Option<_>, count: u64, metrics: &[Entry]| {
            let mut row: Vec<Entry> = path.map(Entry::Node).into_iter().collect();
            labels.append_to(&mut row);
            row.extend_from_slice(metrics);
            for (name, number) in [("count", count), ("aggregate.slot", self.slot)] {
                row.push(Entry::Value(Metric::amount(name, Type::UInt).define(query.context_mut()), number.into()));
            }
            self.slot += 1;
            query.push(&row)
        };
        begin.map_or(Ok(()), |begin| push(begin, group.begun, &[]))?;
        match end {
            Some(end) => {
                push(end, group.ended, &metrics)?;
                if events > group.ended { push(path, events - group.ended, &[]) } else { Ok(()) }
            }
            None if events > 0 || has_time || !group.metrics.0.is_empty() => push(path, events, &metrics),
            None => Ok(()),
        }
    }

    fn labels(&mut self, context: &mut Context, key: &Key<'_>) -> Labels {
        let chain = key.thread.map(|tid| thread_label(context, None, self.part.writer.pid, tid));
        let mut labels = Labels { chain, direct: Vec::new() };
        key.tags.iter().rev().for_each(|entry| self.names.add(context, &mut labels, entry.attribute, &entry.value));
        if let Some(entry) = key.tags.iter().find(|entry| key.subject == Some(Subject::Visits(entry.attribute))) {
            let end = self.names.edge(context, entry.attribute, Edge::End);
            labels.add(context, end, self.names.value(entry.attribute, &entry.value));
        }
        labels
    }

    fn append_metrics(&self, context: &mut Context, group: &Group<'_>, row: &mut Vec<Entry>) {
        let columns = self.selection.columns;
        let ns = |ticks| Value::UInt(self.part.clock.length_ns(ticks) as u64);
        let time = Summary {
            count: group.intervals,
            sum: ns(group.ticks),
            extremes: group.extremes.map(|it| (ns(it.0), ns(it.1))),
        };
        let has_time = columns.time && group.ticks > 0;
        let plain = [
            (Metric::SECONDS, time.sum.as_f64().filter(|_| has_time).map(|ns| Value::Double(ns / 1e9))),
            (Metric::DURATION, has_time.then(|| time.sum.clone())),
            (Metric::CALLS, (group.calls > 0).then_some(Value::UInt(group.calls))),
        ];
        for (metric, sum) in plain.into_iter().filter(|_| columns.plain_sums) {
            row.extend(sum.map(|sum| Entry::Value(metric.define(context), sum)));
        }

        let on_host = columns.host_duration.filter(|_| group.ticks > 0).map(|name| (name, Some(time.clone())));
        let own = [
            (Metric::CALLS.name, Summary::repeating(1u64.into(), group.calls)),
            (Metric::DURATION.name, has_time.then_some(time)),
            on_host.unwrap_or_default(),
        ];
        // Caliper's `sum(a)` adds `a` and `sum#a`, so a row must not have both.
        let own =
            own.iter().filter(|_| !columns.plain_sums).filter_map(|(name, summary)| Some((*name, summary.as_ref()?)));
        for (name, summary) in own.chain(group.metrics.0.iter().map(|(name, summary)| (*name, summary))) {
            let (min, max) = summary.extremes.clone().unzip();
            let mut statistics =
                [("min", min), ("max", max), ("sum", Some(summary.sum.clone())), ("avg", summary.mean())];
            // Hatchet shows the first inclusive metric of an export.
            if columns.plain_sums {
                statistics[..3].rotate_right(1);
            }
            for (prefix, value) in statistics {
                let Some(value) = value else { continue };
                row.push(Entry::Value(
                    Metric::amount(&format!("{prefix}#{name}"), value.kind()).define(context),
                    value,
                ));
            }
        }
    }
}
