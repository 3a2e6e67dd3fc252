//! The calls to the dynamic loader. None leaves an error behind for the program's own `dlerror` to find.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// What `dlopen` gives, or a scope in which to look for symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(usize);

impl Handle {
    /// All that the program sees: `RTLD_DEFAULT`.
    pub const GLOBAL: Self = Self(0);
    /// What follows the object that holds this code: `RTLD_NEXT`.
    pub const NEXT: Self = Self(usize::MAX);

    /// Opens a path, or else a name on the loader's own path. The error is in the loader's words.
    pub fn open(file: impl AsRef<OsStr>, flags: c_int) -> Result<Self, String> {
        let name = CString::new(file.as_ref().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the name is terminated. The error is null or terminated, and is copied before the loader's next call.
        let (handle, error) = unsafe { (libc::dlopen(name.as_ptr(), flags), text(libc::dlerror())) };
        if handle.is_null() { Err(error) } else { Ok(Self(handle as usize)) }
    }

    /// Gives back the reference that [`Self::open`] took.
    ///
    /// # Safety
    /// The handle came from there, and neither it nor a symbol from it is used afterwards.
    pub unsafe fn close(self) {
        // SAFETY: the caller's promise.
        unsafe { libc::dlclose(self.as_ptr()) };
    }

    /// The address of a symbol of this library, or of one that it needs.
    pub fn symbol(self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle is open, and the name is terminated.
        unsafe {
            let found = libc::dlsym(self.as_ptr(), name.as_ptr());
            libc::dlerror();
            (!found.is_null()).then_some(found as usize)
        }
    }

    pub(crate) fn as_ptr(self) -> *mut c_void {
        self.0 as _
    }

    /// Where a handle from [`Self::open`] came from.
    pub(crate) fn path(self) -> PathBuf {
        /// The start of `struct link_map`.
        #[repr(C)]
        struct LinkMap(usize, *const c_char);
        let mut map: *const LinkMap = std::ptr::null();
        // SAFETY: the handle is open, so the loader fills in its entry, whose name is terminated.
        unsafe {
            libc::dlinfo(self.as_ptr(), libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
            map.as_ref().map(|map| OsStr::from_bytes(CStr::from_ptr(map.1).to_bytes()).into()).unwrap_or_default()
        }
    }
}

/// The program or a library, as it lies in memory.
pub struct Object<'a> {
    /// Empty for the program.
    pub path: &'a [u8],
    /// What is added to the addresses in its file.
    pub base: usize,
    /// Its segments.
    pub headers: &'a [libc::Elf64_Phdr],
}

impl Object<'_> {
    /// The last part of its path.
    pub fn file_name(&self) -> &[u8] {
        self.path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }
}

/// The first answer that `visit` gives for the program or, after it, for a library. None can be unloaded meanwhile.
pub fn find_object<T>(mut visit: impl FnMut(Object<'_>) -> Option<T>) -> Option<T> {
    type Visitor<'a> = &'a mut dyn FnMut(Object<'_>) -> bool;
    unsafe extern "C" fn call(info: *mut libc::dl_phdr_info, _: usize, visitor: *mut c_void) -> c_int {
        // SAFETY: the loader's description holds during the call, and `visitor` is the pointer from below.
        unsafe {
            let info = &*info;
            let path = if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) }.to_bytes();
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (*visitor.cast::<Visitor<'_>>())(Object { path, base: info.dlpi_addr as usize, headers }).into()
        }
    }
    let mut found = None;
    let mut visitor: Visitor<'_> = &mut |object| {
        found = visit(object);
        found.is_some()
    };
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visitor).cast()) };
    found
}

/// Visits the program, then each library.
pub fn each_object(mut visit: impl FnMut(Object<'_>)) {
    find_object(|object| {
        visit(object);
        None::<()>
    });
}

/// The path of the program or library that holds the address.
pub fn path_at(address: usize) -> Option<String> {
    // SAFETY: zeroes are a valid `Dl_info`. Where the call succeeds, the path is null or terminated.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut info) != 0).then(|| text(info.dli_fname))
    }
}

/// A copy of a string that a library has given. Empty for a null pointer.
///
/// # Safety
/// It is null or terminated.
pub unsafe fn text(start: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if start.is_null() { String::new() } else { unsafe { CStr::from_ptr(start) }.to_string_lossy().into() }
}

/// Whether the program is setuid, or has gained rights otherwise.
pub(crate) fn is_privileged() -> bool {
    // SAFETY: the call only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_leaves_no_error_behind() {
        // SAFETY: takes no argument.
        let is_clean = || unsafe { libc::dlerror() }.is_null();
        assert!(Handle::open("libnone.so.1", libc::RTLD_LAZY).unwrap_err().starts_with("libnone.so.1: ") && is_clean());
        assert!(Handle::GLOBAL.symbol(c"none").is_none() && is_clean());
    }

    #[test]
    fn the_program_comes_first_and_a_symbol_leads_to_its_library() {
        assert_eq!(find_object(|object| Some(object.path.len())), Some(0));
        let path = find_object(|object| (object.file_name() == b"libc.so.6").then(|| object.path.to_vec()));
        assert_eq!(path_at(Handle::NEXT.symbol(c"fopen").unwrap()).map(String::into_bytes), path);
    }
}
