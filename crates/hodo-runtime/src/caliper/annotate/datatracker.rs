//! `<caliper/cali_datatracker.h>`. Nothing in hodo attributes measurements to allocations, and these calls say so.
#![allow(unsafe_code)]

use std::ffi::c_void;

use super::call;
use crate::c_string::CText;

fn decline() {
    call(|| {
        hodo_record::warn_if_measuring(|| "cali_datatracker calls are ignored: hodo does not track allocations".into());
        Some(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_datatracker_track(_start: *const c_void, _label: CText, _size: usize) {
    decline();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_datatracker_track_dimensional(
    _start: *const c_void,
    _label: CText,
    _element_size: usize,
    _extents: *const usize,
    _rank: usize,
) {
    decline();
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_datatracker_untrack(_start: *const c_void) {
    decline();
}
