//! What rocprofiler-sdk looks for in a tool's library. Every build has it, as the SDK aborts if a tool lacks it.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};

use hodo_vendor::rocm::tool::{self, Tool};

#[unsafe(no_mangle)]
extern "C" fn hodo_rocprofiler_configure(
    version: u32,
    text: *const c_char,
    priority: u32,
    client: *mut c_void,
) -> Option<&'static Tool> {
    let _shield = hodo_record::Shield::raise();
    tool::configure(version, text, priority, client)
}
