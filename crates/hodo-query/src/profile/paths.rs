//! Merges the parts' context trees, by the names of the regions, and grafts workers under the regions that started them.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hodo_format::Part;
use hodo_format::adapters::{Adapter, SPAWNER};
use hodo_format::record::{Attribute, Kind, Node, property};

use super::{Origin, Path, ROOT};

/// What a node does to the call path.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Stays,
    Enters(Option<Origin>),
    Jumps,
}

impl Step {
    fn of(attribute: &Attribute) -> Self {
        let origin = |adapter: &'static Adapter| {
            Some(Origin { adapter, attribute: adapter.attributes.iter().find(|&&name| name == attribute.name)? })
        };
        match &*attribute.name {
            SPAWNER => Self::Jumps,
            _ if attribute.properties & property::NESTED == 0 => Self::Stays,
            name => Self::Enters(Adapter::of_attribute(name).and_then(origin)),
        }
    }
}

/// Where each node of one part lies among the merged paths.
#[derive(Debug, Default)]
pub(super) struct Places {
    /// By node.
    pub paths: Arc<[u32]>,
    /// The nodes that only say for whom a thread works, in order.
    spawners: Vec<u32>,
    /// Whether one of them names no earlier node.
    pub has_stray_spawner: bool,
}

impl Places {
    /// The path that a thread is in at this node.
    #[inline]
    pub fn path(&self, node: u32) -> usize {
        self.paths[node as usize] as usize
    }

    /// The path that the node's own calls and time count for.
    #[inline]
    pub fn owner(&self, node: u32) -> Option<usize> {
        self.spawners.binary_search(&node).is_err().then(|| self.path(node))
    }
}

pub(super) struct Paths {
    pub items: Vec<Path>,
    numbers: HashTable<usize>,
    /// The previous part's paths by node. Ranks mostly have the same tree, and then share this.
    previous: Arc<[u32]>,
}

impl Default for Paths {
    fn default() -> Self {
        Self { items: vec![Path::default()], numbers: HashTable::new(), previous: Arc::default() }
    }
}

fn spawning_node(node: &Node) -> Option<usize> {
    u64::from_le_bytes(node.entry.value.as_slice().try_into().ok()?).try_into().ok()
}

impl Paths {
    pub fn add(&mut self, part: &Part) -> Places {
        let steps: Vec<_> = part.attributes.iter().map(Step::of).collect();
        let (mut places, mut paths) = (Places::default(), Vec::with_capacity(part.nodes.len()));
        paths.push(ROOT as u32);
        for (index, node) in part.nodes.iter().enumerate().skip(1) {
            let (attribute, parent) = (node.entry.attribute as usize, paths[node.parent as usize]);
            paths.push(match steps[attribute] {
                Step::Stays => parent,
                Step::Enters(origin) => {
                    self.child(parent as usize, origin, &part.attributes[attribute], node, index) as u32
                }
                Step::Jumps => {
                    let spawning = spawning_node(node).and_then(|node| paths.get(node).copied());
                    places.spawners.push(index as u32);
                    places.has_stray_spawner |= spawning.is_none();
                    spawning.unwrap_or(parent)
                }
            });
        }
        for (index, &path) in paths.iter().enumerate() {
            let age = &mut self.items[path as usize].age;
            *age = (*age).min((part.writer.start_unix_ns, index));
        }
        if *self.previous != *paths {
            self.previous = paths.into();
        }
        Places { paths: Arc::clone(&self.previous), ..places }
    }

    #[inline]
    fn child(
        &mut self,
        parent: usize,
        origin: Option<Origin>,
        attribute: &Attribute,
        node: &Node,
        index: usize,
    ) -> usize {
        let is_it =
            |path: &Path, name: &[u8]| path.parent == parent && path.origin == origin && path.name.as_bytes() == name;
        let (value, is_text) = (&node.entry.value, attribute.kind == Kind::Text);
        let guess = self.previous.get(index).map_or(ROOT, |&path| path as usize);
        if is_text && guess != ROOT && is_it(&self.items[guess], value) {
            return guess;
        }
        let name = if is_text { String::from_utf8_lossy(value) } else { Cow::Owned(attribute.display(value)) };
        let hash = |parent: usize, name: &str| FixedState::default().hash_one((parent, name));
        if let Some(&known) = self.numbers.find(hash(parent, &name), |&path| is_it(&self.items[path], name.as_bytes()))
        {
            return known;
        }
        self.items.push(Path { parent, name: name.into_owned(), origin, age: (u64::MAX, 0) });
        let (new, rehash) =
            (self.items.len() - 1, |&path: &usize| hash(self.items[path].parent, &self.items[path].name));
        self.numbers.insert_unique(rehash(&new), new, rehash);
        new
    }
}
