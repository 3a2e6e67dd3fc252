//! Sets the variable through which a vendor's library finds hodo, in a program that no launcher has started.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use hodo_vendor::Library;

pub const TOOLS: &str = "libhodo-tools.so.1";

unsafe extern "C" {
    static environ: AtomicPtr<*const c_char>;
}

/// Whether a variable with this value leads to hodo.
pub fn is_ours(tool: &OsStr) -> bool {
    Path::new(tool).ends_with(TOOLS)
}

/// The library that forwards to this copy of hodo. A static one has none.
pub fn tools() -> Option<PathBuf> {
    let runtime = Library::loaded("libhodo").filter(|_| crate::copies::is_shared_library())?;
    runtime.path().with_file_name(TOOLS).canonicalize().ok()
}

/// `setenv` may free the list while another thread reads it, so this makes a new one, and frees nothing.
pub fn add(name: &str, value: &OsStr) -> Result<(), String> {
    let start = [name.as_bytes(), b"="].concat();
    let entry = CString::new([&start, value.as_bytes()].concat()).map_err(|error| error.to_string())?;
    // SAFETY: the list is null, or holds strings and ends in a null. The new one stays for good.
    unsafe {
        let old = environ.load(Acquire);
        let old = (0..).map_while(|index| old.wrapping_add(index).as_ref().copied().filter(|it| !it.is_null()));
        let kept = old.filter(|&entry| !CStr::from_ptr(entry).to_bytes().starts_with(&start));
        let new: Vec<_> = kept.chain([entry.into_raw().cast_const(), std::ptr::null()]).collect();
        environ.store(new.leak().as_mut_ptr(), Release);
    }
    Ok(())
}
