//! How CUPTI's profiler and PerfWorks are called: with one struct, which starts with its size.

use std::ffi::c_int;

use crate::{Error, ErrorKind};

/// Declares an unsafe function for each C function. It takes the library and the fields in parentheses, and returns the
/// struct with those in braces filled in. `$explain` turns a status into an error.
macro_rules! calls {
    ($explain:path; $(
        $call:ident = $name:literal ($($input:ident: $type:ty),* $(,)?) {$($output:ident: $result:ty),* $(,)?}
    )*) => {$(
        #[allow(non_camel_case_types, dead_code, reason = "it has its function's name, and fields that only C reads")]
        #[repr(C)]
        pub struct $call {
            struct_size: usize,
            private: usize,
            $(pub $input: $type,)*
            $(pub $output: $result,)*
        }

        #[allow(clippy::too_many_arguments, reason = "they are the struct's fields")]
        pub unsafe fn $call(library: hodo_vendor::Library, $($input: $type),*) -> crate::Result<$call> {
            // The size ends with the last field, before any padding.
            let ends = [
                2 * size_of::<usize>(),
                $(std::mem::offset_of!($call, $input) + size_of::<$type>(),)*
                $(std::mem::offset_of!($call, $output) + size_of::<$result>(),)*
            ];
            // SAFETY: the fields are numbers and pointers, and laid out as in the header. Their values are the caller's promise.
            unsafe {
                let mut call = $call { struct_size: ends[ends.len() - 1], $($input,)* ..std::mem::zeroed() };
                match library.function::<unsafe extern "C" fn(&mut $call) -> std::ffi::c_int>($name)?(&mut call) {
                    0 => Ok(call),
                    status => Err($explain(&$name.to_string_lossy(), status)),
                }
            }
        }
    )*};
}
pub(super) use calls;

pub fn of_perfworks(function: &str, status: c_int) -> Error {
    Error::new(ErrorKind::System, format!("{function} failed with PerfWorks' error {status}"))
}

pub fn of_cupti(function: &str, status: c_int) -> Error {
    match status {
        35 | 40 => Error::new(ErrorKind::Forbidden, "NVIDIA's driver keeps its counters for root (ERR_NVGPUCTRPERM)")
            .cured_by("run with CAP_SYS_ADMIN, or load the module nvidia with NVreg_RestrictProfilingToAdminUsers=0"),
        26 => Error::new(ErrorKind::Conflict, "another tool holds the GPU's counters")
            .cured_by("end it; for DCGM, run `dcgmi profile --pause`"),
        14 | 36 | 39 => Error::new(ErrorKind::Conflict, format!("{function} clashes with another user of CUPTI"))
            .cured_by("run without other GPU tools, and with HODO_WITH=no-cuda"),
        27 | 33 | 41..=45 => {
            Error::new(ErrorKind::Absent, format!("CUPTI cannot count on this GPU, or in its mode (error {status})"))
        }
        15 => Error::new(ErrorKind::Absent, "CUPTI cannot start: it may be newer than NVIDIA's driver"),
        _ => Error::new(ErrorKind::System, format!("{function} failed with CUPTI's error {status}")),
    }
}
