//! Notices the libraries that the program loads.
//!
//! `dlopen` takes the search path and `$ORIGIN` from the object that it will return to, so a plain wrapper would
//! change its meaning. Where that matters, it is made to return to the last instruction of its true caller's `_fini`,
//! which returns to us. Where that cannot be done, it returns straight to its caller, and the next `dlsym` catches up.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::binding::Order;
use crate::dynamic::{Dynamic, Tag};
use crate::{Hook, Original, arch, libraries, loader, redirect};

/// Covers the few instructions of any `_fini`.
const FINALISER_SIZE: usize = 32;

/// Stands for both functions; each has two arguments in registers, and a pointer for its result.
type Function = unsafe extern "C-unwind" fn(*const c_char, usize) -> *mut c_void;

static DLOPEN: Original<Function> = Original::new();
static DLSYM: Original<Function> = Original::new();
static HAS_UNSEEN_LOADS: AtomicBool = AtomicBool::new(false);

// SAFETY: the stubs pass on both arguments and the result.
pub static HOOKS: [Hook; 2] = unsafe { [Hook::new(c"dlopen", &DLOPEN, dlopen), Hook::new(c"dlsym", &DLSYM, dlsym)] };

arch::stub!(dlopen, route_dlopen, after_dlopen);
arch::stub!(dlsym, route_dlsym, after_dlopen);

/// How a stub goes on.
#[repr(C)]
struct Route {
    /// The code that the function should return to; zero for the stub's caller.
    way_back: usize,
    function: Function,
}

unsafe extern "C" fn route_dlopen(file: *const c_char, _flags: usize, caller: usize) -> Route {
    if file.is_null() {
        return Route { way_back: 0, function: DLOPEN.get() };
    }
    // SAFETY: the program passes a string.
    let file = unsafe { CStr::from_ptr(file) }.to_bytes();
    if file.contains(&b'/') && !file.contains(&b'$') {
        return Route { way_back: 0, function: dlopen_path };
    }
    let way_back = way_back_from(caller);
    HAS_UNSEEN_LOADS.fetch_or(way_back.is_none(), SeqCst);
    Route { way_back: way_back.unwrap_or(0), function: DLOPEN.get() }
}

/// `_fini` has no unwind table, so a backtrace from a constructor ends there rather than go astray.
fn way_back_from(caller: usize) -> Option<usize> {
    if arch::checks_returns() {
        return None;
    }
    loader::with_objects(|objects, _| {
        let object = objects.iter().find(|object| object.contains(caller))?;
        let finaliser = Dynamic::of(object)?.address(Tag::Finaliser)?;
        Some(finaliser + arch::find_return(object.code(finaliser, FINALISER_SIZE)?)?)
    })?
}

unsafe extern "C-unwind" fn dlopen_path(file: *const c_char, flags: usize) -> *mut c_void {
    // SAFETY: the arguments are the program's.
    after_dlopen(unsafe { DLOPEN.get()(file, flags) }, flags)
}

extern "C" fn after_dlopen(handle: *mut c_void, flags: usize) -> *mut c_void {
    if !handle.is_null() {
        redirect::catch_up(if flags as c_int & libc::RTLD_DEEPBIND == 0 {
            Order::ProgramFirst
        } else {
            Order::OwnFirst
        });
        libraries::have_loaded();
    }
    handle
}

unsafe extern "C" fn route_dlsym(handle: *const c_char, name: usize) -> Route {
    if HAS_UNSEEN_LOADS.load(SeqCst) {
        redirect::catch_up(Order::ProgramFirst);
        libraries::have_loaded();
    }
    // What `RTLD_NEXT` finds depends on the caller, and so does what `RTLD_DEFAULT` finds beyond the global scope.
    // SAFETY: the arguments are the program's, and the second is a string.
    let is_hooked = unsafe {
        handle != libc::RTLD_NEXT.cast()
            && name != 0
            && redirect::is_rare(CStr::from_ptr(name as _))
            && !DLSYM.get()(handle, name).is_null()
    };
    Route { way_back: 0, function: if is_hooked { dlsym_hooked } else { DLSYM.get() } }
}

unsafe extern "C-unwind" fn dlsym_hooked(handle: *const c_char, name: usize) -> *mut c_void {
    // SAFETY: as in `route_dlsym`.
    let (found, name) = unsafe { (DLSYM.get()(handle, name), CStr::from_ptr(name as _)) };
    redirect::stand_in(name, found as usize).map_or(found, |hook| hook as _)
}
