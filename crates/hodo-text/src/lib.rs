//! Users' words in hodo's messages and tables.

mod suggest;
mod terminal;

pub use suggest::{did_you_mean, nearest_word};
pub use terminal::{is_command, printable, push_printable_lines, shorten, width};
