//! Where the kernel's files are.

use std::path::{Path, PathBuf};

/// The directory in which components look for `proc`, `sys` and `dev`.
#[derive(Clone, Debug)]
pub struct Sysroot(PathBuf);

impl Sysroot {
    /// The variable that moves it.
    pub const VARIABLE: &str = "HODO_SYSROOT";

    /// This directory. A relative one stays the same when the program changes its own.
    pub fn new(directory: impl AsRef<Path>) -> Self {
        Self(std::path::absolute(&directory).unwrap_or_else(|_| directory.as_ref().into()))
    }

    /// What [`Self::VARIABLE`] says, else `/`.
    pub fn from_environment() -> Self {
        Self::new(std::env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()).unwrap_or_else(|| "/".into()))
    }

    /// The place of a relative path, such as `proc/stat`.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.join(path)
    }
}
