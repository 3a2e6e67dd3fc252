//! The table model: a context of attributes and nodes, and rows that refer to it.

mod attribute;
pub(crate) mod codec;
mod column;
mod context;
mod decimal;
mod store;
mod value;

use std::io::{Read, Write};

pub use attribute::{Attribute, AttributeId, Properties};
pub use column::Column;
pub(crate) use column::{Levels, join};
pub(crate) use context::push_in_place;
pub use context::{Context, Entry, Node, NodeId};
pub(crate) use decimal::push_decimal;
pub(crate) use store::{Frames, RowSorter, RowStore};
pub(crate) use value::Digits;
pub use value::{Type, Value};

use crate::{Inputs, Progress, Query, QuerySpec, Result};

/// The result of a query: rows in their final order. They keep all their attributes; SELECT applies when they are
/// written.
pub struct Table {
    pub(crate) spec: QuerySpec,
    pub(crate) context: Context,
    pub(crate) rows: RowStore,
    pub(crate) progress: Progress,
}

impl Table {
    /// Reads all rows of `.cali` text; `name` stands for it in messages.
    pub fn read_cali(name: &str, mut text: impl Read) -> Result<Self> {
        let mut query = Query::new(&QuerySpec::default());
        Inputs::default().read_cali(name, &mut text, &mut query)?;
        query.finish()
    }

    /// What the rows refer to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// For adding globals before the table is written.
    pub fn context_mut(&mut self) -> &mut Context {
        &mut self.context
    }

    /// The number of rows.
    pub fn len(&self) -> u64 {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Visits the rows in order, until `visit` fails.
    pub fn for_each_row(&self, visit: impl FnMut(&[Entry]) -> Result<()>) -> Result<()> {
        self.rows.for_each_row(visit)
    }

    /// Writes the table as its query's SELECT and FORMAT ask; with no FORMAT, as `.cali`.
    pub fn write(&self, mut out: impl Write) -> Result<()> {
        crate::format::write_table(self, &mut out)
    }

    /// Visits `rows` as one phase of the progress display.
    pub(crate) fn pass(
        &self,
        phase: &'static str,
        rows: &RowStore,
        mut visit: impl FnMut(&[Entry]) -> Result<()>,
    ) -> Result<()> {
        const STEP: u64 = 1 << 14;
        self.progress.begin(phase, Some(rows.len()));
        let mut visited = 0;
        rows.for_each_row(|row| {
            visited += 1;
            if visited % STEP == 0 {
                self.progress.advance(STEP);
            }
            visit(row)
        })
    }
}
