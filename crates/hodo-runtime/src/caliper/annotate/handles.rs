//! `cali::Annotation` and `cali::ScopeAnnotation` as C sees them, in `wrapAnnotation.h` and `wrapScopeAnnotation.h`.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::mem::MaybeUninit;

use hodo_record::{KeepErrno, Value};

use super::interned::Interned;
use super::regions::{hodo_cali_begin_region, hodo_cali_ext_end_innermost_region};
use super::values::{begin_named, end_named, set_named};
use super::variant::Typed;
use crate::c_string::CText;

/// The caller's struct. It owns nothing, so copies of it are harmless.
#[repr(C)]
struct Handle {
    /// Nothing once it has been deleted or ended.
    name: Option<&'static Interned>,
    properties: u32,
}

type Place<'a> = Option<&'a mut MaybeUninit<Handle>>;

fn with(handle: Option<&Handle>, change: fn(&[u8], u32, Typed<'_>), value: Typed<'_>) {
    if let Some(Handle { name: Some(name), properties }) = handle {
        change(name.bytes(), *properties, value);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_new(name: CText, place: Place<'_>) -> Option<&mut Handle> {
    hodo_cali_Annotation_new_with_properties(name, 0, place)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_new_with_properties(
    name: CText,
    properties: u32,
    place: Place<'_>,
) -> Option<&mut Handle> {
    let _errno = KeepErrno::new();
    Some(place?.write(Handle { name: Some(Interned::of(name.bytes())), properties }))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_delete(handle: Option<&mut Handle>) {
    if let Some(handle) = handle {
        handle.name = None;
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_begin_int(handle: Option<&Handle>, value: c_int) {
    with(handle, begin_named, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_begin_string(handle: Option<&Handle>, value: CText) {
    with(handle, begin_named, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_set_int(handle: Option<&Handle>, value: c_int) {
    with(handle, set_named, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_set_string(handle: Option<&Handle>, value: CText) {
    with(handle, set_named, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_Annotation_end(handle: Option<&Handle>) {
    if let Some(name) = handle.and_then(|handle| handle.name) {
        end_named(name.bytes());
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ScopeAnnotation_begin(name: CText, place: Place<'_>) -> Option<&mut Handle> {
    hodo_cali_Annotation_new(name, place).inspect(|_| hodo_cali_begin_region(name))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ScopeAnnotation_end(handle: Option<&mut Handle>) {
    if handle.and_then(|handle| handle.name.take()).is_some() {
        hodo_cali_ext_end_innermost_region();
    }
}
