//! One thread's recorder: what begins and ends mean, also when they do not pair up.

mod attributes;
mod calls;
mod counting;
mod following;
mod log;
mod messages;
mod meter;
mod quick;
mod range_names;
mod ranges;
mod recent;
mod ring;
mod spawner;
mod tree;
mod uncounted;
mod value;
mod variables;

use std::sync::atomic::Ordering::Relaxed;

use calls::Calls;
pub use calls::{Pace, ROUND};
pub use following::{Ending, Follower};
use following::{FOLLOWED, Following};
use hodo_format::layout::header;
use hodo_format::log::Note;
use meter::Meter;
pub use meter::{Seat, add, spread};
use range_names::RangeNames;
pub use spawner::Spawner;
use spawner::is_spawner;
use tree::{TOP, Tree};
use uncounted::Uncounted;
pub use value::{Kept, Value};
pub use variables::{Change, Variables};

use crate::clock::Ticker;
use crate::process::{self, GENERATION};
use crate::{Attribute, KeepErrno};

/// Regions nested deeper are not counted, so that begins without ends cannot use up memory.
const MOST_DEPTH: u16 = 4096;
/// Equals no generation, and so sends the next event down the slow path.
const STALE: u64 = 0;

/// Names one open visit of a thread, for a guard that must end it even if others were left open inside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Scope(u32);

impl Scope {
    const UNCOUNTED: Self = Self(u32::MAX);
}

pub struct Thread {
    /// The generation of the shared state that this thread has acted on.
    generation: u64,
    tree: Tree,
    /// Present while something is measured. An idle thread only follows its path, without reading the clock.
    meter: Option<Meter>,
    parked: Option<Meter>,
    /// Open visits that are not counted. Their time stays with the innermost one that is.
    uncounted: Uncounted,
    /// Whether measuring is on, but the part had no room for this thread.
    starved: bool,
    /// The visits, by slot and start, that an end with another name found innermost. They may never get their own.
    suspects: foldhash::HashMap<u32, u64>,
    born: u64,
    /// The first epoch that this thread has not entered.
    next_epoch: usize,
    /// Whether the tree still refers to the part of the parent process.
    forked: bool,
    /// Whether the part must still be told the thread's name. A worker begins before it has chosen one.
    owes_name: bool,
    own: Variables,
    shared: Variables,
    /// When values outside the path began, by attribute, while their changes are counted.
    begun: Vec<(u32, u64)>,
    calls: Calls,
    /// By attribute, how many of its ranges are open, once it has had one.
    levels: Vec<Option<u32>>,
    range_names: RangeNames,
    following: Option<Box<Following>>,
    /// Whether the visits that begin now are none of the follower's business.
    is_quiet: bool,
}

impl Thread {
    pub fn new() -> Self {
        Self {
            generation: STALE,
            tree: Tree::new(),
            meter: None,
            parked: None,
            uncounted: Uncounted::default(),
            starved: false,
            suspects: Default::default(),
            next_epoch: process::lock().epochs.len() - 1,
            born: Ticker::get().now(),
            forked: false,
            owes_name: false,
            own: Variables::default(),
            shared: Variables::default(),
            begun: Vec::new(),
            calls: Calls::default(),
            levels: Vec::new(),
            range_names: RangeNames::default(),
            following: None,
            is_quiet: false,
        }
    }

    /// Whether events count, after acting on whatever other threads have changed.
    #[inline(always)]
    fn counting(&mut self) -> bool {
        self.generation == GENERATION.load(Relaxed) || {
            self.catch_up();
            self.generation != STALE
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, attribute: u32, value: &(impl Value + ?Sized)) -> Scope {
        if self.counting()
            && let Some(child) = self.tree.predicted(attribute, value).or_else(|| self.search(attribute, value))
            && self.meter.as_mut().is_none_or(|meter| meter.enter(&mut self.tree, child).is_ok())
        {
            self.tree.current = child;
            if self.following.is_some() {
                self.tell_begin(attribute, value.bytes());
            }
            return Scope(child);
        }
        self.skip_visit(attribute, value.bytes());
        Scope::UNCOUNTED
    }

    #[inline(always)]
    pub fn leave(&mut self, attribute: u32, value: Option<&(impl Value + ?Sized)>) {
        if self.counting() && self.tree.slot(self.tree.current).is(attribute, value) {
            self.ascend();
        } else {
            self.leave_oddly(attribute, value.map(Value::bytes));
        }
    }

    #[inline(always)]
    pub fn leave_scope(&mut self, attribute: u32, scope: Scope) {
        if self.counting() && scope.0 == self.tree.current && scope.0 != TOP {
            self.ascend();
        } else if scope == Scope::UNCOUNTED {
            self.uncounted.end(attribute, None);
        } else if let Some(slot) = self.tree.slots.get(scope.0 as usize).filter(|_| scope.0 != TOP) {
            let _errno = KeepErrno::new();
            let (value, open) =
                (slot.value.bytes().to_vec(), self.tree.ancestry(self.tree.current).find(|&index| index == scope.0));
            match open {
                // The visit may have moved out of a function.
                None if self.has_calls() => self.leave_oddly(attribute, Some(&value)),
                _ => self.close(open, attribute, Some(&value)),
            }
        }
    }

    #[inline(always)]
    fn ascend(&mut self) {
        if self.following.is_some() {
            self.tell_end(self.tree.slot(self.tree.current).attribute);
        }
        if let Some(meter) = &mut self.meter {
            meter.leave(&mut self.tree);
        }
        self.tree.current = self.tree.slot(self.tree.current).parent;
    }

    #[inline(always)]
    fn search(&mut self, attribute: u32, value: &(impl Value + ?Sized)) -> Option<u32> {
        self.tree.find(attribute, value).or_else(|| self.discover(attribute, value.bytes()))
    }

    #[cold]
    fn discover(&mut self, attribute: u32, value: &[u8]) -> Option<u32> {
        let _errno = KeepErrno::new();
        let slot = self.tree.slot(self.tree.current);
        if self.suspects.get(&self.tree.current) == Some(&slot.since) && slot.is(attribute, Some(value)) {
            // A misspelt end in a loop would otherwise nest the region in itself for ever.
            self.ascend();
            return self.search(attribute, value);
        }
        if self.tree.depth() == MOST_DEPTH {
            complain(|| format!("regions nest deeper than {MOST_DEPTH}; the deeper ones count as their ancestor"));
            return None;
        }
        if !self.range_names.admit(attribute, value) {
            return self.search(attribute, range_names::OTHERS);
        }
        if !is_spawner(attribute) {
            self.tell_name();
        }
        Some(self.tree.add(attribute, value))
    }

    #[cold]
    fn skip_visit(&mut self, attribute: u32, value: &[u8]) {
        let _errno = KeepErrno::new();
        self.uncounted.begin(attribute, value);
        self.generation = STALE;
        if self.meter.is_some() || self.starved {
            process::lock().count_loss(header::LOST_VISITS);
        }
    }

    #[cold]
    fn leave_oddly(&mut self, attribute: u32, value: Option<&[u8]>) {
        let _errno = KeepErrno::new();
        if !self.uncounted.end(attribute, value) {
            let open = self.tree.ancestry(self.tree.current).find(|&index| self.tree.slot(index).is(attribute, value));
            self.close(open, attribute, value);
        }
    }

    /// Ends the visit to the slot `open`, and those inside it. Without such a visit, the end is ignored.
    #[cold]
    fn close(&mut self, open: Option<u32>, attribute: u32, value: Option<&[u8]>) {
        let innermost = self.innermost_annotation();
        let slot = self.tree.slot(innermost);
        if open != Some(innermost) {
            complain(|| {
                let (ended, inner) = (describe(attribute, value), describe(slot.attribute, Some(slot.value.bytes())));
                match open {
                    Some(_) => format!("{ended} ended while {inner} was open inside it; both were closed"),
                    None if innermost == TOP || is_spawner(slot.attribute) => {
                        format!("{ended} ended without a begin; that end was ignored")
                    }
                    None => format!("{ended} ended while {inner} was open; that end was ignored"),
                }
            });
        }
        let Some(open) = open else {
            return self.suspects.extend(self.meter.is_some().then_some((innermost, slot.since)));
        };
        self.uncounted.clear();
        self.end_annotation(open);
    }

    pub fn replace(&mut self, attribute: u32, value: &[u8]) {
        if self.tree.slot(self.innermost_annotation()).attribute == attribute {
            self.leave(attribute, None::<&[u8]>);
        }
        self.enter(attribute, value);
    }

    /// Enters the epochs that began since this thread's latest event, and takes up the shared values.
    #[cold]
    pub fn catch_up(&mut self) {
        if self.generation == GENERATION.load(Relaxed) | FOLLOWED {
            return;
        }
        let _errno = KeepErrno::new();
        if std::mem::take(&mut self.forked) {
            self.tree.slots.iter_mut().for_each(|slot| (slot.node, slot.stamp) = (0, 0));
            self.renumber_spawner();
        }
        if self.starved && self.uncounted.is_empty() {
            // There may be room by now.
            (self.starved, self.next_epoch, self.born) = (false, self.next_epoch - 1, Ticker::get().now());
        }
        let process = process::lock();
        let (generation, epochs) = (GENERATION.load(Relaxed), process.epochs[self.next_epoch..].to_vec());
        self.shared.clone_from(&process.shared);
        self.take_up(process.follower.clone());
        drop(process);
        if !self.uncounted.is_empty() && epochs.is_empty() {
            return;
        }
        for epoch in epochs {
            self.enter_epoch(epoch);
            self.next_epoch += 1;
        }
        self.retag(&[]);
        if let Some(meter) = self.meter.as_mut().filter(|meter| meter.tracing()) {
            let entries = self.shared.entries().chain(self.own.entries()).collect();
            meter.trace(&self.tree, meter.last(), Note::Context(entries));
        }
        let generation = if self.following.is_some() { generation | FOLLOWED } else { generation };
        self.generation = if self.uncounted.is_empty() && !self.starved { generation } else { STALE };
    }

    fn enter_epoch(&mut self, epoch: process::Epoch) {
        let start = epoch.start.max(self.born);
        let active = epoch.demand.active();
        if let Some(meter) = &mut self.meter {
            meter.close_epoch(&self.tree, start);
            if !active {
                meter.suspend();
                self.parked = self.meter.take();
            }
        } else if active {
            self.meter = self.parked.take().or_else(|| Meter::new(start, !self.owes_name).ok());
            self.meter.iter_mut().for_each(|meter| meter.resume(&mut self.tree, start));
        }
        self.starved = active && self.meter.is_none();
        if let Some(meter) = &mut self.meter {
            meter.open_epoch(self.next_epoch as u32, epoch.demand);
            self.retag(&[]);
        }
    }

    /// In a forked child: the open visits go on, in a part that the next event will make.
    pub fn start_anew(&mut self, epoch: u32) {
        (self.meter, self.parked, self.starved) = (None, None, false);
        self.begun.clear();
        (self.generation, self.next_epoch, self.forked) = (STALE, epoch as usize, true);
    }

    /// See [`Meter::site`].
    #[inline]
    pub fn site(&mut self) -> Option<(hodo_format::gpu::Site, u32, u64)> {
        self.counting();
        self.meter.as_ref().map(Meter::site)
    }

    pub fn settle_counts(&mut self) {
        // A thread that has had no event must not make a part for this.
        if self.meter.as_ref().is_some_and(Meter::counts_events) && self.counting() {
            self.meter.iter_mut().for_each(|meter| meter.close_epoch(&self.tree, meter.now()));
        }
    }

    pub fn retire(mut self) {
        self.stop_working();
        self.tell_name();
        self.counting();
        if let Some(meter) = &mut self.meter {
            meter.close_epoch(&self.tree, meter.now());
        }
        self.meter.or(self.parked).into_iter().for_each(Meter::retire);
    }
}

/// Warns of a wrong annotation, unless nothing is being measured.
pub fn complain(text: impl FnOnce() -> String) {
    let mut process = process::lock();
    if process.active() {
        process.warn(text());
    }
}

fn describe(attribute: u32, value: Option<&[u8]>) -> String {
    match (Attribute::get(attribute).map(|known| &known.definition), value) {
        (Some(definition), Some(value)) => {
            format!("{} {:?}", definition.name.escape_debug(), definition.display(value))
        }
        (Some(definition), None) => format!("{:?}", definition.name),
        (None, _) => String::new(),
    }
}
