#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use hodo_record::Value;

/// Up to this length a loop beats two calls into the C library.
const SHORT: usize = 12;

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
    fn equals(&self, bytes: &[u8]) -> bool {
        if bytes.len() > SHORT {
            return self.bytes() == bytes;
        }
        // SAFETY: as above; an index is read only after every byte before it turned out not to be the terminator.
        let at = |index| unsafe { self.start().cast::<u8>().add(index).read() };
        bytes.iter().enumerate().all(|(index, &byte)| at(index) == byte && byte != 0) && at(bytes.len()) == 0
    }
}
