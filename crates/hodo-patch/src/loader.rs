//! The loader's list of objects, at a moment when it stands still.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use crate::object::Object;

/// How many objects have ever been loaded and unloaded.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct History {
    pub loads: u64,
    pub unloads: u64,
}

/// Calls `visit` for each object until it returns `true`. Meanwhile the loader's lock keeps the list as it is.
fn visit_objects<F: FnMut(&libc::dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&libc::dl_phdr_info) -> bool>(
        info: *mut libc::dl_phdr_info,
        _size: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer from below.
        let (info, visit) = unsafe { (&*info, &mut *visit.cast::<F>()) };
        catch_unwind(AssertUnwindSafe(|| visit(info))).unwrap_or(true).into()
    }
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

/// Runs `work` on all objects in the order of loading, the program first, and keeps `errno`. Only one thread at a time
/// does, and none forks meanwhile. It must not call the loader, whose other lock comes first. `None` if it panics.
pub fn with_objects<T>(work: impl FnOnce(&[Object], History) -> T) -> Option<T> {
    static GUARDS_FORK: Once = Once::new();
    // SAFETY: the address is that of this thread's `errno`.
    let errno = unsafe { libc::__errno_location().read() };
    // SAFETY: the handlers are part of this object, and the C library drops them with it.
    GUARDS_FORK.call_once(|| unsafe { _ = libc::pthread_atfork(Some(lock), Some(unlock), Some(unlock)) });
    let (mut work, mut result) = (Some(work), None);
    lock();
    visit_objects(|program| {
        let mut objects = Vec::new();
        visit_objects(|info| {
            // SAFETY: the outer visit holds the lock until `objects` is dropped.
            objects.push(unsafe { Object::new(info) });
            false
        });
        let history = History { loads: program.dlpi_adds, unloads: program.dlpi_subs };
        result = work.take().map(|work| work(&objects, history));
        true
    });
    unlock();
    // SAFETY: as above.
    unsafe { libc::__errno_location().write(errno) };
    result
}

/// Returns once other threads' calls of `dlopen` have. Those list an object before they relocate it.
pub fn wait_for_loads() {
    // SAFETY: the description is writable. The call is made for the lock that it takes.
    unsafe { libc::dladdr(std::ptr::null(), MaybeUninit::uninit().as_mut_ptr()) };
}

/// A child that is forked while the loader's list is locked could never load a library.
struct ForkLock(UnsafeCell<libc::pthread_mutex_t>);

// SAFETY: a mutex is made to be shared.
unsafe impl Sync for ForkLock {}

static FORK_LOCK: ForkLock = ForkLock(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER));

extern "C" fn lock() {
    // SAFETY: the mutex is initialised, and never moves.
    unsafe { libc::pthread_mutex_lock(FORK_LOCK.0.get()) };
}

extern "C" fn unlock() {
    // SAFETY: it follows `lock` on the same thread.
    unsafe { libc::pthread_mutex_unlock(FORK_LOCK.0.get()) };
}

/// Whether the object at this base is the loader. Before glibc 2.32 it calls `malloc` through its PLT while it sets up
/// thread-local storage, which a hook would use.
pub fn is_loader(base: usize) -> bool {
    // SAFETY: the call only reads the auxiliary vector.
    base != 0 && base as u64 == unsafe { libc::getauxval(libc::AT_BASE) }
}
