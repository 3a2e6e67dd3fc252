//! A vendor's library: the copy that the process has, or one that hodo opens.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hodo_text::printable;

use crate::Missing;
use crate::loader::{Handle, find_object};

/// An open library. It is never closed, and its symbols stay out of the program's sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Library(Handle);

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
        let opened = Handle::open(file, flags | libc::RTLD_LAZY | libc::RTLD_LOCAL);
        opened.map(Self).map_err(|error| match printable(&error).into_owned() {
            // The loader's message starts with the file at fault: a path, or the name that it looked for in vain.
            error if !file.is_absolute() && error.starts_with(&shown) => Missing::NotFound(vec![shown]),
            error if error.starts_with(&shown) => Missing::DoesNotLoad(error),
            error => Missing::DoesNotLoad(format!("{shown} does not load: {error}")),
        })
    }

    /// A function of this library, or of one that it needs.
    ///
    /// # Safety
    /// `F` is a pointer to what has that name.
    pub unsafe fn function<F: Copy>(self, name: &CStr) -> Result<F, Missing> {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        let missing = || Missing::Function { library: self.to_string(), name: name.to_string_lossy().into() };
        let found = self.0.symbol(name).ok_or_else(missing)?;
        // SAFETY: the type is the caller's promise.
        Ok(unsafe { std::mem::transmute_copy(&found) })
    }

    /// What `dlopen` gave.
    pub fn handle(self) -> *mut c_void {
        self.0.as_ptr()
    }

    /// Where it came from.
    pub fn path(self) -> PathBuf {
        self.0.path()
    }
}

/// Its path, printable.
impl std::fmt::Display for Library {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&printable(&self.path().to_string_lossy()))
    }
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
    find_object(|object| has_stem(object.path, stem).then(|| OsStr::from_bytes(object.path).into()))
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
