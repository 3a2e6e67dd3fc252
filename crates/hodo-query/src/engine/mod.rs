//! Runs a query on the rows that are pushed into it: LET, WHERE, aggregation, ORDER BY.

mod aggregate;
mod derive;
mod gather;
mod groups;
mod keys;
mod operand;
mod order;
mod partial;
mod plan;
mod report;
mod results;
mod stencil;
mod tally;

use groups::Groups;
#[cfg(feature = "cli")]
pub(crate) use partial::STATE_PREFIX;
pub(crate) use plan::{Plan, Share};
pub use report::Report;
pub(crate) use stencil::Stencil;

use crate::format::Stream;
use crate::table::RowSorter;
use crate::{Attribute, AttributeId, Context, Entry, Progress, Properties, QuerySpec, Result, Table, Type};

/// A running query. Its lifetime is that of a [`Report`]'s output; on its own it is `'static`.
pub struct Query<'out> {
    context: Context,
    plan: Plan,
    rows: Rows<'out>,
    progress: Progress,
    /// What each pushed row starts with.
    common: Vec<Entry>,
    /// Scratch space, kept so that a row allocates nothing.
    derived_row: Vec<Entry>,
    key: Vec<u8>,
}

/// What becomes of the rows that pass WHERE.
enum Rows<'out> {
    Grouped(Groups),
    Kept(RowSorter),
    Streamed(Stream<'out>),
}

impl<'out> Query<'out> {
    /// A query with an empty context and no rows.
    pub fn new(spec: &QuerySpec) -> Self {
        let plan = Plan::new(spec);
        let rows = match spec.is_aggregating() {
            true => Rows::Grouped(Groups::new(plan.tallies.len())),
            false => Rows::Kept(RowSorter::default()),
        };
        let (context, progress, common, derived_row, key) = Default::default();
        Self { context, plan, rows, progress, common, derived_row, key }
    }

    /// What the query asks for.
    pub fn spec(&self) -> &QuerySpec {
        &self.plan.spec
    }

    /// What the rows refer to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Where a producer defines attributes, nodes and globals, at any time before a row uses them.
    pub fn context_mut(&mut self) -> &mut Context {
        &mut self.context
    }

    /// Where readers report the bytes that they have read.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Shows the progress of this query and of writing its result.
    pub fn set_progress(&mut self, progress: Progress) {
        self.progress = progress;
    }

    /// Puts `common` into each row that `feed` pushes. Unlike a node above every path, it does not multiply the tree.
    pub fn with_common<R>(&mut self, common: Vec<Entry>, feed: impl FnOnce(&mut Self) -> R) -> R {
        let earlier = std::mem::replace(&mut self.common, common);
        let result = feed(self);
        self.common = earlier;
        result
    }

    /// Adds a row. Its ids must come from this query's context.
    pub fn push(&mut self, row: &[Entry]) -> Result<()> {
        self.catch_up();
        if self.plan.spec.derivations.is_empty() && self.common.is_empty() {
            return if self.plan.admits(&self.context, row) { self.accept(row) } else { Ok(()) };
        }
        let mut derived = std::mem::take(&mut self.derived_row);
        derived.clone_from(&self.common);
        derived.extend_from_slice(row);
        self.plan.derive(&self.context, &mut derived);
        let outcome = if self.plan.admits(&self.context, &derived) { self.accept(&derived) } else { Ok(()) };
        self.derived_row = derived;
        outcome
    }

    /// Adds the rows and globals of another query's result. Each row also gets `extra`, whose ids must come from this
    /// query's context.
    pub fn push_table(&mut self, table: &Table, extra: &[Entry]) -> Result<()> {
        let translation = self.context.import(&table.context);
        let mut row = Vec::new();
        table.for_each_row(|theirs| {
            row.clear();
            row.extend(theirs.iter().map(|entry| translation.entry(entry)));
            row.extend_from_slice(extra);
            self.push(&row)
        })
    }

    /// Computes the result.
    pub fn finish(self) -> Result<Table> {
        let Self { mut context, mut plan, rows, progress, .. } = self;
        let mut kept = RowSorter::default();
        match rows {
            Rows::Grouped(groups) => results::collect(&mut plan, &mut context, groups, &progress, &mut kept)?,
            Rows::Kept(rows) => kept = rows,
            Rows::Streamed(stream) => stream.finish(&context)?,
        }
        Ok(Table { spec: plan.spec, context, rows: kept.finish(), progress })
    }

    /// Takes a row that has been through LET and WHERE.
    fn accept(&mut self, row: &[Entry]) -> Result<()> {
        let Self { context, plan, key, .. } = self;
        match &mut self.rows {
            Rows::Grouped(groups) => plan.tally(context, row, groups, key),
            Rows::Kept(rows) => rows.push(row, |key| plan.order.append_key(context, row, key))?,
            Rows::Streamed(stream) => stream.write_row(context, row)?,
        }
        Ok(())
    }

    /// Takes note of what producers have added to the context.
    #[inline]
    pub(crate) fn catch_up(&mut self) {
        self.plan.catch_up(&mut self.context);
    }

    /// Separates what threads share while they process rows from what takes in their results.
    pub(crate) fn split(&mut self) -> (&Context, &Plan, Collector<'_, 'out>) {
        self.catch_up();
        let Self { context, plan, rows, .. } = self;
        (context, plan, Collector { context, plan, rows })
    }
}

/// Takes in the shares of a query, which must come in the order of the input.
pub(crate) struct Collector<'query, 'out> {
    context: &'query Context,
    plan: &'query Plan,
    rows: &'query mut Rows<'out>,
}

impl Collector<'_, '_> {
    pub(crate) fn absorb(&mut self, share: &Share) -> Result<()> {
        match self.rows {
            Rows::Grouped(groups) => groups.merge(&share.groups, &self.plan.tallies),
            Rows::Kept(rows) => rows.append(&share.rows)?,
            Rows::Streamed(stream) => share.rows.for_each_row(|row| stream.write_row(self.context, row))?,
        }
        Ok(())
    }
}

/// The attribute for something that the query computes, with the alias and unit that SELECT gave it.
fn define_result(context: &mut Context, spec: &QuerySpec, name: &str, kind: Type, extra: Properties) -> AttributeId {
    let id = match context.find(name) {
        Some(known) => known,
        None => context.define(Attribute::new(name, kind, Properties::AS_VALUE | Properties::SKIP_EVENTS | extra)),
    };
    for (key, given) in [(Attribute::UNIT, &spec.units), (Attribute::ALIAS, &spec.aliases)] {
        if let Some(text) = given.get(name)
            && context.metadata(id, key).and_then(|known| known.as_str()) != Some(text)
        {
            context.set_metadata(id, key, text.as_str().into());
        }
    }
    id
}
