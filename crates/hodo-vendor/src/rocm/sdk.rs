//! rocprofiler-sdk's library, its releases, and the calls that every use of it needs.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use hodo_text::printable;

use super::tool::Configure;
use crate::{Library, Missing};

/// The major and minor number of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

/// Those whose numbers and layouts were compared with hodo's. ROCm 6.2 has the first, and ROCm 7.0 has 1.0.
const KNOWN: [RangeInclusive<Version>; 2] = [Version(0, 4)..=Version(0, 6), Version(1, 0)..=Version(1, 4)];

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}

/// `rocprofiler_record_header_t`.
#[derive(Debug)]
#[repr(C)]
pub struct Header {
    /// Whether it is from tracing or from counting.
    pub category: u32,
    /// What it is, within its category.
    pub kind: u32,
    /// The record.
    pub payload: *const c_void,
}

/// Gets a context, a buffer, its records, their number, the creator's word, and how many were dropped so far.
pub type BufferCallback = unsafe extern "C" fn(u64, u64, *const &Header, usize, usize, u64);

/// A producer waits for room, rather than drop a record.
const LOSSLESS: u32 = 2;

// An id is a struct of one `uint64_t`, which is passed like the number.
crate::functions! {
    pub(super) struct Functions {
        status_text = c"rocprofiler_get_status_string": fn(u32) -> *const c_char;
        is_initialized = c"rocprofiler_is_initialized": fn(*mut c_int) -> u32;
        force_configure = c"rocprofiler_force_configure": fn(Configure) -> u32;
        agents = c"rocprofiler_query_available_agents": fn(u32, super::agents::Callback, usize, *mut c_void) -> u32;
        create_context = c"rocprofiler_create_context": fn(*mut u64) -> u32;
        start_context = c"rocprofiler_start_context": fn(u64) -> u32;
        stop_context = c"rocprofiler_stop_context": fn(u64) -> u32;
        create_buffer = c"rocprofiler_create_buffer": fn(u64, usize, usize, u32, BufferCallback, usize, *mut u64) -> u32;
        flush_buffer = c"rocprofiler_flush_buffer": fn(u64) -> u32;
    }
}

/// The process's one SDK, of a known release.
pub struct Sdk {
    /// For further functions.
    pub library: Library,
    /// Its release.
    pub version: Version,
    pub(super) functions: Functions,
}

impl Sdk {
    /// Finds and loads it. That starts nothing.
    pub fn get() -> Result<&'static Self, String> {
        static FOUND: OnceLock<Sdk> = OnceLock::new();
        if let Some(sdk) = FOUND.get() {
            return Ok(sdk);
        }
        let said = |missing: Missing| missing.to_string();
        let library = super::search(super::SDK, &super::SDK_FILES).map_err(said)?;
        type GetVersion = extern "C" fn(&mut u32, &mut u32, &mut u32) -> u32;
        let mut version = Version(0, 0);
        // SAFETY: the type is that of `rocprofiler.h`, in every release.
        let get_version = unsafe { library.function::<GetVersion>(c"rocprofiler_get_version") }.map_err(said)?;
        get_version(&mut version.0, &mut version.1, &mut 0);
        if !KNOWN.iter().any(|known| known.contains(&version)) {
            let known = KNOWN.map(|known| format!("{} to {}", known.start(), known.end())).join(" and ");
            return Err(format!("{library} is rocprofiler-sdk {version}, and hodo knows only {known}"));
        }
        // SAFETY: the types are those of the known releases.
        let functions = unsafe { Functions::bind(library) }.map_err(said)?;
        Ok(FOUND.get_or_init(|| Self { library, version, functions }))
    }

    /// Puts a failure to `attempt` something into the SDK's own words.
    pub fn check(&self, attempt: &str, status: u32) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the text is null or a literal.
        let text = unsafe { (self.functions.status_text)(status).as_ref().map(|it| CStr::from_ptr(it)) };
        let text = text.map_or(format!("status {status}"), |text| printable(&text.to_string_lossy()).into());
        Err(format!("rocprofiler-sdk cannot {attempt}: {text}"))
    }

    /// Only while [a client](super::tool::Client) is initialised.
    pub fn create_context(&self) -> Result<u64, String> {
        let mut context = 0;
        // SAFETY: the id is writable, and zero as it must be.
        self.check("create a context", unsafe { (self.functions.create_context)(&mut context) }).map(|()| context)
    }

    /// Likewise. A thread of the SDK's passes the records and `word` to the callback.
    ///
    /// # Safety
    /// The callback can read all that goes into the buffer.
    pub unsafe fn create_buffer(
        &self,
        context: u64,
        bytes: usize,
        callback: BufferCallback,
        word: usize,
    ) -> Result<u64, String> {
        let (mut buffer, watermark) = (0, bytes / 2);
        // SAFETY: the caller's promise, and the id is writable.
        let status =
            unsafe { (self.functions.create_buffer)(context, bytes, watermark, LOSSLESS, callback, word, &mut buffer) };
        self.check("create a buffer", status).map(|()| buffer)
    }

    /// Starts or stops a context's services.
    pub fn run(&self, context: u64, is_on: bool) -> Result<(), String> {
        let Functions { start_context, stop_context, .. } = self.functions;
        let (attempt, call) = if is_on { ("start", start_context) } else { ("stop", stop_context) };
        // SAFETY: the SDK checks the id.
        self.check(attempt, unsafe { call(context) })
    }

    /// Returns once the buffer's callback has had all its records.
    pub fn flush(&self, buffer: u64) -> Result<(), String> {
        // SAFETY: the SDK checks the id.
        self.check("flush a buffer", unsafe { (self.functions.flush_buffer)(buffer) })
    }
}
