//! The C functions on event sets.
#![allow(unsafe_code)]

use std::ffi::c_int;

use super::table::{self, with};
use super::{EventSet, NO_SET};
use crate::c_string::CText;
use crate::papi::entry::{call, call_quickly};
use crate::papi::error::{Code, Result};
use crate::papi::pointers::{Array, Out, required, required_text};
use crate::papi::{clocks, events, library, threads};

#[unsafe(export_name = "hodo_PAPI_create_eventset")]
pub extern "C" fn create_eventset(handle: Option<&mut c_int>) -> c_int {
    call(|| {
        threads::listed()?;
        let handle = required(handle)?;
        if *handle != NO_SET {
            return Err(Code::Invalid.because("a new set's handle must be PAPI_NULL"));
        }
        *handle = table::create();
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_cleanup_eventset")]
pub extern "C" fn cleanup_eventset(handle: c_int) -> c_int {
    call(|| with(handle, |set| set.must_be_stopped().map(|()| *set = EventSet::new(handle))))
}

#[unsafe(export_name = "hodo_PAPI_destroy_eventset")]
pub extern "C" fn destroy_eventset(handle: Option<&mut c_int>) -> c_int {
    call(|| {
        let handle = required(handle)?;
        if !with(*handle, |set| set.must_be_stopped().map(|()| set.members.is_empty()))? {
            return Err(Code::Invalid.because("the set still has events; call PAPI_cleanup_eventset first"));
        }
        table::discard(std::mem::replace(handle, NO_SET));
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_assign_eventset_component")]
pub extern "C" fn assign_eventset_component(handle: c_int, component: c_int) -> c_int {
    call(|| {
        with(handle, |set| {
            let library = library::lock();
            let component = library.component_index(component)?;
            Code::Invalid.unless(set.component.is_none()).map(|()| set.bind(&library, component))
        })
    })
}

#[unsafe(export_name = "hodo_PAPI_get_eventset_component")]
extern "C" fn get_eventset_component(handle: c_int) -> c_int {
    call(|| with(handle, |set| Ok(set.component()? as c_int)))
}

#[unsafe(export_name = "hodo_PAPI_add_event")]
pub extern "C" fn add_event(handle: c_int, code: c_int) -> c_int {
    call(|| with(handle, |set| set.add(code)))
}

#[unsafe(export_name = "hodo_PAPI_remove_event")]
pub extern "C" fn remove_event(handle: c_int, code: c_int) -> c_int {
    call(|| with(handle, |set| set.remove(code)))
}

pub fn add_named(handle: c_int, name: &str) -> Result {
    events::code_of(name).and_then(|code| with(handle, |set| set.add(code)))
}

pub fn remove_named(handle: c_int, name: &str) -> Result {
    events::code_of(name).and_then(|code| with(handle, |set| set.remove(code)))
}

#[unsafe(export_name = "hodo_PAPI_add_named_event")]
extern "C" fn add_named_event(handle: c_int, name: CText) -> c_int {
    call(|| add_named(handle, &required_text(name)?))
}

#[unsafe(export_name = "hodo_PAPI_remove_named_event")]
extern "C" fn remove_named_event(handle: c_int, name: CText) -> c_int {
    call(|| remove_named(handle, &required_text(name)?))
}

/// Applies `change` up to the first failure. If there were successes before it, the result is their number.
fn each(handle: c_int, mut codes: Array<c_int>, count: c_int, change: fn(&mut EventSet, c_int) -> Result) -> c_int {
    let mut done = 0;
    let status = call(|| {
        Code::Invalid.unless(count > 0)?;
        let codes = codes.of(count as usize)?;
        with(handle, |set| codes.iter().try_for_each(|&code| change(set, code).map(|()| done += 1)))
    });
    if status != 0 && done > 0 { done } else { status }
}

#[unsafe(export_name = "hodo_PAPI_add_events")]
pub extern "C" fn add_events(handle: c_int, codes: Array<c_int>, count: c_int) -> c_int {
    each(handle, codes, count, EventSet::add)
}

#[unsafe(export_name = "hodo_PAPI_remove_events")]
pub extern "C" fn remove_events(handle: c_int, codes: Array<c_int>, count: c_int) -> c_int {
    each(handle, codes, count, EventSet::remove)
}

#[unsafe(export_name = "hodo_PAPI_num_events")]
pub extern "C" fn num_events(handle: c_int) -> c_int {
    call(|| with(handle, |set| Ok(set.members.len() as c_int)))
}

#[unsafe(export_name = "hodo_PAPI_list_events")]
pub extern "C" fn list_events(handle: c_int, mut codes: Array<c_int>, count: Option<&mut c_int>) -> c_int {
    call(|| {
        let count = required(count)?;
        Code::Invalid.unless(*count == 0 || !codes.is_null())?;
        *count = with(handle, |set| codes.fill(*count, set.members.iter().map(|member| member.code)))?;
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_state")]
pub extern "C" fn state(handle: c_int, state: Out<c_int>) -> c_int {
    call(|| {
        required(state)?.write(with(handle, |set| Ok(set.state()))?);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_start")]
pub extern "C" fn start(handle: c_int) -> c_int {
    call_quickly(|| with(handle, EventSet::start))
}

#[inline(always)]
fn hand_over(values: &[u64], mut out: Array<u64>) -> Result {
    out.of(values.len()).map(|out| out.copy_from_slice(values))
}

#[unsafe(export_name = "hodo_PAPI_read")]
pub extern "C" fn read(handle: c_int, out: Array<u64>) -> c_int {
    call_quickly(|| with(handle, |set| hand_over(set.read()?, out)))
}

#[unsafe(export_name = "hodo_PAPI_read_ts")]
pub extern "C" fn read_ts(handle: c_int, out: Array<u64>, cycles: Out<u64>) -> c_int {
    call_quickly(|| {
        with(handle, |set| hand_over(set.read()?, out))?;
        required(cycles)?.write(clocks::real_cyc());
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_accum")]
pub extern "C" fn accum(handle: c_int, mut sums: Array<u64>) -> c_int {
    call_quickly(|| with(handle, |set| set.accumulate(sums.of(set.members.len())?)))
}

#[unsafe(export_name = "hodo_PAPI_reset")]
pub extern "C" fn reset(handle: c_int) -> c_int {
    call_quickly(|| with(handle, EventSet::reset))
}

#[unsafe(export_name = "hodo_PAPI_write")]
pub extern "C" fn write(handle: c_int, mut values: Array<u64>) -> c_int {
    call(|| with(handle, |set| set.write(values.of(set.members.len())?)))
}

#[unsafe(export_name = "hodo_PAPI_stop")]
pub extern "C" fn stop(handle: c_int, out: Array<u64>) -> c_int {
    call_quickly(|| {
        with(handle, |set| match set.stop() {
            Ok(values) if !out.is_null() => hand_over(values, out),
            Err(failure) if !out.is_null() || failure.code != Code::Lost => Err(failure),
            _ => Ok(()),
        })
    })
}
