//! What happens when the library is loaded, and when the process exits.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use hodo_record::Shield;

use crate::{caliper, counting, papi, sampling};

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// A heap of its own: a signal handler may annotate while the program is inside `malloc`.
#[global_allocator]
static HEAP: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    let _shield = Shield::raise();
    // SAFETY: nothing has allocated yet. Being the first fork handler, it takes the heap's lock after all others.
    unsafe { dlmalloc::enable_alloc_after_fork() };
    // SAFETY: the handler ignores its argument, and this library is never unloaded.
    unsafe { on_exit(at_exit, std::ptr::null_mut()) };
    if let Some(settings) = hodo_record::start() {
        sampling::start_if_asked(&settings);
        counting::start_if_asked(&settings);
    }
    caliper::install();
}

/// Being registered first, it runs after the program's own exit handlers and destructors, which may still annotate.
extern "C" fn at_exit(code: c_int, _: *mut c_void) {
    let _shield = Shield::raise();
    hodo_record::settle_counts();
    counting::finish();
    papi::save_at_exit();
    caliper::flush_at_exit();
    hodo_record::finish(code);
    sampling::finish();
}
