//! Channels. Each is the recorder's epochs during which it ran, and the queries that make its output from them.

mod destination;
mod functions;
pub mod loops;
mod memory;
mod needs;
mod outputs;
mod region_profile;
mod registry;
mod rows;

pub use destination::{Files, Sink};
pub use region_profile::BufferedProfile;
pub use registry::Channels;
use rows::Reading;

use super::annotate::Id;
use super::{hooks, state};

/// Starts a channel, after those of the environment.
pub fn start(id: Id) {
    hooks::ready();
    state::with(|state| state.channels.start(id));
}

/// Writes a channel's outputs, if it has ever run.
pub fn flush(id: Id) {
    Reading::of(id, false).iter().for_each(outputs::write_all);
}

/// Writes the outputs that are due when the process exits.
pub fn flush_at_exit() {
    for id in state::with(|state| state.channels.due_at_exit()).unwrap_or_default() {
        state::guarded(|| Reading::of(id, true).iter().for_each(outputs::write_all));
    }
}
