//! Writes rows as `.cali` text, defining each node just before its first use. Nothing is rounded or dropped.

use foldhash::HashMap;

use super::{FIRST_FREE_ID, NAME_ATTRIBUTE, PROPERTIES_ATTRIBUTE, TYPE_ATTRIBUTE, type_node};
use crate::format::RowFormat;
use crate::table::{Digits, push_decimal};
use crate::{AttributeId, Context, Entry, NodeId, Type, Value};

/// Metadata is filed under attributes, which may have metadata. This bounds the recursion.
const MAX_METADATA_NESTING: usize = 16;

#[derive(Default)]
pub(crate) struct CaliWriter {
    /// By node: its id in the file, once written.
    node_ids: Vec<Option<u64>>,
    /// By attribute, then by the type of value: a file's attribute holds only one type.
    attribute_ids: Vec<[Option<u64>; Type::ALL.len()]>,
    /// Every node written, by parent, attribute and value.
    written: HashMap<(Option<u64>, u64, Value), u64>,
    /// Scratch space for the ids of a row's entries.
    row_nodes: Vec<u64>,
    row_attributes: Vec<u64>,
}

impl RowFormat for CaliWriter {
    fn row(&mut self, context: &Context, row: &[Entry], out: &mut String) {
        self.record("__rec=ctx", context, row, out);
    }

    fn head(&mut self, context: &Context, row: &[Entry], numbers: usize) -> Option<String> {
        let mut text = String::new();
        self.row(context, row, &mut text);
        text.truncate(text.rmatch_indices('=').nth(numbers.checked_sub(1)?)?.0);
        Some(text)
    }

    fn end(&mut self, context: &Context, out: &mut String) {
        self.record("__rec=globals", context, context.globals(), out);
    }
}

impl CaliWriter {
    /// Defines all attributes in their order, whether or not a row will have them.
    pub(crate) fn define_attributes(&mut self, context: &Context, out: &mut String) {
        for (id, attribute) in context.attributes() {
            self.attribute_id(context, id, attribute.kind.held(), 0, out);
        }
    }

    #[inline(always)]
    fn record(&mut self, start: &str, context: &Context, row: &[Entry], out: &mut String) {
        self.row_nodes.clear();
        self.row_attributes.clear();
        for entry in row {
            match entry {
                Entry::Node(node) => {
                    let id = self.node_id(context, *node, out);
                    self.row_nodes.push(id);
                }
                Entry::Value(attribute, value) => {
                    let id = self.attribute_id(context, *attribute, value.kind(), 0, out);
                    self.row_attributes.push(id);
                }
            }
        }
        out.push_str(start);
        push_ids(",ref", &self.row_nodes, out);
        push_ids(",attr", &self.row_attributes, out);
        if !self.row_attributes.is_empty() {
            out.push_str(",data");
        }
        for entry in row {
            if let Entry::Value(_, value) = entry {
                out.push('=');
                push_value(value, out);
            }
        }
        out.push('\n');
    }

    #[inline]
    fn node_id(&mut self, context: &Context, node: NodeId, out: &mut String) -> u64 {
        match self.node_ids.get(node.index()) {
            Some(&Some(id)) => id,
            _ => self.define_lineage(context, node, out),
        }
    }

    #[cold]
    fn define_lineage(&mut self, context: &Context, node: NodeId, out: &mut String) -> u64 {
        self.node_ids.resize(context.node_count(), None);
        let unwritten: Vec<_> = context.lineage(node).take_while(|id| self.node_ids[id.index()].is_none()).collect();
        // Innermost first, as Caliper does: the order of attributes decides that of columns.
        for node in unwritten.iter().map(|&id| context.node(id)) {
            self.attribute_id(context, node.attribute, node.value.kind(), 0, out);
        }
        let mut id = 0;
        for &each in unwritten.iter().rev() {
            let node = context.node(each);
            let attribute = self.attribute_id(context, node.attribute, node.value.kind(), 0, out);
            id = self.write_node(
                node.parent.and_then(|parent| self.node_ids[parent.index()]),
                attribute,
                &node.value,
                out,
            );
            self.node_ids[each.index()] = Some(id);
        }
        id
    }

    #[inline(always)]
    fn attribute_id(
        &mut self,
        context: &Context,
        id: AttributeId,
        held: Type,
        nesting: usize,
        out: &mut String,
    ) -> u64 {
        match self.attribute_ids.get(id.index()).and_then(|by_type| by_type[held as usize]) {
            Some(known) => known,
            None => self.define_attribute(context, id, held, nesting, out),
        }
    }

    #[cold]
    fn define_attribute(
        &mut self,
        context: &Context,
        id: AttributeId,
        held: Type,
        nesting: usize,
        out: &mut String,
    ) -> u64 {
        let attribute = context.attribute(id);
        let builtins = [NAME_ATTRIBUTE, TYPE_ATTRIBUTE, PROPERTIES_ATTRIBUTE];
        if let Some((implied, _)) = builtins.into_iter().find(|(_, name)| *name == attribute.name) {
            return implied;
        }
        let mut parent = type_node(if attribute.kind.held() == held { attribute.kind } else { held });
        for (key, value) in attribute.metadata.iter().filter(|_| nesting < MAX_METADATA_NESTING) {
            let key = self.attribute_id(context, *key, value.kind(), nesting + 1, out);
            parent = self.write_node(Some(parent), key, value, out);
        }
        parent = self.write_node(Some(parent), PROPERTIES_ATTRIBUTE.0, &Value::Int(attribute.properties.0.into()), out);
        let defined = self.write_node(Some(parent), NAME_ATTRIBUTE.0, &attribute.name.as_str().into(), out);
        self.attribute_ids.resize(context.attributes().len(), Default::default());
        self.attribute_ids[id.index()][held as usize] = Some(defined);
        defined
    }

    fn write_node(&mut self, parent: Option<u64>, attribute: u64, value: &Value, out: &mut String) -> u64 {
        let next_id = FIRST_FREE_ID + self.written.len() as u64;
        *self.written.entry((parent, attribute, value.clone())).or_insert_with(|| {
            push_id("__rec=node,id=", next_id, out);
            push_id(",attr=", attribute, out);
            out.push_str(",data=");
            push_value(value, out);
            if let Some(parent) = parent {
                push_id(",parent=", parent, out);
            }
            out.push('\n');
            next_id
        })
    }
}

#[inline(always)]
fn push_ids(field: &str, ids: &[u64], out: &mut String) {
    if !ids.is_empty() {
        out.push_str(field);
    }
    for &id in ids {
        push_id("=", id, out);
    }
}

#[inline(always)]
fn push_id(before: &str, id: u64, out: &mut String) {
    out.push_str(before);
    push_decimal(id, out);
}

#[inline(always)]
fn push_value(value: &Value, out: &mut String) {
    match value {
        Value::UInt(number) => push_decimal(*number, out),
        Value::Text(text) => push_escaped(text, out),
        _ => value.spell(Digits::Shortest, out),
    }
}

fn push_escaped(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '\n' => out.push_str("\\n"),
            // A bare carriage return could pass for part of a line break.
            '\\' | ',' | '=' | '\r' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
}
