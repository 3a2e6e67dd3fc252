//! Caliper's numbers and names for types and properties.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};

use hodo_format::record::Kind;
use hodo_format::record::property::{
    AGGREGATABLE, AS_VALUE, GLOBAL, HIDDEN, NESTED, SCOPE_MASK, SCOPE_PROCESS, SCOPE_THREAD, SKIP_EVENTS, UNALIGNED,
};
use hodo_record::Value;

use crate::c_string::CText;

/// `cali_attr_type`.
pub type TypeNumber = u32;

/// The bits of an annotation level, from 0 to 7.
pub const fn level(level: u32) -> u32 {
    level << 16
}

/// In the order of their numbers.
const TYPES: [(&CStr, Option<Kind>); 10] = [
    (c"inv", None),
    (c"usr", Some(Kind::Bytes)),
    (c"int", Some(Kind::Int)),
    (c"uint", Some(Kind::Uint)),
    (c"string", Some(Kind::Text)),
    (c"addr", Some(Kind::Address)),
    (c"double", Some(Kind::Float)),
    (c"bool", Some(Kind::Bool)),
    (c"type", Some(Kind::Type)),
    (c"ptr", Some(Kind::Pointer)),
];

pub fn kind(number: TypeNumber) -> Option<Kind> {
    TYPES.get(number as usize)?.1
}

#[inline]
pub fn number(kind: Kind) -> TypeNumber {
    TYPES.iter().position(|(_, known)| *known == Some(kind)).unwrap_or(0) as TypeNumber
}

pub fn name(number: TypeNumber) -> &'static CStr {
    TYPES.get(number as usize).unwrap_or(&TYPES[0]).0
}

/// Each property's name, the bits that it concerns, and what they are when it holds.
fn properties() -> impl Iterator<Item = (String, u32, u32)> {
    let flag = |name, bit| (name, bit, bit);
    let named = [
        flag("default", 0),
        flag("asvalue", AS_VALUE),
        flag("nomerge", 2),
        ("process_scope", SCOPE_MASK, SCOPE_PROCESS),
        ("thread_scope", SCOPE_MASK, SCOPE_THREAD),
        ("task_scope", SCOPE_MASK, 24),
        flag("skip_events", SKIP_EVENTS),
        flag("hidden", HIDDEN),
        flag("nested", NESTED),
        flag("global", GLOBAL),
        flag("unaligned", UNALIGNED),
        flag("aggregatable", AGGREGATABLE),
    ];
    let levels = (0..=7).map(|number| (format!("level_{number}"), level(7), level(number)));
    named.into_iter().map(|(name, mask, bits)| (name.to_owned(), mask, bits)).chain(levels)
}

/// The properties that a list such as `nested:process_scope` names.
pub fn parse_properties(list: &str) -> u32 {
    let words = || list.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    properties().filter(|(name, ..)| words().any(|word| word == name)).fold(0, |all, (.., bits)| all | bits)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_type2string(number: TypeNumber) -> *const c_char {
    name(number).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_string2type(name: CText) -> TypeNumber {
    TYPES.iter().position(|(known, _)| known.to_bytes() == name.bytes()).unwrap_or(0) as TypeNumber
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_string2prop(list: CText) -> u32 {
    let _errno = hodo_record::KeepErrno::new();
    parse_properties(&list.to_text())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_prop2string(wanted: u32, buffer: *mut u8, capacity: usize) -> c_int {
    let _errno = hodo_record::KeepErrno::new();
    let names: Vec<_> = properties().filter(|(_, mask, bits)| wanted & mask == *bits).map(|(name, ..)| name).collect();
    let text = names.join(":") + "\0";
    if buffer.is_null() || text.len() > capacity {
        return -1;
    }
    // SAFETY: the header asks for `capacity` writable bytes.
    unsafe { buffer.copy_from_nonoverlapping(text.as_ptr(), text.len()) };
    text.len() as c_int - 1
}
