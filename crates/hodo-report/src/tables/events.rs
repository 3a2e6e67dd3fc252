//! The tables that have a row for each event.

use std::io;

use hodo_format::log::Message;
use hodo_format::record::Attribute;
use hodo_query::profile::Profile;
use hodo_query::trace::{Actor, MessageEnd, Operation, Process, Reading, Sample, Series, Track, Visit, Visitor};

use super::{Sink, node, row};

pub struct Rows<'a, S> {
    profile: &'a Profile,
    sink: &'a mut S,
    processes: Vec<Process>,
    /// By track, the number of its thread or stream.
    actors: Vec<usize>,
    marks: u64,
}

impl<'a, S> Rows<'a, S> {
    pub fn new(profile: &'a Profile, sink: &'a mut S) -> Self {
        Self { profile, sink, processes: Vec::new(), actors: Vec::new(), marks: 0 }
    }
}

impl<S: Sink> Visitor for Rows<'_, S> {
    fn process(&mut self, _: usize, process: &Process) -> io::Result<()> {
        self.processes.push(process.clone());
        Ok(())
    }

    fn track(&mut self, _: usize, track: &Track) -> io::Result<()> {
        let (Actor::Thread(number) | Actor::Stream(number)) = track.actor;
        self.actors.push(number);
        Ok(())
    }

    fn series(&mut self, number: usize, series: &Series) -> io::Result<()> {
        let Series { process, track, name, unit, is_level, .. } = series;
        let (Process { rank, host, pid, .. }, thread) = (&self.processes[*process], track.map(|it| self.actors[it]));
        row!(self.sink, Series, number, *rank, host, *pid, thread, name, unit, *is_level)
    }

    #[inline]
    fn end(&mut self, &Visit { track, path, depth, begin_ns, end_ns, begin, end }: &Visit) -> io::Result<()> {
        let duration_ns = end_ns.saturating_sub(begin_ns);
        row!(self.sink, Visits, self.actors[track], path, depth, begin_ns, duration_ns, begin.word(), end.word())
    }

    fn detached(&mut self, &Visit { track, path, begin_ns, end_ns, begin, end, .. }: &Visit) -> io::Result<()> {
        row!(self.sink, DetachedRanges, self.actors[track], path, begin_ns, end_ns - begin_ns, begin.word(), end.word())
    }

    fn sample(&mut self, &Sample { track, ns, call, path, weight }: &Sample) -> io::Result<()> {
        let weight = weight as f64 / if self.profile.run.sampled_event.is_some() { 1.0 } else { 1e9 };
        row!(self.sink, Samples, self.actors[track], node(path), ns, node(call), weight)
    }

    fn message(&mut self, &MessageEnd { track, ns, path, id, message }: &MessageEnd) -> io::Result<()> {
        let Message { is_sent, peer, tag, communicator, bytes } = message;
        row!(self.sink, Messages, self.actors[track], node(path), ns, id, is_sent, peer, tag, communicator, bytes)
    }

    fn operation(&mut self, operation: &Operation) -> io::Result<()> {
        let &Operation { track, kind, name, begin_ns, end_ns, is_clipped, bytes, launch } = operation;
        let (thread, region) = (launch.map(|it| self.actors[it.track]), launch.and_then(|it| node(it.path)));
        let (stream, name, launch_ns) =
            (self.actors[track], &self.profile.gpu.names[name], launch.and_then(|it| it.ns));
        let (kind, length_ns) = (kind.name(), end_ns - begin_ns);
        row!(
            self.sink,
            GpuOperations,
            stream,
            thread,
            region,
            kind,
            name,
            launch_ns,
            begin_ns,
            length_ns,
            bytes,
            is_clipped
        )
    }

    fn reading(&mut self, &Reading { series, from_ns, ns, value }: &Reading) -> io::Result<()> {
        row!(self.sink, Readings, series, from_ns, ns, value)
    }

    fn value(&mut self, track: usize, ns: u64, attribute: &Attribute, value: Option<&[u8]>) -> io::Result<()> {
        let value = value.map(|value| attribute.display(value));
        row!(self.sink, Changes, self.actors[track], ns, &attribute.name, value.as_ref())
    }

    fn mark(&mut self, track: usize, ns: u64, values: &[(&Attribute, &[u8])]) -> io::Result<()> {
        let (mark, thread) = (self.marks, self.actors[track]);
        self.marks += 1;
        if values.is_empty() {
            return row!(self.sink, Marks, mark, thread, ns, None::<&str>, None::<&str>);
        }
        values.iter().try_for_each(|(it, value)| row!(self.sink, Marks, mark, thread, ns, &it.name, &it.display(value)))
    }
}
