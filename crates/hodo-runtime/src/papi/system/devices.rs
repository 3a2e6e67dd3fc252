//! The machine as a list of devices. It looks for a kind of GPU when the program first asks about that.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::NonNull;

use hodo_counters::Sysroot;
use hodo_counters::gpus::devices::{self, Device};
use hodo_counters::hardware::Content;

use super::machine::{Machine, cache_figures};
use crate::papi::entry::call;
use crate::papi::error::{Code, Result};
use crate::papi::library;
use crate::papi::pointers::{Out, required};

/// A kind's handle is its place here, from 1.
const KINDS: [&CStr; 3] = [c"CPU", c"NVIDIA", c"AMD/ATI"];
const CPU: usize = 1;
const NVIDIA: usize = 2;
/// The first attribute of each kind of GPU: its uid, which its name and its figures follow.
const FIRST_ATTRIBUTES: [c_int; 2] = [27, 48];
const FOUND: &CStr = c"Device Initialized";

/// Those of one kind, each with its name for C; or why there are none.
pub type Gpus = std::result::Result<Vec<(Device, CString)>, CString>;

pub enum Value {
    Number(u32),
    Long(u64),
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

fn gpus(kind: usize) -> Result<&'static Gpus> {
    let find = || {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let found = if kind == NVIDIA { devices::nvidia() } else { devices::amd(&Sysroot::from_environment()) };
        let named = |device: Device| (device.clone(), text(&device.name));
        found.map(|all| all.into_iter().map(named).collect()).map_err(|error| text(&error.to_string()))
    };
    Ok(*library::initialised()?.system.gpus[kind - NVIDIA].get_or_insert_with(|| Box::leak(Box::new(find()))))
}

fn of_gpu(kind: usize, index: c_int, attribute: c_int) -> Result<Option<Value>> {
    let gpu = gpus(kind)?.as_ref().ok().and_then(|all| all.get(index as usize));
    let (device, name) = gpu.ok_or(Code::Invalid.because("there is no such GPU"))?;
    Ok(match attribute.checked_sub(FIRST_ATTRIBUTES[kind - NVIDIA]) {
        Some(0) => device.uid.map(Value::Long),
        Some(1) => Some(Value::Text(name.to_bytes())),
        Some(place @ 2..) => device.figures.get(place as usize - 2).copied().flatten().map(Value::Number),
        _ => None,
    })
}

pub fn of_kind(kind: usize, attribute: c_int) -> Result<Value> {
    let info = &machine_for(kind)?.info;
    Ok(match (attribute, kind) {
        (0, _) => Value::Number(kind as u32 - 1),
        (1, CPU) => Value::Number(info.vendor),
        (2, CPU) => Value::Text(info.vendor_name.bytes()),
        (2, _) => Value::Text(KINDS[kind - 1].to_bytes()),
        (3, CPU) => Value::Number(1),
        (1, _) => Value::Number(0),
        (3, _) => Value::Number(gpus(kind)?.as_ref().map_or(0, Vec::len) as u32),
        (4, CPU) => Value::Text(FOUND.to_bytes()),
        (4, _) => Value::Text(gpus(kind)?.as_ref().err().map_or(FOUND, CString::as_c_str).to_bytes()),
        _ => return Err(Code::Unsupported.into()),
    })
}

/// `index` is that of a GPU, a NUMA node or a CPU, for the attributes that are about one.
pub fn of_device(kind: usize, index: c_int, attribute: c_int) -> Result<Value> {
    let Machine { hardware, info } = machine_for(kind)?;
    let unknown = || Code::Unsupported.because("hodo does not know this about the device");
    let node = || hardware.nodes.get(index as usize);
    let caches = [(1, Content::Instruction), (1, Content::Data), (2, Content::Data), (3, Content::Data)];
    let number = match attribute {
        _ if kind != CPU => return of_gpu(kind, index, attribute)?.ok_or_else(unknown),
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
    number.map(Value::Number).ok_or_else(unknown)
}

/// # Safety
/// `out` must be null, or have room for the type that the attribute's name gives.
unsafe fn store(value: Value, out: *mut c_void) -> Result {
    let out = required(NonNull::new(out))?;
    // SAFETY: the caller's promise.
    unsafe {
        match value {
            Value::Number(number) => out.cast().write(number),
            Value::Long(number) => out.cast().write(number),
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
