//! Users' words in hodo's messages and tables.

mod reading;
mod suggest;
mod terminal;
mod words;

pub use reading::{from_bytes, numbered_lines};
pub use suggest::{did_you_mean, nearest_word};
pub use terminal::{is_command, printable, push_printable_lines, shorten, width, wrapped};
pub use words::{counted, shell_word, some_of};
