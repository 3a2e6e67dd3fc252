//! Headings, tables and paragraphs. Names come from the machine and the user, so all text is made printable here.

use hodo_text::{printable, width, wrapped};

/// The width of paragraphs in a pipe.
const USUAL_COLUMNS: usize = 100;
/// Text keeps this much room, however narrow the terminal.
const LEAST_ROOM: usize = 30;
/// A wider cell pushes only its own row aside.
const WIDEST_CELL: usize = 44;

pub struct Page {
    text: String,
    columns: Option<usize>,
}

impl Page {
    pub fn new(columns: Option<usize>) -> Self {
        Self { text: String::new(), columns }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn heading(&mut self, title: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text.extend([gap, &printable(title), "\n"]);
    }

    /// Text that hangs after its label. Empty text prints nothing.
    pub fn wrap(&mut self, indent: usize, label: &str, text: &str) {
        if !text.is_empty() {
            self.hang(&format!("{:indent$}{label}", ""), text, self.columns.unwrap_or(USUAL_COLUMNS));
        }
    }

    /// In a pipe each row stays one line, for `grep`. A table without rows prints nothing.
    pub fn table<const N: usize>(&mut self, title: &str, rows: impl IntoIterator<Item = [String; N]>) {
        let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())).collect();
        let widest = |column: usize| rows.iter().map(|row| width(&row[column]).min(WIDEST_CELL)).max().unwrap_or(0);
        let widths: Vec<_> = (0..N - 1).map(widest).collect();
        if !rows.is_empty() {
            self.heading(title);
        }
        for row in &rows {
            let pad =
                |(cell, &room): (&String, &usize)| cell.clone() + &" ".repeat(room.saturating_sub(width(cell)) + 2);
            let start: String = row.iter().zip(&widths).filter(|(_, room)| **room > 0).map(pad).collect();
            self.hang(&format!("  {start}"), &row[N - 1], self.columns.unwrap_or(usize::MAX));
        }
    }

    fn hang(&mut self, start: &str, text: &str, columns: usize) {
        let margin = " ".repeat(width(start));
        let lines = wrapped(printable(text).split(' '), columns.saturating_sub(margin.len()).max(LEAST_ROOM));
        for (index, line) in lines.iter().enumerate() {
            self.text.extend([format!("{}{line}", if index == 0 { start } else { &margin }).trim_end(), "\n"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_wraps_in_a_terminal_and_not_in_a_pipe() {
        let table = |columns| {
            let mut page = Page::new(columns);
            let rows = [["名", "", "one two three four five six seven eight"], ["a\x1b", "", ""]];
            page.table("T", rows.map(|row| row.map(String::from)));
            page.finish()
        };
        assert_eq!(table(None), "T\n  名       one two three four five six seven eight\n  a\\u{1b}\n");
        assert_eq!(table(Some(1)), "T\n  名       one two three four five six\n           seven eight\n  a\\u{1b}\n");
    }
}
