//! CalQL: a query's text, and the [`QuerySpec`] that it parses into. `docs/calql.md` describes the language.

mod format;
mod functions;
mod lexer;
mod parser;
mod spec;

pub(crate) use format::{Alignment, Piece};
pub use format::{Format, Grid, Json, JsonLayout, Template};
pub use functions::{Aggregate, AggregateFunction, Call, Function, LetFunction};
pub use lexer::ParseError;
pub use spec::{Comparison, Condition, Derivation, QuerySpec, SortKey};

/// The name that stands for all nested attributes together.
pub const PATH: &str = "path";

/// The longest query text.
pub const MAX_QUERY_BYTES: usize = 1 << 20;

/// The most list items in one query, over all its clauses.
pub const MAX_QUERY_ITEMS: usize = 4096;

/// Replaces the old spelling of [`PATH`].
pub(crate) fn modern_name(name: String) -> String {
    if name == "prop:nested" { PATH.into() } else { name }
}
