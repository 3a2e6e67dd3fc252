//! Rows that differ only in their last numbers, as most of a trace's do. Writing one need not spell the rest again.

use super::{Query, Rows};
use crate::{Entry, Result, Value};

/// A row that ends in whole numbers that are not negative.
pub(crate) struct Stencil {
    row: Vec<Entry>,
    uses: u8,
    /// The text before the numbers, once the row has been seen to repeat.
    head: Option<String>,
}

impl Stencil {
    pub(crate) fn new(row: Vec<Entry>) -> Self {
        Self { row, uses: 0, head: None }
    }
}

impl Query<'_> {
    /// Pushes the stencil's row with `numbers` as its last values. There must be as many each time.
    #[inline]
    pub(crate) fn push_numbers(&mut self, stencil: &mut Stencil, numbers: &[u64]) -> Result<()> {
        match (&stencil.head, &mut self.rows) {
            (Some(head), Rows::Streamed(stream)) => stream.write_numbers(head, numbers),
            _ => self.push_filled(stencil, numbers),
        }
    }

    fn push_filled(&mut self, stencil: &mut Stencil, numbers: &[u64]) -> Result<()> {
        for (entry, &number) in stencil.row.iter_mut().rev().zip(numbers.iter().rev()) {
            match entry {
                Entry::Value(_, Value::Int(value)) => *value = number.cast_signed(),
                Entry::Value(_, value) => *value = Value::UInt(number),
                Entry::Node(_) => {}
            }
        }
        self.push(&stencil.row)?;
        stencil.uses = stencil.uses.saturating_add(1);
        let is_unchanged = self.plan.spec.derivations.is_empty() && self.plan.spec.conditions.is_empty();
        if let (Rows::Streamed(stream), 4, true) = (&mut self.rows, stencil.uses, is_unchanged) {
            stencil.head = stream.head(&self.context, &[&self.common[..], &stencil.row].concat(), numbers.len());
        }
        Ok(())
    }
}
