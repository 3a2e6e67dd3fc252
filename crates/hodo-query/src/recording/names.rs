//! Turns a part's attributes, values and nodes into a query's, each when it is first needed.

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::adapters::SPAWNER;
use hodo_format::record::{self, Kind, ROOT, property};

use super::{Filter, Selection};
use crate::{Attribute, AttributeId, Context, Entry, NodeId, Properties, Type, Value};

/// Caliper's names for its type numbers.
const TYPE_NAMES: [&str; 10] = ["inv", "usr", "int", "uint", "string", "addr", "double", "bool", "type", "ptr"];

/// Defines a recorder's attribute in `context`. `known` gives the attributes that its metadata refers to.
pub fn define<'a>(
    context: &mut Context,
    attribute: &record::Attribute,
    known: impl Fn(u32) -> Option<&'a record::Attribute>,
) -> AttributeId {
    let bare = |attribute: &record::Attribute| {
        Attribute::new(&attribute.name, type_of(attribute.kind), Properties(attribute.properties))
    };
    if let Some(id) = context.find(&attribute.name) {
        return id;
    }
    let facts = attribute.metadata.iter().filter_map(|entry| Some((known(entry.attribute)?, &entry.value)));
    let metadata = facts.map(|(key, bytes)| (context.define(bare(key)), value(key.kind, bytes))).collect();
    context.define(Attribute { metadata, ..bare(attribute) })
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Text => Type::String,
        Kind::Int => Type::Int,
        Kind::Uint => Type::UInt,
        Kind::Float => Type::Double,
        Kind::Bool => Type::Bool,
        Kind::Address => Type::Addr,
        Kind::Type => Type::Type,
        Kind::Pointer => Type::Ptr,
        Kind::Bytes => Type::Usr,
    }
}

/// The value that the recorder stored as `bytes`.
pub fn value(kind: Kind, bytes: &[u8]) -> Value {
    match (kind, bytes.try_into().map(u64::from_le_bytes)) {
        (Kind::Int, Ok(word)) => Value::Int(word.cast_signed()),
        (Kind::Uint, Ok(word)) => Value::UInt(word),
        (Kind::Float, Ok(word)) => Value::Double(f64::from_bits(word)),
        (Kind::Bool, Ok(word)) => Value::Bool(word != 0),
        (Kind::Address | Kind::Pointer, Ok(word)) => Value::Address(word),
        (Kind::Type, Ok(word)) => (*TYPE_NAMES.get(word as usize).unwrap_or(&TYPE_NAMES[0])).into(),
        _ => Value::from_bytes(bytes),
    }
}

/// An attribute that rows get from the measurement rather than from the program.
#[derive(Clone, Copy)]
pub struct Metric<'a> {
    /// Caliper's name for it.
    pub name: &'a str,
    kind: Type,
    properties: u32,
}

const PLAIN: u32 = property::AS_VALUE | property::SCOPE_THREAD | property::SKIP_EVENTS;

impl<'a> Metric<'a> {
    /// The time since the previous event.
    pub const DURATION: Self = Self::amount("time.duration.ns", Type::UInt);
    /// The time since the start.
    pub const OFFSET: Self = Self::label("time.offset.ns", Type::UInt);
    /// The length of the visit that ends.
    pub const INCLUSIVE: Self = Self::amount("time.inclusive.duration.ns", Type::UInt);
    /// The visits that end.
    pub const CALLS: Self = Self::amount("region.count", Type::UInt);
    /// The length of the iteration that ends.
    pub const ITERATION: Self = Self::amount("iter.duration.ns", Type::UInt);
    pub(super) const SECONDS: Self = Self::amount("time.duration", Type::Double);

    /// One whose values may be summed.
    pub const fn amount(name: &'a str, kind: Type) -> Self {
        Self { name, kind, properties: PLAIN | property::AGGREGATABLE }
    }

    /// One whose values may not.
    pub const fn label(name: &'a str, kind: Type) -> Self {
        Self { name, kind, properties: PLAIN }
    }

    /// Its id in `context`.
    pub fn define(self, context: &mut Context) -> AttributeId {
        if let Some(id) = context.find(self.name) {
            return id;
        }
        let id = context.define(Attribute::new(self.name, self.kind, Properties(self.properties)));
        if self.name == Self::SECONDS.name {
            context.set_metadata(id, Attribute::UNIT, "sec".into());
            context.set_metadata(id, Attribute::ALIAS, "time".into());
        } else if self.name.starts_with("time.") {
            context.set_metadata(id, "time.unit", "nsec".into());
        }
        id
    }
}

/// Adds a value of an attribute that says where a row comes from.
pub(super) fn label(context: &mut Context, parent: Option<NodeId>, name: &str, value: Value) -> NodeId {
    let properties = Properties(property::SCOPE_THREAD | property::SKIP_EVENTS);
    let attribute = context.define(Attribute::new(name, value.kind(), properties));
    context.child(parent, attribute, value)
}

pub(super) fn thread_label(context: &mut Context, parent: Option<NodeId>, pid: u32, tid: u32) -> NodeId {
    let is_master = label(context, parent, "pthread.is_master", Value::Bool(pid == tid));
    label(context, Some(is_master), "pthread.id", u64::from(tid).into())
}

/// What an event does to its attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Edge {
    Begin,
    Set,
    End,
}

/// The values of a row outside its path: most form one chain of nodes, and the rest stand for themselves.
#[derive(Clone, Default)]
pub(super) struct Labels {
    pub(super) chain: Option<NodeId>,
    pub(super) direct: Vec<Entry>,
}

impl Labels {
    #[inline]
    pub(super) fn append_to(&self, row: &mut Vec<Entry>) {
        row.extend(self.chain.map(Entry::Node));
        row.extend_from_slice(&self.direct);
    }

    pub(super) fn add(&mut self, context: &mut Context, attribute: AttributeId, value: Value) {
        if context.attribute(attribute).properties.has(Properties::AS_VALUE) {
            self.direct.retain(|known| !matches!(known, Entry::Value(id, _) if *id == attribute));
            self.direct.push(Entry::Value(attribute, value));
        } else {
            self.chain = Some(context.child(self.chain, attribute, value));
        }
    }
}

pub(super) struct Names<'a> {
    part: &'a Part,
    filter: Option<&'a Filter>,
    base: Option<NodeId>,
    attributes: Vec<Option<AttributeId>>,
    paths: HashMap<u32, Option<NodeId>>,
    edges: HashMap<(u32, Edge), AttributeId>,
}

impl<'a> Names<'a> {
    /// Its paths lack the nodes that the selection's filter disowns.
    pub(super) fn of(part: &'a Part, selection: &Selection<'a>) -> Self {
        Self { filter: Some(selection.filter), ..Self::new(part, selection.base) }
    }

    pub(super) fn new(part: &'a Part, base: Option<NodeId>) -> Self {
        let attributes = vec![None; part.attributes.len()];
        Self { part, filter: None, base, attributes, paths: HashMap::default(), edges: HashMap::default() }
    }

    pub(super) fn attribute(&mut self, context: &mut Context, id: u32) -> AttributeId {
        if let Some(known) = self.attributes[id as usize] {
            return known;
        }
        let all = &self.part.attributes;
        let attribute = record::Attribute { name: self.name(id).into(), ..all[id as usize].clone() };
        *self.attributes[id as usize].insert(define(context, &attribute, |key| all.get(key as usize)))
    }

    fn name(&self, id: u32) -> &'a str {
        let name = &self.part.attributes[id as usize].name;
        self.filter.map_or(name, |filter| filter.name_of(name))
    }

    pub(super) fn value(&self, id: u32, bytes: &[u8]) -> Value {
        value(self.part.attributes[id as usize].kind, bytes)
    }

    pub(super) fn add(&mut self, context: &mut Context, labels: &mut Labels, id: u32, bytes: &[u8]) {
        let attribute = self.attribute(context, id);
        labels.add(context, attribute, self.value(id, bytes));
    }

    /// The call path of `node`, below the base.
    pub(super) fn path(&mut self, context: &mut Context, node: u32) -> Option<NodeId> {
        let node = own_node(self.part, node);
        let is_missing = |node: &u32| !self.paths.contains_key(node) && own_node(self.part, *node) != ROOT;
        let missing: Vec<u32> = self.part.ancestry(node).take_while(is_missing).collect();
        for &each in missing.iter().rev() {
            let record::Node { parent, entry } = &self.part.nodes[each as usize];
            let mut path = self.paths.get(parent).copied().unwrap_or(self.base);
            if !self.filter.is_some_and(|filter| filter.disowns(self.part, each)) {
                let attribute = self.attribute(context, entry.attribute);
                path = Some(context.child(path, attribute, self.value(entry.attribute, &entry.value)));
            }
            self.paths.insert(each, path);
        }
        if node == ROOT { self.base } else { self.paths[&node] }
    }

    /// The attribute `event.EDGE#NAME`.
    pub(super) fn edge(&mut self, context: &mut Context, id: u32, edge: Edge) -> AttributeId {
        let (attribute, name) = (&self.part.attributes[id as usize], self.name(id));
        *self.edges.entry((id, edge)).or_insert_with(|| {
            let name = format!("event.{}#{name}", ["begin", "set", "end"][edge as usize]);
            let properties = attribute.properties & !(property::NESTED | property::GLOBAL) | property::SKIP_EVENTS;
            context.define(Attribute::new(name, type_of(attribute.kind), Properties(properties)))
        })
    }

    /// The path of an event of `node`: it is taken just before the event, and may name that.
    pub(super) fn event(&mut self, context: &mut Context, node: u32, edge: Edge, named: bool) -> Option<NodeId> {
        let record::Node { parent, entry } = &self.part.nodes[node as usize];
        let path = self.path(context, if edge == Edge::End { node } else { *parent });
        if !named || node == ROOT {
            return path;
        }
        let attribute = self.edge(context, entry.attribute, edge);
        Some(context.child(path, attribute, self.value(entry.attribute, &entry.value)))
    }
}

/// The node, or the root if it only says for whom its thread works: in Caliper, each thread's path starts there.
pub(super) fn own_node(part: &Part, node: u32) -> u32 {
    let record::Node { parent, entry } = &part.nodes[node as usize];
    if node != ROOT && *parent == ROOT && part.attributes[entry.attribute as usize].name == SPAWNER {
        ROOT
    } else {
        node
    }
}

/// Whether the attribute counts a loop's iterations.
pub(super) fn is_iteration(part: &Part, id: u32) -> bool {
    let facts = &part.attributes[id as usize].metadata;
    facts.iter().any(|fact| part.attributes[fact.attribute as usize].name == "class.iteration")
}
