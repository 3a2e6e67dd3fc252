//! What happens when the library is loaded, and when the process exits.
#![allow(unsafe_code)]

use hodo_record::KeepErrno;

use crate::sampling;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

/// Runs after the program's own exit handlers and destructors, which may still annotate.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = on_exit;

extern "C" fn on_load() {
    let _errno = KeepErrno::new();
    if let Some(settings) = hodo_record::start() {
        sampling::start_if_asked(&settings);
    }
}

extern "C" fn on_exit() {
    let _errno = KeepErrno::new();
    hodo_record::finish();
    sampling::finish();
}
