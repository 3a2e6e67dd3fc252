//! The functions of `<caliper/common/cali_variant.h>`. They need no configuration, and so do not read it.
#![allow(unsafe_code)]

use std::cmp::Ordering;
use std::ffi::{c_int, c_void};
use std::ptr;

use hodo_format::record::Kind;
use hodo_record::Value;

use super::types::{self, TypeNumber};
use super::variant::{Typed, Variant};
use super::varint;
use crate::c_string::CText;

/// # Safety
/// `data` must be null or point to `size` bytes. For a number, a `size` that no such number has means its usual one.
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn hodo_cali_make_variant(number: TypeNumber, data: *const u8, size: usize) -> Variant {
    // SAFETY: the caller's promise; each arm below reads no more than it covers.
    let first = |length| unsafe { std::slice::from_raw_parts(data, length) };
    let widened = |length: usize| first(length).iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let Some(kind) = types::kind(number) else { return Variant::default() };
    let word = match (kind, size) {
        (Kind::Pointer, _) => data.expose_provenance() as u64,
        (Kind::Text | Kind::Bytes, _) => {
            return Variant::borrowing(kind, if data.is_null() { c"".to_bytes() } else { first(size) });
        }
        _ if data.is_null() => return Variant::default(),
        (Kind::Bool, _) => widened(1),
        (Kind::Type, _) => widened(4),
        (Kind::Float, 4) => f64::from(f32::from_bits(widened(4) as u32)).to_bits(),
        (Kind::Int, 1 | 2 | 4) => {
            let spare = 64 - 8 * size;
            ((widened(size) << spare).cast_signed() >> spare).cast_unsigned()
        }
        (_, 1 | 2 | 4) => widened(size),
        _ => widened(8),
    };
    Variant::word(kind, word)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_empty_variant() -> Variant {
    Variant::default()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_bool(value: bool) -> Variant {
    Variant::word(Kind::Bool, value.into())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_int(value: c_int) -> Variant {
    hodo_cali_make_variant_from_int64(value.into())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_int64(value: i64) -> Variant {
    Variant::word(Kind::Int, value.cast_unsigned())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_uint(value: u64) -> Variant {
    Variant::word(Kind::Uint, value)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_double(value: f64) -> Variant {
    Variant::word(Kind::Float, value.to_bits())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_string(value: CText) -> Variant {
    Variant::borrowing(Kind::Text, value.bytes())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_type(value: TypeNumber) -> Variant {
    Variant::word(Kind::Type, value.into())
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_make_variant_from_ptr(value: *mut c_void) -> Variant {
    Variant::word(Kind::Pointer, value.expose_provenance() as u64)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_is_empty(variant: Variant) -> bool {
    variant.head == 0
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_get_type(variant: Variant) -> TypeNumber {
    variant.type_number()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_get_size(variant: Variant) -> usize {
    variant.typed().map_or(0, |typed| match typed.kind() {
        Kind::Bool => size_of::<bool>(),
        Kind::Type => size_of::<TypeNumber>(),
        _ => typed.bytes().len(),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_get_data(variant: Option<&Variant>) -> *const c_void {
    match variant.and_then(|variant| Some((types::kind(variant.type_number())?, &variant.word))) {
        Some((Kind::Text | Kind::Bytes | Kind::Pointer, word)) => ptr::with_exposed_provenance(*word as usize),
        Some((_, word)) => ptr::from_ref(word).cast(),
        None => ptr::null(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_get_ptr(variant: Variant) -> *const c_void {
    match types::kind(variant.type_number()) {
        Some(Kind::Pointer) => hodo_cali_variant_get_data(Some(&variant)),
        _ => ptr::null(),
    }
}

/// The result or zero, and through `ok` which of them it is.
fn answer<T: Default>(result: Option<T>, ok: Option<&mut bool>) -> T {
    if let Some(ok) = ok {
        *ok = result.is_some();
    }
    result.unwrap_or_default()
}

fn whole<T: TryFrom<i128>>(variant: Variant, wanted: impl Fn(Kind) -> bool) -> Option<T> {
    variant.typed().filter(|typed| wanted(typed.kind()))?.to_whole()?.try_into().ok()
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_to_int(variant: Variant, ok: Option<&mut bool>) -> c_int {
    answer(whole(variant, |_| true), ok)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_to_int64(variant: Variant, ok: Option<&mut bool>) -> i64 {
    answer(whole(variant, |_| true), ok)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_to_uint(variant: Variant, ok: Option<&mut bool>) -> u64 {
    answer(whole(variant, |_| true), ok)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_to_double(variant: Variant, ok: Option<&mut bool>) -> f64 {
    answer(variant.typed().and_then(Typed::to_float), ok)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_to_type(variant: Variant, ok: Option<&mut bool>) -> TypeNumber {
    answer(whole(variant, |kind| kind == Kind::Type), ok)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_to_bool(variant: Variant, ok: Option<&mut bool>) -> bool {
    answer(whole(variant, |kind| !matches!(kind, Kind::Float | Kind::Type)).map(|number: i128| number != 0), ok)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_compare(left: Variant, right: Variant) -> c_int {
    let by_value = || match (left.typed()?, right.typed()?) {
        (Typed::Bytes(_, left), Typed::Bytes(_, right)) => Some(left.cmp(right)),
        (Typed::Word(Kind::Pointer, _), _) => Some(left.word.cmp(&right.word)),
        (left @ Typed::Word(Kind::Float, _), right) => left.to_float().partial_cmp(&right.to_float()),
        (left, right) => Some(left.to_whole().cmp(&right.to_whole())),
    };
    left.type_number().cmp(&right.type_number()).then_with(|| by_value().unwrap_or(Ordering::Equal)) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_variant_eq(left: Variant, right: Variant) -> bool {
    left.head == right.head && left.typed().as_ref().map(Typed::bytes) == right.typed().as_ref().map(Typed::bytes)
}

/// Caliper's own header inlines `cali_variant_eq` into programs, as a call to `_cali_variant_value_eq`.
#[unsafe(export_name = "hodo__cali_variant_value_eq")]
extern "C" fn value_eq(left: Variant, right: Variant) -> bool {
    hodo_cali_variant_eq(left, right)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_variant_pack(variant: Variant, buffer: *mut u8) -> usize {
    if buffer.is_null() {
        return 0;
    }
    varint::encode(variant.head).chain(varint::encode(variant.word)).fold(0, |used, byte| {
        // SAFETY: the header asks for room for two numbers of the greatest length.
        unsafe { buffer.add(used).write(byte) };
        used + 1
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_variant_unpack(
    buffer: *const u8,
    used: Option<&mut usize>,
    ok: Option<&mut bool>,
) -> Variant {
    let read = || {
        // SAFETY: the header asks for what `cali_variant_pack` wrote, which is two numbers.
        let mut reader = (!buffer.is_null()).then(|| unsafe { varint::Reader::new(buffer) })?;
        let head = Some(reader.number()).filter(|&head| head == 0 || types::kind((head as u8).into()).is_some())?;
        let variant = Variant { head, word: reader.number() };
        used.into_iter().for_each(|used| *used += reader.used);
        Some(variant)
    };
    answer(read(), ok)
}
