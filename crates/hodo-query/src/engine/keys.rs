//! GROUP BY: reduces a row to its key.
//!
//! Every node is projected, once, onto the lineage that is left when all attributes but the keys are dropped. A row's
//! key then costs two look-ups per node, however deep the tree is.

use super::operand::NodeMap;
use crate::calql::PATH;
use crate::table::codec;
use crate::{AttributeId, Context, Entry, NodeId};

pub(super) struct Keys {
    /// With none, everything in the tree is a key.
    names: Option<Vec<String>>,
    /// The attributes that are keys by name, in the order of their ids.
    named: Vec<AttributeId>,
    /// Projections onto the nested keys.
    paths: NodeMap,
    /// Projections onto the other keys.
    labels: NodeMap,
    by_path: bool,
}

impl Keys {
    pub(super) fn new(names: Option<Vec<String>>) -> Self {
        let by_path = names.iter().flatten().any(|name| name == PATH);
        Self { names, named: Vec::new(), paths: NodeMap::default(), labels: NodeMap::default(), by_path }
    }

    /// Attributes must come in the order of their ids. As in Caliper, naming a piece of metadata, such as
    /// `class.iteration`, makes a key of every attribute that has it.
    pub(super) fn note_attribute(&mut self, context: &Context, id: AttributeId) {
        let is_named = |id| self.names.iter().flatten().any(|name| *name == context.attribute(id).name);
        if is_named(id) || context.attribute(id).metadata.iter().any(|&(key, _)| is_named(key)) {
            self.named.push(id);
        }
    }

    pub(super) fn is_named(&self, id: AttributeId) -> bool {
        self.named.binary_search(&id).is_ok()
    }

    /// May add nodes to the context, which then need noting too.
    pub(super) fn note_node(&mut self, context: &mut Context, id: NodeId) {
        let (parent, attribute) = (context.node(id).parent, context.node(id).attribute);
        let nested = context.attribute(attribute).is_nested();
        let is_key = self.names.is_none() || (nested && self.by_path) || self.is_named(attribute);
        for (projections, takes_it) in [(&mut self.paths, nested), (&mut self.labels, !nested)] {
            let inherited = parent.and_then(|parent| projections.get(parent));
            projections.append(id, if is_key && takes_it { Some(context.graft(inherited, id)) } else { inherited });
        }
    }

    /// Replaces `key` by an encoded row: the direct keys, then the projected nodes.
    #[inline]
    pub(super) fn encode(&self, row: &[Entry], key: &mut Vec<u8>) {
        key.clear();
        for &wanted in &self.named {
            for entry in row {
                if let Entry::Value(attribute, value) = entry
                    && *attribute == wanted
                {
                    codec::encode_value(wanted, value, key);
                }
            }
        }
        for entry in row {
            let &Entry::Node(id) = entry else { continue };
            if let Some(path) = self.paths.get(id) {
                codec::encode_node(path, key);
            }
            if let Some(labels) = self.labels.get(id) {
                codec::encode_node(labels, key);
            }
        }
    }
}
