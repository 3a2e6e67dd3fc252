//! The machine as a list of devices. hodo describes the CPUs, and says that it does not look for GPUs.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;

use hodo_counters::hardware::Content;

use super::machine::{Machine, cache_figures};
use crate::papi::entry::call;
use crate::papi::error::{Code, Result};
use crate::papi::library;
use crate::papi::pointers::{Out, required};

/// A kind's handle is its place here, from 1.
const KINDS: [&CStr; 3] = [c"CPU", c"NVIDIA", c"AMD/ATI"];
const CPU: usize = 1;

pub enum Value {
    Number(u32),
    /// A string that lasts, and has a terminator after its last byte.
    Text(&'static [u8]),
}

pub fn next_kind(wanted: c_int) -> Result<usize> {
    let passed = &mut library::initialised()?.system.kinds_passed;
    let start = if wanted == 0 { 0 } else { *passed };
    let next = (start..KINDS.len()).find(|index| wanted == 0 || wanted >> index & 1 != 0).map(|index| index + 1);
    *passed = next.unwrap_or(0);
    next.ok_or(Code::Invalid.as_answer())
}

fn machine_for(kind: usize) -> Result<&'static Machine> {
    Code::Invalid.unless((1..=KINDS.len()).contains(&kind))?;
    Ok(library::initialised()?.system.machine())
}

pub fn of_kind(kind: usize, attribute: c_int) -> Result<Value> {
    let info = &machine_for(kind)?.info;
    Ok(match (attribute, kind) {
        (0, _) => Value::Number(kind as u32 - 1),
        (1, CPU) => Value::Number(info.vendor),
        (2, CPU) => Value::Text(info.vendor_name.bytes()),
        (2, _) => Value::Text(KINDS[kind - 1].to_bytes()),
        (3, CPU) => Value::Number(1),
        (1 | 3, _) => Value::Number(0),
        (4, CPU) => Value::Text(c"Device Initialized".to_bytes()),
        (4, _) => Value::Text(c"hodo does not look for these devices".to_bytes()),
        _ => return Err(Code::Unsupported.into()),
    })
}

/// `index` is that of a NUMA node or a CPU, for the attributes that are about one.
pub fn of_device(kind: usize, index: c_int, attribute: c_int) -> Result<Value> {
    let Machine { hardware, info } = machine_for(kind)?;
    let node = || hardware.nodes.get(index as usize);
    let caches = [(1, Content::Instruction), (1, Content::Data), (2, Content::Data), (3, Content::Data)];
    let number = match attribute {
        _ if kind != CPU => None,
        0 => return Ok(Value::Text(info.model_name.bytes())),
        1..=16 => {
            let (figure, (level, content)) = ((attribute as usize - 1) / 4, caches[(attribute as usize - 1) % 4]);
            // Programs take a size of zero to mean that there is no such cache.
            Some(hardware.cache(level, content).and_then(|cache| cache_figures(cache)[figure]).unwrap_or(0))
        }
        17 => hardware.sockets,
        18 => Some(info.nodes),
        19 => hardware.cores.zip(hardware.sockets).map(|(cores, sockets)| cores.div_ceil(sockets)),
        20 => hardware.threads,
        21 => hardware.family,
        22 => hardware.model,
        23 => hardware.stepping,
        24 => node().map_or(hardware.memory_bytes, |node| node.memory_bytes).map(|bytes| (bytes >> 20) as u32),
        25 => {
            Some(hardware.nodes.iter().position(|node| node.cpus.contains(&index.cast_unsigned())).unwrap_or(0) as u32)
        }
        26 => node().map_or(hardware.threads, |node| Some(node.cpus.len() as u32)),
        _ => None,
    };
    number.map(Value::Number).ok_or(Code::Unsupported.because("hodo does not know this about the device"))
}

/// # Safety
/// `out` must be null, or have room for the type that the attribute's name gives.
unsafe fn store(value: Value, out: *mut c_void) -> Result {
    let out = required(NonNull::new(out))?;
    // SAFETY: the caller's promise.
    unsafe {
        match value {
            Value::Number(number) => out.cast().write(number),
            Value::Text(text) => out.cast().write(text.as_ptr()),
        }
    }
    Ok(())
}

#[unsafe(export_name = "hodo_PAPI_enum_dev_type")]
extern "C" fn enum_dev_type(wanted: c_int, kind: Out<usize>) -> c_int {
    call(|| {
        required(kind)?.write(next_kind(wanted)?);
        Ok(())
    })
}

#[unsafe(export_name = "hodo_PAPI_get_dev_type_attr")]
unsafe extern "C" fn get_dev_type_attr(kind: usize, attribute: c_int, out: *mut c_void) -> c_int {
    // SAFETY: the header asks for it.
    call(|| unsafe { store(of_kind(kind, attribute)?, out) })
}

#[unsafe(export_name = "hodo_PAPI_get_dev_attr")]
unsafe extern "C" fn get_dev_attr(kind: usize, index: c_int, attribute: c_int, out: *mut c_void) -> c_int {
    // SAFETY: the header asks for it.
    call(|| unsafe { store(of_device(kind, index, attribute)?, out) })
}
