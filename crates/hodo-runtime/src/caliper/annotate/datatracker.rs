//! `<caliper/cali_datatracker.h>`: blocks of memory that the program names for the allocation services.
#![allow(unsafe_code)]

use hodo_record::Value;

use super::call;
use crate::c_string::CText;
use crate::caliper::services::allocations::{self, Block};

fn track(start: usize, label: CText, element_size: usize, extents: &[usize]) {
    let size = extents.iter().fold(element_size, |size, extent| size.saturating_mul(*extent)) as u64;
    call(|| {
        let (label, element_size) = (label.bytes().into(), element_size as u64);
        allocations::track(start, Block { label, size, element_size, detail: None });
        Some(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_datatracker_track(start: usize, label: CText, size: usize) {
    track(start, label, 1, &[size]);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_datatracker_track_dimensional(
    start: usize,
    label: CText,
    element_size: usize,
    extents: *const usize,
    rank: usize,
) {
    // SAFETY: the header asks for so many extents.
    let extents = if extents.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(extents, rank) } };
    track(start, label, element_size, extents);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_datatracker_untrack(start: usize) {
    call(|| {
        allocations::untrack(start);
        Some(())
    });
}
