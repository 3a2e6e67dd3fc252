//! A query whose result is text.

use std::io::Write;

use super::{Query, Rows};
use crate::format::{self, Stream};
use crate::{QuerySpec, Ranks, Result};

/// Runs a query and writes its result. Where neither the query nor its format needs all rows first, each row is
/// written as it arrives.
pub struct Report<'out> {
    query: Query<'out>,
    /// Taken by the query if it streams.
    out: Option<Box<dyn Write + 'out>>,
}

impl<'out> Report<'out> {
    /// A report with no rows yet. `out` needs no buffer of its own.
    pub fn new(spec: &QuerySpec, out: impl Write + 'out) -> Self {
        Self::among(&Ranks::ALONE, spec, out)
    }

    /// The same for one of `ranks`. All but the root keep their rows for [`Query::gather`].
    pub fn among(ranks: &Ranks, spec: &QuerySpec, out: impl Write + 'out) -> Self {
        let mut query = Query::new(spec);
        let out = Box::new(out);
        match format::row_format(spec).filter(|_| ranks.is_root() && !spec.is_aggregating() && spec.order_by.is_empty())
        {
            Some(format) => {
                query.rows = Rows::Streamed(Stream::new(format, out));
                Self { query, out: None }
            }
            None => Self { query, out: Some(out) },
        }
    }

    /// Where the rows go.
    pub fn query(&mut self) -> &mut Query<'out> {
        &mut self.query
    }

    /// Writes the rest and flushes. Returns [`QuerySpec::warnings`].
    pub fn finish(self) -> Result<Vec<String>> {
        let table = self.query.finish()?;
        if let Some(out) = self.out {
            table.write(out)?;
        }
        Ok(table.spec.warnings(&table.context))
    }
}
