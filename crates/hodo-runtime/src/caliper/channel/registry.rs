//! The channels of this process, and the one demand that those that run make of the recorder.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use hodo_config::{Pairs, Plan, Settings, Setup};
use hodo_format::Part;
use hodo_record::clock;

use super::loops::{self, Monitor};
use super::needs::{self, Needs};
use super::reduce::Reduced;
use crate::adapters::forward;
use crate::caliper::annotate::Id;
use crate::caliper::config::log;
use crate::caliper::services;

/// The channel that `CALI_SERVICES_ENABLE` describes.
pub const DEFAULT: Id = 0;
/// The end of the epochs of a channel that is running.
const OPEN: u32 = u32::MAX;

/// When a channel first started.
#[derive(Clone, Copy)]
pub struct Origin {
    pub monotonic_ns: u64,
    pub unix_ns: u64,
}

#[derive(Clone)]
pub struct Channel {
    pub id: Id,
    pub setup: Arc<Setup>,
    pub needs: Arc<Needs>,
    pub settings: Arc<Settings>,
    /// The globals that the program added to those of the setup.
    pub metadata: Pairs,
    pub epochs: Vec<Range<u32>>,
    pub origin: Option<Origin>,
    pub monitor: Option<Monitor>,
    pub reduced: Reduced,
    /// Whether the program names the communicator over which it is reduced.
    pub is_steered: bool,
    /// What to tell at its first start, by when the log is configured: problems, then doubts.
    untold: [Vec<String>; 2],
}

#[derive(Default)]
pub struct Channels {
    all: BTreeMap<Id, Channel>,
    running: BTreeSet<Id>,
    latest_id: Id,
    /// The latest reading of the recorder. Channels that stopped before it need no newer one.
    pub part: Option<Arc<Part>>,
    pub is_forked: bool,
}

impl Origin {
    pub fn now() -> Self {
        Self { monotonic_ns: clock::monotonic_ns(), unix_ns: clock::unix_ns() }
    }
}

impl Channel {
    pub(super) fn new(id: Id, plan: Plan) -> Self {
        let (settings, [mut problems, mut doubts]) = (Arc::new(plan.settings.clone()), Default::default());
        let setup = Setup::new(plan, &mut problems, &mut doubts);
        Self {
            id,
            needs: Arc::new(Needs::of(&setup, &mut problems)),
            settings,
            metadata: Pairs::new(),
            epochs: Vec::new(),
            origin: None,
            monitor: Monitor::new(setup.companion.as_deref().unwrap_or(&setup)),
            reduced: Reduced::Never,
            is_steered: false,
            untold: [problems, doubts],
            setup: Arc::new(setup),
        }
    }

    fn begin(&mut self) {
        self.origin.get_or_insert_with(Origin::now);
        let [problems, doubts] = std::mem::take(&mut self.untold);
        problems.iter().for_each(|problem| log::problem(problem));
        doubts.iter().for_each(|doubt| if self.id == DEFAULT { log::problem(doubt) } else { log::detail(doubt) });
        if let Some(Err(reason)) = self.setup.sampling.map(|(_, ns)| crate::sampling::request(Duration::from_nanos(ns)))
        {
            log::problem(&format!("{}: cannot take samples: {reason}", self.setup.name));
        }
        for problem in self.setup.adapters.iter().filter_map(|adapter| crate::adapters::start(adapter).err()) {
            log::problem(&format!("{}: {problem}", self.setup.name));
        }
        for problem in self.setup.bindings.iter().filter_map(|binding| forward::attach(binding.target).err()) {
            log::problem(&format!("{}: {problem}", self.setup.name));
        }
        for problem in services::start(&self.setup.hooked, &|name| self.needs.reads(name)) {
            log::problem(&format!("{}: {problem}", self.setup.name));
        }
        #[cfg(feature = "ompt")]
        if self.setup.adapters.contains(&&hodo_format::adapters::OPENMP) {
            crate::adapters::openmp::label_threads();
        }
        #[cfg(feature = "mpi")]
        crate::adapters::mpi::serve(&self.setup);
        self.monitor.iter_mut().for_each(Monitor::resume);
    }

    /// Whether it has outputs for all ranks that are due at `MPI_Finalize`, or that the program may flush after it.
    pub fn is_due_at_finalize(&self) -> bool {
        self.setup.reduces()
            && !self.is_steered
            && (self.setup.writes_on_finalize || matches!(self.reduced, Reduced::Never))
    }

    /// Whether `part` holds all that the channel has measured.
    pub fn is_within(&self, part: &Part) -> bool {
        self.epochs.last().is_none_or(|epochs| (epochs.end as usize) < part.epochs.len())
    }
}

impl Channels {
    /// Adds a channel that does not run yet.
    pub fn add(&mut self, plan: Plan) -> Id {
        self.latest_id += 1;
        self.all.insert(self.latest_id, Channel::new(self.latest_id, plan));
        self.latest_id
    }

    pub fn add_default(&mut self, plan: Plan) -> Id {
        self.all.insert(DEFAULT, Channel::new(DEFAULT, plan));
        DEFAULT
    }

    pub fn get(&mut self, id: Id) -> Option<&mut Channel> {
        self.all.get_mut(&id)
    }

    pub fn is_running(&self, id: Id) -> bool {
        self.running.contains(&id)
    }

    pub fn start(&mut self, id: Id) {
        let Some(channel) = self.all.get_mut(&id).filter(|_| self.running.insert(id)) else { return };
        channel.begin();
        self.open_span(id);
    }

    pub fn stop(&mut self, id: Id) {
        if self.running.remove(&id) {
            let end = self.open_epoch();
            let span = self.get(id).and_then(|channel| channel.epochs.last_mut());
            span.zip(end).into_iter().for_each(|(span, end)| span.end = end);
        }
    }

    /// Forgets what a channel has measured.
    pub fn clear(&mut self, id: Id) {
        let Some(channel) = self.get(id) else { return };
        channel.epochs.clear();
        channel.monitor.iter_mut().for_each(Monitor::clear);
        if self.is_running(id) {
            self.open_span(id);
        }
    }

    pub fn remove(&mut self, id: Id) {
        self.stop(id);
        self.all.remove(&id);
    }

    fn open_span(&mut self, id: Id) {
        let start = self.open_epoch();
        self.get(id).zip(start).into_iter().for_each(|(channel, start)| channel.epochs.push(start..OPEN));
    }

    fn open_epoch(&mut self) -> Option<u32> {
        let running = || self.running.iter().map(|id| &self.all[id]);
        loops::watch(running().any(|it| it.monitor.is_some()), running().any(|it| it.setup.columns.iterations));
        forward::choose(running().flat_map(|channel| channel.setup.bindings.clone()).collect());
        hodo_record::demand(needs::demand(running().map(|channel| channel.needs.clone()).collect()))
    }

    pub fn for_each_monitor(&mut self, mut act: impl FnMut(&mut Monitor)) {
        for id in &self.running {
            self.all.get_mut(id).and_then(|channel| channel.monitor.as_mut()).map(&mut act);
        }
    }

    pub fn flushed_on_finalize(&self) -> Vec<Id> {
        self.all.values().filter(|channel| channel.setup.flushes_on_finalize).map(|channel| channel.id).collect()
    }

    pub fn due_at_exit(&self) -> Vec<Id> {
        let is_due = |channel: &&Channel| channel.setup.flushes_on_exit && !channel.setup.outputs.is_empty();
        self.all.values().filter(is_due).map(|channel| channel.id).collect()
    }

    pub fn due_at_finalize(&self) -> Vec<Id> {
        self.all.values().filter(|channel| channel.is_due_at_finalize()).map(|channel| channel.id).collect()
    }

    pub fn have_outputs(&self) -> bool {
        self.all.values().any(|channel| !channel.setup.outputs.is_empty())
    }

    /// In a forked child, whose channels go on without their parent's data.
    pub fn start_anew(&mut self) {
        std::mem::forget(self.part.take());
        self.all.values_mut().filter_map(|channel| channel.monitor.as_mut()).for_each(Monitor::clear);
        self.is_forked = true;
    }
}
