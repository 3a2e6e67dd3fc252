//! A thread's own view of the context tree, laid out so that the next region is usually found by one comparison.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hodo_format::layout::LINE_WORDS;

pub type Line = &'static [AtomicU64; LINE_WORDS];

/// Takes the counts that have no cell to go to.
pub static NO_CELL: [AtomicU64; LINE_WORDS] = [const { AtomicU64::new(0) }; LINE_WORDS];

/// The index of the root slot.
pub const TOP: u32 = 0;

/// An attribute's value as a caller holds it. Values are compared by content, because callers reuse buffers.
pub trait Value {
    /// The bytes.
    fn bytes(&self) -> &[u8];

    /// Whether these are its bytes. A C string can tell without finding its length first.
    #[inline(always)]
    fn equals(&self, bytes: &[u8]) -> bool {
        self.bytes() == bytes
    }
}

impl Value for [u8] {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self
    }
}

/// A call path that this thread has been on.
pub struct Slot {
    pub parent: u32,
    pub attribute: u32,
    pub value: Box<[u8]>,
    /// The child that was entered last.
    latest: u32,
    /// The child that came after that one the time before.
    expected: u32,
    /// The sibling that was entered after this slot the last time.
    successor: u32,
    pub depth: u16,
    /// An end with another name came while it was innermost, so it may never get its own.
    pub suspect: bool,

    /// Whether the log has the begin of the open visit.
    pub logged: bool,
    /// Its number in the part, or 0 until it has one.
    pub node: u32,
    /// When the open visit began; 0 if that was before measuring did.
    pub since: u64,
    pub cell: Line,
    /// `cell` is the right one while this equals the meter's stamp.
    pub stamp: u64,
}

pub struct Tree {
    pub slots: Vec<Slot>,
    /// The innermost open slot.
    pub current: u32,
    children: HashTable<u32>,
}

fn hash(parent: u32, attribute: u32, value: &[u8]) -> u64 {
    FixedState::default().hash_one((u64::from(parent) << 32 | u64::from(attribute), value))
}

impl Slot {
    fn new(parent: u32, depth: u16, attribute: u32, value: &[u8]) -> Self {
        Self {
            parent,
            attribute,
            value: value.into(),
            latest: TOP,
            expected: TOP,
            successor: TOP,
            depth,
            suspect: false,
            logged: false,
            node: 0,
            since: 0,
            cell: &NO_CELL,
            stamp: 0,
        }
    }

    #[inline(always)]
    pub fn is(&self, attribute: u32, value: Option<&(impl Value + ?Sized)>) -> bool {
        self.attribute == attribute && value.is_none_or(|value| value.equals(&self.value))
    }
}

impl Tree {
    pub fn new() -> Self {
        // No attribute has the root's number, so the root matches nothing.
        Self { slots: vec![Slot::new(TOP, 0, u32::MAX, &[])], current: TOP, children: HashTable::new() }
    }

    #[inline(always)]
    pub fn slot(&self, index: u32) -> &Slot {
        &self.slots[index as usize]
    }

    #[inline(always)]
    pub fn slot_mut(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[index as usize]
    }

    /// `index` and its ancestors, innermost first, without the root.
    pub fn ancestry(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&index| Some(self.slot(index).parent)).take_while(|&index| index != TOP)
    }

    /// The child of the current slot, if it is the one that the order of earlier visits predicts.
    #[inline(always)]
    pub fn predicted(&mut self, attribute: u32, value: &(impl Value + ?Sized)) -> Option<u32> {
        let index = self.slot(self.current).expected;
        let child = self.slot(index);
        let successor = child.successor;
        child.is(attribute, Some(value)).then(|| {
            let parent = self.slot_mut(self.current);
            (parent.latest, parent.expected) = (index, successor);
            index
        })
    }

    /// The child of the current slot, if it exists.
    #[inline]
    pub fn find(&mut self, attribute: u32, value: &[u8]) -> Option<u32> {
        let matches =
            |&index: &u32| self.slot(index).parent == self.current && self.slot(index).is(attribute, Some(value));
        let index = *self.children.find(hash(self.current, attribute, value), matches)?;
        Some(self.learn(index))
    }

    /// Makes a child of the current slot.
    pub fn add(&mut self, attribute: u32, value: &[u8]) -> u32 {
        let index = self.slots.len() as u32;
        self.slots.push(Slot::new(self.current, self.slot(self.current).depth + 1, attribute, value));
        let rehash = |&index: &u32| {
            let slot = &self.slots[index as usize];
            hash(slot.parent, slot.attribute, &slot.value)
        };
        self.children.insert_unique(rehash(&index), index, rehash);
        self.learn(index)
    }

    #[inline(always)]
    fn learn(&mut self, index: u32) -> u32 {
        let previous = std::mem::replace(&mut self.slot_mut(self.current).latest, index);
        self.slot_mut(previous).successor = index;
        self.slot_mut(self.current).expected = self.slot(index).successor;
        index
    }
}
