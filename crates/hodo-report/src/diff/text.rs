//! A comparison for the terminal.

use std::io::{self, Write};

use super::tables::{HEADINGS, Line, tables};
use super::{Diff, words};
use crate::terminal::Screen;
use crate::terminal::page::{ALERT, FAINT, PLAIN, Page, Row, STRONG};
use crate::terminal::units::count;

/// Writes it. `all` adds the rows that are the same.
pub fn write(diff: &Diff, all: bool, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let page = &mut Page::new(out, screen);
    for (name, side) in ["A", "B"].into_iter().zip(&diff.sides) {
        let mut facts = words::side(side);
        facts[0].insert_str(0, &format!("{name}: "));
        page.flow(PLAIN, " · ", facts)?;
    }
    page.blank()?;
    words::conclusions(diff).iter().try_for_each(|sentence| page.paragraph(STRONG, sentence))?;
    for table in tables(diff, all) {
        let row = |line: Line| {
            let (depth, name) = line.branch.unwrap_or((0, line.name));
            Row { numbers: line.cells.into(), share: 0.0, depth, name, notes: vec![line.note] }
        };
        page.blank()?;
        page.table(&HEADINGS, &table.title, &Vec::from_iter(table.lines.into_iter().map(row)), false, HEADINGS.len())?;
        if table.hidden > 0 {
            page.line(FAINT, &format!("{} more changed: see --all", count(table.hidden as u64)))?;
        }
    }
    page.blank()?;
    words::warnings(diff).iter().try_for_each(|text| page.paragraph(ALERT, &format!("warning: {text}")))?;
    page.paragraph(FAINT, &words::method(diff))
}
