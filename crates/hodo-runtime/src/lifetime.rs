//! What happens when the library is loaded, and when the process exits.
#![allow(unsafe_code)]

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

/// Runs after the program's own exit handlers and destructors, which may still annotate.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = on_exit;

extern "C" fn on_load() {
    hodo_record::start();
}

extern "C" fn on_exit() {
    hodo_record::finish();
}
