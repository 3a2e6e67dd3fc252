//! Asking what the attributes hold now.
#![allow(unsafe_code)]

use std::ffi::c_char;

use hodo_format::record::Kind;

use super::interned::Interned;
use super::variant::Variant;
use super::{INVALID_ID, Id, attributes, call};

/// The calling thread's innermost value of the attribute, or an empty variant.
pub fn current_value(id: Id) -> Variant {
    let read = || {
        let attribute = attributes::get(id)?;
        hodo_record::top_value(attribute, |value| Variant::lasting(attribute.definition.kind, value))
    };
    call(read).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_get(id: Id) -> Variant {
    current_value(id)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_get_current_region_or(fallback: *const c_char) -> *const c_char {
    let read = || {
        hodo_record::innermost(|attribute, value| {
            (attribute.definition.kind == Kind::Text).then(|| Interned::of(value).as_c_string())
        })?
    };
    call(read).unwrap_or(fallback)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_innermost_attribute() -> Id {
    call(|| hodo_record::innermost(|attribute, _| attribute.id.into())).unwrap_or(INVALID_ID)
}
