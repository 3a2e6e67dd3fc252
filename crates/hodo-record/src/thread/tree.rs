//! A thread's own view of the context tree, laid out so that the next region is usually found by one comparison.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::AtomicU64;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hodo_format::layout::{LINE, LINE_WORDS};

use super::value::{Kept, Value};

pub type Line = &'static [AtomicU64; LINE_WORDS];

/// Takes the counts that have no cell to go to.
pub static NO_CELL: [AtomicU64; LINE_WORDS] = [const { AtomicU64::new(0) }; LINE_WORDS];

/// The index of the root slot.
pub const TOP: u32 = 0;

/// A call path that this thread has been on. It fills one cache line.
#[repr(align(64))]
pub struct Slot {
    pub parent: u32,
    pub attribute: u32,
    pub value: Kept,
    /// The child that was entered last.
    latest: u32,
    /// The sibling that was entered after this slot the last time.
    successor: u32,

    /// Its number in the part, or 0 until it has one.
    pub node: u32,
    /// When the open visit began; 0 if that was before measuring did.
    pub since: u64,
    pub cell: Line,
    /// `cell` is the right one while this equals the meter's stamp.
    pub stamp: u32,
}

const _: () = assert!(size_of::<Slot>() == LINE);

pub struct Tree {
    pub slots: Vec<Slot>,
    /// The innermost open slot.
    pub current: u32,
    /// Whether the latest region was not the predicted one. A wrong guess costs a cache miss, so none is made then.
    erratic: bool,
    children: HashTable<u32>,
    depths: Vec<u16>,
}

#[inline(always)]
fn hash(parent: u32, attribute: u32, value: &[u8]) -> u64 {
    let mut hasher = FixedState::with_seed(u64::from(parent) << 32 | u64::from(attribute)).build_hasher();
    hasher.write(value);
    hasher.finish()
}

impl Slot {
    fn new(parent: u32, attribute: u32, value: &[u8]) -> Self {
        let value = Kept::new(value);
        Self { parent, attribute, value, latest: TOP, successor: TOP, node: 0, since: 0, cell: &NO_CELL, stamp: 0 }
    }

    #[inline(always)]
    pub fn is(&self, attribute: u32, value: Option<&(impl Value + ?Sized)>) -> bool {
        self.attribute == attribute && value.is_none_or(|value| value.equals(&self.value))
    }
}

impl Tree {
    pub fn new() -> Self {
        // No attribute has the root's number, so the root matches nothing.
        let slots = vec![Slot::new(TOP, u32::MAX, &[])];
        Self { slots, current: TOP, erratic: false, children: HashTable::new(), depths: vec![0] }
    }

    #[inline(always)]
    pub fn slot(&self, index: u32) -> &Slot {
        &self.slots[index as usize]
    }

    #[inline(always)]
    pub fn slot_mut(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[index as usize]
    }

    /// How many slots are open.
    pub fn depth(&self) -> u16 {
        self.depths[self.current as usize]
    }

    /// `index` and its ancestors, innermost first, without the root.
    pub fn ancestry(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&index| Some(self.slot(index).parent)).take_while(|&index| index != TOP)
    }

    /// The child of the current slot that the order of earlier visits predicts; the root if there is none.
    #[inline(always)]
    pub fn guess(&self) -> Option<u32> {
        let current = self.slots.get(self.current as usize).filter(|_| !self.erratic)?;
        Some(self.slots.get(current.latest as usize)?.successor)
    }

    /// Notes that the guess under `parent` was right.
    #[inline(always)]
    pub fn confirm(&mut self, parent: u32, child: u32) {
        if let Some(parent) = self.slots.get_mut(parent as usize) {
            parent.latest = child;
        }
    }

    /// The child of the current slot, if it is the predicted one.
    #[inline(always)]
    pub fn predicted(&mut self, attribute: u32, value: &(impl Value + ?Sized)) -> Option<u32> {
        let index = self.guess().filter(|&index| self.slot(index).is(attribute, Some(value)))?;
        self.confirm(self.current, index);
        Some(index)
    }

    /// The child of the current slot, if it exists.
    #[inline(always)]
    pub fn find(&mut self, attribute: u32, value: &(impl Value + ?Sized)) -> Option<u32> {
        let matches = |&index: &u32| {
            let slot = self.slot(index);
            (slot.parent, slot.attribute) == (self.current, attribute)
                && (value.plainly_equals(&slot.value) || value.equals(&slot.value))
        };
        let index = *self.children.find(hash(self.current, attribute, value.bytes()), matches)?;
        Some(self.learn(index))
    }

    /// Makes a child of the current slot.
    pub fn add(&mut self, attribute: u32, value: &[u8]) -> u32 {
        let index = self.slots.len() as u32;
        self.slots.push(Slot::new(self.current, attribute, value));
        self.depths.push(self.depth() + 1);
        let rehash = |&index: &u32| {
            let slot = &self.slots[index as usize];
            hash(slot.parent, slot.attribute, slot.value.bytes())
        };
        self.children.insert_unique(rehash(&index), index, rehash);
        self.learn(index)
    }

    #[inline(always)]
    fn learn(&mut self, index: u32) -> u32 {
        let previous = std::mem::replace(&mut self.slot_mut(self.current).latest, index);
        // The root stands for "no child yet" under every slot, so it must predict nothing.
        if previous != TOP {
            self.erratic = std::mem::replace(&mut self.slot_mut(previous).successor, index) != index;
        }
        index
    }
}
