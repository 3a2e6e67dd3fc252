//! Calls the library that the process has, which is the one that a profiler listens to, or else the newer one.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};

use hodo_record::Attribute;
use hodo_vendor::Search;

use crate::adapters::forward::{Range, Sender, nests};

const FILES: [&str; 5] = [
    "librocprofiler-sdk-roctx.so.1",
    "librocprofiler-sdk-roctx.so.0",
    "librocprofiler-sdk-roctx.so",
    "libroctx64.so.4",
    "libroctx64.so",
];

hodo_vendor::functions! {
    struct Roctx {
        push = c"roctxRangePushA": fn(*const c_char) -> c_int;
        pop = c"roctxRangePop": fn() -> c_int;
        start = c"roctxRangeStartA": fn(*const c_char) -> u64;
        stop = c"roctxRangeStop": fn(u64);
    }
}

pub fn connect() -> Result<Box<dyn Sender>, String> {
    let search = || {
        let search = Search::new(super::STEMS[0], FILES)
            .named_by("HODO_ROCTX")
            .beside("libamdhip64", &["."])
            .under_variables(&["ROCM_PATH"]);
        search.on_loader_path().under(option_env!("HODO_ROCM_ROOT")).under(Some("/opt/rocm")).open()
    };
    // SAFETY: the types are those of both `roctx.h`.
    let roctx = super::loaded().map_or_else(search, Ok).and_then(|library| unsafe { Roctx::bind(library) });
    Ok(Box::new(roctx.map_err(|missing| match missing {
        hodo_vendor::Missing::NotFound(_) => {
            format!("neither {} is found; set ROCM_PATH or HODO_ROCTX", super::STEMS.join(" nor "))
        }
        _ => missing.to_string(),
    })?))
}

impl Sender for Roctx {
    fn begin(&self, range: &Range<'_>) -> u64 {
        let name = range.name.as_ptr();
        // SAFETY: the name is terminated.
        unsafe {
            if !nests(range.attribute) {
                return (self.start)(name);
            }
            (self.push)(name);
        }
        0
    }

    fn end(&self, attribute: &'static Attribute, id: u64) {
        // SAFETY: this thread has begun the range, in the same way.
        unsafe { if nests(attribute) { _ = (self.pop)() } else { (self.stop)(id) } }
    }
}
