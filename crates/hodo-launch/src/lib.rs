//! Starting and watching a program, and putting in place the files that it needs.

mod abort;
mod attach;
mod copier;
mod counting;
mod environment;
mod foresight;
pub mod kit;
mod launch;
mod libomp;
mod meeting;
mod ranks;
mod rocm;
mod sampling;
mod sensors;
mod series;
mod signals;
mod usage;

pub use attach::{Attach, Running};
pub use counting::Events;
pub use launch::{Error, Launch, Outcome};
pub use meeting::{Turn, say_once};
pub use ranks::enclosing_recording;
pub use sampling::{Method, SampledEvent};
pub use series::{Repeated, repeat};
