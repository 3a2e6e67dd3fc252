//! The few calls to NVIDIA's driver that describing a GPU and counting on it take.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_uint};

use hodo_vendor::Library;

use crate::{Error, ErrorKind, Result};

const NO_DEVICE: c_int = 100;

/// A `CUcontext`. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Context(usize);

/// The driver, started.
pub struct Driver {
    library: Library,
    /// The handle of each device that the program can use.
    devices: Vec<c_int>,
}

/// Loads the driver's library without starting it.
pub fn library() -> Result<Library> {
    hodo_vendor::cuda::driver().map_err(|missing| Error::from(missing).cured_by("it comes with NVIDIA's driver"))
}

fn check(function: &CStr, status: c_int) -> Result<()> {
    let (kind, cause) = match status {
        0 => return Ok(()),
        NO_DEVICE => (ErrorKind::Absent, "NVIDIA's driver finds no GPU".into()),
        34 => (ErrorKind::Absent, "libcuda is the toolkit's stub, not a driver".into()),
        803 | 804 => (ErrorKind::Absent, "libcuda does not match NVIDIA's kernel driver".into()),
        3 | 4 => (ErrorKind::System, "CUDA has been shut down, or was started before a fork".into()),
        _ => (ErrorKind::System, format!("{} failed with CUDA's error {status}", function.to_string_lossy())),
    };
    Err(Error::new(kind, cause))
}

macro_rules! call {
    ($library:expr, $name:literal, $($argument:expr => $type:ty),*) => {{
        // SAFETY: each use gives the types of `cuda.h`, and buffers as large as it says. The driver checks its handles.
        let status = unsafe { $library.function::<unsafe extern "C" fn($($type),*) -> c_int>($name).map(|it| it($($argument),*)) };
        status.map_err(Error::from).and_then(|status| check($name, status))
    }};
}

impl Driver {
    pub fn start() -> Result<Self> {
        let (library, mut count) = (library()?, 0);
        call!(library, c"cuInit", 0 => c_uint)?;
        call!(library, c"cuDeviceGetCount", &mut count => &mut c_int)?;
        check(c"cuDeviceGetCount", if count > 0 { 0 } else { NO_DEVICE })?;
        let device = |index| {
            let mut device = 0;
            call!(library, c"cuDeviceGet", &mut device => &mut c_int, index => c_int).map(|()| device)
        };
        Ok(Self { library, devices: (0..count).map(device).collect::<Result<_>>()? })
    }

    pub fn count(&self) -> usize {
        self.devices.len()
    }

    pub fn name(&self, index: usize) -> Result<String> {
        let mut name = [0; 256];
        call!(self.library, c"cuDeviceGetName", name.as_mut_ptr() => *mut u8, 256 => c_int, self.devices[index] => c_int).map(|()| super::text_in(&name))
    }

    pub fn uuid(&self, index: usize) -> Result<[u8; 16]> {
        let mut uuid = [0; 16];
        call!(self.library, c"cuDeviceGetUuid", &mut uuid => &mut [u8; 16], self.devices[index] => c_int).map(|()| uuid)
    }

    /// `attribute` is a `CUdevice_attribute`.
    pub fn attribute(&self, index: usize, attribute: c_int) -> Result<c_int> {
        let mut value = 0;
        call!(self.library, c"cuDeviceGetAttribute", &mut value => &mut c_int, attribute => c_int, self.devices[index] => c_int).map(|()| value)
    }

    /// The calling thread's context, if it has one, and the index of its device.
    pub fn current(&self) -> Option<(Context, usize)> {
        let (mut context, mut device) = (Context::default(), 0);
        call!(self.library, c"cuCtxGetCurrent", &mut context => &mut Context)
            .ok()
            .filter(|()| context != Context::default())?;
        call!(self.library, c"cuCtxGetDevice", &mut device => &mut c_int).ok()?;
        Some((context, self.devices.iter().position(|&known| known == device)?))
    }

    /// The context that CUDA's runtime uses. It is made if need be, and stays until the process ends.
    pub fn primary(&self, index: usize) -> Result<Context> {
        let mut context = Context::default();
        call!(self.library, c"cuDevicePrimaryCtxRetain", &mut context => &mut Context, self.devices[index] => c_int)
            .map(|()| context)
    }

    /// Does the work in this context, and gives the thread its own back.
    pub fn within<T>(&self, context: Context, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut before = Context::default();
        call!(self.library, c"cuCtxGetCurrent", &mut before => &mut Context)?;
        call!(self.library, c"cuCtxSetCurrent", context => Context)?;
        let result = work();
        call!(self.library, c"cuCtxSetCurrent", before => Context).and(result)
    }
}
