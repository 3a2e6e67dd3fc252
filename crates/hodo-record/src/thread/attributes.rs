//! A thread's attributes outside the call path: changing them, tagging by them, and reading them.

use std::sync::atomic::Ordering::Relaxed;

use hodo_format::log::Note;
use hodo_format::record::{Entry, Subject, property};

use super::{Change, Meter, Thread, complain, describe, is_spawner};
use crate::attribute::Role;
use crate::process::{self, GENERATION};
use crate::{Attribute, KeepErrno};

impl Thread {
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
        match change {
            _ if self.following.is_none() => {}
            Change::Push(value) => _ = self.tell_begin(attribute.id, value),
            Change::Pop => _ = self.tell_end(attribute.id),
            Change::Set(_) => {}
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

    pub(super) fn retag(&mut self, extra: &[Entry]) {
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

    pub fn context(&mut self) -> Vec<Entry> {
        let process = process::lock();
        let slots = self.tree.ancestry(self.tree.current).map(|index| self.tree.slot(index));
        let slots = slots.filter(|slot| !is_spawner(slot.attribute));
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

    #[inline(always)]
    pub fn innermost<R>(&self, read: impl FnOnce(&'static Attribute, &[u8]) -> R) -> Option<R> {
        let slot = self.tree.slot(self.tree.current);
        Attribute::get(slot.attribute)
            .filter(|attribute| !is_spawner(attribute.id))
            .map(|attribute| read(attribute, slot.value.bytes()))
    }
}
