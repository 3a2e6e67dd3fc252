//! Finds `libhodo` at run time, so that programs neither link to it nor need it.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{CStr, CString, c_char, c_int, c_ulong, c_void};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;

const RTLD_NOW: c_int = 2;
const AT_SECURE: c_ulong = 23;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn getauxval(key: c_ulong) -> c_ulong;
}

type Counted = unsafe extern "C" fn(*const u8, usize);
type TwoStrings = unsafe extern "C" fn(*const c_char, *const c_char);

pub struct Library {
    begin: Counted,
    end: Counted,
    set_metadata: TwoStrings,
}

#[inline]
pub fn get() -> Option<&'static Library> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    LIBRARY.get_or_init(|| bind(std::ptr::null_mut()).or_else(load)).as_ref()
}

/// Loads the library only when a recording or forwarding is asked for. `hodo run` says where it is.
fn load() -> Option<Library> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    ((is_set("HODO_OUTPUT") || is_set("HODO_FORWARD")) && getauxval(AT_SECURE) == 0).then_some(())?;
    let path = CString::new(env::var_os("HODO_LIBRARY").unwrap_or("libhodo.so.1".into()).into_vec()).ok()?;
    // SAFETY: the path is a terminated string, and the user named this library to be loaded.
    let library = bind(unsafe { dlopen(path.as_ptr(), RTLD_NOW) });
    if library.is_none() {
        _ = writeln!(
            std::io::stderr(),
            "hodo: regions are not recorded: cannot load {path:?}; set HODO_LIBRARY to its path"
        );
    }
    library
}

/// A null `handle` stands for everything that is already loaded.
fn bind(handle: *mut c_void) -> Option<Library> {
    // SAFETY: the handle is null or comes from `dlopen`, and the name is a terminated string.
    let symbol = |name: &CStr| unsafe { dlsym(handle, name.as_ptr()) };
    // SAFETY: these are the functions' types in <hodo.h>, a null address becomes `None`, and libhodo is never unloaded.
    unsafe {
        Some(Library {
            begin: std::mem::transmute::<*mut c_void, Option<Counted>>(symbol(c"hodo_begin_n"))?,
            end: std::mem::transmute::<*mut c_void, Option<Counted>>(symbol(c"hodo_end_n"))?,
            set_metadata: std::mem::transmute::<*mut c_void, Option<TwoStrings>>(symbol(c"hodo_set_metadata"))?,
        })
    }
}

impl Library {
    #[inline]
    pub fn begin(&self, name: &str) {
        // SAFETY: the pointer and the length describe `name`.
        unsafe { (self.begin)(name.as_ptr(), name.len()) }
    }

    #[inline]
    pub fn end(&self, name: &str) {
        // SAFETY: the pointer and the length describe `name`.
        unsafe { (self.end)(name.as_ptr(), name.len()) }
    }

    pub fn set_metadata(&self, name: &CStr, value: &CStr) {
        // SAFETY: both are terminated strings.
        unsafe { (self.set_metadata)(name.as_ptr(), value.as_ptr()) }
    }
}
