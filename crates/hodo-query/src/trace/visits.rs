//! Replays a part's logs: balances the visits, and clips them to the window.

use std::hash::BuildHasher;
use std::io;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use hodo_format::ThreadHistory;
use hodo_format::counter::Count;
use hodo_format::log::{Event, Message, Note};
use hodo_format::record::{Entry, property};

use super::series::describe;
use super::stream::{Current, Stream};
use super::values::Values;
use super::{Edge, MessageEnd, Reading, Visit, Visitor};
use crate::profile::ROOT;
use crate::recording::ADDRESSEE;
use crate::{Error, Result};

struct Frame {
    node: u32,
    ticks: u64,
    /// Its path is the root if it is not streamed.
    visit: Visit,
}

/// Where a thread's log has got to, seen from the window.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Before,
    Inside,
    After,
}

struct Thread<'a> {
    /// Its index in the profile.
    index: usize,
    phase: Phase,
    /// Valid once it is inside the window.
    process: usize,
    track: usize,
    open: Vec<Frame>,
    /// How many of those are streamed.
    depth: u32,
    /// The time of its latest event.
    ticks: u64,
    values: Values,
    /// When its counters were last read, and their series.
    counted_ns: u64,
    series: Vec<(&'a str, usize)>,
}

struct Replay<'a, 'b, V> {
    stream: &'b mut Stream<'a, V>,
    current: Current<'b>,
    /// By node: the path that its visits count for, or the root if they are not streamed.
    paths: Vec<u32>,
    first_ns: u64,
    last_ns: u64,
    /// How a visit ends that goes on after `last_ns`.
    beyond: Edge,
    /// How many messages each (direction, peer, tag, communicator) has had.
    messages: HashMap<(bool, Option<u32>, i32, u32), u64>,
}

impl<V: Visitor> Stream<'_, V> {
    pub(super) fn visits(&mut self, current @ Current { source, part, clock }: Current<'_>) -> Result<()> {
        let start = |history: &ThreadHistory| {
            let index = self.thread(source, source.process.1, history.thread.tid);
            Thread {
                index: index.unwrap_or(0),
                phase: if index.is_some() { Phase::Before } else { Phase::After },
                process: 0,
                track: 0,
                open: Vec::new(),
                depth: 0,
                ticks: history.thread.start,
                values: Values::default(),
                counted_ns: clock.of_ticks(history.thread.start),
                series: Vec::new(),
            }
        };
        let mut threads: Vec<_> = part.threads.iter().map(start).collect();
        let (&first_ns, &window_end_ns, end_ns) =
            (self.scope.window.start(), self.scope.window.end(), clock.of_monotonic(source.end_ns));
        let (last_ns, beyond) =
            if source.live && end_ns < window_end_ns { (end_ns, Edge::Open) } else { (window_end_ns, Edge::Clipped) };
        if first_ns > last_ns || threads.iter().all(|thread| thread.phase == Phase::After) {
            return Ok(());
        }
        let mut paths = self.profile.sources.owners(source);
        paths.iter_mut().filter(|path| !(self.scope.path)(**path as usize)).for_each(|path| *path = ROOT as u32);
        paths.resize(part.nodes.len(), ROOT as u32);
        self.unended(current, &paths).map_err(Error::Write)?;

        let mut replay =
            Replay { stream: self, current, paths, first_ns, last_ns, beyond, messages: HashMap::default() };
        part.read_log(|thread, ticks, event| {
            replay.follow(&mut threads[thread as usize], ticks, event).map_err(Error::Write)
        })?;
        let mut begins = HashMap::<_, u64>::default();
        for cell in part.statistics.iter().filter(|cell| cell.since != 0) {
            begins
                .entry((cell.key.thread, cell.key.node))
                .and_modify(|it| *it = cell.since.max(*it))
                .or_insert(cell.since);
        }
        for ((number, history), thread) in (0..).zip(&part.threads).zip(&mut threads) {
            let since = |node| begins.get(&(number, node)).copied();
            replay.finish(thread, history, since, end_ns).map_err(Error::Write)?;
        }
        Ok(())
    }
}

impl<'b, V: Visitor> Replay<'_, 'b, V> {
    #[inline(always)]
    fn follow(&mut self, thread: &mut Thread<'b>, ticks: u64, event: Event<'_>) -> io::Result<()> {
        thread.ticks = ticks.max(thread.ticks);
        let ns = self.current.clock.of_ticks(thread.ticks);
        self.reach(thread, ns)?;
        match event {
            Event::Enter(node) => self.enter(thread, node, ns, Edge::Exact),
            Event::Leave => self.leave(thread, ns, Edge::Exact),
            Event::Note(note) => self.follow_note(thread, ns, note),
        }
    }

    /// Moves the thread on to `ns`, across the window's edges.
    #[inline(always)]
    fn reach(&mut self, thread: &mut Thread<'b>, ns: u64) -> io::Result<()> {
        match thread.phase {
            Phase::Before if ns >= self.first_ns => self.cross(thread, ns),
            Phase::Inside if ns > self.last_ns => self.cross(thread, ns),
            _ => Ok(()),
        }
    }

    #[cold]
    fn cross(&mut self, thread: &mut Thread<'b>, ns: u64) -> io::Result<()> {
        if thread.phase == Phase::Before && (ns <= self.last_ns || thread.depth > 0) {
            let Current { source, part, .. } = self.current;
            (thread.process, thread.track) = self.stream.thread_track(source, thread.index, part.writer.start_ns)?;
            thread.phase = Phase::Inside;
            for Frame { visit, .. } in thread.open.iter_mut().filter(|frame| frame.visit.path != ROOT) {
                let (track, ns) = (thread.track, self.first_ns);
                *visit = Visit { track, begin_ns: ns, end_ns: ns, begin: Edge::Clipped, ..*visit };
                self.stream.visitor.begin(visit)?;
            }
            self.tell_values(thread, self.first_ns, &thread.values.attributes())?;
        }
        if ns > self.last_ns {
            self.close(thread, self.last_ns, self.beyond)?;
            thread.phase = Phase::After;
        }
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, thread: &mut Thread<'b>, node: u32, ns: u64, begin: Edge) -> io::Result<()> {
        let (path, track, depth) = (self.paths[node as usize] as usize, thread.track, thread.depth);
        let visit = Visit { track, path, depth, begin_ns: ns, end_ns: ns, begin, end: Edge::Exact };
        thread.open.push(Frame { node, ticks: thread.ticks, visit });
        thread.depth += u32::from(path != ROOT);
        if path != ROOT && thread.phase == Phase::Inside { self.stream.visitor.begin(&visit) } else { Ok(()) }
    }

    #[inline(always)]
    fn leave(&mut self, thread: &mut Thread<'b>, end_ns: u64, end: Edge) -> io::Result<()> {
        let Some(Frame { visit, .. }) = thread.open.pop().filter(|frame| frame.visit.path != ROOT) else {
            return Ok(());
        };
        thread.depth -= 1;
        if thread.phase == Phase::Inside { self.stream.visitor.end(&Visit { end_ns, end, ..visit }) } else { Ok(()) }
    }

    /// Ends all visits and values.
    fn close(&mut self, thread: &mut Thread<'b>, ns: u64, edge: Edge) -> io::Result<()> {
        (0..thread.open.len()).try_for_each(|_| self.leave(thread, ns, edge))?;
        let had = std::mem::take(&mut thread.values).attributes();
        self.tell_values(thread, ns, &had)
    }

    /// The thread's state says which visits are really open. The log may lack some, which were not yet known to be long;
    /// and if it stops early, it lacks the ends of others. `since` gives the latest begin of a node.
    fn finish(
        &mut self,
        thread: &mut Thread<'b>,
        history: &ThreadHistory,
        since: impl Fn(u32) -> Option<u64>,
        end_ns: u64,
    ) -> io::Result<()> {
        let Current { part, clock, .. } = self.current;
        let mut chain: Vec<_> = part.ancestry(history.position.node).collect();
        chain.reverse();
        let is_open = |&(frame, &node): &(&Frame, &u32)| frame.node == node && since(node) <= Some(frame.ticks);
        let still_open = thread.open.iter().zip(&chain).take_while(is_open).count();
        let logged_ns = clock.of_ticks(thread.ticks);
        (still_open..thread.open.len()).try_for_each(|_| self.leave(thread, logged_ns, Edge::Open))?;
        for &node in &chain[still_open..] {
            match since(node) {
                Some(ticks) if ticks < thread.ticks => break,
                Some(ticks) => self.follow(thread, ticks, Event::Enter(node))?,
                None => self.follow(thread, thread.ticks, Event::Note(Note::Resume(node)))?,
            }
        }
        let end_ns = if history.ended { clock.of_ticks(history.position.time) } else { end_ns };
        let end_ns = end_ns.max(clock.of_ticks(thread.ticks));
        if thread.depth > 0 || thread.phase == Phase::Inside {
            self.reach(thread, end_ns)?;
        }
        // A visit without a begin was never this process's to end.
        while let Some(Frame { node, .. }) = thread.open.last() {
            let is_inherited = since(*node).is_none() && !self.current.source.live;
            self.leave(thread, end_ns, if is_inherited { Edge::Unmeasured } else { Edge::Open })?;
        }
        self.close(thread, end_ns, Edge::Open)
    }

    #[inline(never)]
    fn follow_note(&mut self, thread: &mut Thread<'b>, ns: u64, note: Note<'_>) -> io::Result<()> {
        match note {
            Note::Resume(node) => self.enter(thread, node, ns, Edge::Unmeasured),
            Note::Suspend => self.close(thread, ns, Edge::Unmeasured),
            Note::Message(message) => self.tell_message(thread, ns, message),
            Note::Detached(range) => self.stream.detached(self.current, &self.paths, range, Edge::Exact),
            Note::Mark(entries) if self.shows(thread) => self.tell_mark(thread, ns, &entries),
            Note::Counts(epoch, counts) => self.tell_counts(thread, ns, epoch, &counts),
            other => {
                let changed = thread.values.apply(&other);
                self.tell_values(thread, ns, &changed)
            }
        }
    }

    /// Whether what the thread does now is streamed.
    fn shows(&self, thread: &Thread<'b>) -> bool {
        thread.phase == Phase::Inside && (thread.depth > 0 || (self.stream.scope.path)(ROOT))
    }

    fn tell_values(&mut self, thread: &Thread<'b>, ns: u64, attributes: &[u32]) -> io::Result<()> {
        for &number in attributes.iter().filter(|_| thread.phase == Phase::Inside) {
            let attribute = &self.current.part.attributes[number as usize];
            if attribute.properties & property::HIDDEN == 0 {
                self.stream.visitor.value(thread.track, ns, attribute, thread.values.top(number))?;
            }
        }
        Ok(())
    }

    /// A snapshot for one of Caliper's channels is that channel's business.
    fn tell_mark(&mut self, thread: &Thread<'b>, ns: u64, entries: &[Entry]) -> io::Result<()> {
        let attributes = &self.current.part.attributes;
        let mut values: Vec<_> = entries.iter().map(|it| (&attributes[it.attribute as usize], &it.value[..])).collect();
        if values.iter().any(|(attribute, _)| attribute.name == ADDRESSEE) {
            return Ok(());
        }
        values.retain(|(attribute, _)| attribute.properties & property::HIDDEN == 0);
        self.stream.visitor.mark(thread.track, ns, &values)
    }

    /// Messages are counted outside the window too, since they pair up by their order.
    fn tell_message(&mut self, thread: &Thread<'b>, ns: u64, message: Message) -> io::Result<()> {
        let Message { is_sent, peer, tag, communicator, .. } = message;
        let count = self.messages.entry((is_sent, peer, tag, communicator)).or_default();
        *count += 1;
        let (count, Current { source, part, .. }) = (*count, self.current);
        if !self.shows(thread) {
            return Ok(());
        }
        let (job, own) = (part.rendezvous.first().map(|it| it.job), part.rank.map(|it| it.rank));
        let ends = if is_sent { (own, peer) } else { (peer, own) };
        let stranger = peer.is_none().then_some(source.process);
        let id = FixedState::default().hash_one((job, ends, stranger, tag, communicator, count)) >> 1;
        let path = thread.open.iter().map(|frame| frame.visit.path).rfind(|&path| path != ROOT).unwrap_or(ROOT);
        self.stream.visitor.message(&MessageEnd { track: thread.track, ns, path, id, message })
    }

    fn tell_counts(&mut self, thread: &mut Thread<'b>, ns: u64, epoch: u32, counts: &[Count]) -> io::Result<()> {
        let Current { part, clock, .. } = self.current;
        let epoch = &part.epochs[epoch as usize];
        let since_ns = std::mem::replace(&mut thread.counted_ns, ns).max(clock.of_ticks(epoch.start)).min(ns);
        if !self.shows(thread) {
            return Ok(());
        }
        for (counter, count) in epoch.counters.iter().zip(counts) {
            let Some(count) = count.estimate() else { continue };
            let series = match thread.series.iter().find(|(name, _)| *name == counter.name) {
                Some(&(_, known)) => known,
                None => {
                    let new = self.stream.announce(thread.process, Some(thread.track), describe(counter, None))?;
                    thread.series.push((&counter.name, new));
                    new
                }
            };
            let from_ns = if counter.is_level { ns } else { since_ns };
            self.stream.visitor.reading(&Reading { series, from_ns, ns, value: count as f64 * counter.scale })?;
        }
        Ok(())
    }
}
