//! Lays text out within a terminal's width. Everything that comes from a recording is made printable here.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use hodo_text::{printable, shorten, width};

use super::{Screen, units};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ALERT: Style = AnsiColor::Yellow.on_default();
const BAR: Style = AnsiColor::Cyan.on_default();

const GAP: &str = "  ";
const BAR_CELLS: usize = 10;
/// Columns give way, from the right, until names have this much room.
const ROOM_FOR_NAMES: usize = 36;
/// Essential columns do so only for this much.
const LEAST_ROOM_FOR_NAMES: usize = 24;
const SHORT_BAR_CELLS: usize = 5;
/// Deeper levels of a tree show their number instead.
const MOST_INDENTS: usize = 24;

/// A line of a table. The name comes last, so that a long one disturbs no other line.
#[derive(Default)]
pub struct Row {
    pub numbers: Vec<String>,
    /// How much of its bar is filled.
    pub share: f64,
    pub depth: usize,
    pub name: String,
    /// Details after the name; the later ones give way first.
    pub notes: Vec<String>,
}

pub struct Page<'a> {
    out: &'a mut dyn Write,
    width: usize,
    colour: bool,
}

fn used(widths: impl Iterator<Item = usize>) -> usize {
    widths.filter(|&cells| cells > 0).map(|cells| cells + GAP.len()).sum()
}

impl<'a> Page<'a> {
    pub fn new(out: &'a mut dyn Write, screen: Screen) -> Self {
        Self { out, width: screen.columns.map_or(usize::MAX, |columns| columns.max(20)), colour: screen.colour }
    }

    fn put(&mut self, style: Style, text: &str) -> io::Result<()> {
        let style = if self.colour { style } else { PLAIN };
        write!(self.out, "{style}{text}{style:#}")
    }

    pub fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    /// One line, shortened in the middle if need be.
    pub fn line(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.put(style, &shorten(&printable(text), self.width))?;
        self.blank()
    }

    /// Pieces joined by `separator`, on as many lines as they need.
    pub fn flow(
        &mut self,
        style: Style,
        separator: &str,
        pieces: impl IntoIterator<Item: AsRef<str>>,
    ) -> io::Result<()> {
        let mut line = String::new();
        for piece in pieces {
            let piece = printable(piece.as_ref());
            if !line.is_empty() && width(&line) + width(separator) + width(&piece) > self.width {
                self.line(style, &std::mem::take(&mut line))?;
            }
            line.extend([if line.is_empty() { "" } else { separator }, &piece]);
        }
        if line.is_empty() { Ok(()) } else { self.line(style, &line) }
    }

    pub fn paragraph(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.flow(style, " ", text.split(' '))
    }

    /// A paragraph that belongs to the line above it.
    pub fn indented(&mut self, style: Style, text: &str) -> io::Result<()> {
        let mut lines = Vec::new();
        Page { out: &mut lines, width: self.width - GAP.len(), colour: self.colour }.paragraph(style, text)?;
        lines
            .split_inclusive(|&byte| byte == b'\n')
            .try_for_each(|line| self.out.write_all(&[GAP.as_bytes(), line].concat()))
    }

    /// Whether columns of these widths leave room for names.
    pub fn has_room(&self, widths: impl Iterator<Item = usize>) -> bool {
        used(widths) + ROOM_FOR_NAMES.min(self.width / 2) <= self.width
    }

    /// Drops columns and the bar until names have room. Returns the width of the bar.
    fn fit(&self, widths: &mut Vec<usize>, bars: bool, essential: usize) -> usize {
        let mut bar_cells = if bars { BAR_CELLS } else { 0 };
        while !self.has_room(widths.iter().copied().chain([bar_cells])) && widths.len() > essential.max(1) {
            if essential == 0 && widths.len() <= 3 && bar_cells > 0 { bar_cells = 0 } else { _ = widths.pop() }
        }
        if bar_cells > 0 && !self.has_room(widths.iter().copied().chain([bar_cells])) {
            bar_cells = SHORT_BAR_CELLS;
        }
        let least = LEAST_ROOM_FOR_NAMES.min(self.width / 2);
        while used(widths.iter().copied().chain([bar_cells])) + least > self.width && widths.len() > 1 {
            if bar_cells > 0 { bar_cells = 0 } else { _ = widths.pop() }
        }
        bar_cells
    }

    /// `headings` names the numbers, of which the first few may be `essential`; `title` stands above the names.
    pub fn table(
        &mut self,
        headings: &[&str],
        title: &str,
        rows: &[Row],
        bars: bool,
        essential: usize,
    ) -> io::Result<()> {
        let widest = |(column, heading): (usize, &&str)| {
            rows.iter().map(|row| width(&row.numbers[column])).fold(width(heading), usize::max)
        };
        let mut widths: Vec<_> = headings.iter().enumerate().map(widest).collect();
        let bar_cells = self.fit(&mut widths, bars, essential);
        let room = self.width.saturating_sub(used(widths.iter().copied().chain([bar_cells])));
        let numbers = |cells: &mut dyn Iterator<Item = &str>| {
            cells.zip(&widths).map(|(cell, width)| format!("{cell:>width$}{GAP}")).collect::<String>()
        };
        let after_bar = if bar_cells > 0 { GAP } else { "" };

        // A long title starts above the bars.
        let span = used([bar_cells].into_iter());
        let indent = span.saturating_sub(width(title).saturating_sub(room));
        let title = shorten(title, room.saturating_add(span - indent));
        let heading = format!("{}{:indent$}{title}", numbers(&mut headings.iter().copied()), "");
        self.line(STRONG, &heading)?;
        for row in rows {
            self.put(PLAIN, &numbers(&mut row.numbers.iter().map(String::as_str)))?;
            self.put(BAR, &units::bar(row.share, bar_cells))?;
            self.put(PLAIN, after_bar)?;
            self.name(row, room)?;
        }
        Ok(())
    }

    fn name(&mut self, row: &Row, room: usize) -> io::Result<()> {
        let indents = row.depth.min(MOST_INDENTS).min(room / 6);
        let level = if indents < row.depth { format!("[{}] ", row.depth) } else { String::new() };
        let name = format!("{}{level}{}", GAP.repeat(indents), printable(&row.name));
        let name = shorten(&name, room);
        self.put(PLAIN, &name)?;
        let mut room = room.saturating_sub(width(&name));
        for note in row.notes.iter().filter(|note| !note.is_empty()).map(|note| format!("{GAP}{}", printable(note))) {
            let Some(rest) = room.checked_sub(width(&note)) else { break };
            self.put(FAINT, &note)?;
            room = rest;
        }
        self.blank()
    }
}
