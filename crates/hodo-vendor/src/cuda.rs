//! NVIDIA's driver and CUPTI. Tracing and the `cuda` component come here, so that a process gets one CUPTI.
#![allow(unsafe_code)]

use std::ffi::c_int;

use crate::{Library, Missing, Search};

/// CUPTI's file in each major release of CUDA that hodo knows, newest first.
const CUPTI_FILES: [(u32, &str); 3] = [(13, "libcupti.so.13"), (12, "libcupti.so.12"), (11, "libcupti.so.11.8")];

/// The driver's library. Loading it does not start the driver.
pub fn driver() -> Result<Library, Missing> {
    Search::new("libcuda", ["libcuda.so.1"]).open()
}

/// The newest CUDA that this driver runs, as 1000 × major + 10 × minor. It needs no `cuInit`.
pub fn driver_version(driver: Library) -> Option<u32> {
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
        // A toolkit's `lib64` and `targets/ARCH/lib`, and pip's `nvidia/cuda_runtime/lib`.
        .beside("libcudart", &[".", "..", "../../..", "../../cuda_cupti"])
        .under_variables(&["PAPI_CUDA_ROOT", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"])
        .on_loader_path()
        .under(option_env!("HODO_CUDA_ROOT"))
        .under(Some("/usr/local/cuda"))
        .open()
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
