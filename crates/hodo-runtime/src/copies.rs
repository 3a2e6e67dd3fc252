//! A program that has hodo's static library may get the shared one preloaded too. Only its own copy knows its regions,
//! so the other must not sample or count it as well.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::{counting, sampling};

type StandDown = extern "C" fn(&AtomicBool);

static STOOD_DOWN: AtomicBool = AtomicBool::new(false);

/// Whether another copy does this one's work.
pub fn has_stood_down() -> bool {
    STOOD_DOWN.load(Relaxed)
}

/// Each copy passes its own flag, by which it tells itself from the others.
#[unsafe(no_mangle)]
extern "C" fn hodo_stand_down(caller: &AtomicBool) {
    if !std::ptr::eq(caller, &STOOD_DOWN) {
        STOOD_DOWN.store(true, Relaxed);
        sampling::finish();
        counting::abandon();
    }
}

/// Makes a preloaded copy stand down, if this is the static library.
pub fn dismiss_other() {
    if is_shared_library() {
        return;
    }
    for scope in [libc::RTLD_DEFAULT, libc::RTLD_NEXT] {
        // SAFETY: the name is terminated, and only hodo defines it. The error of a failed search is not left behind.
        let found = unsafe {
            let found = libc::dlsym(scope, c"hodo_stand_down".as_ptr());
            libc::dlerror();
            std::mem::transmute::<*mut c_void, Option<StandDown>>(found)
        };
        found.inspect(|stand_down| stand_down(&STOOD_DOWN));
    }
}

pub fn is_shared_library() -> bool {
    // SAFETY: zeroes are a valid `Dl_info`. Where the call succeeds, the name is terminated and stays.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr((&raw const STOOD_DOWN).cast(), &mut info) != 0
            && std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().contains("libhodo.so")
    }
}
