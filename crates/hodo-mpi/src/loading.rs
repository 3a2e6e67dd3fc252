//! Finds the library among those that are loaded, or loads one.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStringExt;

use crate::Error;

/// Every MPI library has it, and no tool or Fortran layer does.
const LANDMARK: &str = "PMPI_Initialized";

const OPEN_MPI: [&CStr; 2] = [c"libmpi.so.40", c"libmpi.so.20"];
const MPICH: [&CStr; 3] = [c"libmpi.so.12", c"libmpich.so.12", c"libmpi_cray.so.12"];
const ANY: [&CStr; 3] = [c"libmpi.so", c"libmpi_abi.so.1", c"libmpi_abi.so.0"];

/// A handle of the loader's that is never closed.
pub struct Symbols(usize);

impl Symbols {
    const GLOBAL: Self = Self(0);

    pub fn loaded() -> Option<Self> {
        let has_mpi = |symbols: &Self| symbols.find(LANDMARK).is_some();
        let private = |path: &CString| {
            let symbols = Self::load(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD).ok()?;
            if has_mpi(&symbols) {
                return Some(symbols);
            }
            // SAFETY: it gives back the reference that was just taken.
            unsafe { libc::dlclose(symbols.0 as *mut c_void) };
            None
        };
        Some(Self::GLOBAL).filter(has_mpi).or_else(|| loaded_paths().iter().find_map(private))
    }

    /// Loads the library that the user has named, or else one of the launcher's kind.
    pub fn open() -> Result<Self, Error> {
        // Open MPI's plug-ins look for its symbols in the global scope.
        let load = |name: &CStr| Self::load(name, libc::RTLD_NOW | libc::RTLD_GLOBAL);
        if let Some(path) = env::var_os("HODO_MPI_LIBRARY").filter(|path| !path.is_empty()) {
            return load(&CString::new(path.into_vec()).unwrap_or_default()).map_err(Error::CannotLoad);
        }
        // With a library of the other kind, each process would take itself for a whole job.
        let is_set = |name| env::var_os(name).is_some();
        let names = match (is_set("OMPI_COMM_WORLD_RANK"), is_set("PMI_RANK") && !is_set("PMIX_RANK")) {
            (true, _) => OPEN_MPI.to_vec(),
            (_, true) => MPICH.to_vec(),
            _ => [&ANY[..], &OPEN_MPI, &MPICH].concat(),
        };
        let mut reasons = Vec::new();
        let found = names.into_iter().find_map(|name| load(name).map_err(|reason| reasons.push(reason)).ok());
        found.ok_or_else(|| Error::CannotLoad(reasons.join("; ")))
    }

    fn load(name: &CStr, flags: c_int) -> Result<Self, String> {
        // SAFETY: the name is terminated.
        let handle = unsafe { libc::dlopen(name.as_ptr(), flags) };
        if handle.is_null() { Err(take_error()) } else { Ok(Self(handle as usize)) }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open, and the name is terminated.
        let address = unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) };
        take_error();
        (!address.is_null()).then_some(address as usize)
    }

    /// The program may hold a copy of a library's variable, and then all use that.
    pub fn variable(&self, name: &str) -> Option<usize> {
        Self::GLOBAL.find(name).or_else(|| self.find(name))
    }

    /// The path of the file that has MPI's functions.
    pub fn path(&self) -> Option<String> {
        // SAFETY: zeroes are a valid `Dl_info`. Where the call succeeds, the name is terminated and stays.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(self.find(LANDMARK)? as *const c_void, &mut info) != 0)
                .then(|| CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned())
        }
    }
}

/// The program must not find our errors in its own `dlerror`.
fn take_error() -> String {
    // SAFETY: the text is null or terminated, and is copied before the loader's next call.
    unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()) }
        .unwrap_or_default()
}

fn loaded_paths() -> Vec<CString> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer from below.
        unsafe { (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).into()) };
        0
    }
    let mut paths: Vec<CString> = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths.retain(|path| !path.is_empty());
    paths
}
