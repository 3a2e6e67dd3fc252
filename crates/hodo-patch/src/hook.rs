#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The function that a hook stands in for, as a pointer of type `F`.
pub struct Original<F> {
    address: AtomicUsize,
    signature: PhantomData<F>,
}

impl<F: Copy> Original<F> {
    /// An empty slot. It is filled before its hook can be called.
    #[expect(clippy::new_without_default, reason = "it is only of use in a static")]
    pub const fn new() -> Self {
        Self { address: AtomicUsize::new(0), signature: PhantomData }
    }

    /// What the caller would have reached without the hook, a preloaded wrapper included.
    ///
    /// # Panics
    /// If no call has been redirected to the hook, so never inside the hook.
    #[inline]
    pub fn get(&self) -> F {
        let address = self.address.load(Acquire);
        assert!(address != 0, "the hook is not in use");
        // SAFETY: only a `Hook` fills the slot, and its maker has promised that the function has the type `F`.
        unsafe { std::mem::transmute_copy(&address) }
    }
}

/// A replacement for the function of some name.
///
/// It has one original. To cover two functions of one name, such as two versions, give the table two hooks.
pub struct Hook {
    pub(crate) name: &'static CStr,
    replacement: unsafe extern "C" fn(),
    original: &'static AtomicUsize,
    pub(crate) spares: fn(&[u8]) -> bool,
}

/// Hooks that are too many to list. Each is made when an object first refers to its function.
pub struct Family {
    /// Each of their names starts with one of these.
    pub prefixes: &'static [&'static str],
    /// Makes the hook for a name, if that should have one. It must not call the loader, nor this crate's functions.
    pub make: fn(&[u8]) -> Option<Hook>,
}

impl Hook {
    /// Pairs a replacement with a slot that no other hook has.
    ///
    /// # Safety
    /// `F` is a function pointer with the signature of every function of this name, and `replacement` may be called
    /// wherever those may.
    pub const unsafe fn new<F: Copy>(name: &'static CStr, original: &'static Original<F>, replacement: F) -> Self {
        assert!(size_of::<F>() == size_of::<usize>());
        Self {
            name,
            // SAFETY: one function pointer becomes another, which is never called as that.
            replacement: unsafe { std::mem::transmute_copy(&replacement) },
            original: &original.address,
            spares: |_| false,
        }
    }

    /// Leaves alone the calls of the libraries whose paths `test` accepts, unless another hook wants them.
    pub const fn sparing(self, test: fn(&[u8]) -> bool) -> Self {
        Self { spares: test, ..self }
    }

    pub(crate) fn replacement(&self) -> usize {
        self.replacement as usize
    }

    /// Zero while the slot is empty.
    pub(crate) fn original(&self) -> usize {
        self.original.load(Acquire)
    }

    pub(crate) fn stand_in_for(&self, function: usize) {
        self.original.store(function, Release);
    }
}
