//! Unfinished results, so that threads or processes can each run a query on their own rows.

use super::tally::State;
use super::{Query, Rows};
use crate::table::{RowSorter, codec};
use crate::{Attribute, AttributeId, Context, Entry, Properties, QuerySpec, Result, Table, Type, Value};

/// How the names of the attributes that carry states begin.
pub(crate) const STATE_PREFIX: &str = "hodo.partial.";

/// The attributes for the three fields of a tally's state.
fn state_attributes(context: &mut Context, tallies: usize) -> Vec<[AttributeId; 3]> {
    let fields = [("value", Type::Double), ("count", Type::UInt), ("spread", Type::Double)];
    let mut define = |tally: usize, (field, kind): (&str, Type)| {
        context.define(Attribute::new(
            format!("{STATE_PREFIX}{field}#{tally}"),
            kind,
            Properties::AS_VALUE | Properties::HIDDEN,
        ))
    };
    (0..tallies).map(|tally| fields.map(|field| define(tally, field))).collect()
}

impl Query<'_> {
    /// The work so far, for [`Query::merge_partial`]. To send it to another process, use [`Table::write`] and
    /// [`Table::read_cali`], which lose nothing.
    pub fn into_partial(self) -> Result<Table> {
        let Self { mut context, plan, rows, progress, .. } = self;
        let rows = match rows {
            Rows::Kept(rows) => rows,
            Rows::Streamed(_) => RowSorter::default(),
            Rows::Grouped(groups) => {
                let attributes = state_attributes(&mut context, plan.tallies.len());
                let (mut rows, mut row) = (RowSorter::default(), Vec::new());
                for group in 0..groups.len() {
                    codec::decode(groups.key(group), &mut row);
                    for (state, &[value, count, spread]) in groups.states(group).iter().zip(&attributes) {
                        row.extend(state.value.clone().map(|own| Entry::Value(value, own)));
                        row.push(Entry::Value(count, state.count.into()));
                        row.extend((state.spread != 0.0).then_some(Entry::Value(spread, state.spread.into())));
                    }
                    rows.push(&row, |_| {})?;
                }
                rows
            }
        };
        Ok(Table { spec: QuerySpec::default(), context, rows: rows.finish(), progress })
    }

    /// Takes in the work of a query with the same spec, as if its rows had been pushed here.
    pub fn merge_partial(&mut self, partial: &Table) -> Result<()> {
        let translation = self.context.import(&partial.context);
        let attributes = state_attributes(&mut self.context, self.plan.tallies.len());
        self.catch_up();
        let mut row = Vec::new();
        partial.for_each_row(|theirs| {
            row.clear();
            row.extend(theirs.iter().map(|entry| translation.entry(entry)));
            let Rows::Grouped(groups) = &mut self.rows else { return self.accept(&row) };
            let find = |wanted| {
                row.iter().find_map(|entry| match entry {
                    Entry::Value(attribute, value) if *attribute == wanted => Some(value),
                    _ => None,
                })
            };
            let state = |&[value, count, spread]: &[AttributeId; 3]| State {
                value: find(value).cloned(),
                count: find(count).map_or(0, Value::bits),
                spread: find(spread).and_then(Value::as_f64).unwrap_or(0.0),
            };
            self.plan.keys.encode(&row, &mut self.key);
            let group = groups.find_or_add(&self.key);
            groups.merge_states(group, &attributes.iter().map(state).collect::<Vec<_>>(), &self.plan.tallies);
            Ok(())
        })
    }
}
