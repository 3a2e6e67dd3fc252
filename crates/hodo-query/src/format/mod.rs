//! The output formats. Some write each row as it comes; the others must first see all rows.

mod expand;
mod grid;
mod json;
mod json_split;
mod table;
mod template;
mod tree;

use std::io::Write;

use foldhash::HashSet;

use crate::cali::CaliWriter;
use crate::calql::PATH;
use crate::{AttributeId, Column, Context, Entry, Error, Format, QuerySpec, Result, Table};

/// A format that needs one row at a time.
pub(crate) trait RowFormat {
    fn begin(&mut self, _out: &mut String) {}

    fn row(&mut self, context: &Context, row: &[Entry], out: &mut String);

    /// If the text of a row that has just been written ends in its last `numbers` values, each after a `=`: what
    /// comes before them.
    fn head(&mut self, _context: &Context, _row: &[Entry], _numbers: usize) -> Option<String> {
        None
    }

    fn end(&mut self, _context: &Context, _out: &mut String) {}
}

/// The query's format, unless that needs all rows first.
pub(crate) fn row_format(spec: &QuerySpec) -> Option<Box<dyn RowFormat>> {
    Some(match spec.format.as_ref().unwrap_or(&Format::Cali) {
        Format::Cali => Box::new(CaliWriter::default()),
        Format::Expand => Box::new(expand::Expand::new(spec)),
        Format::Json(options) => Box::new(json::JsonRows::new(spec, options)),
        Format::Template(template) => Box::new(template.clone()),
        Format::Table(_) | Format::Tree { .. } | Format::JsonSplit => return None,
    })
}

pub(crate) fn write_table(table: &Table, out: &mut dyn Write) -> Result<()> {
    if let Some(format) = row_format(&table.spec) {
        let mut stream = Stream::new(format, Box::new(out));
        table.pass("writing", &table.rows, |row| stream.write_row(&table.context, row))?;
        return stream.finish(&table.context);
    }
    let mut output = Output::new(Box::new(out));
    match &table.spec.format {
        Some(Format::Table(grid)) => table::write(table, grid, &mut output)?,
        Some(Format::Tree { path_attributes, grid }) => tree::write(table, path_attributes, grid, &mut output)?,
        _ => json_split::write(table, &mut output)?,
    }
    output.finish()
}

/// A row format and where it writes.
pub(crate) struct Stream<'out> {
    format: Box<dyn RowFormat>,
    output: Output<'out>,
}

impl<'out> Stream<'out> {
    pub(crate) fn new(mut format: Box<dyn RowFormat>, out: Box<dyn Write + 'out>) -> Self {
        let mut output = Output::new(out);
        format.begin(&mut output.text);
        Self { format, output }
    }

    pub(crate) fn write_row(&mut self, context: &Context, row: &[Entry]) -> Result<()> {
        self.format.row(context, row, &mut self.output.text);
        self.output.send_if_full()
    }

    pub(crate) fn head(&mut self, context: &Context, row: &[Entry], numbers: usize) -> Option<String> {
        self.format.head(context, row, numbers)
    }

    /// Writes a row from what [`RowFormat::head`] gave for its like.
    #[inline]
    pub(crate) fn write_numbers(&mut self, head: &str, numbers: &[u64]) -> Result<()> {
        let text = &mut self.output.text;
        text.push_str(head);
        for &number in numbers {
            text.push('=');
            crate::table::push_decimal(number, text);
        }
        text.push('\n');
        self.output.send_if_full()
    }

    pub(crate) fn finish(mut self, context: &Context) -> Result<()> {
        self.format.end(context, &mut self.output.text);
        self.output.finish()
    }
}

/// Buffered output. Formats append to `text`, which cannot fail, and offer to send it between rows.
struct Output<'out> {
    text: String,
    out: Box<dyn Write + 'out>,
}

impl<'out> Output<'out> {
    const BUFFER_BYTES: usize = 64 << 10;

    fn new(out: Box<dyn Write + 'out>) -> Self {
        Self { text: String::new(), out }
    }

    #[inline]
    fn send_if_full(&mut self) -> Result<()> {
        if self.text.len() >= Self::BUFFER_BYTES {
            self.out.write_all(self.text.as_bytes()).map_err(Error::Write)?;
            self.text.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.out.write_all(self.text.as_bytes()).and_then(|()| self.out.flush()).map_err(Error::Write)
    }
}

/// What SELECT says about each attribute, worked out once.
struct Selection {
    spec: QuerySpec,
    names: HashSet<String>,
    /// By attribute.
    listed: Vec<bool>,
}

impl Selection {
    fn new(spec: &QuerySpec) -> Self {
        Self { spec: spec.clone(), names: spec.select.iter().cloned().collect(), listed: Vec::new() }
    }

    /// Takes note of new attributes; call it before asking about them.
    fn catch_up(&mut self, context: &Context) {
        for index in self.listed.len()..context.attributes().len() {
            self.listed.push(self.names.contains(&context.attribute(AttributeId(index as u32)).name));
        }
    }

    fn lists(&self, id: AttributeId) -> bool {
        self.listed[id.index()]
    }

    fn lists_path(&self) -> bool {
        self.names.contains(PATH)
    }
}

/// The attributes that occur in rows, in the order in which they first do.
#[derive(Default)]
struct Occurrences {
    in_order: Vec<AttributeId>,
    seen_attributes: Vec<bool>,
    seen_nodes: Vec<bool>,
}

impl Occurrences {
    fn note(&mut self, context: &Context, row: &[Entry]) {
        self.seen_attributes.resize(context.attributes().len(), false);
        self.seen_nodes.resize(context.node_count(), false);
        let mut note = |id: AttributeId| {
            if !std::mem::replace(&mut self.seen_attributes[id.index()], true) {
                self.in_order.push(id);
            }
        };
        for entry in row {
            match entry {
                Entry::Value(id, _) => note(*id),
                Entry::Node(id) => (context.lineage(*id))
                    .take_while(|id| !std::mem::replace(&mut self.seen_nodes[id.index()], true))
                    .for_each(|id| note(context.node(id).attribute)),
            }
        }
    }
}

/// The heading of a column that SELECT did not name: the query's alias, the input's, or the name.
fn default_heading(table: &Table, id: AttributeId) -> String {
    let name = &table.context.attribute(id).name;
    let stored = || table.context.metadata(id, crate::Attribute::ALIAS).map(ToString::to_string);
    table.spec.aliases.get(name).cloned().or_else(stored).unwrap_or_else(|| name.clone())
}

/// The globals as names and text, in the order of their attributes' ids.
fn global_texts(context: &Context) -> impl Iterator<Item = (&str, String)> {
    let ids: std::collections::BTreeSet<_> = context.values(context.globals()).map(|(id, _)| id).collect();
    ids.into_iter().map(|id| {
        let mut text = String::new();
        let levels = context.levels(context.globals(), Column::Attribute(id));
        crate::table::join(&levels, crate::table::Digits::Exact, &mut text);
        (context.attribute(id).name.as_str(), text)
    })
}
