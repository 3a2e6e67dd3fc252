//! Starting and watching a program, and putting in place the files that it needs.

mod environment;
pub mod kit;
mod launch;
mod sampling;
mod signals;
mod usage;

pub use launch::{Error, Launch, Outcome};
pub use sampling::Method;
