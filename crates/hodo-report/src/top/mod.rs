//! A running job, as frames that follow each other.

mod frame;
mod snapshot;

pub use frame::{Look, Order, Panel, write};
pub use snapshot::{Snapshot, Watcher};
