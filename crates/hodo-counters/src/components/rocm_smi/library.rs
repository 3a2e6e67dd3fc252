//! The calls to ROCm SMI.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{CStr, c_int};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::OnceLock;

use hodo_vendor::{Library, Search};

use super::sensors::{Device, Query};
use crate::files::PerProcess;
use crate::{Error, ErrorKind, Result};

const STEM: &str = "librocm_smi64";
const FILES: [&str; 5] =
    ["librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7", "librocm_smi64.so.6", "librocm_smi64.so.5"];
const ROOT: &str = "PAPI_ROCMSMI_ROOT";
const NEWEST_MAJOR: u32 = 7;
/// From this version on, a flag stands at the start of `rsmi_frequencies_t`.
const WITH_DEEP_SLEEP: u32 = 6;
const ID_FUNCTIONS: [&CStr; 4] =
    [c"rsmi_dev_id_get", c"rsmi_dev_vendor_id_get", c"rsmi_dev_subsystem_id_get", c"rsmi_dev_subsystem_vendor_id_get"];

hodo_vendor::functions! {
    struct Calls {
        start = c"rsmi_init": fn(u64) -> c_int;
        count = c"rsmi_num_monitor_devices": fn(&mut u32) -> c_int;
        stop = c"rsmi_shut_down": fn() -> c_int;
    }
}

type AskVersion = unsafe extern "C" fn(&mut Version) -> c_int;

/// `rsmi_version_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Version {
    numbers: [u32; 3],
    build: usize,
}

#[derive(Clone, Copy)]
pub struct Handle {
    library: Library,
    version: Option<[u32; 3]>,
    index: u32,
}

pub fn is_named() -> bool {
    env::var_os(ROOT).is_some_and(|root| !root.is_empty())
}

fn on_users_path() -> Option<PathBuf> {
    let path = env::var_os("LD_LIBRARY_PATH")?;
    let directories = env::split_paths(&path).filter(|directory| !directory.as_os_str().is_empty());
    directories.flat_map(|directory| FILES.map(|file| directory.join(file))).find(|file| file.is_file())
}

/// Whether the user has pointed to the library, or the program has loaded it. A copy that merely is installed knows no
/// more GPUs than the kernel's files do.
pub fn is_supplied() -> bool {
    is_named() || Library::loaded(STEM).is_some() || on_users_path().is_some()
}

fn check(function: &CStr, status: c_int) -> Result<()> {
    let function = function.to_string_lossy();
    let (kind, cause) = match status {
        0 => return Ok(()),
        2 | 9 => (ErrorKind::Absent, format!("this GPU or its driver does not support {function}")),
        4 => (ErrorKind::Forbidden, format!("AMD's driver refuses this user {function}")),
        8 => (ErrorKind::Absent, "ROCm SMI finds no AMD GPU with the amdgpu driver".into()),
        _ => (ErrorKind::System, format!("{function} failed with ROCm SMI's error {status}")),
    };
    Err(Error::new(kind, cause))
}

/// The library is never shut down, since a thread may read until the end.
pub fn devices(kernel_has_some: bool) -> Result<Vec<Handle>> {
    static DEVICES: PerProcess<OnceLock<Result<Vec<Handle>>>> = PerProcess::new();
    DEVICES.get().get_or_init(|| start(kernel_has_some)).clone()
}

fn start(kernel_has_some: bool) -> Result<Vec<Handle>> {
    let library = Search::new(STEM, FILES).named_by(ROOT).under(on_users_path()).open()?;
    // SAFETY: the types are those of `rocm_smi.h`.
    let (calls, mut version, mut count) = (unsafe { Calls::bind(library) }?, Version::default(), 0);
    // SAFETY: likewise, and it needs no start.
    let status = unsafe { library.function::<AskVersion>(c"rsmi_version_get").map(|ask| ask(&mut version)) };
    let version = (status == Ok(0)).then_some(version.numbers);
    if let Some([major, minor, _]) = version.filter(|[major, ..]| *major > NEWEST_MAJOR) {
        let cause = format!("{library} has version {major}.{minor}, and hodo knows those up to {NEWEST_MAJOR}");
        return Err(
            Error::new(ErrorKind::Absent, cause).cured_by(format!("without {ROOT}, it reads the kernel's files"))
        );
    }
    if !kernel_has_some {
        check(c"rsmi_init", try_in_silence(&calls).unwrap_or(8))?;
    }
    // SAFETY: the library counts its starts, so the program's own are not disturbed.
    check(c"rsmi_init", unsafe { (calls.start)(0) })?;
    // SAFETY: it has started.
    check(c"rsmi_num_monitor_devices", unsafe { (calls.count)(&mut count) })?;
    check(c"rsmi_num_monitor_devices", if count > 0 { 0 } else { 8 })?;
    Ok((0..count).map(|index| Handle { library, version, index }).collect())
}

/// Without a GPU, `rsmi_init` prints. So it is tried on a thread with descriptors of its own, which leaves those of the
/// program's threads as they are.
fn try_in_silence(calls: &Calls) -> Option<c_int> {
    let attempt = || {
        // SAFETY: the range is empty, so either call only gives this thread a copy of the table.
        let has_own = unsafe {
            libc::syscall(libc::SYS_close_range, u32::MAX, u32::MAX, libc::CLOSE_RANGE_UNSHARE) == 0
                || libc::unshare(libc::CLONE_FILES) == 0
        };
        let null = File::options().write(true).open("/dev/null").ok().filter(|_| has_own)?;
        // SAFETY: the descriptors are this thread's alone, and a stop follows only a start.
        unsafe {
            libc::dup2(null.as_raw_fd(), libc::STDERR_FILENO);
            let status = (calls.start)(0);
            if status == 0 {
                (calls.stop)();
            }
            Some(status)
        }
    };
    std::thread::scope(|scope| std::thread::Builder::new().spawn_scoped(scope, attempt).ok()?.join().ok()?)
}

/// Calls a function that takes the device, and then these arguments.
macro_rules! call {
    ($device:ident, $name:expr, $($argument:expr => $type:ty),*) => {{
        // SAFETY: each use gives the types of `rocm_smi.h`, and room for the largest result.
        let status = unsafe {
            $device.library.function::<unsafe extern "C" fn(u32, $($type),*) -> c_int>($name)?($device.index, $($argument),*)
        };
        check($name, status)?
    }};
}

impl Handle {
    fn version(&self) -> Result<[u32; 3]> {
        self.version.ok_or_else(|| Error::new(ErrorKind::Absent, "ROCm SMI does not tell its version"))
    }

    /// How many speeds a clock has, and the present one.
    fn clock(&self, clock: u32) -> Result<(u64, Option<u64>)> {
        let (has_flag, mut words) = (self.version()?[0] >= WITH_DEEP_SLEEP, [0; 35]);
        call!(self, c"rsmi_dev_gpu_clk_freq_get", clock => u32, words.as_mut_ptr() => *mut u64);
        let (count, current, speeds) = match has_flag {
            true => (words[0] >> 32, words[1] as u32, &words[2..]),
            false => (words[0] & u64::from(u32::MAX), (words[0] >> 32) as u32, &words[1..]),
        };
        Ok((count, speeds.get(current as usize).copied().filter(|_| u64::from(current) < count)))
    }
}

impl Device for Handle {
    fn model(&self) -> Option<String> {
        let mut name = [0; 256];
        let mut ask = || -> Result<()> {
            call!(self, c"rsmi_dev_name_get", name.as_mut_ptr() => *mut u8, 256 => usize);
            Ok(())
        };
        ask().ok().map(|()| crate::gpus::text_in(&name))
    }

    fn ask(&self, query: Query) -> Result<u64> {
        // A narrower result fills the low bytes.
        let mut values = [0_u64; 2];
        let (first, second) = (values.as_mut_ptr(), values.as_mut_ptr().wrapping_add(1));
        let (name, which) = match query {
            Query::Busy => (c"rsmi_dev_busy_percent_get", None),
            Query::MemoryBusy => (c"rsmi_dev_memory_busy_percent_get", None),
            Query::MemoryUsed(kind) => (c"rsmi_dev_memory_usage_get", Some(kind)),
            Query::MemoryTotal(kind) => (c"rsmi_dev_memory_total_get", Some(kind)),
            Query::AveragePower => (c"rsmi_dev_power_ave_get", Some(0)),
            Query::SocketPower => (c"rsmi_dev_current_socket_power_get", None),
            Query::PowerCap => (c"rsmi_dev_power_cap_get", Some(0)),
            Query::FanRpms => (c"rsmi_dev_fan_rpms_get", Some(0)),
            Query::FanSpeed => (c"rsmi_dev_fan_speed_get", Some(0)),
            Query::HighestFanSpeed => (c"rsmi_dev_fan_speed_max_get", Some(0)),
            Query::PciReplays => (c"rsmi_dev_pci_replay_counter_get", None),
            Query::PciId => (c"rsmi_dev_pci_id_get", None),
            Query::UniqueId => (c"rsmi_dev_unique_id_get", None),
            Query::Id(place) => (ID_FUNCTIONS[place], None),
            Query::LowestCap | Query::HighestCap => {
                call!(self, c"rsmi_dev_power_cap_range_get", 0 => u32, first => *mut u64, second => *mut u64);
                return Ok(values[usize::from(matches!(query, Query::LowestCap))]);
            }
            Query::Temperature(sensor, metric) => {
                call!(self, c"rsmi_dev_temp_metric_get", sensor => u32, metric => u32, first => *mut u64);
                return Ok(values[0]);
            }
            Query::Errors(bit, corrected) => {
                call!(self, c"rsmi_dev_ecc_count_get", 1 << bit => u64, first => *mut u64);
                return Ok(values[usize::from(!corrected)]);
            }
            Query::Energy => {
                let (name, mut microjoules) = (c"rsmi_dev_energy_count_get", 0.0);
                call!(self, name, first => *mut u64, &raw mut microjoules => *mut f32, second => *mut u64);
                check(name, if values[0] == u64::MAX { 2 } else { 0 })?;
                return Ok((values[0] as f64 * f64::from(microjoules)) as u64);
            }
            Query::Clock(clock) => {
                let unknown = || Error::new(ErrorKind::System, "ROCm SMI marks no speed as the present one");
                return self.clock(clock)?.1.ok_or_else(unknown);
            }
            Query::ClockLevels(clock) => return Ok(self.clock(clock)?.0),
            Query::Version => {
                return Ok(self.version()?.iter().fold(0, |all, &part| all << 16 | u64::from(part as u16)));
            }
        };
        match which {
            Some(which) => call!(self, name, which => u32, first => *mut u64),
            None => call!(self, name, first => *mut u64),
        }
        Ok(values[0])
    }
}
