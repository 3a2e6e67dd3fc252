//! Real and virtual time.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use hodo_record::clock::{monotonic_ns, thread_cpu_ns, unix_ns};

use super::entry::call_for;
use super::error::Code;
use super::library;

/// Real time is the date of loading plus monotonic time, so setting the date does not move it.
static DATE_OF_BOOT_NS: AtomicU64 = AtomicU64::new(0);
static DATE_OF_LOADING_NS: AtomicU64 = AtomicU64::new(0);
static MHZ: AtomicU64 = AtomicU64::new(0);

pub fn note_loading() {
    let now = unix_ns();
    DATE_OF_LOADING_NS.store(now, Relaxed);
    DATE_OF_BOOT_NS.store(now.wrapping_sub(monotonic_ns()), Relaxed);
}

pub fn date_of_loading() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(DATE_OF_LOADING_NS.load(Relaxed))
}

#[unsafe(export_name = "hodo_PAPI_get_real_nsec")]
pub extern "C" fn real_nsec() -> u64 {
    monotonic_ns().wrapping_add(DATE_OF_BOOT_NS.load(Relaxed))
}

#[unsafe(export_name = "hodo_PAPI_get_real_usec")]
pub extern "C" fn real_usec() -> u64 {
    real_nsec() / 1000
}

/// The processor's own counter, even where the kernel does not keep time by it.
#[unsafe(export_name = "hodo_PAPI_get_real_cyc")]
pub extern "C" fn real_cyc() -> u64 {
    hodo_record::clock::read_counter()
}

#[unsafe(export_name = "hodo_PAPI_get_virt_nsec")]
pub extern "C" fn virt_nsec() -> u64 {
    thread_cpu_ns()
}

#[unsafe(export_name = "hodo_PAPI_get_virt_usec")]
pub extern "C" fn virt_usec() -> u64 {
    thread_cpu_ns() / 1000
}

/// CPU time at the highest clock rate; where that is unknown, `PAPI_ENOSUPP`.
#[unsafe(export_name = "hodo_PAPI_get_virt_cyc")]
pub extern "C" fn virt_cyc() -> i64 {
    if MHZ.load(Relaxed) == 0 {
        MHZ.fetch_max(call_for(|| Ok(library::lock().system.machine().info.cpu_max_mhz.into())), Relaxed);
    }
    match MHZ.load(Relaxed) {
        0 => Code::Unsupported as i64,
        mhz => (u128::from(thread_cpu_ns()) * u128::from(mhz) / 1000) as i64,
    }
}
