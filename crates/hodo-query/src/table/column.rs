//! Reads values out of rows.

use smallvec::SmallVec;

use super::{AttributeId, Context, Digits, Entry, Value};
use crate::calql::PATH;

/// What a name in a query stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Column {
    /// All nested attributes together.
    Path,
    /// One attribute.
    Attribute(AttributeId),
}

/// A column's values in one row, outermost first.
pub(crate) type Levels<'a> = SmallVec<[&'a Value; 8]>;

impl Context {
    /// The column that a query means by `name`.
    pub fn column(&self, name: &str) -> Option<Column> {
        if name == PATH { Some(Column::Path) } else { self.find(name).map(Column::Attribute) }
    }

    #[inline]
    pub(crate) fn is_in_column(&self, id: AttributeId, column: Column) -> bool {
        match column {
            Column::Attribute(own) => id == own,
            Column::Path => self.attribute(id).is_nested() || self.attribute(id).name == PATH,
        }
    }

    /// Every value of a row, entry by entry; the values of a node come innermost first.
    pub fn values<'a>(&'a self, row: &'a [Entry]) -> impl Iterator<Item = (AttributeId, &'a Value)> {
        let mut entries = row.iter();
        let mut pending = None;
        std::iter::from_fn(move || {
            let node = self.node(match pending {
                Some(ancestor) => ancestor,
                None => match entries.next()? {
                    Entry::Value(attribute, value) => return Some((*attribute, value)),
                    Entry::Node(id) => *id,
                },
            });
            pending = node.parent;
            Some((node.attribute, &node.value))
        })
    }

    /// The innermost value of the named attribute in a row.
    pub fn value<'a>(&'a self, row: &'a [Entry], name: &str) -> Option<&'a Value> {
        self.levels(row, self.column(name)?).pop()
    }

    /// A column's values in a row, joined by `/`; empty if the row has none.
    pub fn text(&self, row: &[Entry], column: Column) -> String {
        let mut text = String::new();
        join(&self.levels(row, column), Digits::Shortest, &mut text);
        text
    }

    /// The path spans all entries of a row; an attribute's values come from the first entry that has any.
    #[inline(always)]
    pub(crate) fn levels<'a>(&'a self, row: &'a [Entry], column: Column) -> Levels<'a> {
        let mut levels = Levels::new();
        let in_tree = !matches!(column, Column::Attribute(id) if !self.is_in_tree(id));
        for entry in row {
            match entry {
                Entry::Value(attribute, value) if self.is_in_column(*attribute, column) => levels.push(value),
                Entry::Node(id) if in_tree => {
                    for node in self.lineage(*id).map(|id| self.node(id)) {
                        if self.is_in_column(node.attribute, column) {
                            levels.push(&node.value);
                        }
                    }
                }
                _ => continue,
            }
            if column != Column::Path && !levels.is_empty() {
                break;
            }
        }
        levels.reverse();
        levels
    }
}

/// Appends nested values with `/` between them.
pub(crate) fn join(levels: &[&Value], digits: Digits, text: &mut String) {
    for (depth, value) in levels.iter().enumerate() {
        if depth > 0 {
            text.push('/');
        }
        value.spell(digits, text);
    }
}
