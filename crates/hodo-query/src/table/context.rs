//! What rows refer to: attributes, the context tree, and the run's globals.

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;

use super::{Attribute, AttributeId, Properties, Type, Value};

/// A node's place in its [`Context`]. A parent's id is less than its children's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    pub(crate) fn from_index(index: usize) -> Self {
        Self(u32::try_from(index + 1).ok().and_then(NonZeroU32::new).expect("memory ends before 2^32 nodes"))
    }

    /// A dense number from 0, for look-up tables.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// One value in the context tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The enclosing node; none for a root.
    pub parent: Option<NodeId>,
    /// What the value is.
    pub attribute: AttributeId,
    /// The value.
    pub value: Value,
}

/// One part of a row. A row is a slice of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The values of a node and of all its ancestors.
    Node(NodeId),
    /// A direct value.
    Value(AttributeId, Value),
}

/// `push` builds the entry on the stack and copies it with wider loads, which stalls: a fifth of the parsing time.
#[inline(always)]
pub(crate) fn push_in_place(row: &mut Vec<Entry>, make: impl FnOnce() -> Entry) {
    row.extend(std::iter::once_with(make));
}

/// The attributes and the tree that rows refer to, and the globals. Ids are valid only in the context that gave them.
#[derive(Clone, Default)]
pub struct Context {
    attributes: Vec<Attribute>,
    names: HashMap<String, AttributeId>,
    /// By attribute: whether some node has it. If none does, looking for it needs no walk through the tree.
    in_tree: Vec<bool>,
    nodes: Vec<Node>,
    node_index: HashTable<NodeId>,
    hasher: RandomState,
    globals: Vec<Entry>,
    global_nodes: HashSet<NodeId>,
}

impl Context {
    /// Adds an attribute. If its name is taken, the earlier definition stands and its id is returned.
    pub fn define(&mut self, attribute: Attribute) -> AttributeId {
        if let Some(known) = self.find(&attribute.name) {
            return known;
        }
        let id = AttributeId(u32::try_from(self.attributes.len()).expect("memory ends before 2^32 attributes"));
        self.names.insert(attribute.name.clone(), id);
        self.attributes.push(attribute);
        self.in_tree.push(false);
        id
    }

    /// The attribute with this name.
    pub fn find(&self, name: &str) -> Option<AttributeId> {
        self.names.get(name).copied()
    }

    /// The definition of an attribute.
    pub fn attribute(&self, id: AttributeId) -> &Attribute {
        &self.attributes[id.index()]
    }

    /// All attributes, oldest first.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = (AttributeId, &Attribute)> {
        self.attributes.iter().enumerate().map(|(index, attribute)| (AttributeId(index as u32), attribute))
    }

    /// Sets a fact about an attribute, such as [`Attribute::ALIAS`].
    pub fn set_metadata(&mut self, id: AttributeId, key: &str, value: Value) {
        let key = self.define(Attribute::new(key, value.kind(), Properties::SKIP_EVENTS));
        let metadata = &mut self.attributes[id.index()].metadata;
        metadata.retain(|(known, _)| *known != key);
        metadata.push((key, value));
    }

    /// A fact about an attribute, such as [`Attribute::UNIT`].
    pub fn metadata(&self, id: AttributeId, key: &str) -> Option<&Value> {
        let key = self.find(key)?;
        self.attribute(id).metadata.iter().rfind(|(known, _)| *known == key).map(|(_, value)| value)
    }

    /// The node with this parent, attribute and value, added if it is new.
    pub fn child(&mut self, parent: Option<NodeId>, attribute: AttributeId, value: Value) -> NodeId {
        let Self { nodes, node_index, hasher, in_tree, .. } = self;
        let node = Node { parent, attribute, value };
        let hash = hasher.hash_one(&node);
        if let Some(&known) = node_index.find(hash, |id| nodes[id.index()] == node) {
            return known;
        }
        let id = NodeId::from_index(nodes.len());
        nodes.push(node);
        in_tree[attribute.index()] = true;
        node_index.insert_unique(hash, id, |id| hasher.hash_one(&nodes[id.index()]));
        id
    }

    /// The node like `original` below another parent.
    pub(crate) fn graft(&mut self, parent: Option<NodeId>, original: NodeId) -> NodeId {
        let node = self.node(original);
        if node.parent == parent { original } else { self.child(parent, node.attribute, node.value.clone()) }
    }

    /// The contents of a node.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// How many nodes there are.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// A node and its ancestors, innermost first.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.node(id).parent)
    }

    pub(crate) fn is_in_tree(&self, id: AttributeId) -> bool {
        self.in_tree[id.index()]
    }

    /// The row that describes the run.
    pub fn globals(&self) -> &[Entry] {
        &self.globals
    }

    /// Adds to the globals. A direct value replaces an earlier one of its attribute.
    pub fn add_global(&mut self, entry: Entry) {
        match entry {
            Entry::Node(id) if !self.global_nodes.insert(id) => return,
            Entry::Node(_) => {}
            Entry::Value(id, _) => {
                self.globals.retain(|known| !matches!(known, Entry::Value(other, _) if *other == id))
            }
        }
        self.globals.push(entry);
    }

    /// Sets a global by name, as `cali_set_global_string_byname` and its kin do.
    pub fn set_global(&mut self, name: &str, value: Value) {
        use hodo_format::record::property::{GLOBAL, SCOPE_PROCESS, SKIP_EVENTS, UNALIGNED};
        const AS_CALIPER_WRITES: Properties = Properties(SCOPE_PROCESS | SKIP_EVENTS | GLOBAL | UNALIGNED);
        let attribute = self.define(Attribute::new(name, value.kind(), AS_CALIPER_WRITES));
        self.add_global(Entry::Value(attribute, value));
    }

    /// Copies in everything from another context, globals included.
    pub(crate) fn import(&mut self, other: &Self) -> Translation {
        let known_before = self.attributes.len();
        let bare = |attribute: &Attribute| Attribute::new(&attribute.name, attribute.kind, attribute.properties);
        let attributes: Vec<_> = other.attributes.iter().map(|attribute| self.define(bare(attribute))).collect();
        for (theirs, ours) in other.attributes.iter().zip(&attributes).filter(|(_, id)| id.index() >= known_before) {
            let metadata = theirs.metadata.iter().map(|(key, value)| (attributes[key.index()], value.clone()));
            self.attributes[ours.index()].metadata = metadata.collect();
        }
        let mut nodes: Vec<NodeId> = Vec::with_capacity(other.nodes.len());
        for node in &other.nodes {
            let parent = node.parent.map(|parent| nodes[parent.index()]);
            nodes.push(self.child(parent, attributes[node.attribute.index()], node.value.clone()));
        }
        let translation = Translation { attributes, nodes };
        other.globals.iter().for_each(|entry| self.add_global(translation.entry(entry)));
        translation
    }

    /// Defines one of the attributes through which `.cali` files describe attributes.
    pub(crate) fn define_builtin(&mut self, name: &str, kind: Type) -> AttributeId {
        self.define(Attribute::new(name, kind, Properties::default()))
    }
}

/// Turns the ids of an imported context into those of the importing one.
pub(crate) struct Translation {
    attributes: Vec<AttributeId>,
    nodes: Vec<NodeId>,
}

impl Translation {
    pub(crate) fn entry(&self, entry: &Entry) -> Entry {
        match entry {
            Entry::Node(id) => Entry::Node(self.nodes[id.index()]),
            Entry::Value(id, value) => Entry::Value(self.attributes[id.index()], value.clone()),
        }
    }
}
