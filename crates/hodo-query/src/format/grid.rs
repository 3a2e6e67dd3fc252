//! What tables and trees share: cells, columns, and the list of globals.

use std::borrow::Cow;

use hodo_text::{printable, shorten, width};

use crate::calql::{Alignment, Grid};
use crate::table::{Digits, join};
use crate::{Column, Context, Entry, Value};

const NARROWEST_COLUMN: usize = 4;

/// Printable text for one field. It is refilled, so that a row allocates nothing.
#[derive(Default)]
pub(super) struct Cell {
    pub(super) text: String,
    pub(super) is_number: bool,
}

impl Cell {
    /// A column that no input defines is empty.
    pub(super) fn fill_from(&mut self, context: &Context, row: &[Entry], column: Option<Column>) {
        match column {
            Some(column) => self.fill(&context.levels(row, column)),
            None => self.fill(&[]),
        }
    }

    pub(super) fn fill(&mut self, levels: &[&Value]) {
        self.text.clear();
        join(levels, Digits::Six, &mut self.text);
        self.is_number = levels.iter().all(|value| value.is_number());
        if !self.is_number
            && let Cow::Owned(spelled) = printable(&self.text)
        {
            self.text = spelled;
        }
    }
}

/// A column that grows to fit its cells, up to a limit.
pub(super) struct GridColumn {
    heading: String,
    widest: usize,
    limit: usize,
}

impl GridColumn {
    pub(super) fn new(heading: &str, limit: usize) -> Self {
        let heading = printable(heading).into_owned();
        Self { widest: width(&heading), heading, limit }
    }

    pub(super) fn fit(&mut self, cells: usize) {
        self.widest = self.widest.max(cells);
    }

    pub(super) fn width(&self) -> usize {
        self.widest.min(self.limit).max(NARROWEST_COLUMN)
    }

    pub(super) fn write_heading(&self, out: &mut String) {
        self.write(&self.heading, false, out);
    }

    pub(super) fn write(&self, text: &str, on_right: bool, out: &mut String) {
        let alignment = if on_right { Alignment::Right } else { Alignment::Left };
        pad(&shorten(text, self.width()), self.width(), alignment, out);
        out.push(' ');
    }
}

pub(super) fn pad(text: &str, cells: usize, alignment: Alignment, out: &mut String) {
    let spare = cells.saturating_sub(width(text));
    let before = match alignment {
        Alignment::Left => 0,
        Alignment::Center => spare / 2,
        Alignment::Right => spare,
    };
    push_blanks(before, out);
    out.push_str(text);
    push_blanks(spare - before, out);
}

pub(super) fn push_blanks(count: usize, out: &mut String) {
    const BLANKS: &str = "                                ";
    (0..count / BLANKS.len()).for_each(|_| out.push_str(BLANKS));
    out.push_str(&BLANKS[..count % BLANKS.len()]);
}

/// Lists the globals, one to a line, if `grid` asks for them.
pub(super) fn write_globals(context: &Context, grid: &Grid, out: &mut String) {
    const WIDEST_NAME: usize = 24;
    const WIDEST_TEXT: usize = 52;
    if !grid.print_globals {
        return;
    }
    let line = |(id, value)| {
        let mut cell = Cell::default();
        cell.fill(&[value]);
        (printable(&context.attribute(id).name), cell)
    };
    let lines: Vec<_> = context.values(context.globals()).map(line).collect();
    let name_width = lines.iter().map(|(name, _)| width(name)).max().unwrap_or(0).min(WIDEST_NAME);
    let number_width = lines.iter().filter(|(_, cell)| cell.is_number).map(|(_, cell)| cell.text.len()).max();
    for (name, cell) in lines {
        pad(&shorten(&name, name_width), name_width, Alignment::Left, out);
        out.push_str(" : ");
        if cell.is_number {
            pad(&cell.text, number_width.unwrap_or(0), Alignment::Right, out);
            out.push(' ');
        } else {
            out.push_str(&shorten(&cell.text, WIDEST_TEXT));
        }
        out.push('\n');
    }
}
