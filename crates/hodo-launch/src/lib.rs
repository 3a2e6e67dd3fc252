//! Starting and watching a program, and putting in place the files that it needs.

mod counting;
mod environment;
pub mod kit;
mod launch;
mod meeting;
mod sampling;
mod signals;
mod usage;

pub use counting::Events;
pub use launch::{Error, Launch, Outcome};
pub use meeting::{Turn, WAIT};
pub use sampling::{Method, SampledEvent};
