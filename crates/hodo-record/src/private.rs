//! Directories that no other user can read, fill or exchange for one of their own.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

const STICKY: u32 = 0o1000;

/// Makes the directory if it is missing, and [checks](check) it.
pub fn make(directory: &Path) -> io::Result<PathBuf> {
    // What lies above may serve other users too, if the umask lets it.
    directory.parent().map(|above| DirBuilder::new().recursive(true).mode(0o1777).create(above)).transpose()?;
    DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    check(directory)
}

/// The directory's path without symbolic links, if it is this user's alone. Only that path stays safe to use.
pub fn check(directory: &Path) -> io::Result<PathBuf> {
    let (user, own) = (rustix::process::geteuid().as_raw(), fs::symlink_metadata(directory)?);
    if !own.is_dir() || own.uid() != user || own.mode() & 0o077 != 0 {
        return Err(io::Error::other("it is open to other users"));
    }
    // In a user namespace, the machine's root goes by another number.
    let root = fs::metadata("/proc").map_or(0, |proc| proc.uid());
    let directory = directory.canonicalize()?;
    for above in directory.ancestors() {
        let found = fs::symlink_metadata(above)?;
        if ![user, 0, root].contains(&found.uid()) || found.mode() & 0o022 != 0 && found.mode() & STICKY == 0 {
            return Err(io::Error::other(format!("other users can replace what lies in {above:?}")));
        }
    }
    Ok(directory)
}
