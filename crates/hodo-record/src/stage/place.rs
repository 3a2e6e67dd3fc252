//! Which recordings need a stage, and where stages lie.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::settings::STAGE;

/// What `statfs` calls the file systems that lie in this node. Sites have too many others to list those instead.
const LOCAL: [u32; 9] = [
    0xef53,      // ext2, ext3 and ext4
    0x5846_5342, // XFS
    0x9123_683e, // Btrfs
    0x2fc1_2fc1, // ZFS
    0xf2f5_2010, // F2FS
    0xca45_1a4e, // bcachefs
    0x0102_1994, // tmpfs
    0x8584_58f6, // ramfs
    0x794c_7630, // overlay
];

/// Whether the path, or the directory in which it would be made, is on storage of this node alone.
pub fn is_local(path: &Path) -> bool {
    let found = path.ancestors().find_map(|path| rustix::fs::statfs(path).ok());
    found.is_some_and(|system| LOCAL.contains(&(system.f_type as u32)))
}

enum Choice {
    Automatic,
    Off,
    In(PathBuf),
}

fn choice() -> Choice {
    match env::var_os(STAGE).filter(|value| !value.is_empty()) {
        None => Choice::Automatic,
        Some(value) if value.eq_ignore_ascii_case("off") => Choice::Off,
        Some(path) => Choice::In(std::path::absolute(&path).unwrap_or(path.into())),
    }
}

pub fn is_needed(recording: &Path) -> bool {
    match choice() {
        Choice::Automatic => !is_local(recording),
        Choice::Off => false,
        Choice::In(_) => true,
    }
}

/// The directories that may hold this user's stages, the best first.
pub fn homes() -> Vec<PathBuf> {
    let bases = match choice() {
        Choice::In(base) => vec![base],
        _ => [env::temp_dir(), "/tmp".into(), "/dev/shm".into()]
            .into_iter()
            .filter(|base| base.is_absolute() && is_local(base))
            .collect(),
    };
    let name = format!("hodo-stage-{}", rustix::process::geteuid().as_raw());
    bases.into_iter().map(|base| base.join(&name)).collect()
}

/// How the names of a recording's stages start.
pub fn prefix(recording: &Path) -> io::Result<String> {
    Ok(format!("{:016x}-", crate::job::digest(recording.canonicalize()?.as_os_str().as_bytes())))
}
