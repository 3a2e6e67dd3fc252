//! Starts the [adapters] that the environment or a channel asks for. Each is one module here.

/// Formats a warning, the first time only. Later calls take no lock.
#[cfg(feature = "intercept")]
macro_rules! warn_once {
    ($($text:tt)+) => {{
        use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
        static TOLD: AtomicBool = AtomicBool::new(false);
        if !TOLD.load(Relaxed) && !TOLD.swap(true, Relaxed) {
            hodo_record::warn(format!($($text)+));
        }
    }};
}

pub mod adiak;
#[cfg(feature = "intercept")]
pub mod calls;
#[cfg(feature = "cupti")]
mod cuda;
#[cfg(any(feature = "nvtx", feature = "vtune"))]
mod door;
#[cfg(any(feature = "cupti", feature = "nvtx", feature = "vtune"))]
mod environment;
#[cfg_attr(not(all(feature = "nvtx", feature = "roctx")), allow(dead_code))]
pub mod forward;
#[cfg(any(feature = "cupti", feature = "roctracer"))]
mod gpu_clock;
#[cfg(feature = "intercept")]
pub mod instrument;
#[cfg(feature = "intercept")]
pub mod io;
#[cfg(feature = "vtune")]
mod itt;
mod kokkos;
#[cfg(feature = "intercept")]
pub mod malloc;
#[cfg_attr(not(all(feature = "intercept", feature = "nvtx")), allow(dead_code))]
mod memo;
#[cfg(feature = "mpi")]
pub mod mpi;
#[cfg(feature = "nvtx")]
mod nvtx;
#[cfg(feature = "intercept")]
pub mod openmp;
#[cfg(feature = "intercept")]
mod pthread;
mod python;
#[cfg_attr(not(all(feature = "nvtx", feature = "vtune")), allow(dead_code))]
mod ranges;
#[cfg(feature = "roctracer")]
pub mod rocm;
mod rocm_tool;
#[cfg(feature = "roctx")]
mod roctx;
mod symbols;
#[cfg(feature = "intercept")]
mod workers;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hodo_format::adapters::{self, Adapter};
use hodo_format::record::{self, Kind, property};
use hodo_record::Attribute;

/// Installs an adapter's hooks, for good, or says why it cannot. It is called at most once.
type Start = fn() -> Result<(), String>;

/// Those that this build has.
const BUILT: &[(&Adapter, Start)] = &[
    #[cfg(feature = "mpi")]
    (&adapters::MPI, mpi::start),
    #[cfg(feature = "intercept")]
    (&adapters::IO, io::start),
    #[cfg(feature = "intercept")]
    (&adapters::MALLOC, malloc::start),
    (&adapters::KOKKOS, kokkos::start),
    #[cfg(feature = "adiak")]
    (&adapters::ADIAK, adiak::start),
    #[cfg(feature = "intercept")]
    (&adapters::WORKERS, workers::start),
    #[cfg(feature = "ompt")]
    (&adapters::OPENMP, openmp::start),
    // The launcher has done all that it takes.
    (&adapters::LIBOMP, || Ok(())),
    #[cfg(feature = "intercept")]
    (&adapters::PTHREAD, pthread::start),
    #[cfg(feature = "cupti")]
    (&adapters::CUDA, cuda::start),
    #[cfg(feature = "roctracer")]
    (&adapters::ROCM, rocm::start),
    #[cfg(feature = "nvtx")]
    (&adapters::NVTX, nvtx::receiver::start),
    #[cfg(all(feature = "roctx", feature = "intercept"))]
    (&adapters::ROCTX, roctx::receiver::start),
    #[cfg(feature = "vtune")]
    (&adapters::ITT, itt::receiver::start),
];

/// A bit for each of [`adapters::ALL`].
static STARTED: AtomicU64 = AtomicU64::new(0);

fn bit(adapter: &Adapter) -> u64 {
    adapters::ALL.iter().position(|known| known.name == adapter.name).map_or(0, |index| 1 << index)
}

/// Starts the adapter, unless that has been tried.
pub fn start(adapter: &Adapter) -> Result<(), String> {
    if STARTED.fetch_or(bit(adapter), Relaxed) & bit(adapter) != 0 {
        return Ok(());
    }
    let built = BUILT.iter().find(|(built, _)| built.name == adapter.name);
    let started = built.map_or(Err(NOT_BUILT.into()), |(_, start)| start());
    started.map_err(|reason| not_measured(adapter, &reason))
}

fn not_measured(adapter: &Adapter, reason: &str) -> String {
    format!("{} is not measured: {reason}", adapter.name)
}

/// An automatic adapter that cannot start says nothing unless the user named it: the program may have no use for it.
pub fn start_all(wanted: &[&Adapter]) {
    for adapter in wanted {
        start(adapter)
            .err()
            .filter(|_| !adapter.automatic || is_named(adapter))
            .into_iter()
            .for_each(hodo_record::warn);
    }
}

fn is_named(adapter: &Adapter) -> bool {
    let list = std::env::var(hodo_record::settings::WITH).unwrap_or_default();
    list.split(',').any(|word| word.trim().eq_ignore_ascii_case(adapter.name))
}

/// The launcher names this library to CUDA's driver in any build.
#[cfg(not(feature = "cupti"))]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn hodo_InitializeInjection() -> std::ffi::c_int {
    hodo_record::warn(not_measured(&adapters::CUDA, NOT_BUILT));
    1
}

const NOT_BUILT: &str = "this hodo was built without it";
/// Why an adapter could not define its attributes.
const NO_ATTRIBUTES: &str = "the recorder takes no more attributes";

#[cfg(feature = "intercept")]
fn can_intercept() -> Result<(), String> {
    if hodo_patch::is_possible() { Ok(()) } else { Err("the calls of a fully static program cannot be seen".into()) }
}

/// A panic under a lock must not become a second one in the program's next call.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An attribute of which each thread has its own values.
pub fn thread_attribute(name: &str, kind: Kind, properties: u32) -> Option<&'static Attribute> {
    let properties = properties | property::SCOPE_THREAD;
    hodo_record::define(record::Attribute::new(name, kind, properties))
}

/// A text attribute on the call path.
fn path_attribute(name: &str) -> Option<&'static Attribute> {
    thread_attribute(name, Kind::Text, property::NESTED)
}

/// An attribute for [`hodo_record::observe`].
fn amount_attribute(name: &str) -> Option<&'static Attribute> {
    thread_attribute(name, Kind::Uint, property::AS_VALUE | property::AGGREGATABLE | property::SKIP_EVENTS)
}
