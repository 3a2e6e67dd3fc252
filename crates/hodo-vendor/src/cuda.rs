//! NVIDIA's driver and CUPTI. Tracing and the `cuda` component come here, so that a process gets one CUPTI.
#![allow(unsafe_code)]

use std::env;
use std::ffi::c_int;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::search::value_of;
use crate::{Library, Missing, Need, Search, Unusable};

/// What to do when [`cupti`] fails.
pub const CUPTI_CURE: &str = "set HODO_CUPTI to the CUDA toolkit's prefix, or to its libcupti";

/// CUPTI's own numbers for 11.8 to 12.9, and for 13. Within a major release, its records only grow at their ends.
const CUPTI_VERSIONS: [RangeInclusive<u32>; 2] = [18..=28, 130_000..=139_999];
const PCI_VENDOR: &str = "0x10de";
const CUDA_ERROR_NO_DEVICE: c_int = 100;

/// CUPTI's file in each major release of CUDA that hodo knows, newest first.
const CUPTI_FILES: [(u32, &str); 3] = [(13, "libcupti.so.13"), (12, "libcupti.so.12"), (11, "libcupti.so.11.8")];

/// The driver's library. Loading it does not start the driver.
pub fn driver() -> Result<Library, Missing> {
    Search::new("libcuda", ["libcuda.so.1"]).open()
}

/// The newest CUDA that this driver runs, as 1000 × major + 10 × minor. It needs no `cuInit`.
fn driver_version(driver: Library) -> Option<u32> {
    let mut version = 0;
    // SAFETY: the type is that of `cuda.h`.
    let status = unsafe {
        driver.function::<unsafe extern "C" fn(*mut c_int) -> c_int>(c"cuDriverGetVersion").ok()?(&mut version)
    };
    u32::try_from(version).ok().filter(|_| status == 0)
}

/// The CUPTI that the process has, or else the one that best fits its CUDA runtime and its driver.
pub fn cupti() -> Result<Library, Missing> {
    let runtime = crate::library::loaded_path("libcudart")
        .and_then(|path| path.file_name()?.to_str()?.split_once(".so.")?.1.split('.').next()?.parse().ok());
    let driver = Library::loaded("libcuda").and_then(driver_version).map(|version| version / 1000);
    Search::new("libcupti", cupti_files(runtime, driver))
        .named_by("HODO_CUPTI")
        .named_by("PAPI_CUDA_CUPTI")
        .under(wheels().unwrap_or_default())
        // A toolkit's `lib64` and `targets/ARCH/lib`, and pip's `nvidia/cuda_runtime/lib`.
        .beside("libcudart", &[".", "..", "../../..", "../../cuda_cupti"])
        .under_variables(&["PAPI_CUDA_ROOT", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDATOOLKIT_HOME", "CONDA_PREFIX"])
        .on_loader_path()
        .under(toolkit_on_path())
        .under(option_env!("HODO_CUDA_ROOT"))
        .under(Some("/usr/local/cuda"))
        .open()
}

/// In Python, where pip puts CUPTI. A later `import torch` gets whichever copy is loaded, and fails with an older one.
fn wheels() -> Option<Vec<PathBuf>> {
    let program = env::current_exe().ok().filter(|_| !crate::loader::is_privileged())?;
    let python = program.file_name().filter(|name| name.as_encoded_bytes().starts_with(b"python3."))?;
    // An environment's interpreter is a link, so only the name by which it was started leads there.
    let started = env::args_os().next().and_then(|name| prefix_of(name.as_ref()));
    let user = value_of("HOME").map(|home| Path::new(&home).join(".local"));
    let prefixes =
        [started, value_of("VIRTUAL_ENV").map(Into::into), user, prefix_of(&program), Some("/usr/local".into())];
    let packages = prefixes.into_iter().flatten().flat_map(|prefix| {
        ["site-packages", "dist-packages"].map(|packages| prefix.join("lib").join(python).join(packages))
    });
    Some(packages.flat_map(|packages| ["nvidia/cu13", "nvidia/cuda_cupti"].map(|wheel| packages.join(wheel))).collect())
}

/// By default `nvcc` links the runtime statically, so the program has no library that leads to its toolkit.
fn toolkit_on_path() -> Option<PathBuf> {
    prefix_of(&env::split_paths(&value_of("PATH")?).find_map(|directory| directory.join("nvcc").canonicalize().ok())?)
}

fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.into())
}

/// CUPTI's number for its interface, if that is one whose layouts hodo knows.
pub fn known_cupti_version(cupti: Library) -> Result<u32, Missing> {
    let mut version = 0;
    // SAFETY: the type is that of `cupti_version.h`.
    let status = unsafe { cupti.function::<unsafe extern "C" fn(*mut u32) -> u32>(c"cuptiGetVersion")?(&mut version) };
    match status {
        0 if CUPTI_VERSIONS.iter().any(|known| known.contains(&version)) => Ok(version),
        0 => Err(Missing::Version { library: cupti.to_string(), found: version.to_string(), known: "11.8 to 13" }),
        _ => Err(Missing::DoesNotLoad(format!("{cupti} fails with error {status}, as it does without a new driver"))),
    }
}

/// Whether the kernel under `root` serves NVIDIA's GPUs: with the usual module, on WSL, or on Jetson.
pub fn has_kernel_driver(root: &Path) -> bool {
    ["proc/driver/nvidia", "dev/nvidiactl", "dev/dxg", "dev/nvgpu"].iter().any(|path| root.join(path).exists())
}

/// What tracing would use on the machine under `root`, or all that it lacks. This starts the driver.
pub fn check(root: &Path) -> Result<String, Vec<Unusable>> {
    let driver = start_driver(root);
    let usable = |cupti| if driver.is_ok() { known_cupti_version(cupti).map(|_| cupti) } else { Ok(cupti) };
    let cupti = cupti().and_then(usable).map_err(|missing| Unusable::new(Need::Library, missing, CUPTI_CURE));
    match (driver, cupti) {
        (Ok(()), Ok(cupti)) => Ok(cupti.to_string()),
        (driver, cupti) => Err(driver.err().into_iter().flatten().chain(cupti.err()).collect()),
    }
}

fn start_driver(root: &Path) -> Result<(), Vec<Unusable>> {
    let no_driver =
        |cause| Unusable::new(Need::Driver, cause, "install NVIDIA's driver, or pass it into the container");
    // SAFETY: the type is that of `cuda.h`.
    let start =
        |driver: Library| unsafe { driver.function::<unsafe extern "C" fn(u32) -> c_int>(c"cuInit").map(|f| f(0)) };
    let outcome = driver().and_then(start);
    let has_gpu = || crate::has_pci_gpu(root, PCI_VENDOR) || has_kernel_driver(root);
    let no_gpu = || Unusable::new(Need::Gpu, "there is no NVIDIA GPU", None);
    let cause = match outcome {
        Ok(0) => return Ok(()),
        Ok(CUDA_ERROR_NO_DEVICE) if !has_gpu() => return Err(vec![no_gpu()]),
        Ok(CUDA_ERROR_NO_DEVICE) => {
            let cure = "check CUDA_VISIBLE_DEVICES, and that the job has asked for a GPU";
            return Err(vec![Unusable::new(Need::Gpu, "the driver shows this process no GPU", cure)]);
        }
        Ok(status) => format!("NVIDIA's driver fails to start with error {status}"),
        Err(missing) => missing.to_string(),
    };
    Err((!has_gpu()).then(no_gpu).into_iter().chain([no_driver(cause)]).collect())
}

/// A CUPTI works with the drivers of its own major release and later ones. The bare name is last, so that a release
/// which hodo does not know can be named.
fn cupti_files(runtime: Option<u32>, driver: Option<u32>) -> Vec<&'static str> {
    let mut files = CUPTI_FILES.to_vec();
    files.retain(|&(major, _)| driver.is_none_or(|driver| major <= driver));
    files.sort_by_key(|&(major, _)| Some(major) != runtime);
    files.into_iter().map(|(_, file)| file).chain(["libcupti.so"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn cupti_follows_the_runtime_and_is_no_newer_than_the_driver() {
        let files = |runtime, driver| super::cupti_files(runtime, driver).join(" ").replace("libcupti", "");
        assert_eq!(files(None, None), ".so.13 .so.12 .so.11.8 .so");
        assert_eq!(files(None, Some(12)), ".so.12 .so.11.8 .so");
        assert_eq!(files(Some(11), Some(13)), ".so.11.8 .so.13 .so.12 .so");
    }
}
