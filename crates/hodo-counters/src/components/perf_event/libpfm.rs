//! The vendors' names for events, from libpfm4 if it is there. hodo asks it for numbers, and opens the events itself.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::sync::OnceLock;

use hodo_perf::Attributes;
use hodo_text::printable;
use hodo_vendor::{Missing, Search};

use crate::{Error, ErrorKind, Result};

const VARIABLE: &str = "HODO_LIBPFM";
const FILE: &str = "libpfm.so.4";

const OS_NONE: c_int = 0;
const OS_PERF_EVENT: c_int = 1;
const USER_MODE: c_int = 8;
const NOT_SUPPORTED: c_int = -1;
const INVALID: c_int = -2;
const NOT_FOUND: c_int = -4;
const PMU_CORE: c_int = 1;
const PMU_UNCORE: c_int = 2;
const UNIT_MASK: c_int = 1;
/// More than any release has.
const MOST_PMUS: c_int = 4096;

/// `pfm_perf_encode_arg_t`. Like the three after it, this is the layout of `PFM_*_ABI0`, which a `size` of 0 selects.
#[repr(C)]
struct Encoding {
    attributes: *mut Attributes,
    whole_name: usize,
    size: usize,
    event: c_int,
    unused: [c_int; 3],
}

/// `pfm_pmu_info_t`.
#[repr(C)]
struct PmuInfo {
    name: *const c_char,
    description: *const c_char,
    size: usize,
    pmu: c_int,
    kind: c_int,
    events: c_int,
    first_event: c_int,
    counters: [c_int; 3],
    /// Bit 0 says that the machine has it.
    flags: u32,
}

/// `pfm_event_info_t`.
#[repr(C)]
struct EventInfo {
    name: *const c_char,
    description: *const c_char,
    unused: [u64; 3],
    pmu: c_int,
    data_type: c_int,
    event: c_int,
    qualifiers: c_int,
    flags: [u32; 2],
}

/// `pfm_event_attr_info_t`.
#[repr(C)]
struct QualifierInfo {
    name: *const c_char,
    description: *const c_char,
    unused: [u64; 3],
    kind: c_int,
    rest: [u32; 5],
}

const _: () = assert!(size_of::<Encoding>() == 40 && size_of::<PmuInfo>() == 56);
const _: () = assert!(size_of::<EventInfo>() == 64 && size_of::<QualifierInfo>() == 64);

hodo_vendor::functions! {
    struct Library {
        initialize = c"pfm_initialize": fn() -> c_int;
        encode = c"pfm_get_os_event_encoding": fn(*const c_char, c_int, c_int, *mut Encoding) -> c_int;
        pmu_info = c"pfm_get_pmu_info": fn(c_int, *mut PmuInfo) -> c_int;
        event_info = c"pfm_get_event_info": fn(c_int, c_int, *mut EventInfo) -> c_int;
        qualifier_info = c"pfm_get_event_attr_info": fn(c_int, c_int, c_int, *mut QualifierInfo) -> c_int;
        next_event = c"pfm_get_event_next": fn(c_int) -> c_int;
        describe_error = c"pfm_strerror": fn(c_int) -> *const c_char;
    }
}

/// An event that libpfm4 knows on this machine.
pub struct Found {
    /// `pmu::EVENT:MASK`.
    pub name: String,
    pub description: String,
    /// Its type and its `config` words.
    pub attributes: Attributes,
    pub is_uncore: bool,
}

fn load() -> Result<Option<Library>> {
    if !cfg!(feature = "libpfm") {
        return Ok(None);
    }
    match Search::new("libpfm", [FILE]).named_by(VARIABLE).under(option_env!("HODO_LIBPFM_INSTALL")).open() {
        // SAFETY: the types are those of `perfmon/pfmlib.h`. Initializing a second time does nothing.
        Ok(library) => Ok(unsafe { Library::bind(library).ok().filter(|library| (library.initialize)() == 0) }),
        Err(missing @ Missing::Misnamed { .. }) => Err(Error::new(ErrorKind::Absent, missing.to_string())
            .cured_by(format!("set it to the path of {FILE} or to its prefix"))),
        Err(_) => Ok(None),
    }
}

fn library() -> Result<Option<&'static Library>> {
    static LIBRARY: OnceLock<Result<Option<Library>>> = OnceLock::new();
    LIBRARY.get_or_init(load).as_ref().map(Option::as_ref).map_err(Error::clone)
}

/// Copies one of the library's static strings.
fn text(pointer: *const c_char) -> String {
    // SAFETY: every caller got the pointer from the library, which never frees its names.
    unsafe { hodo_vendor::loader::text(pointer) }
}

/// Has a call fill one of the structures above.
fn ask<T>(call: impl FnOnce(*mut T) -> c_int) -> Option<T> {
    // SAFETY: they hold only numbers and raw pointers.
    let mut answer = unsafe { std::mem::zeroed() };
    (call(&raw mut answer) == 0).then_some(answer)
}

impl Library {
    fn pmu(&self, pmu: c_int) -> Option<PmuInfo> {
        // SAFETY: the library checks the number, and the structure has its layout.
        ask(|info| unsafe { (self.pmu_info)(pmu, info) })
    }

    fn event(&self, event: c_int) -> Option<EventInfo> {
        // SAFETY: as in `pmu`.
        ask(|info| unsafe { (self.event_info)(event, OS_NONE, info) })
    }

    fn masks(&self, event: &EventInfo) -> Vec<(String, String)> {
        // SAFETY: as in `pmu`.
        let qualifier = |at| ask(|info| unsafe { (self.qualifier_info)(event.event, at, OS_NONE, info) });
        let masks = (0..event.qualifiers).filter_map(qualifier).filter(|info: &QualifierInfo| info.kind == UNIT_MASK);
        masks.map(|mask| (text(mask.name), text(mask.description))).collect()
    }

    fn encode(&self, name: &str) -> std::result::Result<(Attributes, c_int), c_int> {
        // A comma would end the name unnoticed.
        let name = CString::new(name).ok().filter(|_| !name.contains(',')).ok_or(NOT_FOUND)?;
        // The library copies this much, and every release knows the fields up to `config2`.
        let mut room = Attributes { size: 72, ..Attributes::default() };
        let mut encoding = Encoding { attributes: &raw mut room, whole_name: 0, size: 0, event: 0, unused: [0; 3] };
        // SAFETY: the name is a C string, and the structure has the library's layout.
        match unsafe { (self.encode)(name.as_ptr(), USER_MODE, OS_PERF_EVENT, &raw mut encoding) } {
            0 => {
                let Attributes { kind, config, config1, config2, .. } = room;
                Ok((Attributes { kind, config, config1, config2, ..Attributes::default() }, encoding.event))
            }
            error => Err(error),
        }
    }
}

pub fn find(name: &str) -> Result<Option<Found>> {
    if name.is_empty() {
        return Ok(None);
    }
    let Some(library) = library()? else { return Ok(None) };
    let (attributes, event) = match library.encode(name) {
        Ok(encoded) => encoded,
        Err(NOT_FOUND | NOT_SUPPORTED | INVALID) => return Ok(None),
        Err(error) => {
            // SAFETY: it takes any number.
            let reason = text(unsafe { (library.describe_error)(error) });
            return Err(Error::new(ErrorKind::Unknown, format!("libpfm4 rejects `{}`: {reason}", printable(name))));
        }
    };
    let found = library.event(event).and_then(|event| {
        let pmu = library.pmu(event.pmu)?;
        let unprefixed = name.split_once("::").map_or(name, |(_, rest)| rest);
        let masks = unprefixed.find([':', '.']).map_or("", |at| &unprefixed[at..]).to_ascii_uppercase();
        let name = format!("{}::{}{masks}", text(pmu.name), text(event.name));
        Some(Found { name, description: text(event.description), attributes, is_uncore: pmu.kind == PMU_UNCORE })
    });
    Ok(found)
}

/// The names and descriptions of the core or the uncore events: each with every one of its masks.
pub fn list(uncore: bool) -> Vec<(String, String)> {
    let Ok(Some(library)) = library() else { return Vec::new() };
    let kind = if uncore { PMU_UNCORE } else { PMU_CORE };
    let mut names = Vec::new();
    for pmu in (0..MOST_PMUS).filter_map(|pmu| library.pmu(pmu)).filter(|pmu| pmu.flags & 1 != 0 && pmu.kind == kind) {
        // SAFETY: it takes any number, and gives -1 after the last event.
        let next = |event: &EventInfo| library.event(unsafe { (library.next_event)(event.event) });
        for event in std::iter::successors(library.event(pmu.first_event), next) {
            let (name, description) = (format!("{}::{}", text(pmu.name), text(event.name)), text(event.description));
            let masks = library.masks(&event);
            if masks.is_empty() || library.encode(&name).is_ok() {
                names.push((name.clone(), description.clone()));
            }
            names.extend(
                masks.iter().map(|(mask, detail)| (format!("{name}:{mask}"), format!("{description}: {detail}"))),
            );
        }
    }
    names
}
