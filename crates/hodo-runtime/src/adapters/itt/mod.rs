//! ITT, as Intel's static client and a collector speak it: the client hands over a list of named slots.

pub mod receiver;
pub mod sender;

use std::ffi::{c_char, c_int, c_long, c_ulong, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const MAGIC: [u8; 8] = [0xed, 0xab, 0xab, 0xec, 0x0d, 0xee, 0xda, 0x30];

/// `__itt_global`, as far as every release has it.
#[repr(C)]
struct Global {
    magic: [u8; 8],
    version: [c_ulong; 2],
    /// A date, such as 20250807.
    build: c_ulong,
    is_initialised: c_long,
    has_mutex: c_long,
    counter: c_long,
    mutex: libc::pthread_mutex_t,
    library: *mut c_void,
    error_handler: usize,
    library_paths: usize,
    /// Up to one without a name.
    functions: *const Function,
    next: usize,
    threads: usize,
    domains: usize,
    strings: usize,
}

/// `__itt_api_info`.
#[repr(C)]
struct Function {
    name: *const c_char,
    slot: Option<&'static AtomicUsize>,
    /// What the slot holds at first, and what it should hold if the collector lacks the function.
    first: usize,
    fallback: usize,
    group: c_int,
}

/// `__itt_string_handle`.
#[repr(C)]
struct Named {
    name: *const c_char,
    wide_name: *const c_void,
    spare: c_int,
    /// The collector's to use.
    extra: AtomicPtr<c_void>,
    next: *mut c_void,
}

/// `__itt_domain`.
#[repr(C)]
struct Domain {
    /// Zero turns it off. The client looks at it before each call.
    flags: std::sync::atomic::AtomicI32,
    named: Named,
}

/// `__itt_id`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Id([u64; 3]);

impl Named {
    fn new(name: *const c_char) -> Self {
        Self { name, wide_name: null(), spare: 0, extra: AtomicPtr::default(), next: null_mut() }
    }
}

impl Domain {
    fn new(name: *const c_char) -> Self {
        Self { flags: 1.into(), named: Named::new(name) }
    }
}

/// Gives a value an address that C code may keep, and write to.
fn leak<T>(value: T) -> usize {
    Box::into_raw(Box::new(value)) as usize
}
