//! The client's side, toward the collector in `INTEL_LIBITTNOTIFY64`. As in Caliper, each attribute is a domain.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hodo_format::adapters::ITT;
use hodo_record::Attribute;
use hodo_vendor::Library;

use super::*;
use crate::adapters::forward::{self, Range, Sender};
use crate::adapters::memo::Memo;
use crate::adapters::symbols;

/// The release of the static client whose structures these are.
const VERSION: [c_ulong; 2] = [3, 0];
const BUILD: c_ulong = 20_250_807;
const ALL_GROUPS: c_int = -1;
const STRUCTURE_GROUP: c_int = 1 << 12;
const INIT_SUCCESSFUL: c_int = 4;

const NAMES: [&CStr; 4] =
    [c"__itt_domain_create", c"__itt_string_handle_create", c"__itt_task_begin", c"__itt_task_end"];
/// A collector may change them at any time.
static SLOTS: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

/// All of `__itt_global`, and room for the lists that later releases add.
#[repr(C)]
struct WholeGlobal {
    head: Global,
    state: c_int,
    lists: [usize; 32],
}

pub fn connect() -> Result<Box<dyn Sender>, String> {
    let library = forward::open_tool(&ITT, "`vtune -collect hotspots`")?;
    // SAFETY: the types are those of Intel's headers, and what the collector gets lasts for ever.
    unsafe {
        match library.function::<unsafe extern "C" fn(usize, c_int)>(c"__itt_api_init") {
            Ok(initialise) => {
                let global = make_global(library);
                initialise(global, ALL_GROUPS);
                (&raw mut (*(global as *mut Global)).is_initialised).write_volatile(1);
            }
            // An older collector only exports the functions.
            Err(_) => {
                for (name, slot) in NAMES.into_iter().zip(&SLOTS) {
                    slot.store(library.function(name).map_err(|missing| missing.to_string())?, Release);
                }
            }
        }
    }
    // SAFETY: this library is never unloaded.
    unsafe { libc::atexit(part) };
    match NAMES.iter().zip(&SLOTS).find(|(_, slot)| slot.load(Acquire) == 0) {
        Some((name, _)) => Err(format!("{library} does not offer {}", name.to_string_lossy())),
        None => Ok(Box::new(Collector { domains: Memo::new(), strings: Memo::new() })),
    }
}

/// A collector may free its domains and strings at exit. This runs first, since it was registered later.
extern "C" fn part() {
    SLOTS.iter().for_each(|slot| slot.store(0, Release));
}

fn make_global(library: Library) -> usize {
    let functions: [Function; NAMES.len() + 1] = std::array::from_fn(|index| Function {
        name: NAMES.get(index).map_or(null(), |name| name.as_ptr()),
        slot: SLOTS.get(index),
        first: 0,
        fallback: 0,
        group: if index < NAMES.len() { STRUCTURE_GROUP } else { 0 },
    });
    let head = Global {
        magic: MAGIC,
        version: VERSION,
        build: BUILD,
        is_initialised: 0,
        has_mutex: 1,
        counter: 0,
        mutex: libc::PTHREAD_MUTEX_INITIALIZER,
        library: library.handle(),
        error_handler: 0,
        library_paths: 0,
        functions: leak(functions) as _,
        next: 0,
        threads: 0,
        domains: 0,
        strings: 0,
    };
    let global = leak(WholeGlobal { head, state: INIT_SUCCESSFUL, lists: [0; 32] });
    // SAFETY: the mutex has its final address, and nobody else knows it yet. The client's is recursive too.
    unsafe {
        let mut kind = std::mem::zeroed();
        libc::pthread_mutexattr_init(&mut kind);
        libc::pthread_mutexattr_settype(&mut kind, libc::PTHREAD_MUTEX_RECURSIVE);
        libc::pthread_mutex_init(&raw mut (*(global as *mut Global)).mutex, &kind);
    }
    global
}

struct Collector {
    /// By attribute.
    domains: Memo<usize>,
    strings: Memo<usize, CString>,
}

/// # Safety
/// `F` is a pointer to the function at that place in [`NAMES`].
unsafe fn function<F: Copy>(place: usize) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe { symbols::function_at(SLOTS[place].load(Acquire)) }
}

fn create(place: usize, name: &CStr) -> usize {
    // SAFETY: the first two functions have this type.
    unsafe { function::<unsafe extern "C" fn(*const c_char) -> usize>(place).map_or(0, |create| create(name.as_ptr())) }
}

impl Collector {
    /// Nothing if the collector has turned it off.
    fn domain(&self, attribute: &Attribute) -> Option<&Domain> {
        let name = || forward::terminated(attribute.definition.name.as_bytes());
        let address = *self.domains.get(attribute.id as usize, || create(0, &name()));
        // SAFETY: it is null or a domain, which stays while the slots are filled.
        unsafe { (address as *const Domain).as_ref() }.filter(|domain| domain.flags.load(Relaxed) != 0)
    }
}

impl Sender for Collector {
    fn begin(&self, range: &Range<'_>) -> u64 {
        let name = *self.strings.get_by(range.name, |name| create(1, name));
        // SAFETY: the type is that of Intel's header.
        unsafe {
            if let Some(begin) = function::<unsafe extern "C" fn(&Domain, Id, Id, usize)>(2) {
                self.domain(range.attribute).inspect(|domain| begin(domain, Id::default(), Id::default(), name));
            }
        }
        0
    }

    fn end(&self, attribute: &'static Attribute, _: u64) {
        // SAFETY: the type is that of Intel's header.
        unsafe {
            function::<unsafe extern "C" fn(&Domain)>(3).and_then(|end| self.domain(attribute).map(|it| end(it)))
        };
    }
}
