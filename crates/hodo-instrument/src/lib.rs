//! Chooses the functions to measure, and stores that choice in a copy of their binary.
//!
//! A [`Wish`] is what the user typed. For each [`Module`] it gives a [`Choice`], which `libhodo` applies at once, or
//! which [`rewrite`] puts into a new file as its [`plan`].

mod choice;
mod module;
mod pattern;
pub mod plan;
pub mod rewrite;
mod search;
pub mod wish;

pub use choice::{Choice, Function, Reason, Skipped};
pub use module::Module;
pub use pattern::Pattern;
pub use search::Search;
pub use wish::Wish;
