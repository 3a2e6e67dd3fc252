//! AMD's libraries. Tracing and the `rocm` component come here, so that they are one tool to rocprofiler-sdk.
#![allow(unsafe_code)]

mod agents;
mod sdk;
pub mod tool;

use std::env;
use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

pub use agents::Gpu;
pub use sdk::{BufferCallback, Header, Sdk, Version};

use crate::library::loaded_path;
use crate::{Library, Missing, Need, Search, Unusable};

/// The stem of HIP's runtime.
pub const HIP: &str = "libamdhip64";
/// The stem of the library through which HIP and HSA find the SDK. They link it from ROCm 6.1 on.
pub const REGISTER: &str = "librocprofiler-register";
/// The file that it loads for any tool. It aborts the program if there is none.
pub const SDK_FILE: &str = "librocprofiler-sdk.so";
/// The stem of rocprofiler-sdk.
pub const SDK: &str = "librocprofiler-sdk";
/// The variable that lists the SDK's tools.
pub const TOOLS: &str = "ROCP_TOOL_LIBRARIES";
/// hodo's library for that list.
pub const TOOL_FILE: &str = "libhodo-rocm.so.1";
/// The kernel driver's device, from the root.
pub const DRIVER: &str = "dev/kfd";

/// The driver's list of processors, from the root.
pub const TOPOLOGY: &str = "sys/class/kfd/kfd/topology/nodes";

const PCI_VENDOR: &str = "0x1002";
const HSA: &str = "libhsa-runtime64";
const SDK_FILES: [&str; 3] = [SDK_FILE, "librocprofiler-sdk.so.1", "librocprofiler-sdk.so.0"];
const ROCTRACER_FILES: [&str; 2] = ["libroctracer64.so.4", "libroctracer64.so"];

/// Looks in the program's own ROCm first, since the libraries of two releases do not mix.
fn search(stem: &'static str, files: &[&str]) -> Result<Library, Missing> {
    let files = beside_the_programs(files).map_or(files.to_vec(), |file| vec![file]);
    Search::new(stem, files)
        .beside(REGISTER, &["."])
        .beside(HIP, &["."])
        .under_variables(&["PAPI_ROCP_SDK_ROOT", "PAPI_ROCM_ROOT", "ROCM_PATH"])
        .on_loader_path()
        .under(option_env!("HODO_ROCM_ROOT"))
        .under(Some("/opt/rocm"))
        .open()
}

fn beside_the_programs<'a>(files: &[&'a str]) -> Option<&'a str> {
    let neighbours: Vec<_> = [REGISTER, HIP].into_iter().filter_map(loaded_path).collect();
    files.iter().copied().find(|file| neighbours.iter().any(|it| Path::with_file_name(it, file).is_file()))
}

/// Whether the SDK can see into this process's ROCm. A wheel may bring a ROCm that has roctracer only.
pub fn suits_sdk() -> bool {
    let has_only_roctracer =
        || beside_the_programs(&SDK_FILES).is_none() && beside_the_programs(&ROCTRACER_FILES).is_some();
    let is_off = |value: String| ["0", "off", "false", "no", "n", "f"].contains(&&*value.to_ascii_lowercase());
    !env::var("ROCPROFILER_REGISTER_ENABLED").is_ok_and(is_off) && (has(SDK) || has(REGISTER) && !has_only_roctracer())
}

/// Removes what the launcher, or the SDK in a parent, has set for hodo, unless this process has a ROCm with the SDK.
/// Any other would abort on it.
pub fn forget_parents_sdk() {
    let is_safe = || has(REGISTER) && (has(SDK) || beside_the_programs(&[SDK_FILE]).is_some());
    let forced = env::var_os("ROCPROFILER_REGISTER_FORCE_LOAD").is_some_and(|it| it == "1");
    let named = env::var(TOOLS).is_ok_and(|it| !it.contains(':') && it.ends_with(TOOL_FILE));
    for (is_set, name) in [(forced, c"ROCPROFILER_REGISTER_FORCE_LOAD"), (named, c"ROCP_TOOL_LIBRARIES")] {
        // A shell has its own function of this name, which does nothing before `main`.
        if let Some(libc) = (is_set && !is_safe()).then(|| Library::loaded("libc")).flatten() {
            // SAFETY: the type is that of `stdlib.h`, and the function frees nothing that another thread may read.
            _ = unsafe {
                libc.function::<unsafe extern "C" fn(*const c_char) -> c_int>(c"unsetenv")
                    .map(|unset| unset(name.as_ptr()))
            };
        }
    }
}

/// Whether the process has loaded the library of this stem. It asks nothing of the loader but its list.
pub fn has(stem: &str) -> bool {
    loaded_path(stem).is_some()
}

/// roctracer, if it is the release that hodo knows: 4.1, which is that of ROCm 5.3 and all later ones.
pub fn roctracer() -> Result<Library, String> {
    let library = search("libroctracer64", &ROCTRACER_FILES).map_err(|missing| missing.to_string())?;
    // SAFETY: the type is that of `roctracer.h`, in every release.
    let number = |name| unsafe { library.function::<extern "C" fn() -> u32>(name) }.map(|number| number());
    match (number(c"roctracer_version_major"), number(c"roctracer_version_minor")) {
        (Ok(4), Ok(1)) => Ok(library),
        (Ok(major), Ok(minor)) => Err(format!("{library} is roctracer {major}.{minor}, and hodo knows only 4.1")),
        (Err(missing), _) | (_, Err(missing)) => Err(missing.to_string()),
    }
}

/// Whether this process may use the driver of the machine under `root`.
pub fn check_driver(root: &Path) -> Result<(), Unusable> {
    match File::options().read(true).write(true).open(root.join(DRIVER)) {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let cure = "load amdgpu, or pass /dev/kfd and /dev/dri into the container";
            let cure = crate::has_pci_gpu(root, PCI_VENDOR).then_some(cure);
            Err(Unusable::new(Need::Driver, "there is no AMD GPU driver (/dev/kfd)", cure))
        }
        Err(error) => {
            let cure = "join the group that owns it, usually `render`";
            Err(Unusable::new(Need::Gpu, format!("cannot open /dev/kfd: {error}"), cure))
        }
    }
}

/// The tracer that this machine's ROCm has, or all that tracing lacks.
pub fn check(root: &Path) -> Result<String, Vec<Unusable>> {
    let driver = check_driver(root).err();
    let tracer = Sdk::get().map(|sdk| sdk.library).or_else(|first| {
        let cure = "set ROCM_PATH to ROCm 5.4 or later";
        roctracer().map_err(|second| Unusable::new(Need::Library, format!("{first}; {second}"), cure))
    });
    let has_gpu = match (&driver, Sdk::get()) {
        (None, Ok(sdk)) => sdk.gpus().is_ok_and(|gpus| !gpus.is_empty()),
        (Some(lack), _) if lack.need == Need::Driver => crate::has_pci_gpu(root, PCI_VENDOR),
        _ => true,
    };
    let gpu = (!has_gpu).then(|| Unusable::new(Need::Gpu, "there is no AMD GPU", None));
    match (gpu, driver, tracer) {
        (None, None, Ok(tracer)) => Ok(tracer.to_string()),
        (gpu, driver, tracer) => Err([gpu, driver, tracer.err()].into_iter().flatten().collect()),
    }
}

/// Whether the program has started HSA, the layer below HIP. The SDK must be there before that.
fn is_hsa_running() -> bool {
    const MAJOR_VERSION: u32 = 0;
    type GetInfo = unsafe extern "C" fn(u32, *mut c_void) -> u32;
    let mut version = 0u16;
    // SAFETY: the types are those of `hsa.h`.
    Library::loaded(HSA).is_some_and(|hsa| unsafe {
        hsa.function::<GetInfo>(c"hsa_system_get_info")
            .is_ok_and(|get| get(MAJOR_VERSION, (&raw mut version).cast()) == 0)
    })
}

/// Starts HSA, or keeps it running, for good.
pub fn start_hsa() -> Result<(), String> {
    let hsa = search(HSA, &["libhsa-runtime64.so.1"]).map_err(|missing| missing.to_string())?;
    // SAFETY: the type is that of `hsa.h`.
    match unsafe { hsa.function::<extern "C" fn() -> u32>(c"hsa_init") }.map_err(|missing| missing.to_string())?() {
        0 => Ok(()),
        status => Err(format!("hsa_init failed with {status:#x}")),
    }
}
