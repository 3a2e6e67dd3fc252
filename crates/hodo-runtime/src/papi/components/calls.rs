//! The C functions for components.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use crate::c_string::CText;
use crate::papi::entry::{call, call_for};
use crate::papi::error::Failure;
use crate::papi::pointers::required_text;
use crate::papi::{library, sets};

#[unsafe(export_name = "hodo_PAPI_num_components")]
extern "C" fn num_components() -> c_int {
    call(|| Ok(library::lock().components.0.len() as c_int))
}

#[unsafe(export_name = "hodo_PAPI_get_component_index")]
extern "C" fn get_component_index(name: CText) -> c_int {
    call(|| Ok(library::lock().component_named(&required_text(name)?).map_err(Failure::into_answer)? as c_int))
}

#[unsafe(export_name = "hodo_PAPI_get_component_info")]
extern "C" fn get_component_info(number: c_int) -> *const c_void {
    call_for(|| {
        sets::release_idle();
        let mut library = library::lock();
        let index = library.component_index(number).map_err(Failure::into_answer)?;
        Ok(library.publish(index))
    })
}

#[unsafe(export_name = "hodo_PAPI_disable_component")]
extern "C" fn disable_component(number: c_int) -> c_int {
    call(|| {
        let mut library = library::lock();
        library.component_index(number).and_then(|index| library.turn_off(index))
    })
}

#[unsafe(export_name = "hodo_PAPI_disable_component_by_name")]
extern "C" fn disable_component_by_name(name: CText) -> c_int {
    call(|| {
        let mut library = library::lock();
        library.component_named(&required_text(name)?).and_then(|index| library.turn_off(index))
    })
}
