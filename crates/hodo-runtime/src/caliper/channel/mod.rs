//! Channels. Each is the recorder's epochs during which it ran, and the queries that make its output from them.

mod destination;
mod functions;
pub mod job;
pub mod loops;
mod memory;
mod needs;
mod outputs;
mod reduce;
mod region_profile;
mod registry;
mod rows;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use destination::{Files, Sink};
pub use region_profile::BufferedProfile;
pub use registry::Channels;
use rows::Reading;

use super::annotate::Id;
use super::{hooks, state};

/// Starts a channel, after those of the environment.
pub fn start(id: Id) {
    hooks::ready();
    job::watch();
    state::with(|state| state.channels.start(id));
}

/// Writes a channel's outputs, if it has ever run. While MPI runs, all ranks must do so if an output is for all.
pub fn flush(id: Id) {
    Reading::of(id, false).iter().for_each(|reading| reduce::flush(reading, false));
}

/// Writes the outputs that are due when the process exits, once.
pub fn flush_at_exit() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let due = state::with(|state| state.channels.due_at_exit()).filter(|_| !IS_DONE.swap(true, Relaxed));
    for id in due.unwrap_or_default() {
        state::guarded(|| Reading::of(id, true).iter().for_each(|reading| reduce::flush(reading, true)));
    }
}
