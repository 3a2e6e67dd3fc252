//! A shared library with hooks that add to a function's result, so that a caller sees which of them ran.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_patch::{Hook, Original};

macro_rules! adding {
    ($name:literal, $amount:literal) => {{
        static ORIGINAL: Original<extern "C" fn(c_int) -> c_int> = Original::new();
        extern "C" fn replacement(argument: c_int) -> c_int {
            ORIGINAL.get()(argument) + $amount
        }
        // SAFETY: each of these functions takes and returns an `int`.
        unsafe { Hook::new($name, &ORIGINAL, replacement) }
    }};
}

static FIRST: [Hook; 7] = [
    adding!(c"answer", 1000),
    adding!(c"ffs", 1000),
    adding!(c"indirect", 1000),
    adding!(c"missing", 1000),
    adding!(c"private", 1000),
    adding!(c"versioned", 1000),
    adding!(c"versioned", 1000),
];
static SECOND: [Hook; 1] = [adding!(c"answer", 20000)];

/// Installs the first table or the second.
#[unsafe(no_mangle)]
pub extern "C" fn probe_install(table: c_int) {
    hodo_patch::install(if table == 1 { &FIRST } else { &SECOND });
}

/// Calls a hooked function from inside this library.
#[unsafe(no_mangle)]
pub extern "C" fn probe_own_call(argument: c_int) -> c_int {
    unsafe extern "C" {
        safe fn ffs(argument: c_int) -> c_int;
    }
    std::hint::black_box(ffs as extern "C" fn(c_int) -> c_int)(argument)
}

/// How many calls pass their hooks by.
#[unsafe(no_mangle)]
pub extern "C" fn probe_misses() -> c_int {
    hodo_patch::misses().len() as c_int
}
