//! What a file's ids mean, and the lines that use them.
//!
//! Definitions are read ahead of the rows, so each notes its place in the file. That way a row sees neither a later
//! definition nor, in files that were concatenated, a later meaning of the same id.

use foldhash::HashMap;

use super::scanner::{self, Scanner};
use super::{NAME_ATTRIBUTE, PROPERTIES_ATTRIBUTE, Problem, TYPE_ATTRIBUTE, type_node};
use crate::table::push_in_place;
use crate::{Attribute, AttributeId, Context, Entry, NodeId, Properties, Type, Value};

/// Ids below this are looked up in an array.
const DENSE_IDS: u64 = 1 << 18;
const MAX_METADATA: usize = 256;

#[derive(Clone, Copy, PartialEq)]
struct Meaning {
    node: NodeId,
    /// Set if the node names an attribute. The type is this file's, which the context's need not be.
    attribute: Option<(AttributeId, Type)>,
}

#[derive(Clone, Copy)]
struct Definition {
    meaning: Meaning,
    offset: u64,
}

pub(super) struct Definitions {
    dense: Vec<Option<Definition>>,
    sparse: HashMap<u64, Definition>,
    /// By id, oldest first.
    replaced: HashMap<u64, Vec<Definition>>,
    name_attribute: AttributeId,
    type_attribute: AttributeId,
    properties_attribute: AttributeId,
}

/// Scratch space for the attributes of a row.
pub(super) type RowAttributes = Vec<(AttributeId, Type)>;

impl Definitions {
    /// Starts with the nodes that every file implies.
    pub(super) fn new(context: &mut Context) -> Self {
        let builtins =
            [(NAME_ATTRIBUTE, Type::String), (TYPE_ATTRIBUTE, Type::Type), (PROPERTIES_ATTRIBUTE, Type::Int)];
        let ids = builtins.map(|((_, name), kind)| context.define_builtin(name, kind));
        let [name_attribute, type_attribute, properties_attribute] = ids;
        let (dense, sparse, replaced) = Default::default();
        let mut definitions = Self { dense, sparse, replaced, name_attribute, type_attribute, properties_attribute };
        let type_nodes = Type::ALL.map(|kind| context.child(None, type_attribute, kind.name().into()));
        for (kind, node) in Type::ALL.into_iter().zip(type_nodes) {
            definitions.insert(type_node(kind), Meaning { node, attribute: None }, 0);
        }
        for (((id, name), kind), attribute) in builtins.into_iter().zip(ids) {
            let node = context.child(Some(type_nodes[kind as usize]), name_attribute, name.into());
            definitions.insert(id, Meaning { node, attribute: Some((attribute, kind)) }, 0);
        }
        definitions
    }

    fn insert(&mut self, id: u64, meaning: Meaning, offset: u64) {
        match self.latest(id) {
            Some(known) if known.meaning == meaning => return,
            Some(&known) => self.replaced.entry(id).or_default().push(known),
            None => {}
        }
        if id < DENSE_IDS {
            self.dense.resize(self.dense.len().max(id as usize + 1), None);
            self.dense[id as usize] = Some(Definition { meaning, offset });
        } else {
            self.sparse.insert(id, Definition { meaning, offset });
        }
    }

    #[inline]
    fn latest(&self, id: u64) -> Option<&Definition> {
        match self.dense.get(id as usize) {
            Some(definition) => definition.as_ref(),
            None => self.sparse.get(&id),
        }
    }

    /// What `id` means to the line at `offset`.
    #[inline]
    fn meaning(&self, id: u64, offset: u64) -> Result<&Meaning, Problem> {
        match self.latest(id) {
            Some(definition) if definition.offset <= offset => Ok(&definition.meaning),
            _ => self.replaced_meaning(id, offset),
        }
    }

    #[cold]
    fn replaced_meaning(&self, id: u64, offset: u64) -> Result<&Meaning, Problem> {
        let history = self.replaced.get(&id).map_or(&[][..], Vec::as_slice);
        let earlier = &history[..history.partition_point(|definition| definition.offset <= offset)];
        earlier.last().map(|definition| &definition.meaning).ok_or_else(|| format!("no earlier line defines node {id}"))
    }

    #[inline]
    fn attribute(&self, id: u64, offset: u64) -> Result<(AttributeId, Type), Problem> {
        self.meaning(id, offset)?.attribute.ok_or_else(|| format!("node {id} is not an attribute"))
    }

    /// Reads what follows `__rec=node`.
    pub(super) fn read_node(
        &mut self,
        line: &mut Scanner<'_>,
        offset: u64,
        context: &mut Context,
    ) -> Result<(), Problem> {
        let (mut id, mut attribute, mut data, mut parent) = (None, None, None, None);
        while !line.eat_line_end() {
            if line.eat(b",id=") {
                id = Some(line.id()?);
            } else if line.eat(b",attr=") {
                attribute = Some(self.attribute(line.id()?, offset)?);
            } else if line.eat(b",data=") {
                data = Some(line.raw_value());
            } else if line.eat(b",parent=") {
                parent = Some(self.meaning(line.id()?, offset)?.node);
            } else {
                return Err(line.expected("id, attr, data or parent"));
            }
        }
        let (Some(id), Some((attribute, kind)), Some(data)) = (id, attribute, data) else {
            return Err("a node needs id, attr and data".into());
        };
        let node = context.child(parent, attribute, scanner::parse(kind, data)?);
        let attribute = (attribute == self.name_attribute).then(|| self.define_attribute(node, context)).transpose()?;
        self.insert(id, Meaning { node, attribute }, offset);
        Ok(())
    }

    fn define_attribute(&self, name_node: NodeId, context: &mut Context) -> Result<(AttributeId, Type), Problem> {
        let name = context.node(name_node).value.to_string();
        let (mut kind, mut properties, mut metadata) = (None, None, Vec::new());
        for (depth, node) in context.lineage(name_node).skip(1).map(|id| context.node(id)).enumerate() {
            if depth > MAX_METADATA + 1 {
                return Err(format!("an attribute may have at most {MAX_METADATA} pieces of metadata"));
            } else if node.attribute == self.type_attribute {
                kind = kind.or(Type::ALL.into_iter().find(|kind| node.value.as_str() == Some(kind.name())));
            } else if node.attribute == self.properties_attribute {
                properties = properties.or(Some(Properties(Value::bits(&node.value) as u32)));
            } else {
                metadata.push((node.attribute, node.value.clone()));
            }
        }
        metadata.reverse();
        let kind = kind.ok_or_else(|| format!("attribute `{name}` has no type"))?;
        Ok((context.define(Attribute { name, kind, properties: properties.unwrap_or_default(), metadata }), kind))
    }

    /// Reads what follows `__rec=ctx` or `__rec=globals` into `row`. Direct values that are not `needed` are skipped.
    #[inline]
    pub(super) fn read_row(
        &self,
        line: &mut Scanner<'_>,
        offset: u64,
        needed: impl Fn(AttributeId) -> bool,
        attributes: &mut RowAttributes,
        row: &mut Vec<Entry>,
    ) -> Result<(), Problem> {
        row.clear();
        while !line.eat_line_end() {
            if line.eat(b",ref") {
                while line.eat(b"=") {
                    let node = self.meaning(line.id()?, offset)?.node;
                    push_in_place(row, || Entry::Node(node));
                }
            } else if line.eat(b",attr") {
                attributes.clear();
                while line.eat(b"=") {
                    attributes.push(self.attribute(line.id()?, offset)?);
                }
                if !line.eat(b",data") {
                    return Err(line.expected("data after attr"));
                }
                for &(attribute, kind) in attributes.iter() {
                    if !line.eat(b"=") {
                        return Err(line.expected("a value for each attribute"));
                    } else if needed(attribute) {
                        read_value(line, attribute, kind, row)?;
                    } else if line.short_number().is_none() {
                        line.raw_value();
                    }
                }
            } else {
                return Err(line.expected("ref, attr or the end of the line"));
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn read_value(line: &mut Scanner<'_>, attribute: AttributeId, kind: Type, row: &mut Vec<Entry>) -> Result<(), Problem> {
    if matches!(kind, Type::UInt | Type::Int)
        && let Some(number) = line.short_number()
    {
        push_in_place(row, || {
            Entry::Value(attribute, if kind == Type::Int { Value::Int(number as i64) } else { Value::UInt(number) })
        });
    } else {
        row.push(Entry::Value(attribute, scanner::parse(kind, line.raw_value())?));
    }
    Ok(())
}
