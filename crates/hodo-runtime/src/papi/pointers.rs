//! Arrays and strings that cross the C boundary.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::mem::MaybeUninit;

use super::error::{Code, Result};
use crate::c_string::CText;

/// Where a call stores one result.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// An argument that must not be null.
#[inline(always)]
pub fn required<T>(argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| Code::Invalid.because("a pointer is null"))
}

pub fn required_text(text: CText) -> Result<String> {
    required(text.to_option())
}

/// An array that C code lends for the length of a call.
#[repr(transparent)]
pub struct Array<T>(*mut T);

impl<T> Array<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Its elements. `length` must be the one that the header gives for this argument.
    #[inline(always)]
    pub fn of(&mut self, length: usize) -> Result<&mut [T]> {
        required(std::ptr::NonNull::new(self.0))?;
        // SAFETY: an `Array` only ever arrives as an argument, which the header says has this many elements.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.0, length) })
    }

    /// Fills it, as far as `room` goes. Returns how many it took, or if it is null or has no room, how many there are.
    pub fn fill(&mut self, room: c_int, items: impl ExactSizeIterator<Item = T>) -> Result<c_int> {
        let room = usize::try_from(room).map_err(|_| Code::Invalid)?;
        if self.is_null() || room == 0 {
            return Ok(items.len() as c_int);
        }
        let places = self.of(room.min(items.len()))?;
        places.iter_mut().zip(items).for_each(|(place, item)| *place = item);
        Ok(places.len() as c_int)
    }
}

/// A terminated string in a C structure.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text<const N: usize>([u8; N]);

impl<const N: usize> Text<N> {
    pub const EMPTY: Self = Self([0; N]);

    /// As much as fits, in whole characters.
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let text = text.as_ref();
        let is_boundary = |&at: &usize| text.get(at).is_none_or(|byte| byte & 0xc0 != 0x80);
        let length = (0..=text.len().min(N - 1)).rev().find(is_boundary).unwrap_or(0);
        let mut kept = Self::EMPTY;
        kept.0[..length].copy_from_slice(&text[..length]);
        kept
    }

    /// Without the terminator.
    pub fn bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Memory whose address the program keeps. It is never freed, and its content may be replaced.
pub struct Published<T>(*mut T);

// SAFETY: it owns its allocation. The pointers in a published structure are for the program, and never followed here.
unsafe impl<T> Send for Published<T> {}

impl<T> Published<T> {
    pub fn new(value: T) -> Self {
        Self(Box::into_raw(Box::new(value)))
    }

    pub fn replace(&mut self, value: T) {
        // SAFETY: the allocation lives for ever, and Rust holds no reference to it.
        unsafe { self.0.write(value) };
    }

    pub fn address(&self) -> *const T {
        self.0
    }
}

/// A copy that the program may keep.
pub fn lasting_string(text: &str) -> usize {
    std::ffi::CString::new(text).unwrap_or_default().into_raw().expose_provenance()
}
