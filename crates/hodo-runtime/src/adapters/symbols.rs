//! Functions by their names and addresses.
#![allow(unsafe_code)]

use std::ffi::CStr;

/// A function's name as a C string.
#[cfg(feature = "intercept")]
macro_rules! symbol {
    ($name:ident) => {
        match std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
            Ok(name) => name,
            Err(_) => unreachable!(),
        }
    };
}
#[cfg(feature = "intercept")]
pub(super) use symbol;

/// The function at this address, unless that is zero.
///
/// # Safety
/// `F` is a pointer to what is there.
#[inline(always)]
pub unsafe fn function_at<F: Copy>(address: usize) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller's promise.
    (address != 0).then(|| unsafe { std::mem::transmute_copy(&address) })
}

/// The function that the program would call by this name. A failed search leaves no error behind.
///
/// # Safety
/// `F` is a pointer to what has that name.
pub unsafe fn find<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the name is terminated, and the type is the caller's promise.
    unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        libc::dlerror();
        function_at(found as usize)
    }
}

/// The start and the path of the program or library that holds the address.
#[cfg(any(feature = "intercept", feature = "vtune"))]
pub fn object_at(address: usize) -> Option<(usize, String)> {
    // SAFETY: zeroes are a valid `Dl_info`. Where the call succeeds, the path is null or terminated.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(address as *const libc::c_void, &mut info) != 0;
        is_found.then(|| (info.dli_fbase as usize, crate::c_string::CText::new(info.dli_fname).to_text()))
    }
}
