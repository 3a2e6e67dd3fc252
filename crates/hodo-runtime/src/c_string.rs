//! Strings that come from C.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use hodo_record::{Kept, Value};

/// A string that C code lends for the length of a call. A null pointer reads as `(null)`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CText(*const c_char);

#[cfg_attr(not(all(feature = "nvtx", feature = "vtune")), allow(dead_code))]
impl CText {
    /// # Safety
    /// It is null or a terminated string, for as long as the result is used.
    #[inline(always)]
    pub unsafe fn new(start: *const c_char) -> Self {
        Self(start)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline(always)]
    pub fn as_c_str(&self) -> &CStr {
        // SAFETY: a `CText` is an argument that a header says is a terminated string, or comes from `new`.
        unsafe { CStr::from_ptr(self.start()) }
    }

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

impl From<&'static CStr> for CText {
    #[inline(always)]
    fn from(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }
}

impl Value for CText {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self.as_c_str().to_bytes()
    }

    #[inline(always)]
    fn equals(&self, kept: &Kept) -> bool {
        // SAFETY: both are terminated strings.
        kept.c_string().is_some_and(|kept| unsafe { libc::strcmp(self.start(), kept) } == 0)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn plainly_equals(&self, kept: &Kept) -> bool {
        use std::arch::x86_64::*;

        const SMALLEST_PAGE: usize = 4096;
        const CHUNK: usize = Kept::SHORT;
        let within_page = |length| !self.0.is_null() && self.0.addr() % SMALLEST_PAGE + length <= SMALLEST_PAGE;
        // SAFETY: every x86-64 processor has SSE2. A load may pass the string's end, as `strcmp` does, which only
        // assembly may do: it stays in the page of the first byte, and what lies after the terminator decides nothing.
        // A long value has more bytes than a chunk.
        unsafe {
            let load = |at: *const c_char| {
                let given: __m128i;
                std::arch::asm!("movdqu {}, [{}]", out(xmm_reg) given, in(reg) at, options(readonly, nostack, preserves_flags));
                given
            };
            let equal = |a, b| _mm_movemask_epi8(_mm_cmpeq_epi8(a, b));
            if let Some(kept) = kept.short() {
                let kept = _mm_loadu_si128(kept.as_ptr().cast());
                let zero = equal(kept, _mm_setzero_si128());
                let up_to_terminator = zero ^ (zero - 1);
                return within_page(CHUNK) && equal(load(self.0), kept) & up_to_terminator == up_to_terminator;
            }
            let Some(kept) = kept.long().filter(|kept| within_page(kept.len())) else { return false };
            let mut rest = kept.len();
            while rest > 0 {
                rest = rest.saturating_sub(CHUNK);
                if equal(load(self.0.wrapping_add(rest)), _mm_loadu_si128(kept.as_ptr().add(rest).cast())) != 0xffff {
                    return false;
                }
            }
            true
        }
    }
}
