//! The calls to the loader.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hodo_text::printable;

use crate::Missing;

/// An open library. It is never closed, and its symbols stay out of the program's sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Library(usize);

impl Library {
    /// The copy that the process has. `libcupti` stands for `libcupti.so.12`, and for a wheel's `libcupti-1a2b3c4d.so`.
    pub fn loaded(stem: &str) -> Option<Self> {
        Self::load(&loaded_path(stem).filter(|_| is_dynamic())?, libc::RTLD_NOLOAD).ok()
    }

    /// Opens a path, or else a name on the loader's own path.
    pub fn open(file: impl AsRef<Path>) -> Result<Self, Missing> {
        if is_dynamic() { Self::load(file.as_ref(), 0) } else { Err(Missing::StaticProgram) }
    }

    /// Lets every library see its symbols from now on.
    pub(crate) fn expose(self) -> Result<Self, Missing> {
        Self::load(&self.path(), libc::RTLD_NOLOAD | libc::RTLD_GLOBAL)
    }

    fn load(file: &Path, flags: c_int) -> Result<Self, Missing> {
        let shown = printable(&file.to_string_lossy()).to_string();
        let name = CString::new(file.as_os_str().as_bytes()).map_err(|_| Missing::NotFound(vec![shown.clone()]))?;
        // SAFETY: the name is terminated.
        let handle = unsafe { libc::dlopen(name.as_ptr(), flags | libc::RTLD_LAZY | libc::RTLD_LOCAL) };
        match take_error() {
            _ if !handle.is_null() => Ok(Self(handle as usize)),
            // The loader's message starts with the file at fault: a path, or the name that it looked for in vain.
            error if !file.is_absolute() && error.starts_with(&shown) => Err(Missing::NotFound(vec![shown])),
            error if error.starts_with(&shown) => Err(Missing::DoesNotLoad(error)),
            error => Err(Missing::DoesNotLoad(format!("{shown} does not load: {error}"))),
        }
    }

    /// A function of this library, or of one that it needs.
    ///
    /// # Safety
    /// `F` is a pointer to what has that name.
    pub unsafe fn function<F: Copy>(self, name: &CStr) -> Result<F, Missing> {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        // SAFETY: the handle is open, and the name is terminated.
        let found = unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) };
        if found.is_null() {
            take_error();
            return Err(Missing::Function { library: self.to_string(), name: name.to_string_lossy().into() });
        }
        // SAFETY: the type is the caller's promise.
        Ok(unsafe { std::mem::transmute_copy(&found) })
    }

    /// What `dlopen` gave.
    pub fn handle(self) -> *mut c_void {
        self.0 as _
    }

    /// Where it came from.
    pub fn path(self) -> PathBuf {
        /// The start of `struct link_map`.
        #[repr(C)]
        struct LinkMap(usize, *const libc::c_char);
        let mut map: *const LinkMap = std::ptr::null();
        // SAFETY: the handle is open, so the loader fills in its entry, whose name is terminated.
        unsafe {
            libc::dlinfo(self.0 as *mut c_void, libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
            map.as_ref().map(|map| OsStr::from_bytes(CStr::from_ptr(map.1).to_bytes()).into()).unwrap_or_default()
        }
    }
}

/// Its path, printable.
impl std::fmt::Display for Library {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&printable(&self.path().to_string_lossy()))
    }
}

/// The program must not find our errors in its own `dlerror`.
fn take_error() -> String {
    // SAFETY: the text is null or terminated, and is copied before the loader's next call.
    let text = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()) };
    printable(&text.unwrap_or_default()).to_string()
}

pub(crate) fn is_privileged() -> bool {
    // SAFETY: the call only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

fn is_dynamic() -> bool {
    loaded_path("libc").is_some()
}

fn has_stem(path: &[u8], stem: &str) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    name.strip_prefix(stem.as_bytes()).is_some_and(|rest| match rest {
        [b'-', tag @ ..] => {
            let length = tag.iter().take_while(|&&byte| byte.is_ascii_hexdigit() || byte == b'.').count();
            length > 1 && tag[length - 1..].starts_with(b".so")
        }
        _ => rest.starts_with(b".so"),
    })
}

pub(crate) fn loaded_path(stem: &str) -> Option<PathBuf> {
    type Query<'a> = (&'a str, Option<PathBuf>);
    unsafe extern "C" fn look(object: *mut libc::dl_phdr_info, _: usize, query: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer from below.
        let (path, (stem, found)) = unsafe { (CStr::from_ptr((*object).dlpi_name), &mut *query.cast::<Query>()) };
        *found = has_stem(path.to_bytes(), stem).then(|| OsStr::from_bytes(path.to_bytes()).into());
        found.is_some().into()
    }
    let mut query: Query = (stem, None);
    // SAFETY: the query outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(look), (&raw mut query).cast()) };
    query.1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_stands_for_versions_and_renamed_copies_only() {
        for path in ["libcuda.so", "/a/libcuda.so.1", "/a/libcuda-1a2b3c4d.so.12", "/a/libcuda-2.17.so"] {
            assert!(has_stem(path.as_bytes(), "libcuda"), "{path}");
        }
        for path in ["", "/a/libcudart.so.12", "/libcuda.so/libm.so", "/a/libcuda-tools.so", "libcuda-.so"] {
            assert!(!has_stem(path.as_bytes(), "libcuda"), "{path}");
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        assert_eq!(Library::open("libnone.so.1"), Err(Missing::NotFound(vec!["libnone.so.1".into()])));
        assert!(matches!(Library::open(concat!(env!("CARGO_MANIFEST_DIR"), "/src")), Err(Missing::DoesNotLoad(_))));
        let c = Library::loaded("libc").unwrap();
        // SAFETY: nothing is called.
        let error = unsafe { c.function::<usize>(c"none") }.unwrap_err().to_string();
        assert!(error.ends_with("libc.so.6 has no function none"), "{error}");
    }
}
