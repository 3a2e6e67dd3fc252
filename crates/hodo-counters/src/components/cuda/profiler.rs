//! The process's one profiler: its libraries, chips and stations.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, Once, PoisonError};

use hodo_vendor::{Library, Search};

use super::perfworks::Chip;
use super::session;
use super::station::{Station, Tools};
use crate::gpus::cuda_driver::{self, Driver};
use crate::{Error, ErrorKind, Result};

/// A forked child never takes this lock: see [`OWNER`].
static PROFILER: Mutex<Option<Result<Profiler>>> = Mutex::new(None);
/// The process that has started it, or 0.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub struct Profiler {
    pub driver: Driver,
    cupti: Library,
    chips: Vec<Result<Chip>>,
    /// Each device's place among the chips, and its station.
    devices: Vec<(usize, Station)>,
}

/// Loads CUPTI and PerfWorks, and starts neither them nor the driver.
pub fn libraries() -> Result<(Library, Library)> {
    let cure = "set PAPI_CUDA_ROOT to a CUDA toolkit";
    cuda_driver::library()?;
    let cupti = hodo_vendor::cuda::cupti().map_err(|missing| Error::from(missing).cured_by(cure))?;
    hodo_vendor::cuda::known_cupti_version(cupti)?;
    // Only those that came with it fit. CUPTI asks for them by name, and so gets these.
    let beside = |stem| Search::new(stem, [format!("{stem}.so")]).under(cupti.path().parent());
    let perfworks = beside("libnvperf_host").named_by("PAPI_CUDA_PERFWORKS").open();
    _ = beside("libnvperf_target").open();
    Ok((cupti, perfworks.map_err(|missing| Error::from(missing).cured_by(cure))?))
}

pub fn has_started() -> bool {
    OWNER.load(Relaxed) != 0
}

/// Starts it, the first time. Its calls to the driver may be traced, and tracing may come back here to read counters.
pub fn with<T>(work: impl FnOnce(&mut Profiler) -> Result<T>) -> Result<T> {
    thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
    if IS_INSIDE.replace(true) {
        let error = Error::new(ErrorKind::Conflict, "the GPU's counters were read from inside CUPTI's profiler");
        return Err(error.cured_by("run with HODO_WITH=no-cuda"));
    }
    let result = with_lock(work);
    IS_INSIDE.set(false);
    result
}

fn with_lock<T>(work: impl FnOnce(&mut Profiler) -> Result<T>) -> Result<T> {
    let libraries = if has_started() { None } else { Some(libraries()?) };
    let own = std::process::id();
    if OWNER.compare_exchange(0, own, Relaxed, Relaxed).is_err_and(|owner| owner != own) {
        return Err(Error::new(
            ErrorKind::Unsupported,
            "CUDA was started before a fork, so this process cannot use it",
        ));
    }
    let mut profiler = PROFILER.lock().unwrap_or_else(PoisonError::into_inner);
    let start = || Profiler::start(libraries.map_or_else(self::libraries, Ok)?);
    work(profiler.get_or_insert_with(start).as_mut().map_err(|error| error.clone())?)
}

impl Profiler {
    fn start((cupti, perfworks): (Library, Library)) -> Result<Self> {
        let driver = Driver::start()?;
        let names = session::chips(cupti, driver.count())?;
        let mut kinds = names.clone();
        kinds.sort();
        kinds.dedup();
        let devices =
            names.iter().map(|name| (kinds.partition_point(|kind| kind < name), Station::default())).collect();
        Ok(Self { driver, cupti, chips: kinds.iter().map(|name| Chip::new(perfworks, name)).collect(), devices })
    }

    /// The first device of each kind of chip.
    pub fn unlike_devices(&self) -> Vec<usize> {
        let is_first = |&device: &usize| self.devices[..device].iter().all(|(chip, _)| *chip != self.devices[device].0);
        (0..self.devices.len()).filter(is_first).collect()
    }

    pub fn device(&mut self, device: usize) -> Result<(Tools<'_>, &mut Station)> {
        let count = self.devices.len();
        let lacking =
            || Error::new(ErrorKind::Absent, format!("there is no device {device}: the program sees {count}"));
        let (chip, station) = self.devices.get_mut(device).ok_or_else(lacking)?;
        let chip = self.chips[*chip].as_ref().map_err(Error::clone)?;
        Ok((Tools { driver: &self.driver, cupti: self.cupti, chip, device }, station))
    }
}

/// Takes the last counts while the driver still works: its exit handlers may run before the last read. A handler made
/// before `main` would be too late as well, but the exiting thread's own destructors come before all of them.
pub fn stop_at_exit() {
    struct OfMainThread;
    impl Drop for OfMainThread {
        fn drop(&mut self) {
            stop_all();
        }
    }
    thread_local!(static GUARD: OfMainThread = const { OfMainThread });
    static REGISTERED: Once = Once::new();

    // SAFETY: the code is never unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(stop_all) });
    if rustix::thread::gettid() == rustix::process::getpid() {
        _ = GUARD.try_with(|_| ());
    }
}

extern "C" fn stop_all() {
    let _shield = hodo_record::Shield::raise();
    _ = with(|profiler| {
        for device in 0..profiler.devices.len() {
            let Ok((tools, station)) = profiler.device(device) else { continue };
            _ = station.collect(tools);
            station.stop(tools);
        }
        Ok(())
    });
}
