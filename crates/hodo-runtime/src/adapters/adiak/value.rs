//! Adiak's values, with the types and spellings that Caliper gives them.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_format::record::Kind;
use hodo_query::Value;

use super::library::Library;
use crate::c_string::CText;

// The members of `adiak_type_t`.
const LONG: c_int = 1;
const ULONG: c_int = 2;
const INT: c_int = 3;
const UINT: c_int = 4;
const DOUBLE: c_int = 5;
const DATE: c_int = 6;
const TIMEVAL: c_int = 7;
const VERSION: c_int = 8;
const PATH: c_int = 11;
const RANGE: c_int = 12;
const SET: c_int = 13;
const LIST: c_int = 14;
const TUPLE: c_int = 15;
const LONGLONG: c_int = 16;
const ULONGLONG: c_int = 17;
const JSON: c_int = 18;

/// The start of `adiak_datatype_t`.
#[repr(C)]
pub struct Type {
    code: c_int,
    _scale: c_int,
    elements: c_int,
    subtype_count: c_int,
    subtypes: *const *const Type,
    /// Only where the library has `adiak_get_subval`.
    is_reference: c_int,
}

/// `adiak_value_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub union Union {
    long: i64,
    int: c_int,
    double: f64,
    text: CText,
    time: *const libc::timeval,
    items: *const Union,
}

/// Nothing for a type that is not known.
///
/// # Safety
/// The value and its type come from this library.
pub unsafe fn read(library: &Library, value: &Union, kind: *const Type) -> Option<Value> {
    // SAFETY: the type says which member is set, and how many items it has.
    unsafe {
        let join = |open: &str, separator: &str, close: &str| {
            let items = (0..).map_while(|index| item(library, value, kind, index));
            let texts = items.map(|(item, kind)| match read(library, &item, kind)? {
                Value::Double(number) if number.fract() == 0.0 && number.abs() < 1e15 => Some(number.to_string()),
                other => Some(other.to_string()),
            });
            Some([open, &texts.collect::<Option<Vec<_>>>()?.join(separator), close].concat().as_str().into())
        };
        match (*kind).code {
            LONG | LONGLONG => Some(Value::Int(value.long)),
            ULONG | ULONGLONG | DATE => Some(Value::UInt(value.long.cast_unsigned())),
            INT => Some(Value::Int(value.int.into())),
            UINT => Some(Value::UInt(value.int.cast_unsigned().into())),
            DOUBLE => Some(Value::Double(value.double)),
            TIMEVAL => value.time.as_ref().map(|time| Value::Double(time.tv_sec as f64 + time.tv_usec as f64 / 1e6)),
            VERSION..=PATH | JSON => Some(value.text.to_text().as_str().into()),
            RANGE => join("", "-", ""),
            SET => join("[", ",", "]"),
            LIST => join("{", ",", "}"),
            TUPLE => join("(", ",", ")"),
            _ => None,
        }
    }
}

/// # Safety
/// As for [`read`], and the value is a container.
unsafe fn item(library: &Library, value: &Union, kind: *const Type, index: c_int) -> Option<(Union, *const Type)> {
    let (mut item, mut item_kind) = (Union { long: 0 }, std::ptr::null());
    // SAFETY: the caller's promise. A tuple has a type for each item, and the other containers one for all.
    unsafe {
        if let Some(get) = library.get_subval {
            return (get(kind, value, index, &mut item_kind, &mut item) == 0).then_some((item, item_kind));
        }
        let (code, elements, subtypes) = ((*kind).code, (*kind).elements, (*kind).subtypes);
        let subtype = if code == TUPLE { index as usize } else { 0 };
        (index < elements).then(|| (*value.items.add(index as usize), *subtypes.add(subtype)))
    }
}

/// Whether some of such a value lies in the program's own memory.
///
/// # Safety
/// The type comes from this library.
pub unsafe fn is_borrowed(library: &Library, kind: *const Type) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let mut subtypes = (0..(*kind).subtype_count as usize).map(|index| *(*kind).subtypes.add(index));
        library.get_subval.is_some() && ((*kind).is_reference != 0 || subtypes.any(|kind| is_borrowed(library, kind)))
    }
}

/// A value as the recorder keeps it.
pub fn encode(value: &Value) -> (Kind, Vec<u8>) {
    match value {
        Value::Int(number) => (Kind::Int, number.to_le_bytes().into()),
        Value::UInt(number) => (Kind::Uint, number.to_le_bytes().into()),
        Value::Double(number) => (Kind::Float, number.to_le_bytes().into()),
        other => (Kind::Text, other.to_string().into()),
    }
}
