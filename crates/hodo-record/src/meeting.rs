//! The files through which the launchers of a job's ranks meet, as far as a measured program knows them.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

/// The file that a rank makes when it calls `MPI_Abort`.
pub const ABORT: &str = "abort";

/// It exists only if each rank has a launcher.
pub fn directory(recording: &Path, run: &str) -> PathBuf {
    recording.join("ranks").join(run)
}

/// Where the launcher of `rank`, which meets in `directory`, listens for that. It sends a byte once the job's report is out.
pub fn abort_line(directory: &Path, rank: u32) -> io::Result<SocketAddr> {
    let digest = crate::digest(directory.as_os_str().as_encoded_bytes());
    SocketAddr::from_abstract_name(format!("hodo-abort-{digest:x}-{rank}"))
}
