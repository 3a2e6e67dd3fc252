//! `tree`: aligned columns beside an indented hierarchy.
//!
//! Only the hierarchy is held in memory. The rows are sorted into its order, on disk if they are many.

use foldhash::HashMap;
use hodo_text::{shorten, width};

use super::grid::{Cell, GridColumn, push_blanks, write_globals};
use super::{Output, default_heading};
use crate::calql::{Grid, PATH};
use crate::table::{RowSorter, RowStore};
use crate::{AttributeId, Column, Context, Entry, NodeId, Result, Table, Value};

const DEFAULT_COLUMN_WIDTH: usize = 48;
const INDENT: usize = 2;
const ROOT: usize = 0;

pub(super) fn write(table: &Table, path_attributes: &[String], grid: &Grid, output: &mut Output<'_>) -> Result<()> {
    let limit = grid.column_width.unwrap_or(DEFAULT_COLUMN_WIDTH);
    let mut hierarchy = Hierarchy::new(&table.context, path_attributes);
    let widths = measure(table, &mut hierarchy)?;
    // Caliper lists the newest sibling first, unless there is an order.
    let outline = hierarchy.outline(table.spec.order_by.is_empty());
    let mut labels = GridColumn::new("Path", limit);
    for branch in &hierarchy.branches {
        labels.fit(INDENT * branch.depth + width(&branch.label));
    }
    let columns = choose_columns(table, &widths, limit);

    write_globals(&table.context, grid, &mut output.text);
    labels.write_heading(&mut output.text);
    columns.iter().for_each(|(_, layout)| layout.write_heading(&mut output.text));

    // Each line starts with the break that ends the one before, so that a row can continue its branch's line.
    let rows = sort_into_outline(table, &mut hierarchy, &outline)?;
    let mut upcoming = outline.iter();
    let mut current = ROOT;
    let mut cell = Cell::default();
    table.pass("writing", &rows, |row| {
        let own = hierarchy.locate(row);
        while current != own {
            current = *upcoming.next().expect("the rows are in the outline's order");
            let branch = &hierarchy.branches[current];
            start_line(&labels, branch.depth, &branch.label, &mut output.text);
            output.send_if_full()?;
        }
        if hierarchy.branches[own].rows > 1 {
            start_line(&labels, hierarchy.branches[own].depth, " |-", &mut output.text);
        }
        for (id, layout) in &columns {
            let value = table.context.levels(row, Column::Attribute(*id)).pop();
            cell.fill(value.as_slice());
            layout.write(&cell.text, cell.is_number || matches!(value, Some(Value::Address(_))), &mut output.text);
        }
        output.send_if_full()
    })?;
    output.text.push('\n');
    Ok(())
}

/// Builds the hierarchy. Returns, by attribute, the widest value outside it.
fn measure(table: &Table, hierarchy: &mut Hierarchy<'_>) -> Result<Vec<Option<usize>>> {
    let mut widths = vec![None; table.context.attributes().len()];
    // By attribute: the last row that had it, as only the innermost value is shown.
    let mut seen_in = vec![0u64; widths.len()];
    let mut row_number = 0;
    let mut cell = Cell::default();
    table.pass("measuring", &table.rows, |row| {
        let branch = hierarchy.locate(row);
        hierarchy.branches[branch].rows += 1;
        row_number += 1;
        for (id, value) in table.context.values(row).filter(|(id, _)| branch != ROOT && !hierarchy.is_level[id.index()])
        {
            if std::mem::replace(&mut seen_in[id.index()], row_number) != row_number {
                cell.fill(&[value]);
                widths[id.index()] = widths[id.index()].max(Some(width(&cell.text)));
            }
        }
        Ok(())
    })?;
    Ok(widths)
}

fn choose_columns(table: &Table, widths: &[Option<usize>], limit: usize) -> Vec<(AttributeId, GridColumn)> {
    let Table { spec, context, .. } = table;
    let ids: Vec<_> = if spec.selects_everything() {
        context
            .attributes()
            .filter(|(_, attribute)| spec.select_all || attribute.is_shown())
            .map(|(id, _)| id)
            .collect()
    } else {
        spec.select.iter().filter_map(|name| context.find(name)).collect()
    };
    let column = |id: AttributeId| {
        let mut layout = GridColumn::new(&default_heading(table, id), limit);
        layout.fit(widths[id.index()]?);
        Some((id, layout))
    };
    ids.into_iter().filter_map(column).collect()
}

/// Rows outside the hierarchy are left out.
fn sort_into_outline(table: &Table, hierarchy: &mut Hierarchy<'_>, outline: &[usize]) -> Result<RowStore> {
    let mut positions = vec![0; hierarchy.branches.len()];
    outline.iter().enumerate().for_each(|(position, &branch)| positions[branch] = position);
    let mut sorter = RowSorter::default();
    table.pass("arranging", &table.rows, |row| match hierarchy.locate(row) {
        ROOT => Ok(()),
        branch => sorter.push(row, |key| key.extend(positions[branch].to_be_bytes())),
    })?;
    Ok(sorter.finish())
}

fn start_line(labels: &GridColumn, depth: usize, label: &str, out: &mut String) {
    let mut text = String::new();
    push_blanks((INDENT * depth).min(labels.width() - 2), &mut text);
    match labels.width().checked_sub(INDENT * depth) {
        Some(room @ 1..) => text.push_str(&shorten(label, room)),
        _ => text.push_str(".."),
    }
    out.push('\n');
    labels.write(&text, false, out);
}

#[derive(Default)]
struct Branch {
    label: String,
    /// 0 for the outermost that are shown.
    depth: usize,
    rows: u64,
    /// In the order of their first rows.
    children: Vec<usize>,
}

struct Hierarchy<'a> {
    context: &'a Context,
    /// By attribute: whether its values are levels of the hierarchy.
    is_level: Vec<bool>,
    branches: Vec<Branch>,
    children: HashMap<(usize, AttributeId, Value), usize>,
    /// Where a node's lineage leads from a branch.
    shortcuts: HashMap<(usize, NodeId), usize>,
}

impl<'a> Hierarchy<'a> {
    fn new(context: &'a Context, names: &[String]) -> Self {
        let by_path = names.is_empty() || names.iter().any(|name| name == PATH);
        let is_level =
            context.attributes().map(|(_, each)| (by_path && each.is_nested()) || names.contains(&each.name));
        let (children, shortcuts) = Default::default();
        Self { context, is_level: is_level.collect(), branches: vec![Branch::default()], children, shortcuts }
    }

    /// The branch that a row belongs to, added if it is new.
    fn locate(&mut self, row: &[Entry]) -> usize {
        row.iter().rev().fold(ROOT, |from, entry| match entry {
            Entry::Value(attribute, value) => self.step(from, *attribute, value),
            Entry::Node(id) => self.follow(from, *id),
        })
    }

    fn follow(&mut self, from: usize, node: NodeId) -> usize {
        let context = self.context;
        let mut branch = from;
        let mut unvisited = Vec::new();
        for id in context.lineage(node) {
            if let Some(&known) = self.shortcuts.get(&(from, id)) {
                branch = known;
                break;
            }
            unvisited.push(id);
        }
        for id in unvisited.into_iter().rev() {
            branch = self.step(branch, context.node(id).attribute, &context.node(id).value);
            self.shortcuts.insert((from, id), branch);
        }
        branch
    }

    fn step(&mut self, parent: usize, attribute: AttributeId, value: &Value) -> usize {
        if !self.is_level[attribute.index()] {
            return parent;
        }
        *self.children.entry((parent, attribute, value.clone())).or_insert_with(|| {
            let mut label = Cell::default();
            label.fill(&[value]);
            let depth = if parent == ROOT { 0 } else { self.branches[parent].depth + 1 };
            let child = self.branches.len();
            self.branches.push(Branch { label: label.text, depth, ..Branch::default() });
            self.branches[parent].children.push(child);
            child
        })
    }

    /// All branches but the root, from top to bottom.
    fn outline(&self, newest_first: bool) -> Vec<usize> {
        let mut outline = Vec::new();
        let mut pending = vec![ROOT];
        while let Some(branch) = pending.pop() {
            outline.extend((branch != ROOT).then_some(branch));
            let children = self.branches[branch].children.iter();
            if newest_first { pending.extend(children) } else { pending.extend(children.rev()) }
        }
        outline
    }
}
