//! `expand`: a line of `name=value` pairs per row.

use hodo_text::push_printable_lines;
use smallvec::SmallVec;

use super::{RowFormat, Selection};
use crate::calql::PATH;
use crate::table::{Digits, Levels, join};
use crate::{AttributeId, Column, Context, Entry, Node, QuerySpec, Value};

pub(super) struct Expand {
    selection: Selection,
    line: String,
}

impl Expand {
    pub(super) fn new(spec: &QuerySpec) -> Self {
        Self { selection: Selection::new(spec), line: String::new() }
    }
}

impl RowFormat for Expand {
    fn row(&mut self, context: &Context, row: &[Entry], out: &mut String) {
        let Self { selection, line } = self;
        selection.catch_up(context);
        line.clear();
        let mut pair = |name: &str, levels: &[&Value]| {
            line.extend([if line.is_empty() { "" } else { "," }, selection.spec.heading(name), "="]);
            join(levels, Digits::Exact, line);
        };
        let has_path = selection.lists_path();
        if let Some(path) = has_path.then(|| context.levels(row, Column::Path)).filter(|path| !path.is_empty()) {
            pair(PATH, &path);
        }
        let is_shown = |id: AttributeId| {
            (selection.spec.selects_everything() || selection.lists(id))
                && !(has_path && context.attribute(id).name == PATH)
        };
        for entry in row {
            match entry {
                Entry::Value(id, value) if is_shown(*id) => pair(&context.attribute(*id).name, &[value]),
                Entry::Value(..) => {}
                Entry::Node(id) => {
                    let lineage = context.lineage(*id).map(|id| context.node(id));
                    let mut nodes: SmallVec<[&Node; 16]> = lineage.filter(|node| is_shown(node.attribute)).collect();
                    // Caliper's order: the newest attribute first.
                    nodes.sort_by_key(|node| node.attribute);
                    for same in nodes.chunk_by(|inner, outer| inner.attribute == outer.attribute).rev() {
                        let levels: Levels = same.iter().rev().map(|node| &node.value).collect();
                        pair(&context.attribute(same[0].attribute).name, &levels);
                    }
                }
            }
        }
        if !line.is_empty() {
            push_printable_lines(line, out);
            out.push('\n');
        }
    }
}
