//! Regions, phases, communication regions and loops.
#![allow(unsafe_code)]

use hodo_record::Value;

use super::builtin::{Builtin, COMM_REGION, LOOP, PHASE};
use super::variant::Typed;
use super::{Id, attributes, call, change, hooks};
use crate::c_string::CText;
use crate::native::counted;

// Plain regions go straight to the recorder, which itself keeps `errno` and catches panics.

#[unsafe(no_mangle)]
pub(super) extern "C" fn hodo_cali_begin_region(name: CText) {
    hooks::ready();
    hodo_record::begin_region(name);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_end_region(name: CText) {
    hooks::ready();
    hodo_record::end_region(name);
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hodo_cali_ext_end_innermost_region() {
    hooks::ready();
    hodo_record::end_innermost_region();
}

/// For Fortran, whose strings have a length and no terminator.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_ext_begin_region_n(name: *const u8, length: usize) {
    hooks::ready();
    // SAFETY: `caliper_mod` passes a string and at most its length.
    hodo_record::begin_region(unsafe { counted(name, length) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_cali_ext_end_region_n(name: *const u8, length: usize) {
    hooks::ready();
    // SAFETY: as above.
    hodo_record::end_region(unsafe { counted(name, length) });
}

fn begin(builtin: &Builtin, name: CText) {
    call(|| change::begin(builtin.get()?, Typed::text(name.bytes())));
}

fn end(builtin: &Builtin, name: Option<CText>) {
    call(|| change::end(builtin.get()?, name.as_ref().map(CText::bytes)));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_phase(name: CText) {
    begin(&PHASE, name);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_end_phase(name: CText) {
    end(&PHASE, Some(name));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_begin_comm_region(name: CText) {
    begin(&COMM_REGION, name);
    #[cfg(feature = "mpi")]
    call(crate::adapters::mpi::begin_pattern);
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_end_comm_region(name: CText) {
    #[cfg(feature = "mpi")]
    call(crate::adapters::mpi::end_pattern);
    end(&COMM_REGION, Some(name));
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_begin_loop(name: CText) -> Id {
    let iteration = call(|| attributes::iteration(name.bytes()));
    begin(&LOOP, name);
    attributes::id_of(iteration)
}

#[unsafe(no_mangle)]
extern "C" fn hodo_cali_ext_end_loop() {
    end(&LOOP, None);
}
