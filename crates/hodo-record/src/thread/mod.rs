//! One thread's recorder: what begins and ends mean, also when they do not pair up.

mod log;
mod meter;
mod ring;
mod tree;
mod value;
mod variables;

use std::sync::atomic::Ordering::Relaxed;

use hodo_format::log::Note;
use hodo_format::record::{Entry, Subject, property};
use meter::Meter;
pub use meter::Seat;
use tree::{TOP, Tree};
pub use value::{Kept, Value};
pub use variables::{Change, Variables};

use crate::attribute::Role;
use crate::clock::Ticker;
use crate::process::{self, GENERATION};
use crate::{Attribute, KeepErrno};

/// Regions nested deeper are not counted, so that begins without ends cannot use up memory.
const MOST_DEPTH: u16 = 4096;
/// Equals no generation, and so sends the next event down the slow path.
const STALE: u64 = 0;

pub struct Thread {
    /// The generation of the shared state that this thread has acted on.
    generation: u64,
    tree: Tree,
    /// Present while something is measured. An idle thread only follows its path, without reading the clock.
    meter: Option<Meter>,
    parked: Option<Meter>,
    /// Open visits that are not counted. Their time stays with the innermost one that is.
    uncounted: u64,
    /// Slots that were innermost when an end with another name came, and so may never get their own.
    suspects: foldhash::HashSet<u32>,
    born: u64,
    /// The first epoch that this thread has not entered.
    next_epoch: usize,
    /// Whether the tree still refers to the part of the parent process.
    forked: bool,
    own: Variables,
    shared: Variables,
    /// When values outside the path began, by attribute, while their changes are counted.
    begun: Vec<(u32, u64)>,
}

impl Thread {
    pub fn new() -> Self {
        Self {
            generation: STALE,
            tree: Tree::new(),
            meter: None,
            parked: None,
            uncounted: 0,
            suspects: Default::default(),
            next_epoch: process::lock().epochs.len() - 1,
            born: Ticker::get().now(),
            forked: false,
            own: Variables::default(),
            shared: Variables::default(),
            begun: Vec::new(),
        }
    }

    /// Whether events count, after acting on whatever other threads have changed.
    #[inline(always)]
    fn counting(&mut self) -> bool {
        self.generation == GENERATION.load(Relaxed) || {
            self.catch_up();
            self.uncounted == 0
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, attribute: u32, value: &(impl Value + ?Sized)) {
        if !self.counting() {
            return self.skip_visit();
        }
        let Some(child) = self.tree.predicted(attribute, value).or_else(|| self.search(attribute, value.bytes()))
        else {
            return self.skip_visit();
        };
        if self.meter.as_mut().is_some_and(|meter| meter.enter(&mut self.tree, child).is_err()) {
            return self.skip_visit();
        }
        self.tree.current = child;
    }

    #[inline(always)]
    pub fn leave(&mut self, attribute: u32, value: Option<&(impl Value + ?Sized)>) {
        if !self.counting() {
            self.uncounted -= 1;
        } else if self.tree.slot(self.tree.current).is(attribute, value) {
            self.ascend();
        } else {
            self.mismatch(attribute, value.map(Value::bytes));
        }
    }

    #[inline(always)]
    fn ascend(&mut self) {
        if let Some(meter) = &mut self.meter {
            meter.leave(&mut self.tree);
        }
        self.tree.current = self.tree.slot(self.tree.current).parent;
    }

    #[inline(never)]
    fn search(&mut self, attribute: u32, value: &[u8]) -> Option<u32> {
        self.tree.find(attribute, value).or_else(|| self.discover(attribute, value))
    }

    #[cold]
    fn discover(&mut self, attribute: u32, value: &[u8]) -> Option<u32> {
        let _errno = KeepErrno::new();
        let slot = self.tree.slot(self.tree.current);
        if self.suspects.contains(&self.tree.current) && slot.is(attribute, Some(value)) {
            // A misspelt end in a loop would otherwise nest the region in itself for ever.
            self.ascend();
            return self.search(attribute, value);
        }
        if self.tree.depth() == MOST_DEPTH {
            complain(|| format!("regions nest deeper than {MOST_DEPTH}; the deeper ones count as their ancestor"));
            return None;
        }
        Some(self.tree.add(attribute, value))
    }

    #[cold]
    fn skip_visit(&mut self) {
        self.uncounted += 1;
        self.generation = STALE;
        if self.meter.is_some() {
            process::lock().count_lost_visit();
        }
    }

    /// An end that names an outer visit closes the ones inside it; any other is ignored.
    #[cold]
    fn mismatch(&mut self, attribute: u32, value: Option<&[u8]>) {
        let _errno = KeepErrno::new();
        let innermost = self.tree.current;
        let outer = self.tree.ancestry(innermost).find(|&index| self.tree.slot(index).is(attribute, value));
        complain(|| {
            let (ended, slot) = (describe(attribute, value), self.tree.slot(innermost));
            let open = describe(slot.attribute, Some(slot.value.bytes()));
            match outer {
                Some(_) => format!("{ended} ended while {open} was open inside it; both were closed"),
                None if innermost == TOP => format!("{ended} ended without a begin; that end was ignored"),
                None => format!("{ended} ended while {open} was open; that end was ignored"),
            }
        });
        match outer.map(|index| self.tree.slot(index).parent) {
            Some(parent) => {
                while self.tree.current != parent {
                    self.ascend();
                }
            }
            None => _ = self.suspects.insert(innermost),
        }
    }

    pub fn replace(&mut self, attribute: u32, value: &[u8]) {
        if self.tree.slot(self.tree.current).attribute == attribute {
            self.leave(attribute, None::<&[u8]>);
        }
        self.enter(attribute, value);
    }

    /// Changes an attribute outside the call path.
    pub fn change(&mut self, attribute: &'static Attribute, change: Change<'_>) {
        let _errno = KeepErrno::new();
        if attribute.role() == Role::Global {
            if let Change::Push(value) | Change::Set(value) = change {
                process::lock().set_metadata(Entry { attribute: attribute.id, value: value.into() });
            }
            return;
        }
        self.counting();
        let watched = attribute.tagged() || self.meter.as_ref().is_some_and(Meter::tracing);
        let applied = match attribute.role() {
            Role::Process => self.change_shared(attribute, change, watched),
            _ => self.own.apply(attribute, change),
        };
        if !applied {
            return complain(|| {
                format!("{} ended without a begin; that end was ignored", describe(attribute.id, None))
            });
        }
        let is_event = !attribute.has(property::SKIP_EVENTS);
        let since = matches!(change, Change::Pop)
            .then(|| self.begun.iter().rposition(|&(id, _)| id == attribute.id))
            .flatten()
            .map(|index| self.begun.remove(index).1);
        let Some(meter) = self.meter.as_mut().filter(|meter| watched || is_event && meter.counts_changes()) else {
            return;
        };
        let now = meter.now();
        if is_event {
            meter.charge(self.tree.current, now);
        }
        match change {
            _ if !is_event || !meter.counts_changes() => {}
            Change::Push(_) => {
                // Another thread may have ended a shared value, whose entry would stay here for ever.
                self.begun.retain(|&(id, _)| id != attribute.id || attribute.role() == Role::Thread);
                self.begun.push((attribute.id, now));
                meter.tally_begin(&self.tree, attribute.id);
            }
            Change::Pop => meter.tally(&self.tree, Subject::Visits(attribute.id), since.map(|since| now - since)),
            Change::Set(_) => meter.tally_begin(&self.tree, attribute.id),
        }
        if meter.tracing() {
            meter.trace(&self.tree, now, change.note(attribute.id));
        }
        if attribute.tagged() {
            self.retag(&[]);
        }
    }

    fn change_shared(&mut self, attribute: &'static Attribute, change: Change<'_>, watched: bool) -> bool {
        let mut process = process::lock();
        let applied = process.shared.apply(attribute, change);
        if watched {
            self.shared.clone_from(&process.shared);
            if GENERATION.fetch_add(1, Relaxed) == self.generation {
                self.generation += 1;
            }
        }
        applied
    }

    fn retag(&mut self, extra: &[Entry]) {
        if let Some(meter) = &mut self.meter {
            meter.retag(
                &mut self.tree,
                self.shared.tags().chain(self.own.tags()).chain(extra.iter().cloned()).collect(),
            );
        }
    }

    pub fn mark(&mut self, extra: &[Entry]) {
        let _errno = KeepErrno::new();
        self.counting();
        let extra: Vec<_> = extra.iter().filter(|entry| Attribute::get(entry.attribute).is_some()).cloned().collect();
        // Amounts rarely repeat, so as tags they would need a cell each.
        let (amounts, tags): (Vec<_>, Vec<_>) = (extra.iter())
            .filter(|entry| Attribute::get(entry.attribute).is_some_and(Attribute::tagged))
            .cloned()
            .partition(|entry| Attribute::get(entry.attribute).is_some_and(Attribute::holds_tallies));
        self.retag(&tags);
        if let Some(meter) = &mut self.meter {
            let now = meter.now();
            meter.charge(self.tree.current, now);
            for Entry { attribute, value } in amounts {
                meter.tally(&self.tree, Subject::Amounts(attribute), value.try_into().ok().map(u64::from_le_bytes));
            }
            if meter.tracing() {
                meter.trace(&self.tree, now, Note::Mark(extra));
            }
        }
        self.retag(&[]);
    }

    pub fn observe(&mut self, attribute: u32, amount: u64) {
        self.counting();
        if let Some(meter) = &mut self.meter {
            meter.tally(&self.tree, Subject::Amounts(attribute), Some(amount));
        }
    }

    pub fn context(&mut self) -> Vec<Entry> {
        let process = process::lock();
        let slots = self.tree.ancestry(self.tree.current).map(|index| self.tree.slot(index));
        let mut entries: Vec<_> =
            slots.map(|slot| Entry { attribute: slot.attribute, value: slot.value.bytes().to_vec() }).collect();
        entries.reverse();
        entries.extend(process.shared.entries().chain(self.own.entries()));
        entries
    }

    pub fn top_value<R>(&self, attribute: &Attribute, read: impl FnOnce(&[u8]) -> R) -> Option<R> {
        match attribute.role() {
            Role::Path => {
                let mut slots = self.tree.ancestry(self.tree.current).map(|index| self.tree.slot(index));
                slots.find(|slot| slot.attribute == attribute.id).map(|slot| read(slot.value.bytes()))
            }
            Role::Thread => self.own.top(attribute).map(read),
            Role::Process => process::lock().shared.top(attribute).map(read),
            Role::Global => {
                let process = process::lock();
                process.metadata().iter().find(|entry| entry.attribute == attribute.id).map(|entry| read(&entry.value))
            }
        }
    }

    pub fn innermost<R>(&self, read: impl FnOnce(&'static Attribute, &[u8]) -> R) -> Option<R> {
        let slot = self.tree.slot(self.tree.current);
        Attribute::get(slot.attribute).map(|attribute| read(attribute, slot.value.bytes()))
    }

    /// Enters the epochs that began since this thread's latest event, and takes up the shared values.
    #[cold]
    pub fn catch_up(&mut self) {
        let _errno = KeepErrno::new();
        if std::mem::take(&mut self.forked) {
            self.tree.slots.iter_mut().for_each(|slot| (slot.node, slot.stamp) = (0, 0));
        }
        let process = process::lock();
        let (generation, epochs) = (GENERATION.load(Relaxed), process.epochs[self.next_epoch..].to_vec());
        self.shared.clone_from(&process.shared);
        drop(process);
        if self.uncounted > 0 && epochs.is_empty() {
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
        self.generation = if self.uncounted == 0 { generation } else { STALE };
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
            self.meter = self.parked.take().or_else(|| Meter::new(start).ok());
            self.meter.iter_mut().for_each(|meter| meter.resume(&mut self.tree, start));
        }
        if let Some(meter) = &mut self.meter {
            meter.open_epoch(self.next_epoch as u32, epoch.demand);
            self.retag(&[]);
        }
    }

    /// In a forked child: the open visits go on, in a part that the next event will make.
    pub fn start_anew(&mut self, epoch: u32) {
        (self.meter, self.parked) = (None, None);
        self.begun.clear();
        (self.generation, self.next_epoch, self.forked) = (STALE, epoch as usize, true);
    }

    pub fn retire(mut self) {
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
