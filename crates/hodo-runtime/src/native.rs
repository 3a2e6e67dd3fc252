//! The functions of `<hodo.h>`, which describes them.
#![allow(unsafe_code)]

use std::ffi::c_char;

use hodo_format::record::{Attribute, Kind, property};
use hodo_record::{KeepErrno, Scope, Value};

use crate::c_string::CText;

#[unsafe(no_mangle)]
extern "C" fn hodo_begin(name: CText) {
    hodo_record::begin_region(name);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_end(name: CText) {
    hodo_record::end_region(name);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_begin_scope(name: CText) -> Scope {
    hodo_record::begin_region(name)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_begin_scope_n(name: *const u8, length: usize) -> Scope {
    // SAFETY: the header asks for it.
    hodo_record::begin_region(unsafe { counted(name, length) })
}

#[unsafe(no_mangle)]
extern "C" fn hodo_end_scope(scope: Scope) {
    hodo_record::end_scope(scope);
}

/// # Safety
/// `start` must be null or point to `length` bytes.
pub unsafe fn counted<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_begin_n(name: *const u8, length: usize) {
    // SAFETY: the header asks for it.
    hodo_record::begin_region(unsafe { counted(name, length) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_end_n(name: *const u8, length: usize) {
    // SAFETY: the header asks for it.
    hodo_record::end_region(unsafe { counted(name, length) });
}

pub fn set_metadata(name: CText, kind: Kind, value: &[u8]) {
    let _errno = KeepErrno::new();
    let properties = property::GLOBAL | property::SKIP_EVENTS | property::SCOPE_PROCESS;
    let wanted = Attribute::new(name.to_text(), kind, properties);
    let Some(attribute) = hodo_record::define(wanted.clone()) else { return };
    let known = &attribute.definition;
    match known.kind {
        _ if known.properties & property::GLOBAL == 0 => {
            hodo_record::warn(format!("metadata {:?} was ignored: annotations use that name", known.name));
        }
        first if first == kind => hodo_record::set(attribute, value),
        Kind::Text => hodo_record::set(attribute, wanted.display(value).as_bytes()),
        _ => hodo_record::warn(format!("a value of metadata {:?} was ignored: its first had another type", known.name)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_set_metadata(name: CText, value: CText) {
    set_metadata(name, Kind::Text, value.bytes());
}

#[unsafe(no_mangle)]
extern "C" fn hodo_set_metadata_int(name: CText, value: i64) {
    set_metadata(name, Kind::Int, &value.to_le_bytes());
}

#[unsafe(no_mangle)]
extern "C" fn hodo_set_metadata_double(name: CText, value: f64) {
    set_metadata(name, Kind::Float, &value.to_le_bytes());
}

#[unsafe(no_mangle)]
extern "C" fn hodo_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
