//! Finds the library among those that are loaded, or loads one.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use hodo_vendor::loader::{Handle, each_object, path_at};

use crate::Error;

/// Every MPI library has it, and no tool or Fortran layer does.
const LANDMARK: &str = "PMPI_Initialized";

const OPEN_MPI: [&str; 2] = ["libmpi.so.40", "libmpi.so.20"];
const MPICH: [&str; 3] = ["libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"];
const ANY: [&str; 3] = ["libmpi.so", "libmpi_abi.so.1", "libmpi_abi.so.0"];

/// A handle of the loader's that is never closed.
pub struct Symbols(Handle);

impl Symbols {
    const GLOBAL: Self = Self(Handle::GLOBAL);

    pub fn loaded() -> Option<Self> {
        let has_mpi = |symbols: &Self| symbols.find(LANDMARK).is_some();
        let private = |path: &OsString| {
            let symbols = Self(Handle::open(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD).ok()?);
            if has_mpi(&symbols) {
                return Some(symbols);
            }
            // SAFETY: it gives back the reference that was just taken.
            unsafe { symbols.0.close() };
            None
        };
        Some(Self::GLOBAL).filter(has_mpi).or_else(|| loaded_paths().iter().find_map(private))
    }

    /// Loads the library that the user has named, or else one of the launcher's kind.
    pub fn open() -> Result<Self, Error> {
        // Open MPI's plug-ins look for its symbols in the global scope.
        let load = |name: &OsStr| Handle::open(name, libc::RTLD_NOW | libc::RTLD_GLOBAL).map(Self);
        if let Some(path) = env::var_os("HODO_MPI_LIBRARY").filter(|path| !path.is_empty()) {
            return load(&path).map_err(Error::CannotLoad);
        }
        // With a library of the other kind, each process would take itself for a whole job.
        let is_set = |name| env::var_os(name).is_some();
        let names = match (is_set("OMPI_COMM_WORLD_RANK"), is_set("PMI_RANK") && !is_set("PMIX_RANK")) {
            (true, _) => OPEN_MPI.to_vec(),
            (_, true) => MPICH.to_vec(),
            _ => [&ANY[..], &OPEN_MPI, &MPICH].concat(),
        };
        let mut reasons = Vec::new();
        let found = names.into_iter().find_map(|name| load(name.as_ref()).map_err(|reason| reasons.push(reason)).ok());
        found.ok_or_else(|| Error::CannotLoad(reasons.join("; ")))
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.0.symbol(&CString::new(name).ok()?)
    }

    /// The program may hold a copy of a library's variable, and then all use that.
    pub fn variable(&self, name: &str) -> Option<usize> {
        Self::GLOBAL.find(name).or_else(|| self.find(name))
    }

    /// The path of the file that has MPI's functions.
    pub fn path(&self) -> Option<String> {
        path_at(self.find(LANDMARK)?)
    }
}

fn loaded_paths() -> Vec<OsString> {
    let mut paths = Vec::new();
    each_object(|object| paths.extend((!object.path.is_empty()).then(|| OsStr::from_bytes(object.path).into())));
    paths
}
