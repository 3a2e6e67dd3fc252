//! Notes for which node of another thread this one works. See [`SPAWNER`].
//!
//! Such a visit is always the outermost one. It is no region: the program can neither see nor end it.

use std::num::NonZeroU32;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use hodo_format::adapters::SPAWNER;
use hodo_format::record::{self, Entry, Kind, Node, ROOT, property};

use super::tree::{Slot, TOP};
use super::{Kept, Meter, Thread};
use crate::attribute::REGION;
use crate::process::{self, Process};

/// The id of the attribute, or [`REGION`] until it is defined.
static ATTRIBUTE: AtomicU32 = AtomicU32::new(REGION);

/// A place in the context tree that gives work to other threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawner(NonZeroU32);

#[inline]
pub(super) fn is_spawner(attribute: u32) -> bool {
    attribute != REGION && attribute == ATTRIBUTE.load(Relaxed)
}

fn attribute() -> Option<u32> {
    if ATTRIBUTE.load(Relaxed) == REGION {
        let properties = property::NESTED | property::SCOPE_THREAD | property::HIDDEN | property::SKIP_EVENTS;
        let definition = record::Attribute::new(SPAWNER, Kind::Uint, properties);
        ATTRIBUTE.store(process::lock().define(definition)?.id, Relaxed);
    }
    Some(ATTRIBUTE.load(Relaxed))
}

fn encode(node: u32) -> [u8; 8] {
    u64::from(node).to_le_bytes()
}

fn decode(value: &[u8]) -> u32 {
    value.first_chunk().map_or(ROOT, |bytes| u32::from_le_bytes(*bytes))
}

impl Thread {
    /// A thread that has no region of its own hands on the one that it works for.
    #[inline]
    pub fn spawner(&mut self) -> Option<Spawner> {
        (self.tree.current != TOP).then(|| self.counting())?;
        let Slot { attribute, value, node, .. } = self.meter.as_ref().map(|_| self.tree.slot(self.tree.current))?;
        NonZeroU32::new(if is_spawner(*attribute) { decode(value.bytes()) } else { *node }).map(Spawner)
    }

    pub fn work_for(&mut self, spawner: Spawner) {
        self.stop_working();
        self.owes_name |= self.meter.is_none();
        if let Some(attribute) = attribute().filter(|_| self.tree.current == TOP && self.uncounted.is_empty())
            && self.enter(attribute, &encode(spawner.0.get())[..]) == super::Scope::UNCOUNTED
        {
            self.uncounted.end(attribute, None);
        }
    }

    /// A region may begin in one parallel construct and end in a later one. Its spawner stays until then.
    pub fn stop_working(&mut self) {
        let attribute = self.tree.slot(self.tree.current).attribute;
        if is_spawner(attribute) && self.uncounted.is_empty() {
            self.leave(attribute, None::<&[u8]>);
        }
    }

    pub(super) fn tell_name(&mut self) {
        if std::mem::take(&mut self.owes_name) {
            self.meter.iter().for_each(Meter::record_name);
        }
    }

    /// In a forked child, whose part numbers its nodes anew.
    pub(super) fn renumber_spawner(&mut self) {
        let Some(outermost) = self.tree.ancestry(self.tree.current).last() else { return };
        let slot = self.tree.slot_mut(outermost);
        if is_spawner(slot.attribute) {
            let mut process = process::lock();
            let inherited = std::mem::take(&mut process.inherited_nodes);
            let node = copy_path(&inherited, decode(slot.value.bytes()), &mut process);
            slot.value = Kept::new(&encode(node.unwrap_or(ROOT)));
        }
    }
}

/// Enters the whole path of one of the `inherited` nodes in this process's part, and returns its number there.
fn copy_path(inherited: &HashMap<Node, u32>, mut number: u32, process: &mut Process) -> Option<u32> {
    let by_number: HashMap<u32, &Node> = inherited.iter().map(|(node, &number)| (number, node)).collect();
    let mut path: Vec<&Entry> = Vec::new();
    while let Some(Node { parent, entry }) = by_number.get(&number) {
        if is_spawner(entry.attribute) {
            number = decode(&entry.value);
        } else {
            path.push(entry);
            number = *parent;
        }
    }
    path.into_iter().rev().try_fold(ROOT, |parent, entry| process.node(Node { parent, entry: entry.clone() }).ok())
}
