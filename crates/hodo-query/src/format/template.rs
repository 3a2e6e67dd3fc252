//! `format`: the user's template, filled in once per row.

use super::RowFormat;
use super::grid::{Cell, pad};
use crate::calql::{Piece, Template};
use crate::{Context, Entry};

impl RowFormat for Template {
    fn begin(&mut self, out: &mut String) {
        out.extend(self.title.iter().flat_map(|title| [title, "\n"]));
    }

    fn row(&mut self, context: &Context, row: &[Entry], out: &mut String) {
        let mut cell = Cell::default();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Field { name, width, alignment } => {
                    cell.fill_from(context, row, context.column(name));
                    pad(&cell.text, *width, *alignment, out);
                }
            }
        }
        out.push('\n');
    }
}
