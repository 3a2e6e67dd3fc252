//! Gives each kind of event its track and its look.

use std::io;
use std::ops::RangeInclusive;

use hodo_format::record::{Attribute, Kind};
use hodo_query::profile::Profile;
use hodo_query::trace::{Actor, Edge, MessageEnd, Operation, Process, Reading, Sample, Series, Track, Visit, Visitor};

use super::fields::{argument, event, process, thread, track};
use super::lanes::Lanes;
use super::launches::Launches;
use super::names::{self, Ids};
use super::packets::{Label, Packets, Place, Uuid};
use super::plots::Plot;
use super::stacks::Chart;
use super::wire::Wire;

/// Perfetto mixes up the ends of slices that lie over 512 deep.
const MOST_LEVELS: usize = 500;

struct Group {
    uuid: Uuid,
    pid: u32,
    /// The number that Perfetto knows it by.
    id: u32,
    /// The folder of its plots of usage.
    usage: Option<Uuid>,
}

struct Row {
    /// A thread's own track; for a stream, that of its process.
    uuid: Uuid,
    place: Place,
    name: String,
    chart: Option<Chart>,
    /// For a stream's operations, or a thread's detached ranges.
    lanes: Lanes,
    /// For each attribute outside the path, its track and whether it has a value.
    values: Vec<(String, Uuid, bool)>,
}

pub struct Timeline<'a> {
    profile: &'a Profile,
    packets: Packets<'a>,
    window: (u64, u64),
    ids: Ids,
    /// By path, and by function.
    regions: Vec<Label>,
    functions: Vec<Label>,
    /// By the stream's numbers of processes, tracks and series.
    groups: Vec<Group>,
    rows: Vec<Row>,
    plots: Vec<Plot>,
    stack: Vec<Label>,
    launches: Launches,
    was_too_deep: bool,
}

#[inline(always)]
fn put_edge(wire: &mut Wire, name: &str, edge: Edge) {
    if let Some(word) = edge.word() {
        wire.argument(name, |it| it.text(argument::TEXT, word));
    }
}

fn put_value(wire: &mut Wire, attribute: &Attribute, value: &[u8]) {
    wire.argument(&attribute.name, |it| match (attribute.kind, value.try_into().map(u64::from_le_bytes)) {
        (Kind::Int, Ok(word)) => it.number(argument::INT, word),
        (Kind::Uint, Ok(word)) => it.number(argument::UINT, word),
        (Kind::Bool, Ok(word)) => it.number(argument::BOOL, word.min(1)),
        (Kind::Float, Ok(word)) => it.fixed(argument::DOUBLE, word),
        _ => it.text(argument::TEXT, &attribute.display(value)),
    });
}

impl<'a> Timeline<'a> {
    pub fn new(profile: &'a Profile, mut packets: Packets<'a>, window: &RangeInclusive<u64>) -> Self {
        let paths = profile.paths.iter();
        let regions =
            paths.map(|it| packets.label(it.origin.map_or("region", |it| it.adapter.name), &it.name)).collect();
        let functions = profile.functions.iter().map(|function| packets.label("sample", &function.name)).collect();
        let (ids, groups, rows, plots, stack, launches) = Default::default();
        let window = (*window.start(), *window.end());
        Self {
            profile,
            packets,
            window,
            ids,
            regions,
            functions,
            groups,
            rows,
            plots,
            stack,
            launches,
            was_too_deep: false,
        }
    }

    /// Writes the warnings with its own, and returns them.
    pub fn finish(mut self, mut warnings: Vec<String>) -> io::Result<Vec<String>> {
        let mut charts = self.rows.iter_mut().filter_map(|row| row.chart.as_mut());
        charts.try_for_each(|chart| chart.close(&mut self.packets, 0))?;
        self.plots.iter_mut().try_for_each(|plot| plot.close(&mut self.packets))?;
        warnings.extend(self.was_too_deep.then(|| format!("what lies over {MOST_LEVELS} levels deep is left out")));
        if !warnings.is_empty() {
            let when =
                (Place::Track(self.packets.track(|it| _ = it.text(track::NAME, "hodo's warnings"))?), self.window.0);
            for text in &warnings {
                self.packets.event(when, event::INSTANT, None, |it| {
                    _ = it.text(event::CATEGORY, "warning").text(event::NAME, text)
                })?;
            }
        }
        self.packets.flush().map(|()| warnings)
    }
}

impl Visitor for Timeline<'_> {
    fn process(&mut self, _: usize, known: &Process) -> io::Result<()> {
        let (id, place) =
            (self.ids.claim(known.pid), known.rank.map_or(i32::MAX as u64, |rank| (rank & i32::MAX as u32).into()));
        let name = names::process(self.profile, known, id);
        let uuid = self.packets.track(|it| {
            it.number(track::PLACE, place).message(track::PROCESS, |it| {
                it.number(process::PID, id.into()).text(process::NAME, &name).number(process::SORT_INDEX, place);
            });
        })?;
        self.groups.push(Group { uuid, pid: known.pid, id, usage: None });
        Ok(())
    }

    fn track(&mut self, _: usize, &Track { process, actor }: &Track) -> io::Result<()> {
        let group = &self.groups[process];
        let (uuid, place, name) = match actor {
            Actor::Stream(stream) => (group.uuid, Place::Track(group.uuid), names::stream(self.profile, stream)),
            Actor::Thread(index) => {
                let known = &self.profile.threads[index];
                let id = if known.tid == group.pid { group.id } else { self.ids.claim(known.tid) };
                let name = names::with_real(&known.name, known.tid, id);
                let uuid = self.packets.track(|it| {
                    // The track that a thread shares with the kernel's events is drawn below its samples.
                    it.number(track::IS_OWN, 1).message(track::THREAD, |it| {
                        it.number(thread::PID, group.id.into())
                            .number(thread::TID, id.into())
                            .text(thread::NAME, &name);
                    });
                })?;
                (uuid, self.packets.sequence(uuid)?, name)
            }
        };
        self.rows.push(Row { uuid, place, name, chart: None, lanes: Lanes::default(), values: Vec::new() });
        Ok(())
    }

    fn series(&mut self, _: usize, series: &Series) -> io::Result<()> {
        let group = &mut self.groups[series.process];
        let parent = match (series.track, group.usage) {
            (Some(track), _) => self.rows[track].uuid,
            _ if !series.name.starts_with("usage.") => group.uuid,
            (None, Some(folder)) => folder,
            (None, None) => *group.usage.insert(self.packets.child_track(group.uuid, "usage")?),
        };
        self.plots.push(Plot::new(&mut self.packets, parent, series)?);
        Ok(())
    }

    #[inline]
    fn begin(&mut self, visit: &Visit) -> io::Result<()> {
        if visit.depth as usize >= MOST_LEVELS {
            self.was_too_deep = true;
            return Ok(());
        }
        let (when, label) = ((self.rows[visit.track].place, visit.begin_ns), self.regions[visit.path]);
        self.packets.event(when, event::BEGIN, Some(label), |it| put_edge(it, "begin", visit.begin))
    }

    #[inline]
    fn end(&mut self, visit: &Visit) -> io::Result<()> {
        if visit.depth as usize >= MOST_LEVELS {
            return Ok(());
        }
        let when = (self.rows[visit.track].place, visit.end_ns);
        self.packets.event(when, event::END, None, |it| put_edge(it, "end", visit.end))
    }

    fn detached(&mut self, range: &Visit) -> io::Result<()> {
        let Row { uuid: thread, lanes, .. } = &mut self.rows[range.track];
        let uuid = lanes.take((range.begin_ns, range.end_ns), || self.packets.child_track(*thread, "detached"))?;
        self.packets.event(
            (Place::Track(uuid), range.begin_ns),
            event::BEGIN,
            Some(self.regions[range.path]),
            |it| {
                put_edge(it, "begin", range.begin);
                put_edge(it, "end", range.end);
            },
        )?;
        self.packets.end(uuid, range.end_ns)
    }

    fn sample(&mut self, sample: &Sample) -> io::Result<()> {
        let row = &mut self.rows[sample.track];
        let chart = match &mut row.chart {
            Some(chart) => chart,
            none => {
                let uuid = self.packets.child_track(row.uuid, "samples")?;
                none.insert(Chart::new(uuid, self.window.0))
            }
        };
        self.stack.clear();
        self.stack.extend(self.profile.stack(sample.call).map(|call| self.functions[call.function]));
        self.stack.reverse();
        self.was_too_deep |= self.stack.len() > MOST_LEVELS;
        self.stack.truncate(MOST_LEVELS);
        let length_ns = if self.profile.run.sampled_event.is_some() { 0 } else { sample.weight };
        chart.add(&mut self.packets, &self.stack, sample.ns, length_ns)
    }

    fn message(&mut self, &MessageEnd { track, ns, id, message, .. }: &MessageEnd) -> io::Result<()> {
        let (name, flow) = if message.is_sent { ("send", event::FLOW) } else { ("receive", event::FLOW_END) };
        let label = self.packets.label("message", name);
        self.packets.event((self.rows[track].place, ns), event::INSTANT, Some(label), |it| {
            it.argument("bytes", |it| it.number(argument::UINT, message.bytes));
            it.argument("tag", |it| it.number(argument::INT, i64::from(message.tag).cast_unsigned()));
            if let Some(peer) = message.peer {
                it.argument("peer", |it| it.number(argument::UINT, peer.into())).fixed(flow, id);
            }
        })
    }

    fn operation(&mut self, operation: &Operation) -> io::Result<()> {
        let &Operation { track, kind, name, begin_ns, end_ns, is_clipped, bytes, launch } = operation;
        let (first_ns, last_ns) = self.window;
        let launch = launch
            .and_then(|it| Some((self.rows[it.track].uuid, it.ns.filter(|ns| (first_ns..=last_ns).contains(ns))?)));
        let flow = launch.map(|(uuid, ns)| self.launches.flow(&mut self.packets, uuid, ns)).transpose()?;
        let Row { uuid: parent, name: stream, lanes, .. } = &mut self.rows[track];
        let uuid = lanes.take((begin_ns, end_ns), || self.packets.child_track(*parent, stream))?;
        let label = self.packets.label(kind.name(), &self.profile.gpu.names[name]);
        self.packets.event((Place::Track(uuid), begin_ns), event::BEGIN, Some(label), |it| {
            if let Some(flow) = flow {
                it.fixed(event::FLOW, flow);
            }
            if let Some(bytes) = bytes {
                it.argument("bytes", |it| it.number(argument::UINT, bytes));
            }
            if is_clipped {
                it.argument("clipped", |it| it.number(argument::BOOL, 1));
            }
        })?;
        self.packets.end(uuid, end_ns)
    }

    fn reading(&mut self, reading: &Reading) -> io::Result<()> {
        self.plots[reading.series].add(&mut self.packets, reading, self.window)
    }

    fn value(&mut self, track: usize, ns: u64, attribute: &Attribute, value: Option<&[u8]>) -> io::Result<()> {
        let Row { uuid, values, .. } = &mut self.rows[track];
        let index = values.iter().position(|(known, ..)| *known == attribute.name).unwrap_or(values.len());
        if index == values.len() {
            let child = self.packets.child_track(*uuid, &attribute.name)?;
            values.push((attribute.name.clone(), child, false));
        }
        let (_, uuid, is_open) = &mut values[index];
        if std::mem::replace(is_open, value.is_some()) {
            self.packets.end(*uuid, ns)?;
        }
        let Some(value) = value else { return Ok(()) };
        self.packets.event((Place::Track(*uuid), ns), event::BEGIN, None, |it| {
            put_value(it.text(event::CATEGORY, "value").text(event::NAME, &attribute.display(value)), attribute, value);
        })
    }

    fn mark(&mut self, track: usize, ns: u64, values: &[(&Attribute, &[u8])]) -> io::Result<()> {
        let text = values.iter().find(|(attribute, _)| attribute.kind == Kind::Text);
        let name = text.map_or("mark".into(), |(_, value)| String::from_utf8_lossy(value));
        self.packets.event((self.rows[track].place, ns), event::INSTANT, None, |it| {
            it.text(event::CATEGORY, "mark").text(event::NAME, &name);
            values.iter().for_each(|(attribute, value)| put_value(it, attribute, value));
        })
    }
}
