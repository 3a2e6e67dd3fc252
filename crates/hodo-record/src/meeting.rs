//! The files through which the launchers of a job's ranks meet, as far as a measured program knows them.

use std::path::{Path, PathBuf};

/// The file that a rank makes when it calls `MPI_Abort`.
pub const ABORT: &str = "abort";

/// It exists only if each rank has a launcher.
pub fn directory(recording: &Path, run: &str) -> PathBuf {
    recording.join("ranks").join(run)
}
