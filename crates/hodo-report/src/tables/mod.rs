//! A run as tidy tables for data tools, in no particular file format. Their names and columns are a promise: add, but
//! never change or remove. `docs/export.md` describes them.

mod events;
mod schema;
mod totals;

use std::io;
use std::ops::RangeInclusive;

pub use self::schema::{Table, Type};
use crate::Selection;

/// One value of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// It is unknown, or does not apply.
    Null,
    /// For [`Type::Int`].
    Int(i64),
    /// For [`Type::Float`].
    Float(f64),
    /// For [`Type::Bool`].
    Bool(bool),
    /// For [`Type::Text`].
    Text(&'a str),
}

/// Takes rows, those of different tables in any order.
pub trait Sink {
    /// There is a cell for each of the table's columns.
    fn row(&mut self, table: Table, cells: &[Cell<'_>]) -> io::Result<()>;
}

/// Gives `sink` the rows that pass. Totals are of the whole run; events are those in `window`, in nanoseconds since its start.
pub fn write(
    selection: &Selection<'_>,
    window: RangeInclusive<u64>,
    warnings: &[String],
    sink: &mut impl Sink,
) -> io::Result<()> {
    totals::write(selection, &window, sink)?;
    warnings.iter().try_for_each(|text| row!(sink, Warnings, text))?;
    selection.trace(window, &mut events::Rows::new(selection.profile, sink))
}

macro_rules! row {
    ($sink:expr, $table:ident, $($cell:expr),+ $(,)?) => {
        $sink.row($crate::tables::Table::$table, &[$($crate::tables::Cell::from($cell)),+])
    };
}
use row;

macro_rules! cells {
    ($($source:ty => $make:expr;)+) => {$(
        impl<'a> From<$source> for Cell<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                $make(value)
            }
        }
    )+};
}

cells! {
    u64 => |number: u64| Self::Int(number.try_into().unwrap_or(i64::MAX));
    usize => |number: usize| Self::from(number as u64);
    u32 => |number: u32| Self::Int(number.into());
    i32 => |number: i32| Self::Int(number.into());
    f64 => Self::Float;
    bool => Self::Bool;
    &'a str => Self::Text;
    &'a String => |text: &'a String| Self::Text(text);
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// The root of a tree is no row, so what lies there refers to none.
fn node(index: usize) -> Option<usize> {
    (index != hodo_query::profile::ROOT).then_some(index)
}
