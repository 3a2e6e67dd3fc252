#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use hodo_record::{Kept, Value};

/// A string that C code lends for the length of a call. A null pointer reads as `(null)`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CText(*const c_char);

impl CText {
    #[inline(always)]
    fn start(self) -> *const c_char {
        if self.0.is_null() { c"(null)".as_ptr() } else { self.0 }
    }

    /// Nothing for a null pointer.
    pub fn to_option(self) -> Option<String> {
        (!self.0.is_null()).then(|| self.to_text())
    }

    pub fn to_text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

impl Value for CText {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        // SAFETY: a `CText` only ever arrives as an argument, which the header says is a terminated string.
        unsafe { CStr::from_ptr(self.start()) }.to_bytes()
    }

    #[inline(always)]
    fn equals(&self, kept: &Kept) -> bool {
        // SAFETY: both are terminated strings.
        kept.c_string().is_some_and(|kept| unsafe { libc::strcmp(self.start(), kept) } == 0)
    }
}
