//! Takes the parts in turn, and numbers what they share.

use std::io;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::Run;
use hodo_format::record::Role;

use super::clock::Clock;
use super::operations::Names;
use super::{Actor, Process, Scope, Track, Visitor};
use crate::profile::{ProcessKey, Profile, Source};
use crate::{Error, Result};

pub(super) struct Stream<'a, V> {
    pub profile: &'a Profile,
    pub scope: &'a Scope<'a>,
    pub visitor: &'a mut V,
    /// How many series were announced.
    pub series: usize,
    pub operation_names: Names<'a>,
    /// The chosen ones, by host, process and thread.
    threads: HashMap<(&'a str, u32, u32), usize>,
    processes: HashMap<(ProcessKey, usize), usize>,
    tracks: HashMap<(usize, Actor), usize>,
}

/// A part while it is streamed.
#[derive(Clone, Copy)]
pub(super) struct Current<'a> {
    pub source: &'a Source,
    pub part: &'a Part,
    pub clock: Clock,
}

impl<'a, V: Visitor> Stream<'a, V> {
    pub fn new(profile: &'a Profile, scope: &'a Scope<'a>, visitor: &'a mut V) -> Self {
        let chosen =
            profile.threads.iter().enumerate().filter(|(index, it)| (scope.thread)(*index) && (scope.rank)(it.rank));
        let threads = chosen.map(|(index, it)| ((&*it.observer.host, it.pid, it.tid), index)).collect();
        Self {
            profile,
            scope,
            visitor,
            series: 0,
            operation_names: Names::new(&profile.gpu),
            threads,
            processes: HashMap::default(),
            tracks: HashMap::default(),
        }
    }

    pub fn run(mut self) -> Result<()> {
        let (run, mut spent) = (Run::of(&self.profile.run.recording, Vec::new()), None);
        for source in &self.profile.sources.parts {
            let is_chosen = (self.scope.rank)(source.rank);
            // A launcher without a rank may have sampled ranks.
            if !is_chosen && (source.name.role != Role::Launch || source.rank.is_some()) {
                continue;
            }
            let read = run.read_reusing(&source.name, spent.take());
            let part = spent.insert(read.map_err(|error| Error::Recording(error.to_string()))?.0);
            part.samples.sort_by_key(|sample| (sample.task, sample.time_us));
            let current = Current { source, part, clock: Clock::new(self.profile, part) };
            self.samples(current).map_err(Error::Write)?;
            if is_chosen {
                self.usage(current).and_then(|()| self.totals(current)).map_err(Error::Write)?;
            }
            self.visits(current).and_then(|()| self.operations(current)).map_err(|error| match error {
                Error::Recording(problem) => Error::Recording(format!("{problem}, in the log of {}", source.name)),
                other => other,
            })?;
        }
        Ok(())
    }

    /// The index in the profile of a thread on the part's host, if it is chosen.
    pub fn thread(&self, source: &Source, pid: u32, tid: u32) -> Option<usize> {
        self.threads.get(&(&*source.name.host, pid, tid)).copied()
    }

    /// The number of the program that a process on the part's host ran at this monotonic time.
    pub fn process(&mut self, source: &Source, pid: u32, rank: Option<u32>, ns: u64) -> io::Result<usize> {
        let (key, next) = ((source.process.0, pid), self.processes.len());
        let (image, name) = self.profile.sources.image(key, ns);
        let number = *self.processes.entry((key, image)).or_insert(next);
        if number == next {
            self.visitor.process(number, &Process { host: source.name.host.clone(), pid, name: name.into(), rank })?;
        }
        Ok(number)
    }

    pub fn track(&mut self, process: usize, actor: Actor) -> io::Result<usize> {
        let next = self.tracks.len();
        let number = *self.tracks.entry((process, actor)).or_insert(next);
        if number == next {
            self.visitor.track(number, &Track { process, actor })?;
        }
        Ok(number)
    }

    /// The process and the track of a thread of the profile at this monotonic time.
    pub fn thread_track(&mut self, source: &Source, thread: usize, ns: u64) -> io::Result<(usize, usize)> {
        let known = &self.profile.threads[thread];
        let process = self.process(source, known.pid, known.rank, ns)?;
        Ok((process, self.track(process, Actor::Thread(thread))?))
    }
}
