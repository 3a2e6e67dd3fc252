//! Giving values to attributes, by id and by name.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_format::record::Kind;
use hodo_format::record::property::{GLOBAL, SKIP_EVENTS, UNALIGNED};
use hodo_record::Value;

use super::attributes::{self, known};
use super::interned::Interned;
use super::types;
use super::variant::{Typed, Variant};
use super::variant_functions::hodo_cali_make_variant;
use super::{Id, call, change};
use crate::c_string::CText;

const METADATA: u32 = GLOBAL | UNALIGNED | SKIP_EVENTS;

fn begin(id: Id, value: Typed<'_>) {
    call(|| change::begin(known(id)?, value));
}

fn set(id: Id, value: Typed<'_>) {
    call(|| change::set(known(id)?, value));
}

/// `properties` are those that the attribute gets if it is new.
pub fn begin_named(name: &[u8], properties: u32, value: Typed<'_>) {
    call(|| change::begin(attributes::obtain(Interned::of(name), value.kind(), properties)?, value));
}

pub fn set_named(name: &[u8], properties: u32, value: Typed<'_>) {
    call(|| change::set(attributes::obtain(Interned::of(name), value.kind(), properties)?, value));
}

pub fn end_named(name: &[u8]) {
    call(|| {
        let name = Interned::of(name);
        let Some(attribute) = attributes::find(name) else {
            let text = || format!("{:?} ended without a begin; that end was ignored", name.to_text());
            hodo_record::warn_if_measuring(text);
            return None;
        };
        change::end(attribute, None)
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin(id: Id) {
    begin(id, Typed::TRUE);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_int(id: Id, value: c_int) {
    begin(id, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_double(id: Id, value: f64) {
    begin(id, Typed::float(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_string(id: Id, value: CText) {
    begin(id, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_begin(id: Id, value: Variant) {
    call(|| change::begin(known(id)?, value.typed()?));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_int(id: Id, value: c_int) {
    set(id, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_double(id: Id, value: f64) {
    set(id, Typed::float(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_string(id: Id, value: CText) {
    set(id, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_set(id: Id, value: Variant) {
    call(|| change::set(known(id)?, value.typed()?));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_set(id: Id, data: *const u8, size: usize) {
    call(|| {
        let attribute = known(id)?;
        // SAFETY: the header asks for `size` bytes.
        let value = unsafe { hodo_cali_make_variant(types::number(attribute.definition.kind), data, size) };
        change::set(attribute, value.typed()?)
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_end(id: Id) {
    call(|| change::end(known(id)?, None));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_byname(name: CText) {
    begin_named(name.bytes(), 0, Typed::TRUE);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_int_byname(name: CText, value: c_int) {
    begin_named(name.bytes(), 0, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_double_byname(name: CText, value: f64) {
    begin_named(name.bytes(), 0, Typed::float(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_string_byname(name: CText, value: CText) {
    begin_named(name.bytes(), 0, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_int_byname(name: CText, value: c_int) {
    set_named(name.bytes(), UNALIGNED, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_double_byname(name: CText, value: f64) {
    set_named(name.bytes(), UNALIGNED, Typed::float(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_string_byname(name: CText, value: CText) {
    set_named(name.bytes(), UNALIGNED, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_end_byname(name: CText) {
    end_named(name.bytes());
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_global_int_byname(name: CText, value: c_int) {
    set_named(name.bytes(), METADATA, Typed::int(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_global_double_byname(name: CText, value: f64) {
    set_named(name.bytes(), METADATA, Typed::float(value));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_global_string_byname(name: CText, value: CText) {
    set_named(name.bytes(), METADATA, Typed::text(value.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_set_global_uint_byname(name: CText, value: u64) {
    set_named(name.bytes(), METADATA, Typed::word(Kind::Uint, value));
}
