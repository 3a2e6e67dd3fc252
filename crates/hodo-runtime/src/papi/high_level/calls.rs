//! The C functions of the high-level interface.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_record::Value;

use super::{begin, end, read, stop_this_thread};
use crate::c_string::CText;
use crate::papi::entry::call;
use crate::papi::error::Code;

#[unsafe(export_name = "hodo_PAPI_hl_region_begin")]
extern "C" fn hl_region_begin(name: CText) -> c_int {
    call(|| begin(name.bytes()))
}

#[unsafe(export_name = "hodo_PAPI_hl_read")]
extern "C" fn hl_read(name: CText) -> c_int {
    call(|| read(name.bytes()))
}

#[unsafe(export_name = "hodo_PAPI_hl_region_end")]
extern "C" fn hl_region_end(name: CText) -> c_int {
    call(|| end(name.bytes()))
}

#[unsafe(export_name = "hodo_PAPI_hl_stop")]
pub extern "C" fn hl_stop() -> c_int {
    call(|| Code::NoEvent.unless(stop_this_thread()))
}
