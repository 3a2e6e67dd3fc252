//! `table`: aligned columns. One pass over the rows measures them and another writes them.

use hodo_text::width;

use super::grid::{Cell, GridColumn, write_globals};
use super::{Occurrences, Output, default_heading};
use crate::calql::Grid;
use crate::{Column, Result, Table};

const DEFAULT_COLUMN_WIDTH: usize = 60;

pub(super) fn write(table: &Table, grid: &Grid, output: &mut Output<'_>) -> Result<()> {
    let context = &table.context;
    let columns = measure(table, grid.column_width.unwrap_or(DEFAULT_COLUMN_WIDTH))?;
    write_globals(context, grid, &mut output.text);
    columns.iter().for_each(|(_, layout)| layout.write_heading(&mut output.text));
    output.text.push('\n');

    let mut cell = Cell::default();
    table.pass("writing", &table.rows, |row| {
        let start = output.text.len();
        let mut is_blank = true;
        for (column, layout) in &columns {
            cell.fill_from(context, row, *column);
            is_blank &= cell.text.is_empty();
            layout.write(&cell.text, cell.is_number, &mut output.text);
        }
        if is_blank {
            output.text.truncate(start);
        } else {
            output.text.push('\n');
        }
        output.send_if_full()
    })
}

/// A selected name that no input defines still gets its column.
fn measure(table: &Table, limit: usize) -> Result<Vec<(Option<Column>, GridColumn)>> {
    let Table { spec, context, .. } = table;
    let listed = || spec.select.iter().map(|name| (context.column(name), GridColumn::new(spec.heading(name), limit)));
    let mut columns: Vec<_> = listed().collect();
    let mut occurrences = Occurrences::default();
    let mut cell = Cell::default();
    table.pass("measuring", &table.rows, |row| {
        if spec.selects_everything() {
            let known = occurrences.in_order.len();
            occurrences.note(context, row);
            for &id in occurrences.in_order[known..].iter().filter(|&&id| context.attribute(id).is_shown()) {
                let column = Some(Column::Attribute(id));
                columns.retain(|(listed, _)| *listed != column);
                columns.push((column, GridColumn::new(&default_heading(table, id), limit)));
            }
        }
        for (column, layout) in &mut columns {
            cell.fill_from(context, row, *column);
            layout.fit(width(&cell.text));
        }
        Ok(())
    })?;
    Ok(columns)
}
