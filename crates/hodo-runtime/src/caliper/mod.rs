//! Caliper's interface, as a face on the recorder and the query engine.

pub mod annotate;
mod channel;
mod config;
pub mod hooks;
pub mod services;
mod shroud;
mod state;

pub use channel::flush_at_exit;
pub use state::install;
