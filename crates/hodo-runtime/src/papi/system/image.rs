//! The executable and the libraries in memory.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hodo_vendor::loader::{Object, each_object, find_object};

use crate::papi::pointers::Text;

/// More than a call into the library needs, with the dynamic linker's binding or a signal's frame on top.
const STACK_BYTES: usize = 8 << 10;

static IS_TOUCHED: AtomicBool = AtomicBool::new(false);

/// `PAPI_address_map_t`.
#[repr(C)]
pub struct Map {
    pub name: Text<1024>,
    /// The start and end of text, data and bss.
    pub addresses: [usize; 6],
}

/// `PAPI_exe_info_t`.
#[repr(C)]
pub struct Executable {
    pub path: Text<1024>,
    pub map: Map,
}

/// `PAPI_shlib_info_t`.
#[repr(C)]
pub struct Libraries(*const Map, c_int);

impl Libraries {
    pub fn of(maps: &'static [Map]) -> Self {
        Self(maps.as_ptr(), maps.len() as c_int)
    }
}

/// Of each segment with this flag: the part that the file fills, and the end of the rest.
fn segments(object: &Object<'_>, flag: u32) -> impl Iterator<Item = (Range<usize>, usize)> {
    let headers = object.headers.iter();
    headers.filter(move |header| header.p_type == libc::PT_LOAD && header.p_flags & flag != 0).map(|header| {
        let start = object.base.wrapping_add(header.p_vaddr as usize);
        (start..start + header.p_filesz as usize, start + header.p_memsz as usize)
    })
}

impl Map {
    fn of(object: &Object<'_>, name: &[u8]) -> Self {
        let span = |flag| segments(object, flag).reduce(|(first, _), (last, end)| (first.start..last.end, end));
        let ((text, _), (data, end)) = (span(libc::PF_X).unwrap_or_default(), span(libc::PF_W).unwrap_or_default());
        Self { name: Text::new(name), addresses: [text.start, text.end, data.start, data.end, data.end, end] }
    }
}

impl Executable {
    pub fn find() -> Self {
        let path = std::env::current_exe().unwrap_or_default();
        let map = find_object(|first| Some(Map::of(&first, path.file_name().unwrap_or_default().as_bytes())));
        let map = map.unwrap_or(Map { name: Text::EMPTY, addresses: [0; 6] });
        Self { path: Text::new(path.as_os_str().as_bytes()), map }
    }
}

pub fn libraries() -> Vec<Map> {
    let mut maps = Vec::new();
    // The executable has no name here, and the vDSO no file.
    each_object(|object| maps.extend(object.path.contains(&b'/').then(|| Map::of(&object, object.path))));
    maps
}

/// Maps the pages of hodo's libraries, and of the stack that its calls use, so that no later call faults on them.
#[inline(never)]
pub fn touch() {
    std::hint::black_box(&mut [1_u8; STACK_BYTES]);
    if IS_TOUCHED.load(Relaxed) {
        return;
    }
    // The kernel maps the clock's pages anew in each process.
    std::hint::black_box(crate::papi::clocks::real_nsec());
    each_object(|object| {
        let file = object.file_name();
        if file.starts_with(b"libhodo.so") || file.starts_with(b"libpapi.so") {
            for (range, _) in segments(&object, libc::PF_R).filter(|(range, _)| !range.is_empty()) {
                range.clone().step_by(rustix::param::page_size()).chain([range.end - 1]).for_each(|address| {
                    // SAFETY: the segment is mapped and readable, and the byte's value is not used.
                    unsafe { std::ptr::with_exposed_provenance::<u8>(address).read_volatile() };
                });
            }
        }
    });
    IS_TOUCHED.store(true, Relaxed);
}

/// A forked child starts with no page of a library mapped.
pub fn forget_touching() {
    IS_TOUCHED.store(false, Relaxed);
}
