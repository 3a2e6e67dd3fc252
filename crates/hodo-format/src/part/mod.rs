//! What one writer's file holds.

mod checks;
mod reading;

pub(crate) use self::checks::within;
use crate::counter::{Count, Counter, Total};
use crate::log::{self, Event};
use crate::processors::{Processors, Queueing};
use crate::record::*;
use crate::scan::Payload;
use crate::timeline::Rendezvous;
use crate::{Calibration, Error, Source, gpu};

/// One writer's file, read and checked: every number that refers to something in it is in range.
pub struct Part {
    /// Who wrote it.
    pub writer: Writer,
    /// The latest word on its rank.
    pub rank: Option<Rank>,
    /// Its clock.
    pub clock: Calibration,
    /// What it could not store.
    pub losses: Losses,
    /// What the writer wants its reader to know.
    pub warnings: Vec<String>,
    /// What the writer looked for.
    pub sought: Vec<Sought>,
    /// The instrumented functions whose counts stop early.
    pub throttled: Vec<String>,
    /// See [`Record::GivenName`].
    pub given_names: Vec<(u32, String)>,
    /// The writer's orderly end.
    pub end: Option<End>,
    /// The attributes.
    pub attributes: Vec<Attribute>,
    /// The run's metadata; a later entry overrides an earlier one.
    pub metadata: Vec<Entry>,
    /// The context tree. Index 0 is the root, whose fields mean nothing.
    pub nodes: Vec<Node>,
    /// The epochs.
    pub epochs: Vec<Epoch>,
    /// The threads that had events.
    pub threads: Vec<ThreadHistory>,
    /// The cells, in the order of their first use.
    pub statistics: Vec<Statistics>,
    /// What was counted beside them. Of each, only `key`, `begun`, `ended` and `visits` have a meaning.
    pub tallies: Vec<(Subject, Statistics)>,
    /// How samples were taken, if they were.
    pub sampling: Option<Sampling>,
    /// See [`Record::SampledEvent`].
    pub sampled_event: Option<String>,
    /// The modules that frames refer to.
    pub modules: Vec<Module>,
    /// The tree of stacks. Index 0 is the root, whose fields mean nothing.
    pub frames: Vec<Frame>,
    /// The threads that the sampler saw.
    pub tasks: Vec<Task>,
    /// What happened to them.
    pub task_changes: Vec<TaskChange>,
    /// The samples.
    pub samples: Vec<Sample>,
    /// The samples that are missing.
    pub lost_samples: Vec<LostSamples>,
    /// The texts that symbols refer to.
    pub texts: Vec<String>,
    /// The instructions whose source is known.
    pub symbols: Vec<Symbol>,
    /// The program's use of resources over time.
    pub usage: Vec<Usage>,
    /// How the launched program ended.
    pub exit: Option<Exit>,
    /// The series that the run belongs to.
    pub series: Option<Series>,
    /// See [`Record::Attached`].
    pub attached: Option<u32>,
    /// How the watch of that process ended.
    pub detached: Option<Detached>,
    /// When the launcher last saw each of the program's descendants.
    pub last_seen: Vec<LastSeen>,
    /// The counters of the whole program.
    pub counters: Vec<Counter>,
    /// What they had counted, over time.
    pub totals: Vec<Total>,
    /// Which of the counters are sensors of GPUs.
    pub sensors: Vec<crate::sensor::Sensor>,
    /// When it met the other ranks.
    pub rendezvous: Vec<Rendezvous>,
    /// The launcher's processors.
    pub processors: Option<Processors>,
    /// The latest word on how long the program waited for them.
    pub queueing: Option<Queueing>,
    /// What its GPUs did.
    pub gpu: gpu::Activity,
    heartbeat_ns: u64,
    clocks: Vec<Clock>,
    changing: Vec<crate::changing::Place>,
    cells: Vec<(Cell, Option<Subject>)>,
    /// Memory for the values of nodes.
    spare: Vec<Vec<u8>>,
    logs: Vec<Payload>,
    source: Box<dyn Source>,
}

/// See [`crate::layout::header`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// The `errno` of the latest refusal to grow.
    pub refusal: Option<i32>,
    /// Region visits that were not counted.
    pub visits: u64,
    /// Log events that were not stored.
    pub events: u64,
    /// Records that were not stored.
    pub records: u64,
    /// Calls that were turned away.
    pub refused_calls: u64,
}

/// A thread, and where it was last seen.
#[derive(Clone, Debug)]
pub struct ThreadHistory {
    /// The thread.
    pub thread: Thread,
    /// Where it was at its latest event, or at its end.
    pub position: Position,
    /// Whether it ended before its process.
    pub ended: bool,
}

/// See [`crate::layout::state`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// The innermost open node.
    pub node: u32,
    /// The node that lists the tags.
    pub tags: u32,
    /// The time, in ticks, up to which the statistics are complete.
    pub time: u64,
}

/// A cell's values. See [`crate::layout::cell`].
#[derive(Clone, Debug)]
pub struct Statistics {
    /// What they count.
    pub key: Cell,
    /// Visits that began.
    pub begun: u64,
    /// Visits that ended.
    pub ended: u64,
    /// Intervals in which the node was innermost.
    pub intervals: u64,
    /// Their length in ticks.
    pub exclusive: u64,
    /// The lengths of the visits that were seen from begin to end, if there were any.
    pub visits: Option<Spread>,
    /// When the latest visit began.
    pub since: u64,
    /// The lengths of the intervals, if that detail was asked for.
    pub lengths: Option<Spread>,
    /// For each counter of the epoch: its spread over the intervals in which it counted, and their count together.
    pub counts: Vec<(Option<Spread>, Count)>,
}

/// A summary of some numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    /// Their sum.
    pub sum: u64,
    /// The smallest.
    pub min: u64,
    /// The largest.
    pub max: u64,
}

impl Part {
    /// Calls `visit` with the thread, the time in ticks and the event, in time order within each thread.
    pub fn read_log<E: From<Error>>(
        &self,
        mut visit: impl FnMut(u32, u64, Event<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for payload in &self.logs {
            log::decode(&payload.read(&*self.source).map_err(Error::from)?, |thread, time, event| {
                self.check_event(thread, &event)?;
                visit(thread, time, event)
            })?;
        }
        Ok(())
    }

    /// Calls `visit` with each logged GPU operation and the key of its cell, in the order of their delivery.
    pub fn read_gpu_log<E: From<Error>>(
        &self,
        visit: impl FnMut(&gpu::Key, gpu::Logged) -> Result<(), E>,
    ) -> Result<(), E> {
        self.gpu.read_log(&*self.source, visit)
    }

    /// `node` and its ancestors, innermost first, without the root.
    pub fn ancestry(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node as usize].parent))
            .take_while(|&node| node != ROOT)
    }

    /// An entry's value as text.
    pub fn display(&self, entry: &Entry) -> String {
        self.attributes[entry.attribute as usize].display(&entry.value)
    }

    /// The latest monotonic time at which the writer is known to have run.
    pub fn last_sign_ns(&self) -> u64 {
        let events = self.threads.iter().map(|history| self.clock.instant_ns(history.position.time));
        let samples = self.samples.iter().map(|sample| self.sample_ns(sample));
        let others = [self.clocks.last().map(|clock| clock.ns), self.usage.last().map(|usage| usage.ns)];
        events
            .chain(samples)
            .chain(others.into_iter().flatten())
            .fold(self.writer.start_ns.max(self.heartbeat_ns), u64::max)
    }

    /// The monotonic time of one of this part's samples.
    pub fn sample_ns(&self, sample: &Sample) -> u64 {
        self.writer.start_ns.saturating_add(sample.time_us.saturating_mul(1000))
    }
}
