//! `json-split`: arrays of rows, columns and nodes, which Hatchet reads.

use foldhash::HashMap;

use super::json::{push_member, push_string, push_value};
use super::{Occurrences, Output, global_texts};
use crate::calql::{Aggregate, PATH};
use crate::table::{Digits, push_decimal};
use crate::{AttributeId, Column, Context, Properties, Result, Table, Value};

/// A global with one of these names would replace a part of the result.
const RESERVED_KEYS: [&str; 4] = ["data", "columns", "column_metadata", "nodes"];

struct SplitColumn<'a> {
    column: Column,
    heading: &'a str,
    /// If not, the cells are indexes into the nodes.
    is_value: bool,
}

pub(super) fn write(table: &Table, output: &mut Output<'_>) -> Result<()> {
    let context = &table.context;
    let columns = choose_columns(table)?;
    let mut nodes = Nodes::default();
    output.text.push_str("{\n  \"data\": [");
    let mut row_start = "\n    [ ";
    table.pass("writing", &table.rows, |row| {
        let out = &mut output.text;
        out.push_str(std::mem::replace(&mut row_start, ",\n    [ "));
        for (index, column) in columns.iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            let levels = context.levels(row, column.column);
            match levels.last() {
                None => out.push_str("null"),
                Some(value) if column.is_value => push_value(value, out),
                Some(_) => push_decimal(nodes.index(index, column.heading, &levels) as u64, out),
            }
        }
        out.push_str(" ]");
        output.send_if_full()
    })?;

    let out = &mut output.text;
    out.push_str("\n  ],\n  \"columns\": [");
    for (index, column) in columns.iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { " " });
        push_string(column.heading, out);
    }
    out.push_str(" ],\n  \"column_metadata\": [");
    for (index, column) in columns.iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { " " });
        describe(context, column, out);
    }
    out.extend(["  ],\n  \"nodes\": [", &nodes.json, " ]"]);
    for (name, text) in global_texts(context) {
        let prefix = if RESERVED_KEYS.contains(&name) { "global." } else { "" };
        push_member(",\n  ", &[prefix, name].concat(), &text, out);
    }
    out.push_str("\n}\n");
    Ok(())
}

/// Columns go by name, with the path last.
fn choose_columns(table: &Table) -> Result<Vec<SplitColumn<'_>>> {
    let Table { spec, context, .. } = table;
    let mut names = spec.select.clone();
    let mut ids: Vec<AttributeId> = Vec::new();
    match &spec.group_by {
        _ if !spec.selects_everything() => {}
        Some(keys) => names.extend(keys.iter().cloned().chain(spec.aggregates.iter().map(Aggregate::result_name))),
        None => {
            let mut occurrences = Occurrences::default();
            table.pass("measuring", &table.rows, |row| {
                occurrences.note(context, row);
                Ok(())
            })?;
            ids.extend(occurrences.in_order.into_iter().filter(|&id| context.attribute(id).is_shown()));
        }
    }
    ids.extend(names.iter().filter_map(|name| context.find(name)));
    ids.sort_by_key(|&id| &context.attribute(id).name);
    ids.dedup();

    let (nested, plain): (Vec<_>, Vec<_>) = ids.into_iter().partition(|&id| context.is_in_column(id, Column::Path));
    let mut columns: Vec<_> = (plain.into_iter())
        .map(|id| SplitColumn {
            column: Column::Attribute(id),
            heading: spec.heading(&context.attribute(id).name),
            is_value: context.attribute(id).properties.has(Properties::AS_VALUE),
        })
        .collect();
    let wants_path = names.iter().any(|name| name == PATH) && context.attributes().any(|(_, each)| each.is_nested());
    let path = match nested[..] {
        [] if !wants_path => None,
        [only] if !wants_path => Some(Column::Attribute(only)),
        _ => Some(Column::Path),
    };
    columns.extend(path.map(|column| SplitColumn { column, heading: spec.heading(PATH), is_value: false }));
    Ok(columns)
}

fn describe(context: &Context, column: &SplitColumn<'_>, out: &mut String) {
    out.extend(["{ \"is_value\": ", if column.is_value { "true" } else { "false" }]);
    if let Column::Attribute(id) = column.column {
        for (key, value) in context.attribute(id).metadata.iter().rev() {
            let key = context.attribute(*key);
            if !key.properties.has(Properties::HIDDEN) {
                push_member(", ", &key.name, &value.to_string(), out);
            }
        }
    }
    out.push_str(" }");
}

/// The hierarchies of all columns that are not values.
#[derive(Default)]
struct Nodes {
    /// By column, parent and label.
    indexes: HashMap<(usize, Option<usize>, Value), usize>,
    json: String,
}

impl Nodes {
    /// The index of the innermost level.
    fn index(&mut self, column: usize, heading: &str, levels: &[&Value]) -> usize {
        let mut parent = None;
        for &label in levels {
            let next = self.indexes.len();
            parent = Some(*self.indexes.entry((column, parent, label.clone())).or_insert_with(|| {
                let mut text = String::new();
                label.spell(Digits::Exact, &mut text);
                push_member(if next > 0 { ", { " } else { " { " }, "label", &text, &mut self.json);
                push_member(", ", "column", heading, &mut self.json);
                self.json.extend(parent.map(|parent| format!(", \"parent\": {parent}")));
                self.json.push_str(" }");
                next
            }));
        }
        parent.unwrap_or_default()
    }
}
