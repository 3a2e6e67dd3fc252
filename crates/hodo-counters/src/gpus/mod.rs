//! What the components for GPUs share.
#![cfg_attr(not(feature = "default"), allow(dead_code, unused_imports, reason = "each component uses a part"))]

pub(crate) mod cuda_driver;
pub mod devices;
pub(crate) mod kfd;
pub(crate) mod monitor;
pub(crate) mod visible;
pub mod watch;

use std::ffi::CStr;

use hodo_text::printable;
use hodo_vendor::Missing;

use crate::{Error, ErrorKind};

impl From<Missing> for Error {
    fn from(missing: Missing) -> Self {
        Self::new(ErrorKind::Absent, missing.to_string())
    }
}

/// The text that a C function has put in a buffer.
pub(crate) fn text_in(buffer: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes);
    printable(String::from_utf8_lossy(text).trim()).into()
}
