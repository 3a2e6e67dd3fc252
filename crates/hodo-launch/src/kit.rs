//! The libraries, headers and scripts that the command carries, because `cargo install` installs only binaries.

use std::env;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// Where the runtime lies in a prefix.
pub const RUNTIME: &str = "lib/libhodo.so.1";
const TOOLS: &str = "lib/libhodo-tools.so.1";
const ROCM_TOOL: &str = "lib/libhodo-rocm.so.1";

/// See the module.
#[derive(Debug)]
pub struct Kit {
    /// A hash of the files.
    pub id: &'static str,
    /// Each file's path in a prefix, and its content.
    pub files: &'static [(&'static str, Content<'static>)],
}

/// What one file of an installation holds.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// A library or a command.
    Library(&'a [u8]),
    /// Text.
    Text(&'a str),
    /// A symbolic link to this relative path.
    Link(&'a str),
}

/// A file that could not be put in place.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {path:?}: {cause}")]
pub struct Unwritable {
    path: PathBuf,
    cause: io::Error,
}

impl Content<'_> {
    /// Makes this the file `name` under `prefix`.
    pub fn install(self, prefix: &Path, name: &str) -> Result<(), Unwritable> {
        put(&prefix.join(name), |path| match self {
            Self::Library(bytes) => write(path, bytes, if name.ends_with(".a") { 0o644 } else { 0o755 }),
            Self::Text(text) => write(path, text.as_bytes(), 0o644),
            Self::Link(target) => link(path, target),
        })
    }
}

impl Kit {
    /// The runtime library: the one installed beside the command, or else a copy in the user's cache.
    pub fn runtime(&self) -> Result<PathBuf, Unwritable> {
        let installed = env::current_exe().ok().and_then(|command| Some(command.parent()?.parent()?.join(RUNTIME)));
        match installed.filter(|path| path.is_file()) {
            // LD_PRELOAD has no way to quote these.
            Some(path) if path.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) => {
                self.cached().or(Ok(path))
            }
            Some(path) => Ok(path),
            None => self.cached(),
        }
    }

    fn cached(&self) -> Result<PathBuf, Unwritable> {
        let user = rustix::process::geteuid().as_raw();
        let home_cache =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let in_home =
            home_cache.filter(|cache| cache.is_absolute()).and_then(|cache| self.unpack(&cache.join("hodo")).ok());
        in_home.map_or_else(|| self.unpack(&env::temp_dir().join(format!("hodo-{user}"))), Ok)
    }

    fn unpack(&self, cache: &Path) -> Result<PathBuf, Unwritable> {
        // Programs will run what lies here, so nobody else may be able to change it.
        let cache = hodo_record::private::make(cache).map_err(|cause| Unwritable { path: cache.into(), cause })?;
        for name in [TOOLS, ROCM_TOOL, RUNTIME] {
            let path = cache.join(self.id).join(name);
            if !path.is_file() {
                put(&path, |path| match self.files.iter().find(|file| file.0 == name) {
                    // Ranks race for it, and on NFS a replaced file vanishes under those that have mapped it.
                    Some((_, Content::Library(bytes))) => match draft(path, bytes, 0o755)?.persist_noclobber(path) {
                        Err(refusal) if !path.is_file() => Err(refusal.error),
                        _ => Ok(()),
                    },
                    _ => Err(io::Error::other("this build of hodo does not carry it")),
                })?;
            }
        }
        Ok(cache.join(self.id).join(RUNTIME))
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn put(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Unwritable> {
    fs::create_dir_all(parent(path)).and_then(|()| make(path)).map_err(|cause| Unwritable { path: path.into(), cause })
}

/// Replaces the file in one step: running programs keep the old one, and nobody sees half of the new.
fn write(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    draft(path, bytes, mode)?.persist(path)?;
    Ok(())
}

fn draft(path: &Path, bytes: &[u8], mode: u32) -> io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(parent(path))?;
    // Whatever the umask, as install(1) does: CMake copies these modes from the builder's staging folder.
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.write_all(bytes)?;
    Ok(file)
}

fn link(path: &Path, target: &str) -> io::Result<()> {
    tempfile::Builder::new().make_in(parent(path), |link| symlink(target, link))?.persist(path)?;
    Ok(())
}
