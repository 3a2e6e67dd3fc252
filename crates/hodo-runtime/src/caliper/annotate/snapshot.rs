//! Snapshots that a program pushes, and those that it holds in buffers of its own.
//!
//! Programs size such buffers for Caliper, where a whole call path takes a few bytes. So a packed snapshot is the
//! address of a lasting list of the path's entries, or 0, and then a list of the entries that are stored as values.
//! A list is a count and then each entry's attribute and the two words of its variant. Zeros are an empty snapshot.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;

use hodo_format::record::Entry;
use hodo_format::record::property::{AS_VALUE, HIDDEN};
use hodo_record::Attribute;

use super::interned::Interned;
use super::variant::{self, Variant};
use super::{Id, call, varint};
use crate::caliper::services::allocations;

/// `cali_entry_proc_fn`. It returns 0 to stop.
type Visitor = Option<extern "C" fn(*mut c_void, Id, Variant) -> c_int>;

const EMPTY: [u8; 2] = [0, 0];

fn list(entries: &[(&Attribute, &Entry)]) -> Vec<u8> {
    let words = entries.iter().flat_map(|(attribute, entry)| {
        let value = Variant::lasting(attribute.definition.kind, &entry.value);
        [attribute.id.into(), value.head, value.word]
    });
    [entries.len() as u64].into_iter().chain(words).flat_map(varint::encode).collect()
}

/// Packs entries that are ordered as in [`hodo_record::context`], and returns the length that they need.
/// A buffer that is too short gets an empty snapshot.
///
/// # Safety
/// `buffer` must be null or have room for `capacity` bytes.
pub unsafe fn pack(entries: &[Entry], buffer: *mut u8, capacity: usize) -> usize {
    let has = |attribute: &Attribute, property| attribute.definition.properties & property != 0;
    let innermost_first = entries.iter().rev().filter_map(|entry| Some((Attribute::get(entry.attribute)?, entry)));
    let shown = innermost_first.filter(|(attribute, _)| !has(attribute, HIDDEN));
    let (mut values, path): (Vec<_>, Vec<_>) = shown.partition(|(attribute, _)| has(attribute, AS_VALUE));
    let mut seen = foldhash::HashSet::default();
    values.retain(|(attribute, _)| seen.insert(attribute.id));

    let address = if path.is_empty() { 0 } else { Interned::of(&list(&path)).as_c_string().expose_provenance() };
    let packed: Vec<_> = varint::encode(address as u64).chain(list(&values)).collect();
    let fitting = [&packed[..], &EMPTY].into_iter().find(|bytes| bytes.len() <= capacity && !buffer.is_null());
    if let Some(bytes) = fitting {
        // SAFETY: the caller's promise.
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    packed.len()
}

fn read_list(reader: &mut varint::Reader) -> Vec<(Id, Variant)> {
    (0..reader.number()).map(|_| (reader.number(), Variant { head: reader.number(), word: reader.number() })).collect()
}

/// The entries, innermost first. Adds the snapshot's length to `used`.
///
/// # Safety
/// `buffer` must be null or hold what [`pack`] wrote in this process.
unsafe fn unpack(buffer: *const u8, used: Option<&mut usize>) -> Vec<(Id, Variant)> {
    let read = || {
        // SAFETY: the caller's promise.
        let mut reader = (!buffer.is_null()).then(|| unsafe { varint::Reader::new(buffer) })?;
        let mut entries = match reader.number() as usize {
            0 => Vec::new(),
            // SAFETY: `pack` wrote the address of a list that is never freed.
            address => read_list(&mut unsafe { varint::Reader::new(ptr::with_exposed_provenance(address)) }),
        };
        entries.extend(read_list(&mut reader));
        used.into_iter().for_each(|used| *used += reader.used);
        Some(entries)
    };
    call(read).unwrap_or_default()
}

fn visit(entries: impl IntoIterator<Item = (Id, Variant)>, visitor: Visitor, argument: *mut c_void) {
    if let Some(visitor) = visitor {
        entries.into_iter().all(|(id, value)| visitor(argument, id, value) != 0);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_unpack_snapshot(
    buffer: *const u8,
    used: Option<&mut usize>,
    visitor: Visitor,
    argument: *mut c_void,
) {
    // SAFETY: the header asks for a pulled snapshot.
    visit(unsafe { unpack(buffer, used) }, visitor, argument);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_find_first_in_snapshot(buffer: *const u8, id: Id, used: Option<&mut usize>) -> Variant {
    // SAFETY: the header asks for a pulled snapshot.
    let entries = unsafe { unpack(buffer, used) };
    entries.into_iter().find(|entry| entry.0 == id).map(|(_, value)| value).unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_find_all_in_snapshot(
    buffer: *const u8,
    id: Id,
    used: Option<&mut usize>,
    visitor: Visitor,
    argument: *mut c_void,
) {
    // SAFETY: the header asks for a pulled snapshot.
    let entries = unsafe { unpack(buffer, used) };
    visit(entries.into_iter().filter(|entry| entry.0 == id), visitor, argument);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_push_snapshot(_scope: c_int, count: c_int, ids: *const Id, values: *const Variant) {
    call(|| {
        // SAFETY: the header asks for two arrays of `count` items.
        allocations::take_snapshot(unsafe { variant::entries(count, ids, values) });
        Some(())
    });
}
