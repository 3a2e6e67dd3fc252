//! The calls to NVML. A function of it never changes: a new layout gets a new name. So any version is safe to call.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_uint};
use std::sync::OnceLock;

use hodo_vendor::{Library, Search};

use crate::files::PerProcess;
use crate::gpus::text_in;
use crate::{Error, ErrorKind, Result};

hodo_vendor::functions! {
    struct Calls {
        start = c"nvmlInit_v2": fn() -> c_int;
        count = c"nvmlDeviceGetCount_v2": fn(&mut c_uint) -> c_int;
        handle = c"nvmlDeviceGetHandleByIndex_v2": fn(c_uint, &mut usize) -> c_int;
    }
}

/// The two kinds of ECC error, and the counts that start with the driver.
pub const CORRECTED: c_uint = 0;
pub const UNCORRECTED: c_uint = 1;
const VOLATILE: c_uint = 0;
const UNKNOWN_STATE: u64 = 32;

/// How to ask for a number.
#[derive(Clone, Copy)]
pub enum Query {
    Number(&'static CStr),
    /// Of this type of clock, or this sensor.
    NumberOf(&'static CStr, c_uint),
    State,
    Energy,
    /// A field of `nvmlUtilization_t`.
    Utilization(usize),
    /// A field of `nvmlMemory_t`.
    Memory(usize),
    /// The lowest or the highest power limit.
    Constraint(usize),
    /// Of this kind.
    Errors(c_uint),
    /// Of this kind, in this place.
    ErrorsIn(c_uint, c_uint),
    /// A field's id and its scope.
    Field(c_uint, c_uint),
}

/// `nvmlFieldValue_t`.
#[derive(Default)]
#[repr(C)]
struct Field {
    id: c_uint,
    scope: c_uint,
    times: [i64; 2],
    value_type: c_uint,
    status: c_int,
    value: u64,
}

#[derive(Clone, Copy)]
pub struct Device {
    library: Library,
    handle: usize,
    pub index: u32,
}

pub fn find() -> Result<Library> {
    let search = Search::new("libnvidia-ml", ["libnvidia-ml.so.1"]).named_by("PAPI_NVML_MAIN");
    search.open().map_err(|missing| Error::from(missing).cured_by("it comes with NVIDIA's driver"))
}

pub fn check(function: &CStr, status: c_int) -> Result<()> {
    let function = function.to_string_lossy();
    let (kind, cause) = match status {
        0 => return Ok(()),
        3 | 13 | 26 => (ErrorKind::Absent, format!("this GPU or its driver does not support {function}")),
        4 | 17 => (ErrorKind::Forbidden, format!("NVIDIA's driver refuses this user {function}")),
        9 => (ErrorKind::Absent, "NVIDIA's kernel driver is not loaded".into()),
        15 => (ErrorKind::System, "the GPU has fallen off the bus".into()),
        18 => (ErrorKind::Absent, "libnvidia-ml does not match NVIDIA's kernel driver".into()),
        _ => (ErrorKind::System, format!("{function} failed with NVML's error {status}")),
    };
    Err(Error::new(kind, cause))
}

/// The GPUs that this process may use. NVML is never shut down, since a thread may read until the end.
pub fn devices() -> Result<Vec<Device>> {
    static DEVICES: PerProcess<OnceLock<Result<Vec<Device>>>> = PerProcess::new();
    DEVICES.get().get_or_init(start).clone()
}

fn start() -> Result<Vec<Device>> {
    let (library, mut count) = (find()?, 0);
    // SAFETY: the types are those of `nvml.h`.
    let calls = unsafe { Calls::bind(library) }?;
    // SAFETY: NVML counts its starts, so the program's own are not disturbed.
    check(c"nvmlInit_v2", unsafe { (calls.start)() })?;
    // SAFETY: it has started.
    check(c"nvmlDeviceGetCount_v2", unsafe { (calls.count)(&mut count) })?;
    let (mut devices, mut failure) = (Vec::new(), Error::new(ErrorKind::Absent, "NVIDIA's driver finds no GPU"));
    for index in 0..count {
        let mut handle = 0;
        // SAFETY: likewise.
        match check(c"nvmlDeviceGetHandleByIndex_v2", unsafe { (calls.handle)(index, &mut handle) }) {
            Ok(()) => devices.push(Device { library, handle, index }),
            Err(error) => failure = error,
        }
    }
    if devices.is_empty() { Err(failure) } else { Ok(devices) }
}

/// Calls a function that takes the device, and then these arguments.
macro_rules! call {
    ($device:ident, $name:expr, $($argument:expr => $type:ty),*) => {{
        // SAFETY: each use gives the types of `nvml.h`, and the handle is NVML's own.
        let status = unsafe {
            $device.library.function::<unsafe extern "C" fn(usize, $($type),*) -> c_int>($name)?($device.handle, $($argument),*)
        };
        check($name, status)?
    }};
}

impl Device {
    pub fn name(self) -> Result<String> {
        self.text(c"nvmlDeviceGetName")
    }

    pub fn uuid(self) -> Result<String> {
        self.text(c"nvmlDeviceGetUUID")
    }

    fn text(self, function: &CStr) -> Result<String> {
        let mut text = [0; 96];
        call!(self, function, text.as_mut_ptr() => *mut u8, 96 => c_uint);
        Ok(text_in(&text))
    }

    pub fn ask(self, query: Query) -> Result<u64> {
        // A query fills one of them.
        let (mut narrow, mut wide) = ([0; 2], [0; 3]);
        let (number, long) = (narrow.as_mut_ptr(), wide.as_mut_ptr());
        match query {
            Query::Number(name) => call!(self, name, number => *mut c_uint),
            Query::NumberOf(name, which) => call!(self, name, which => c_uint, number => *mut c_uint),
            Query::Utilization(_) => call!(self, c"nvmlDeviceGetUtilizationRates", number => *mut c_uint),
            Query::Constraint(_) => {
                let name = c"nvmlDeviceGetPowerManagementLimitConstraints";
                call!(self, name, number => *mut c_uint, number.wrapping_add(1) => *mut c_uint)
            }
            Query::Energy => call!(self, c"nvmlDeviceGetTotalEnergyConsumption", long => *mut u64),
            Query::Memory(_) => call!(self, c"nvmlDeviceGetMemoryInfo", long => *mut u64),
            Query::Errors(kind) => {
                call!(self, c"nvmlDeviceGetTotalEccErrors", kind => c_uint, VOLATILE => c_uint, long => *mut u64)
            }
            Query::ErrorsIn(kind, place) => {
                let name = c"nvmlDeviceGetMemoryErrorCounter";
                call!(self, name, kind => c_uint, VOLATILE => c_uint, place => c_uint, long => *mut u64)
            }
            Query::Field(id, scope) => return self.field(id, scope),
            Query::State => {
                let state = self.ask(Query::Number(c"nvmlDeviceGetPerformanceState"))?;
                let unknown = Error::new(ErrorKind::Absent, "the GPU does not know its performance state");
                return if state == UNKNOWN_STATE { Err(unknown) } else { Ok(state) };
            }
        }
        Ok(match query {
            Query::Utilization(field) | Query::Constraint(field) => narrow[field].into(),
            Query::Number(_) | Query::NumberOf(..) => narrow[0].into(),
            Query::Memory(field) => wide[field],
            _ => wide[0],
        })
    }

    fn field(self, id: c_uint, scope: c_uint) -> Result<u64> {
        let (name, mut field) = (c"nvmlDeviceGetFieldValues", Field { id, scope, ..Field::default() });
        call!(self, name, 1 => c_int, &raw mut field => *mut Field);
        check(name, field.status)?;
        match field.value_type {
            0 => Ok(f64::from_bits(field.value).round() as u64),
            1 => Ok(field.value & u64::from(u32::MAX)),
            2..=4 => Ok(field.value),
            other => Err(Error::new(ErrorKind::System, format!("NVML's field {id} has the unknown type {other}"))),
        }
    }
}
