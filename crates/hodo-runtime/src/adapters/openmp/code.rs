//! Asks the loader about code: the name of a construct, and the runtime that runs it.
//!
//! Only the thread that meets a construct may ask. It may hold the loader's lock, for which its team would wait for ever.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Mutex;

use hodo_record::Shield;
use hodo_sample::symbols::Symbolizer;

use crate::adapters::memo::Memo;

const RTLD_DL_LINKMAP: c_int = 2;

/// The start of the loader's `struct link_map`.
#[repr(C)]
struct Loaded {
    bias: usize,
    /// Empty for the program.
    path: *const c_char,
}

/// The functions of the runtime that hodo calls itself.
pub struct Runtime {
    /// Nothing if constructs can be cancelled: then the threads of a team need not all reach the same barriers.
    pub barrier: Option<extern "C" fn()>,
    pub thread_number: extern "C" fn() -> c_int,
    pub team_size: extern "C" fn() -> c_int,
    pub is_llvm: bool,
}

/// The load bias and the path of the file that holds this address.
fn locate(address: usize) -> Option<(usize, &'static CStr)> {
    // SAFETY: zeroes are a valid `Dl_info`. On success the map is that of a library whose code is in use.
    unsafe {
        let (mut info, mut map) = (std::mem::zeroed(), std::ptr::null_mut::<c_void>());
        libc::dladdr1(address as *const c_void, &mut info, &mut map, RTLD_DL_LINKMAP);
        map.cast::<Loaded>().as_ref().map(|loaded| (loaded.bias, CStr::from_ptr(loaded.path)))
    }
}

impl Runtime {
    /// The one that has this function.
    pub fn of(entry: usize) -> Option<&'static Self> {
        static KNOWN: Memo<Option<Runtime>> = Memo::new();
        KNOWN.get(entry, || Self::find(entry)).as_ref()
    }

    fn find(entry: usize) -> Option<Self> {
        type Query = Option<extern "C" fn() -> c_int>;
        let _shield = Shield::raise();
        let path = Some(locate(entry)?.1).filter(|path| !path.is_empty());
        // SAFETY: the library is loaded, and the handle keeps it so. The functions have the types of their standard.
        unsafe {
            let library =
                libc::dlopen(path.map_or(std::ptr::null(), CStr::as_ptr), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let find = |name: &CStr| libc::dlsym(library, name.as_ptr());
            let query = |name| std::mem::transmute::<*mut c_void, Query>(find(name));
            let barrier = std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(find(c"GOMP_barrier"));
            let is_llvm = !find(c"__kmpc_fork_call").is_null();
            let [cancels, number, size] =
                [c"omp_get_cancellation", c"omp_get_thread_num", c"omp_get_num_threads"].map(query);
            libc::dlerror();
            let barrier = barrier.filter(|_| cancels.is_none_or(|cancels| cancels() == 0));
            Some(Self { barrier, thread_number: number?, team_size: size?, is_llvm })
        }
    }
}

/// The name of the construct that `key` stands for. `function` gives the function that it is in.
pub fn construct_name(key: usize, function: impl Fn() -> Option<String>) -> &'static str {
    static NAMES: Memo<String> = Memo::new();
    NAMES.get(key, || {
        let _shield = Shield::raise();
        function().map_or("omp parallel".into(), |function| format!("omp parallel {function}"))
    })
}

/// The function that holds this address, or that it was outlined from.
pub fn function_at(address: usize) -> Option<String> {
    /// Constructs come from few files, mostly one after another.
    static LATEST: Mutex<Option<(String, Symbolizer)>> = Mutex::new(None);

    let (bias, path) = locate(address)?;
    let path =
        if path.is_empty() { std::env::current_exe().ok()?.to_str()?.to_owned() } else { path.to_str().ok()?.into() };
    let (mut shared, mut own) = (LATEST.try_lock().ok(), None);
    let latest = shared.as_deref_mut().unwrap_or(&mut own);
    if latest.as_ref().is_none_or(|(known, _)| *known != path) {
        *latest = Symbolizer::open_symbols_at(&path).ok().map(|symbols| (path, symbols));
    }
    let name = latest.as_ref()?.1.resolve(address.wrapping_sub(bias) as u64).pop()?.function;
    Some(name.trim_end_matches("[OpenMP]").trim_end().to_owned()).filter(|name| !name.is_empty())
}
