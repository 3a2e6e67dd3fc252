//! hodo as a tool of the SDK. That lets its tools set up their services once, together, before HSA starts.

use std::ffi::{c_char, c_int, c_void};
use std::panic::catch_unwind;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::Sdk;

/// A part of hodo that uses the SDK.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    /// Creates its contexts, buffers and services.
    pub initialize: fn(&'static Sdk),
    /// Runs as the SDK ends. No call may follow it.
    pub finalize: fn(),
}

/// Must be set before the SDK starts, to take part.
pub static TRACING: OnceLock<Client> = OnceLock::new();
/// Likewise.
pub static COUNTING: OnceLock<Client> = OnceLock::new();

/// Whether the SDK has asked. It may find hodo in two ways.
static IS_CONFIGURED: AtomicBool = AtomicBool::new(false);

/// `rocprofiler_configure_func_t`.
pub type Configure = extern "C" fn(u32, *const c_char, u32, *mut c_void) -> Option<&'static Tool>;

/// `rocprofiler_tool_configure_result_t`. The SDK copies it.
#[derive(Debug)]
#[repr(C)]
pub struct Tool {
    size: usize,
    initialize: extern "C" fn(usize, usize) -> c_int,
    finalize: extern "C" fn(usize),
    word: usize,
}

fn clients() -> impl Iterator<Item = &'static Client> {
    [&TRACING, &COUNTING].into_iter().filter_map(OnceLock::get)
}

/// What the SDK knows as `rocprofiler_configure`. The layout of the last argument differs by release; it stays unnamed.
pub extern "C" fn configure(_: u32, _: *const c_char, _: u32, _: *mut c_void) -> Option<&'static Tool> {
    static TOOL: Tool = Tool { size: size_of::<Tool>(), initialize, finalize, word: 0 };
    (clients().next().is_some() && Sdk::get().is_ok() && !IS_CONFIGURED.swap(true, SeqCst)).then_some(&TOOL)
}

extern "C" fn initialize(_: usize, _: usize) -> c_int {
    _ = catch_unwind(|| Sdk::get().map(|sdk| clients().for_each(|client| (client.initialize)(sdk))));
    0
}

extern "C" fn finalize(_: usize) {
    _ = catch_unwind(|| clients().for_each(|client| (client.finalize)()));
}

/// How far the SDK is with its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It has not looked for any, and still can.
    Waiting,
    /// It is loading them.
    Looking,
    /// It has taken hodo.
    Joined,
    /// It has started with others only.
    Taken,
    /// HSA has started without it.
    Missed,
}

impl Sdk {
    /// See [`Stage`].
    pub fn stage(&self) -> Stage {
        let mut status = 0;
        // SAFETY: the number is writable.
        unsafe { (self.functions.is_initialized)(&mut status) };
        match status {
            _ if IS_CONFIGURED.load(SeqCst) => Stage::Joined,
            ..0 => Stage::Looking,
            1.. => Stage::Taken,
            0 if super::is_hsa_running() => Stage::Missed,
            0 => Stage::Waiting,
        }
    }

    /// Makes it start with hodo's clients now, unless it has.
    pub fn join(&self) -> Result<(), String> {
        match self.stage() {
            Stage::Joined | Stage::Looking => Ok(()),
            Stage::Taken => Err("rocprofiler-sdk has started with another tool".into()),
            Stage::Missed => Err("ROCm started before hodo could join it".into()),
            Stage::Waiting => {
                // HSA then takes this copy. It would abort if it had to look for one, and found none.
                self.library.expose().map_err(|missing| missing.to_string())?;
                // SAFETY: the function has the type that the SDK expects.
                self.check("take hodo as a tool", unsafe { (self.functions.force_configure)(configure) })
            }
        }
    }
}
