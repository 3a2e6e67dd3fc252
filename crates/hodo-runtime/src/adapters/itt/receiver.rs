//! The collector's side. A client makes domains and strings itself until it has called here, so those of both have
//! Intel's layout.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::sync::atomic::Ordering::{Acquire, Release};

use hodo_format::adapters::ITT;
use hodo_record::{Attribute, KeepErrno, Shield, ranges};

use super::*;
use crate::adapters::door::Door;
use crate::adapters::forward::terminated;
use crate::adapters::memo::Memo;
use crate::adapters::ranges::{Kind, attribute};
use crate::adapters::{not_measured, symbols};
use crate::c_string::CText;

/// Up to this build, [`Function`] had another layout.
const LAST_OLD_BUILD: c_ulong = 20_101_001;

static DOOR: Door = Door::new(&ITT);
static DOMAINS: Memo<usize, CString> = Memo::new();
static STRINGS: Memo<usize, CString> = Memo::new();
/// An event is an `int`, so it cannot be an address.
static EVENT_NUMBERS: Memo<usize, CString> = Memo::new();
static EVENT_NAMES: Memo<CString> = Memo::new();

pub fn start() -> Result<(), String> {
    DOOR.open()
}

/// Each binary that has the static client calls it once, with its lock held.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo___itt_api_init(global: *const Global, _groups: c_int) {
    let _shield = Shield::raise();
    let is_admitted = DOOR.admits();
    // SAFETY: the client passes its structure, which starts with the magic bytes and the version in every release.
    let Some(global) = (unsafe { global.as_ref() }) else { return };
    if global.magic != MAGIC || global.build <= LAST_OLD_BUILD {
        let warning = not_measured(&ITT, &format!("a client has the unknown build {}", global.build));
        return is_admitted.then_some(warning).into_iter().for_each(hodo_record::warn);
    }
    // SAFETY: the list ends with an entry that has no name.
    let functions = (0..).map(|index| unsafe { &*global.functions.add(index) }).take_while(|it| !it.name.is_null());
    for function in functions {
        // SAFETY: names are terminated.
        let ours = is_admitted.then(|| find(unsafe { CStr::from_ptr(function.name) })).flatten();
        function.slot.inspect(|slot| slot.store(ours.map_or(function.fallback, |it| it as usize), Release));
    }
}

fn find(name: &CStr) -> Option<*const ()> {
    Some(match name.to_bytes().strip_prefix(b"__itt_")? {
        b"domain_create" => create_domain as _,
        b"string_handle_create" => create_string as _,
        b"thread_set_name" => name_thread as _,
        b"task_begin" => begin_task as _,
        b"task_begin_fn" => begin_function as _,
        b"task_end" => end_task as _,
        b"task_begin_overlapped" => start_range::<{ Kind::IttTask as u64 }> as _,
        b"task_end_overlapped" => end_range::<{ Kind::IttTask as u64 }> as _,
        b"region_begin" => start_range::<{ Kind::IttRegion as u64 }> as _,
        b"region_end" => end_range::<{ Kind::IttRegion as u64 }> as _,
        b"frame_begin_v3" => begin_frame as _,
        b"frame_end_v3" => end_frame as _,
        b"event_create" => create_event as _,
        b"event_start" => start_event as _,
        b"event_end" => end_event as _,
        b"marker" => mark as _,
        b"task_begin_ex" | b"task_begin_fn_ex" | b"task_begin_overlapped_ex" | b"marker_ex" => refuse_times as _,
        _ => return None,
    })
}

extern "C" fn refuse_times() {
    let _errno = KeepErrno::new();
    hodo_record::warn("ITT's tasks and markers with the program's own timestamps were not recorded".into());
}

extern "C" fn create_domain(name: CText) -> usize {
    let _errno = KeepErrno::new();
    if name.is_null() { 0 } else { *DOMAINS.get_by(name.as_c_str(), |copy| leak(Domain::new(copy.as_ptr()))) }
}

extern "C" fn create_string(name: CText) -> usize {
    let _errno = KeepErrno::new();
    if name.is_null() { 0 } else { *STRINGS.get_by(name.as_c_str(), |copy| leak(Named::new(copy.as_ptr()))) }
}

extern "C" fn name_thread(name: CText) {
    let _errno = KeepErrno::new();
    name.to_option().into_iter().for_each(|name| hodo_record::name_thread(None, name));
}

#[inline(always)]
fn text(named: Option<&Named>) -> CText {
    // SAFETY: the name of a domain or a string is null or terminated, and stays.
    unsafe { CText::new(named.map_or(c"(unnamed)".as_ptr(), |named| named.name)) }
}

#[inline(always)]
fn attribute_of(domain: Option<&Domain>) -> Option<&'static Attribute> {
    #[cold]
    fn define(named: &Named) -> Option<&'static Attribute> {
        let _errno = KeepErrno::new();
        let found = attribute(&ITT, &text(Some(named)).to_text())?;
        named.extra.store(std::ptr::from_ref(found).cast_mut().cast(), Release);
        Some(found)
    }
    let named = &domain?.named;
    // SAFETY: the client leaves the field null, and only the above stores into it.
    unsafe { named.extra.load(Acquire).cast::<Attribute>().as_ref() }.or_else(|| define(named))
}

extern "C" fn begin_task(domain: Option<&Domain>, _: Id, _parent: Id, name: Option<&Named>) {
    if let Some(attribute) = attribute_of(domain) {
        ranges::push(attribute, text(name));
    }
}

extern "C" fn begin_function(domain: Option<&Domain>, _: Id, _parent: Id, address: usize) {
    static NAMES: Memo<String> = Memo::new();
    let _errno = KeepErrno::new();
    let name = NAMES.get(address, || {
        let (start, path) = symbols::object_at(address).unwrap_or_default();
        format!("{}+{:#x}", path.rsplit('/').next().unwrap_or_default(), address - start)
    });
    attribute_of(domain).and_then(|attribute| ranges::push(attribute, name.as_bytes()));
}

extern "C" fn end_task(domain: Option<&Domain>) {
    if let Some(attribute) = attribute_of(domain) {
        ranges::pop(attribute);
    }
}

extern "C" fn mark(domain: Option<&Domain>, _: Id, name: Option<&Named>, _scope: c_int) {
    attribute_of(domain).inspect(|attribute| ranges::mark(attribute, text(name)));
}

fn key(kind: u64, attribute: &Attribute, Id([a, b, c]): Id) -> ranges::Key {
    [kind, attribute.id.into(), a, b, c]
}

extern "C" fn start_range<const KIND: u64>(domain: Option<&Domain>, id: Id, _parent: Id, name: Option<&Named>) {
    attribute_of(domain).inspect(|attribute| ranges::start(attribute, text(name), key(KIND, attribute, id)));
}

extern "C" fn end_range<const KIND: u64>(domain: Option<&Domain>, id: Id) {
    attribute_of(domain).inspect(|attribute| ranges::end(key(KIND, attribute, id)));
}

/// A frame has the name of its domain. A further begin before its end means nothing.
extern "C" fn begin_frame(domain: Option<&Domain>, id: Option<&Id>) {
    let Some(attribute) = attribute_of(domain) else { return };
    let key = key(Kind::IttFrame as u64, attribute, id.copied().unwrap_or_default());
    if !ranges::has_started(key) {
        ranges::start(attribute, text(domain.map(|domain| &domain.named)), key);
    }
}

extern "C" fn end_frame(domain: Option<&Domain>, id: Option<&Id>) {
    end_range::<{ Kind::IttFrame as u64 }>(domain, id.copied().unwrap_or_default());
}

unsafe extern "C" fn create_event(name: *const u8, length: c_int) -> c_int {
    static LATEST: AtomicUsize = AtomicUsize::new(0);
    let _errno = KeepErrno::new();
    // SAFETY: the program passes a name of that length.
    let name = terminated(unsafe { crate::native::counted(name, length.max(0) as usize) });
    *EVENT_NUMBERS.get_by(name.as_c_str(), |name| {
        let number = LATEST.fetch_add(1, Release) + 1;
        EVENT_NAMES.get(number, || name.clone());
        number
    }) as c_int
}

/// An event ends on the thread that started it, if at all: ITT lets one without an end stand for an instant.
fn event_key(event: c_int) -> ranges::Key {
    // SAFETY: it takes no argument, and cannot fail.
    [Kind::IttEvent as u64, event as u64, unsafe { libc::pthread_self() }, 0, 0]
}

extern "C" fn start_event(event: c_int) -> c_int {
    let _errno = KeepErrno::new();
    let name = EVENT_NAMES.get(event as usize, || c"(unnamed)".into());
    attribute(&ITT, "").inspect(|attribute| ranges::start_or_mark(attribute, name.to_bytes(), event_key(event)));
    0
}

extern "C" fn end_event(event: c_int) -> c_int {
    ranges::end(event_key(event));
    0
}
