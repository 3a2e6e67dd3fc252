//! Says what can be counted on this machine, and why the rest cannot.
//!
//! [`Args`] is `hodo avail`, and [`papi`] holds PAPI's listing commands. Both show one survey, in which an event is
//! available only if it opened.

mod adapters;
mod command;
mod filter;
mod listing;
pub mod papi;
mod settings;
mod survey;
mod text;

pub use command::Args;
pub use settings::VARIABLES;
