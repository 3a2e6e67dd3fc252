//! CUDA, through CUPTI: calls become nodes, and kernels, copies and fills go to the [GPU model](hodo_record::gpu).
//!
//! Wherever it can, hodo lets the driver call it from `cuInit`. So CUPTI is loaded only into programs that use a GPU,
//! and nothing starts the driver before the program has forked or chosen its devices.
#![allow(unsafe_code)]

mod abi;
mod calls;
mod cupti;
mod function;
mod records;
#[cfg(feature = "intercept")]
mod rivals;
mod session;

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hodo_counters::Sysroot;
use hodo_format::adapters::CUDA;
use hodo_record::{Shield, settings};
use hodo_vendor::{Library, cuda};

use super::environment;
use crate::copies;

/// Tracing begins when both are set.
static WANTED: AtomicBool = AtomicBool::new(false);
static INJECTED: AtomicBool = AtomicBool::new(false);

pub fn start() -> Result<(), String> {
    let _shield = Shield::raise();
    WANTED.store(true, SeqCst);
    // A client that comes before `cuInit` and never subscribes leaves no other sign.
    #[cfg(feature = "intercept")]
    if Library::loaded("libcupti").is_some() {
        rivals::watch();
    }
    let variable = CUDA.variables[0];
    let tool = std::env::var_os(variable).filter(|path| !path.is_empty());
    match tool {
        _ if INJECTED.load(SeqCst) => return attach(),
        Some(tool) if !environment::is_ours(&tool) => {
            let refusal = Err(format!("{variable} names another tool"));
            // A launcher has said so once for all its processes.
            return if std::env::var_os(settings::RUN).is_some() { refusal } else { announce(refusal) };
        }
        // This may be inside `cuInit`, which is loading this library.
        Some(_) if copies::is_shared_library() => return Ok(()),
        _ => {}
    }
    let has_cuda = ["libcuda", "libcudart"].into_iter().any(|stem| Library::loaded(stem).is_some());
    if !has_cuda && !cuda::has_kernel_driver(&Sysroot::from_environment().join("")) {
        return Err("NVIDIA's driver is not loaded".into());
    }
    match environment::tools() {
        _ if cupti::has_driver_started() => attach(),
        Some(tools) => environment::add(variable, tools.as_os_str()),
        // The driver cannot call a static hodo. A channel asks only in a program that means to use CUDA.
        None if has_cuda || !crate::lifetime::is_loading() => attach(),
        None => Ok(()),
    }
}

fn attach() -> Result<(), String> {
    announce(session::attach())
}

/// Nobody hears of an automatic adapter's failure to start, but here the program does use CUDA.
fn announce(outcome: Result<(), String>) -> Result<(), String> {
    outcome.inspect_err(|reason| _ = crate::lifetime::is_loading().then(|| warn(reason)))
}

fn warn(reason: &str) {
    hodo_record::warn(super::not_measured(&CUDA, reason));
}

/// The driver calls it from `cuInit`. It returns 1 whatever happens, since the program must go on.
#[unsafe(no_mangle)]
extern "C" fn hodo_InitializeInjection() -> c_int {
    let _shield = Shield::raise();
    INJECTED.store(true, SeqCst);
    if WANTED.load(SeqCst) {
        session::attach().unwrap_or_else(|reason| warn(&reason));
    } else if copies::has_stood_down() && Library::loaded("libcupti").is_none() {
        warn("the program's static hodo could not tell that it uses CUDA; link hodo or CUDA's runtime dynamically");
    }
    1
}
