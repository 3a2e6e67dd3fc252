//! The program's copy of Adiak.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};

use super::value::{Type, Union};
use crate::adapters::symbols;
use crate::c_string::CText;

/// `adiak_nameval_cb_t`: the name, category, subcategory, value, type, and the caller's own argument.
pub type Callback = unsafe extern "C" fn(CText, c_int, CText, *const Union, *const Type, *mut c_void);

/// `adiak_get_subval` and the like, by their names without the prefix.
pub struct Library {
    pub register_cb: unsafe extern "C" fn(c_int, c_int, Callback, c_int, *mut c_void),
    pub list_namevals: unsafe extern "C" fn(c_int, c_int, Callback, *mut c_void),
    pub namevalue: unsafe extern "C" fn(*const c_char, c_int, *const c_char, *const c_char, ...) -> c_int,
    pub type_to_string: unsafe extern "C" fn(*const Type, c_int) -> *mut c_char,
    /// Older releases lack it, and hold no values by reference.
    pub get_subval:
        Option<unsafe extern "C" fn(*const Type, *const Union, c_int, &mut *const Type, &mut Union) -> c_int>,
}

include!("weak_references.rs");

impl Library {
    pub fn find() -> Option<Self> {
        // SAFETY: the fields have the signatures of `adiak.h` and `adiak_tool.h`.
        unsafe {
            Some(Self {
                register_cb: function(0, c"adiak_register_cb")?,
                list_namevals: function(1, c"adiak_list_namevals")?,
                namevalue: function(2, c"adiak_namevalue")?,
                type_to_string: function(3, c"adiak_type_to_string")?,
                get_subval: function(4, c"adiak_get_subval"),
            })
        }
    }
}

/// What the linker or loader found, or else the function of a library that was loaded later.
///
/// # Safety
/// `F` is the type of the function, which has this place among the weak references.
unsafe fn function<F: Copy>(index: usize, name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise. The compiler must not see the value, which it takes never to be null.
    unsafe {
        let linked = std::ptr::from_ref(&ADIAK_FUNCTIONS[index]).cast::<Option<F>>().read_volatile();
        linked.or_else(|| symbols::find(name))
    }
}
