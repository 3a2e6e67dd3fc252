//! Caliper's ways to say what to measure: config strings with their recipes, and `CALI_*` variables.
//!
//! A [`Parser`] expands a config string into [`Plan`]s, which are variables; [`Variables`] gathers those that a user
//! set by hand; a [`Setup`] is what either means. Nothing here measures. The recipes are the files under `data/`.

mod arguments;
mod binding;
mod catalog;
mod cursor;
mod gpu;
mod help;
mod hooked;
mod json;
mod metadata;
mod output;
mod parser;
mod patterns;
mod plan;
mod reader;
mod services;
mod setup;
mod spec;
mod variables;

pub use binding::Binding;
pub use catalog::Catalog;
pub use help::explain;
pub use hooked::Hooked;
pub use output::{Content, Output, Series, Share, Stages, Target};
pub use parser::{Parsed, Parser};
pub use plan::Plan;
pub use reader::invalid;
pub use setup::{LoopMonitor, Setup};
pub use variables::{Settings, Variables};

/// Names with their values, in the order in which they were given.
pub type Pairs = Vec<(String, String)>;

fn lookup<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
}

/// Caliper's spellings of truth.
pub fn truth(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "t" => Some(true),
        "false" | "f" => Some(false),
        number => number.parse::<i64>().ok().map(|number| number != 0),
    }
}
