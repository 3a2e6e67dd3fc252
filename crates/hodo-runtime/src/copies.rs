//! A program that has hodo's static library may get the shared one preloaded too. Only its own copy knows its regions,
//! so the other must not sample, count or hook it as well.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::{counting, sampling};

type StandDown = extern "C" fn(&AtomicBool);

static STOOD_DOWN: AtomicBool = AtomicBool::new(false);

/// An ELF note with the name `hodo`, of type 1 and without content. An executable need not export any symbol.
#[used]
#[unsafe(link_section = ".note.hodo")]
static MARK: [u32; 5] = [5, 0, 1, u32::from_ne_bytes(*b"hodo"), 0];

/// Whether another copy does this one's work. Hooks cannot be taken back, so the preloaded copy looks ahead.
pub fn has_stood_down() -> bool {
    STOOD_DOWN.load(Relaxed) || is_in_executable() && is_shared_library()
}

fn is_in_executable() -> bool {
    /// Returns 1 if the object has the mark, else 2; either ends the walk at the first object, the executable.
    unsafe extern "C" fn look(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, whose notes are mapped and consist of aligned words.
        let has_mark = unsafe {
            let headers = std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            headers.iter().filter(|header| header.p_type == libc::PT_NOTE && header.p_align >= 4).any(|header| {
                let start = (*object).dlpi_addr.wrapping_add(header.p_vaddr) as *const u32;
                std::slice::from_raw_parts(start, header.p_memsz as usize / 4).windows(MARK.len()).any(|it| it == MARK)
            })
        };
        if has_mark { 1 } else { 2 }
    }
    // SAFETY: the callback only reads.
    unsafe { libc::dl_iterate_phdr(Some(look), std::ptr::null_mut()) == 1 }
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

/// Makes a preloaded copy stop sampling and counting, if this is the static library inside another shared one.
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
