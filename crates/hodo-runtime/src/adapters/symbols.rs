//! Finds the program's functions by name.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};

/// The function that the program would call by this name. A failed search leaves no error behind.
///
/// # Safety
/// `F` is a pointer to what has that name.
pub unsafe fn find<F: Copy>(name: &CStr) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
    // SAFETY: the name is terminated, and the type is the caller's promise.
    unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        libc::dlerror();
        (!found.is_null()).then(|| std::mem::transmute_copy(&found))
    }
}
