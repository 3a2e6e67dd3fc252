//! What happens when the library is loaded, and when the process exits.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_record::Shield;

use crate::{adapters, caliper, copies, counting, sampling};

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// A heap of its own: a signal handler may annotate while the program is inside `malloc`.
#[global_allocator]
static HEAP: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// In a static link, the number puts it before the program's constructors.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static AT_LOAD: extern "C" fn() = at_load;

static IS_LOADING: AtomicBool = AtomicBool::new(true);

extern "C" fn at_load() {
    let _shield = Shield::raise();
    // SAFETY: nothing has allocated yet. Being the first fork handler, it takes the heap's lock after all others.
    unsafe { dlmalloc::enable_alloc_after_fork() };
    // SAFETY: the handler ignores its argument, and this library is never unloaded.
    unsafe { on_exit(at_exit, std::ptr::null_mut()) };
    #[cfg(feature = "intercept")]
    let instrumenting = adapters::instrument::prepare();
    if let Some(settings) = hodo_record::start().filter(|_| !copies::has_stood_down()) {
        copies::dismiss_other();
        #[cfg(feature = "intercept")]
        instrumenting.start(&settings);
        sampling::start_if_asked(&settings);
        #[cfg(feature = "roctracer")]
        adapters::rocm::prepare(&settings);
        counting::start_if_asked(&settings);
        adapters::start_all(&settings.adapters);
    }
    adapters::forward::start_if_asked();
    caliper::install();
    IS_LOADING.store(false, Relaxed);
}

/// Whether the environment is being obeyed, rather than the program.
#[cfg(feature = "cupti")]
pub fn is_loading() -> bool {
    IS_LOADING.load(Relaxed)
}

/// Being registered first, it runs after the program's own exit handlers and destructors, which may still annotate.
extern "C" fn at_exit(code: c_int, _: *mut c_void) {
    let _shield = Shield::raise();
    #[cfg(feature = "intercept")]
    adapters::calls::finish();
    hodo_record::settle_counts();
    hodo_record::gpu::drain(hodo_record::gpu::Occasion::Exit);
    counting::finish();
    #[cfg(feature = "counters")]
    crate::papi::save_at_exit();
    #[cfg(feature = "intercept")]
    warn_of_missed_calls();
    #[cfg(feature = "intercept")]
    adapters::instrument::finish();
    #[cfg(feature = "mpi")]
    adapters::mpi::warn_of_unseen_calls();
    caliper::flush_at_exit();
    hodo_record::finish(code);
    sampling::finish();
    hodo_record::unstage();
}

#[cfg(feature = "intercept")]
fn warn_of_missed_calls() {
    for hodo_patch::Miss { object, function, cause } in
        hodo_patch::misses().into_iter().filter(|miss| !miss.object.ends_with("/libhodo.so.1"))
    {
        let caller = if object.is_empty() { "the program".into() } else { format!("{object:?}") };
        hodo_record::warn(format!("the calls of {function} from {caller} were not counted: {cause}"));
    }
}
