//! The tables that `page/table.js` shows, and the choice of their rows.

use serde::Serialize;
use serde_json::{Value, json};

use super::document::short;
use crate::spread::Spread;
use crate::terminal::units::count;

/// What a table has of one thing, beside its cells.
#[derive(Default, Serialize)]
pub struct Row {
    pub name: String,
    /// The enclosing row, which comes earlier.
    pub parent: Option<usize>,
    /// Its part of the table's whole, with and without the rows inside it.
    pub total: f64,
    pub own: f64,
    /// How much of the total is no part of the enclosing row's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detached: Option<f64>,
    /// A word of warning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<&'static str>,
    /// Whether it has no colour.
    pub is_plain: bool,
    pub cells: Vec<Value>,
}

impl Row {
    /// For a thing that no picture shows.
    pub fn plain(name: String) -> Self {
        Self { name, is_plain: true, ..Self::default() }
    }
}

/// A row for each item. The page sorts them by the first column.
pub struct Table<'a, T> {
    items: &'a [T],
    columns: Vec<Value>,
    rows: Vec<Row>,
}

impl<'a, T> Table<'a, T> {
    pub fn new(items: &'a [T], row: impl FnMut(&T) -> Row) -> Self {
        Self { items, columns: Vec::new(), rows: items.iter().map(row).collect() }
    }

    /// Adds a column, unless all its cells are null. `page/units.js` knows the units.
    pub fn column<C: Serialize>(&mut self, (title, unit, help): (&str, &str, &str), cell: impl Fn(&T) -> C) {
        self.cells((title, unit, help), self.items.iter().map(|item| json!(cell(item))).collect());
    }

    /// The same, given a cell for each item.
    pub fn cells(&mut self, (title, unit, help): (&str, &str, &str), cells: Vec<Value>) {
        if cells.iter().any(|cell| !cell.is_null()) {
            self.columns.push(json!({"title": title, "unit": unit, "help": help}));
            self.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.cells.push(cell));
        }
    }

    /// The columns that say how `what` differs between ranks.
    pub fn spread(&mut self, what: &str, unit: &str, spread: impl Fn(&T) -> Option<Spread>) {
        self.column(("Mean", unit, &format!("{what}: the mean per rank")), |it| spread(it).map(|it| it.mean));
        self.column(("Max", unit, &format!("{what}: the most of any rank")), |it| spread(it).map(|it| it.max));
        self.column(("at rank", "id", "The rank with the most"), |it| spread(it).map(|it| it.max_rank));
        self.column(("Min", unit, &format!("{what}: the least of any rank")), |it| spread(it).map(|it| it.min));
        self.column(("at rank", "id", "The rank with the least"), |it| spread(it).map(|it| it.min_rank));
    }

    /// Nothing if there are no rows. `subject` heads the names.
    pub fn finish(self, subject: &str, whole: f64, about: &str, notes: Vec<String>) -> Option<Value> {
        let Self { columns, rows, .. } = self;
        (!rows.is_empty()).then(|| {
            json!({"subject": subject, "whole": whole, "about": about, "notes": notes, "columns": columns, "rows": rows})
        })
    }
}

/// A cell of a column whose unit is `text`.
pub fn words(text: &str) -> Value {
    json!({"value": short(text)})
}

/// The places of the `most` largest sizes, in order. Of equals, the earlier stays, so a tree in which parents come first
/// and are no smaller than their children keeps every ancestor.
pub fn largest(sizes: impl Iterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut ranking: Vec<_> = sizes.enumerate().collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut places: Vec<_> = ranking.into_iter().take(most).map(|(place, _)| place).collect();
    places.sort_unstable();
    places
}

/// The note of a section that has not all of its `things`.
pub fn shortened(kept: usize, all: usize, things: &str, way_out: &str) -> Option<String> {
    (kept < all).then(|| {
        format!("This page has the {} largest of {} {things}. {way_out}", count(kept as u64), count(all as u64))
    })
}
