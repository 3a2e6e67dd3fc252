//! Making and finding attributes.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};

use hodo_format::record::property::{AGGREGATABLE, AS_VALUE, GLOBAL, SCOPE_MASK, SCOPE_PROCESS, UNALIGNED};
use hodo_format::record::{self, Entry, Kind};
use hodo_record::{Attribute, Value};

use super::builtin::{Builtin, CLASS_AGGREGATABLE, CLASS_ITERATION};
use super::interned::Interned;
use super::types::{self, TypeNumber};
use super::variant::{self, Typed, Variant};
use super::{INVALID_ID, Id, call, hooks};
use crate::c_string::CText;

/// The attribute with this id, if there is one.
#[inline]
pub fn get(id: Id) -> Option<&'static Attribute> {
    Attribute::get(id.try_into().ok()?)
}

/// The same, for an annotation: if there is none, a measured program is told.
#[inline]
pub fn known(id: Id) -> Option<&'static Attribute> {
    let attribute = get(id);
    if attribute.is_none() {
        hodo_record::warn_if_measuring(|| "an annotation was ignored: its attribute id is invalid".into());
    }
    attribute
}

pub fn find(name: &Interned) -> Option<&'static Attribute> {
    name.attribute.get_or(|| Builtin::named(name.bytes()).or_else(|| hodo_record::find(&name.to_text())))
}

/// The attribute of this name. The other arguments matter only if it is new.
#[inline]
pub fn obtain(name: &Interned, kind: Kind, properties: u32) -> Option<&'static Attribute> {
    name.attribute.get_or(|| create(name.to_text(), kind, properties, Vec::new()))
}

#[cold]
fn create(name: String, kind: Kind, requested: u32, metadata: Vec<Entry>) -> Option<&'static Attribute> {
    let mut properties = hooks::properties(&name, requested);
    if properties & GLOBAL != 0 {
        properties = properties & !SCOPE_MASK | SCOPE_PROCESS | UNALIGNED;
    }
    if !metadata.is_empty() && metadata.contains(&member_of(&CLASS_AGGREGATABLE)?) {
        properties |= AGGREGATABLE;
    }
    Builtin::named(name.as_bytes())
        .or_else(|| hodo_record::define(record::Attribute { name, kind, properties, metadata }))
}

/// The metadata that puts an attribute in a class.
fn member_of(class: &Builtin) -> Option<Entry> {
    Some(Entry { attribute: class.get()?.id, value: Typed::TRUE.bytes().into() })
}

/// The attribute that numbers the iterations of a loop.
pub fn iteration(loop_name: &[u8]) -> Option<&'static Attribute> {
    let name = Interned::of(loop_name);
    let class = || Some(vec![member_of(&CLASS_ITERATION)?]);
    name.iteration.get_or(|| create(format!("iteration#{}", name.to_text()), Kind::Int, AS_VALUE, class()?))
}

/// A description that serves only to show values of this kind.
pub fn unnamed(kind: Kind) -> record::Attribute {
    record::Attribute::new("", kind, 0)
}

pub fn id_of(attribute: Option<&Attribute>) -> Id {
    attribute.map_or(INVALID_ID, |attribute| attribute.id.into())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_create_attribute(name: CText, number: TypeNumber, properties: u32) -> Id {
    id_of(call(|| obtain(Interned::of(name.bytes()), types::kind(number)?, properties)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_create_attribute_with_metadata(
    name: CText,
    number: TypeNumber,
    properties: u32,
    count: c_int,
    ids: *const Id,
    values: *const Variant,
) -> Id {
    // SAFETY: the header asks for two arrays of `count` items.
    let metadata = || unsafe { variant::entries(count, ids, values) };
    id_of(call(|| create(name.to_text(), types::kind(number)?, properties, metadata())))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_loop_iteration_attribute(name: CText) -> Id {
    id_of(call(|| iteration(name.bytes())))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_find_attribute(name: CText) -> Id {
    id_of(call(|| find(Interned::of(name.bytes()))))
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_attribute_name(id: Id) -> *const c_char {
    call(|| Some(Interned::of(get(id)?.definition.name.as_bytes()).as_c_string())).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_attribute_type(id: Id) -> TypeNumber {
    call(|| Some(types::number(get(id)?.definition.kind))).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_attribute_properties(id: Id) -> u32 {
    call(|| Some(get(id)?.definition.properties)).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_attribute_metadata(id: Id, key: Id) -> Variant {
    let find = || {
        let key = get(key)?;
        let entry = get(id)?.definition.metadata.iter().rfind(|entry| entry.attribute == key.id)?;
        Some(Variant::lasting(key.definition.kind, &entry.value))
    };
    call(find).unwrap_or_default()
}
