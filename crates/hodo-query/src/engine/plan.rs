//! A query bound to a context. Between calls of [`Plan::catch_up`] it is read-only, so threads can share it.

use super::aggregate::Aggregator;
use super::derive::Deriver;
use super::groups::Groups;
use super::keys::Keys;
use super::operand::{Filter, Operands};
use super::order::Order;
use super::tally::Tally;
use crate::table::Frames;
use crate::{AttributeId, Context, Entry, NodeId, QuerySpec};

pub(crate) struct Plan {
    pub(super) spec: QuerySpec,
    operands: Operands,
    derivers: Vec<Deriver>,
    filters: Vec<Filter>,
    pub(super) keys: Keys,
    pub(super) tallies: Vec<Tally>,
    pub(super) aggregators: Vec<Aggregator>,
    pub(super) order: Order,
    /// By attribute: whether its direct values can affect the result.
    needed: Vec<bool>,
    nodes_seen: usize,
}

/// What one thread made of a part of the input. Only one of the two stores is used.
pub(crate) struct Share {
    pub(super) groups: Groups,
    pub(super) rows: Frames,
    key: Vec<u8>,
}

impl Share {
    pub(crate) fn group_count(&self) -> usize {
        self.groups.len()
    }
}

impl Plan {
    pub(super) fn new(spec: &QuerySpec) -> Self {
        let mut operands = Operands::default();
        let mut tallies = Vec::new();
        Self {
            derivers: spec.derivations.iter().map(|derivation| Deriver::new(derivation, &mut operands)).collect(),
            filters: spec.conditions.iter().map(|condition| operands.add_filter(condition)).collect(),
            aggregators: spec
                .aggregates
                .iter()
                .map(|each| Aggregator::new(each, &mut tallies, &mut operands))
                .collect(),
            keys: Keys::new(spec.group_by.clone()),
            order: Order::new(spec),
            spec: spec.clone(),
            needed: Vec::new(),
            nodes_seen: 0,
            operands,
            tallies,
        }
    }

    /// Takes note of the attributes and nodes that are new since the last call.
    #[inline]
    pub(super) fn catch_up(&mut self, context: &mut Context) {
        if self.needed.len() < context.attributes().len() || self.nodes_seen < context.node_count() {
            self.note_attributes(context);
            self.note_nodes(context);
        }
    }

    fn note_attributes(&mut self, context: &mut Context) {
        self.derivers.iter_mut().for_each(|deriver| deriver.define_result(context, &self.spec));
        self.operands.resolve_names(context);
        self.order.resolve_names(context);
        for id in (self.needed.len()..context.attributes().len()).map(|index| AttributeId(index as u32)) {
            self.keys.note_attribute(context, id);
            self.needed.push(!self.spec.is_aggregating() || self.keys.is_named(id) || self.operands.read(context, id));
        }
    }

    fn note_nodes(&mut self, context: &mut Context) {
        while self.nodes_seen < context.node_count() {
            let id = NodeId::from_index(self.nodes_seen);
            self.operands.note_node(context, id);
            if self.spec.is_aggregating() {
                self.keys.note_node(context, id);
            }
            self.nodes_seen += 1;
        }
    }

    /// Whether a reader must deliver this attribute's direct values.
    #[inline]
    pub(crate) fn needs(&self, attribute: AttributeId) -> bool {
        self.needed[attribute.index()]
    }

    /// A share with room for the groups that another one had.
    pub(crate) fn new_share(&self, groups: usize) -> Share {
        Share { groups: Groups::new(self.tallies.len()).expecting(groups), rows: Frames::default(), key: Vec::new() }
    }

    /// Applies LET and WHERE to a row, and adds it to `share` if it passes.
    #[inline]
    pub(crate) fn process(&self, context: &Context, row: &mut Vec<Entry>, share: &mut Share) {
        self.derive(context, row);
        if !self.admits(context, row) {
            return;
        }
        if self.spec.is_aggregating() {
            self.tally(context, row, &mut share.groups, &mut share.key);
        } else {
            share.rows.push(row, |key| self.order.append_key(context, row, key));
        }
    }

    #[inline]
    pub(super) fn derive(&self, context: &Context, row: &mut Vec<Entry>) {
        for deriver in &self.derivers {
            deriver.apply(&self.operands, context, row);
        }
    }

    #[inline]
    pub(super) fn admits(&self, context: &Context, row: &[Entry]) -> bool {
        self.filters.is_empty() || self.filters.iter().all(|&filter| self.operands.passes(filter, context, row))
    }

    /// `key` is scratch space.
    #[inline]
    pub(super) fn tally(&self, context: &Context, row: &[Entry], groups: &mut Groups, key: &mut Vec<u8>) {
        self.keys.encode(row, key);
        let group = groups.find_or_add(key);
        for (tally, state) in self.tallies.iter().zip(groups.states_mut(group)) {
            tally.observe(state, &self.operands, context, row);
        }
    }
}
