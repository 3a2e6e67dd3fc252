//! Follows loops and their iterations, for the services loop_monitor and loop_statistics.
//!
//! A monitor takes few snapshots and keeps them itself, so that it asks nothing of the recorder.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU8, Ordering};

use hodo_config::{LoopMonitor, Setup};
use hodo_format::record::{self, Entry, Kind, property};
use hodo_record::{Attribute, clock};

use super::memory;
use crate::caliper::hooks::Event;
use crate::caliper::state;

const MONITORED: u8 = 1;
const COUNTED: u8 = 2;

static WATCHERS: AtomicU8 = AtomicU8::new(0);

thread_local! {
    /// The iterations so far of each loop that this thread is in.
    static ITERATIONS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
enum Step<'a> {
    LoopBegins(&'a [u8]),
    LoopEnds,
    IterationBegins(i64),
    IterationEnds,
}

pub fn watch(monitored: bool, counted: bool) {
    WATCHERS.store(u8::from(monitored) * MONITORED + u8::from(counted) * COUNTED, Ordering::Relaxed);
}

#[inline(always)]
pub fn are_watched() -> bool {
    WATCHERS.load(Ordering::Relaxed) != 0
}

#[inline(never)]
pub fn follow(attribute: &'static Attribute, event: Event<'_>) {
    let mut classes = attribute.definition.metadata.iter().filter_map(|fact| Attribute::get(fact.attribute));
    let is_iteration = classes.any(|class| class.definition.name == "class.iteration");
    let step = match (attribute.definition.name == "loop", is_iteration, event) {
        (true, _, Event::Begin(name)) => Step::LoopBegins(name),
        (true, _, Event::End) => Step::LoopEnds,
        (_, true, Event::Begin(number)) => Step::IterationBegins(number.try_into().map_or(0, i64::from_le_bytes)),
        (_, true, Event::End) => Step::IterationEnds,
        _ => return,
    };
    let watchers = WATCHERS.load(Ordering::Relaxed);
    if watchers & COUNTED != 0 {
        state::guarded(|| ITERATIONS.try_with(|stack| stack.try_borrow_mut().map(|mut stack| count(&mut stack, step))));
    }
    if watchers & MONITORED != 0 {
        state::with(|state| state.channels.for_each_monitor(|monitor| monitor.follow(step)));
    }
}

fn count(stack: &mut Vec<u64>, step: Step<'_>) -> Option<()> {
    match step {
        Step::LoopBegins(_) => stack.push(0),
        Step::IterationBegins(_) => *stack.last_mut()? += 1,
        Step::IterationEnds => {}
        Step::LoopEnds => {
            let properties =
                property::AS_VALUE | property::AGGREGATABLE | property::SKIP_EVENTS | property::SCOPE_THREAD;
            let count = record::Attribute::new("iter.count", Kind::Uint, properties);
            hodo_record::observe(hodo_record::define(count)?, stack.pop()?);
        }
    }
    Some(())
}

/// Some iterations of a loop.
#[derive(Clone)]
pub struct Snapshot {
    pub context: Vec<Entry>,
    pub iterations: i64,
    pub first_iteration: Option<i64>,
    /// When they ended, on the monotonic clock.
    pub end_ns: u64,
    pub duration_ns: u64,
    pub pages: Option<[u64; 3]>,
}

#[derive(Clone)]
pub struct Monitor {
    rules: LoopMonitor,
    reads_memory: bool,
    /// How many loops are open, and how many were once the followed one had begun.
    depth: u32,
    target_depth: Option<u32>,
    iterations: u64,
    first_iteration: Option<i64>,
    previous_ns: u64,
    pub snapshots: Vec<Snapshot>,
}

impl Monitor {
    pub fn new(setup: &Setup) -> Option<Self> {
        Some(Self {
            rules: setup.loop_monitor.clone()?,
            reads_memory: setup.memory,
            depth: 0,
            target_depth: None,
            iterations: 0,
            first_iteration: None,
            previous_ns: 0,
            snapshots: Vec::new(),
        })
    }

    pub fn resume(&mut self) {
        self.previous_ns = clock::monotonic_ns();
    }

    pub fn clear(&mut self) {
        (self.iterations, self.first_iteration) = (0, None);
        self.snapshots.clear();
        self.resume();
    }

    /// Accounts for a loop that the process exits in.
    pub fn finish(&mut self) {
        if self.iterations > 0 {
            self.take_snapshot();
        }
    }

    fn follow(&mut self, step: Step<'_>) {
        let is_in_target = self.target_depth == Some(self.depth);
        match step {
            Step::LoopBegins(name) => {
                let targets = &self.rules.targets;
                let is_target = targets.is_empty() || targets.iter().any(|start| name.starts_with(start.as_bytes()));
                self.depth += 1;
                if self.target_depth.is_none() && is_target {
                    self.target_depth = Some(self.depth);
                    self.take_snapshot();
                }
            }
            Step::LoopEnds => {
                if is_in_target {
                    self.take_snapshot();
                    self.target_depth = None;
                }
                self.depth = self.depth.saturating_sub(1);
            }
            Step::IterationBegins(number) if is_in_target => {
                self.iterations += 1;
                self.first_iteration.get_or_insert(number);
            }
            Step::IterationEnds if is_in_target && self.is_due() => self.take_snapshot(),
            Step::IterationBegins(_) | Step::IterationEnds => {}
        }
    }

    fn is_due(&self) -> bool {
        let elapsed = || u128::from(clock::monotonic_ns() - self.previous_ns);
        (1..=self.iterations).contains(&self.rules.iterations)
            || self.rules.interval.is_some_and(|interval| elapsed() > interval.as_nanos())
    }

    fn take_snapshot(&mut self) {
        let end_ns = clock::monotonic_ns();
        self.snapshots.push(Snapshot {
            context: hodo_record::context(),
            iterations: std::mem::take(&mut self.iterations).cast_signed(),
            first_iteration: self.first_iteration.take(),
            end_ns,
            duration_ns: end_ns - std::mem::replace(&mut self.previous_ns, end_ns),
            pages: self.reads_memory.then(memory::pages).and_then(Result::ok),
        });
    }
}
