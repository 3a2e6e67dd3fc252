//! Groups by encoded key, in the order in which they were first seen.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::tally::{State, Tally};
use crate::table::codec;

/// Keys and states lie in flat arrays, so that a new group allocates nothing of its own.
pub(super) struct Groups {
    index: HashTable<usize>,
    hasher: RandomState,
    keys: Vec<u8>,
    /// Where each key starts, and where the last one ends.
    key_bounds: Vec<usize>,
    states: Vec<State>,
    states_per_group: usize,
}

impl Groups {
    pub(super) fn new(states_per_group: usize) -> Self {
        let (index, hasher) = Default::default();
        Self { index, hasher, keys: Vec::new(), key_bounds: vec![0], states: Vec::new(), states_per_group }
    }

    /// Growing the index means hashing every key again.
    pub(super) fn expecting(mut self, groups: usize) -> Self {
        debug_assert_eq!(self.len(), 0);
        self.index = HashTable::with_capacity(groups);
        self.key_bounds.reserve(groups);
        self.states.reserve(groups * self.states_per_group);
        self
    }

    pub(super) fn len(&self) -> usize {
        self.index.len()
    }

    /// The number of the group with this key, which is added if it is new.
    #[inline(always)]
    pub(super) fn find_or_add(&mut self, key: &[u8]) -> usize {
        let hash = self.hasher.hash_one(key);
        match self.index.find(hash, |&group| codec::same(self.key(group), key)) {
            Some(&group) => group,
            None => self.add(hash, key),
        }
    }

    #[cold]
    fn add(&mut self, hash: u64, key: &[u8]) -> usize {
        let Self { index, hasher, keys, key_bounds, states, states_per_group } = self;
        let group = index.len();
        keys.extend_from_slice(key);
        key_bounds.push(keys.len());
        states.resize(states.len() + *states_per_group, State::default());
        index.insert_unique(hash, group, |&group| hasher.hash_one(&keys[key_bounds[group]..key_bounds[group + 1]]));
        group
    }

    #[inline]
    pub(super) fn key(&self, group: usize) -> &[u8] {
        &self.keys[self.key_bounds[group]..self.key_bounds[group + 1]]
    }

    pub(super) fn states(&self, group: usize) -> &[State] {
        &self.states[group * self.states_per_group..][..self.states_per_group]
    }

    #[inline]
    pub(super) fn states_mut(&mut self, group: usize) -> &mut [State] {
        &mut self.states[group * self.states_per_group..][..self.states_per_group]
    }

    pub(super) fn merge_states(&mut self, group: usize, states: &[State], tallies: &[Tally]) {
        for ((state, other), tally) in self.states_mut(group).iter_mut().zip(states).zip(tallies) {
            tally.merge(state, other);
        }
    }

    /// Takes in groups whose keys refer to the same context.
    pub(super) fn merge(&mut self, other: &Self, tallies: &[Tally]) {
        for theirs in 0..other.len() {
            let ours = self.find_or_add(other.key(theirs));
            self.merge_states(ours, other.states(theirs), tallies);
        }
    }
}
