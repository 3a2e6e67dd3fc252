//! Caliper's interface, as a face on the recorder and the query engine.

pub mod annotate;
pub mod hooks;
