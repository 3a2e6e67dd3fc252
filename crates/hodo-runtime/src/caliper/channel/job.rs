//! The MPI job that this process may be a rank of.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::record::Rank;
use hodo_mpi::Library;
use hodo_record::Job;

use crate::caliper::state;

/// Where launchers put a process's rank, also those that name no job.
const RANK_VARIABLES: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static PLACE: OnceLock<Rank> = OnceLock::new();

/// Has MPI's end noticed from now on, in a process that is linked to MPI or that a launcher started. Any other keeps
/// its calls as they are. The state must not be locked, since this takes the loader's lock.
pub fn watch() {
    #[cfg(feature = "mpi")]
    {
        static IS_DECIDED: AtomicBool = AtomicBool::new(false);
        if !IS_DECIDED.swap(true, Relaxed) {
            state::guarded(watch_in_job);
        }
    }
}

/// The program's MPI, once that has started. It may have ended.
pub fn library() -> Option<&'static Library> {
    let is_ours = IS_WATCHED.load(Relaxed) && state::with(|state| !state.channels.is_forked)?;
    is_ours.then(Library::loaded)?.ok().filter(|library| library.is_initialized())
}

/// This process's place, if the program uses MPI.
pub fn place() -> Option<Rank> {
    let asked = || {
        let world = library()?.world();
        let live = world.rank().ok().map(|rank| Rank { rank, size: world.size().ok() });
        let place = live.or_else(|| Some(Job::from_environment()?.rank))?;
        Some(*PLACE.get_or_init(|| place))
    };
    PLACE.get().copied().or_else(asked)
}

/// The same, or else what the launcher says, or else rank 0.
pub fn likely_place() -> Rank {
    let told = || RANK_VARIABLES.into_iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    place().unwrap_or_else(|| Rank { rank: told().unwrap_or(0), size: None })
}

#[cfg(feature = "mpi")]
fn watch_in_job() {
    let is_linked = hodo_vendor::loader::Handle::GLOBAL.symbol(c"PMPI_Initialized").is_some();
    if is_linked || Job::from_environment().is_some() {
        IS_WATCHED.store(true, Relaxed);
        crate::adapters::mpi::on_finalize(super::reduce::at_finalize);
    }
}
