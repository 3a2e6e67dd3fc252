//! A program that has hodo's static library may get the shared one preloaded too. Only its own copy knows its regions,
//! so the other must not sample, count or hook it as well.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_vendor::loader::{Handle, Object, find_object, path_at};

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
    find_object(|executable| Some(has_mark(&executable))) == Some(true)
}

fn has_mark(object: &Object<'_>) -> bool {
    object.headers.iter().filter(|header| header.p_type == libc::PT_NOTE && header.p_align >= 4).any(|header| {
        let start = object.base.wrapping_add(header.p_vaddr as usize) as *const u32;
        // SAFETY: a loaded object's notes are mapped, and consist of aligned words.
        let words = unsafe { std::slice::from_raw_parts(start, header.p_memsz as usize / 4) };
        words.windows(MARK.len()).any(|it| it == MARK)
    })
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
    for found in [Handle::GLOBAL, Handle::NEXT].into_iter().filter_map(|scope| scope.symbol(c"hodo_stand_down")) {
        // SAFETY: only hodo defines that name.
        let stand_down = unsafe { std::mem::transmute::<usize, StandDown>(found) };
        stand_down(&STOOD_DOWN);
    }
}

pub fn is_shared_library() -> bool {
    path_at((&raw const STOOD_DOWN).addr()).is_some_and(|path| path.contains("libhodo.so"))
}
