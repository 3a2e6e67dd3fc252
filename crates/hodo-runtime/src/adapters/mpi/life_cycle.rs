//! What happens when MPI starts and ends.

use std::panic::catch_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use hodo_format::record::{Rank, Record};
use hodo_mpi::Library;
use hodo_record::KeepErrno;

static AT_FINALIZE: Mutex<Vec<fn()>> = Mutex::new(Vec::new());
static HAS_RANK: AtomicBool = AtomicBool::new(false);

/// Notices MPI's start and end from now on, and measures no call. MPI may be running already, or not be loaded yet.
pub fn watch_life_cycle() {
    hodo_patch::install(&super::entry::HOOKS);
    note_rank();
}

/// Runs `callback` once on entering `MPI_Finalize`, while MPI works. It implies [`watch_life_cycle`].
#[allow(dead_code, reason = "no channel reduces over ranks")]
pub fn on_finalize(callback: fn()) {
    AT_FINALIZE.lock().unwrap_or_else(PoisonError::into_inner).push(callback);
    watch_life_cycle();
}

pub fn note_rank() {
    let _errno = KeepErrno::new();
    let Ok(world) = Library::loaded().map(Library::world) else { return };
    if let Ok(rank) = world.rank()
        && !HAS_RANK.swap(true, Relaxed)
    {
        hodo_record::append([Record::Rank(Rank { rank, size: world.size().ok() })]);
    }
}

pub fn before_finalize() {
    let _errno = KeepErrno::new();
    note_rank();
    let callbacks = std::mem::take(&mut *AT_FINALIZE.lock().unwrap_or_else(PoisonError::into_inner));
    callbacks.into_iter().for_each(|callback| _ = catch_unwind(callback));
}
