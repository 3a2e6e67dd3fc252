//! What a function of the runtime or the driver means to hodo. Names decide, so later releases need no new table.

/// Bookkeeping that takes less time than tracing it would, and would bury the calls that matter.
const TRIVIA: [&str; 12] = [
    "Get",
    "PeekAtLastError",
    "Current",
    "IsCapturing",
    "StreamCaptureMode",
    "Occupancy",
    "CallConfiguration",
    "cudaRegister",
    "cudaUnregister",
    "CreateChannelDesc",
    "cuDeviceTotalMem",
    "cuDeviceComputeCapability",
];
/// These may load code or ask the kernel, which takes milliseconds.
const SLOW_QUERIES: [&str; 6] =
    ["GetDeviceProperties", "MemGetInfo", "ModuleGetFunction", "LibraryGet", "KernelGetFunction", "FuncGetAttributes"];
/// Programs call these in long loops, which would push the launches that are still awaited out of their table.
const WAITS: [&str; 4] = ["Query", "Synchronize", "Event", "StreamWait"];
const TEARDOWNS: [&str; 5] =
    ["cudaDeviceReset", "cudaThreadExit", "cuCtxDestroy", "PrimaryCtxReset", "PrimaryCtxRelease"];
const LAUNCHES: [&str; 3] = ["Launch", "Memcpy", "Memset"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It gets no node.
    Trivial,
    /// It queues no operation.
    Waits,
    /// It may destroy a context, and the records that wait in it.
    TearsDown,
    /// It is there to queue operations.
    Launches,
    /// It may queue some in passing, as loading a module does.
    Works,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    /// As a program spells it.
    pub name: &'static str,
    pub role: Role,
}

impl Function {
    /// CUPTI's names are like `cuMemcpyHtoD_v2_ptds`, and `__cudaLaunchKernel` for CUDA 13's `<<< >>>`.
    pub fn named(name: &'static str) -> Self {
        let name = name.trim_start_matches('_').split('_').next().unwrap_or_default();
        let has_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let role = match () {
            () if has_any(&TRIVIA) && !has_any(&SLOW_QUERIES) => Role::Trivial,
            () if has_any(&WAITS) => Role::Waits,
            () if has_any(&TEARDOWNS) => Role::TearsDown,
            () if has_any(&LAUNCHES) => Role::Launches,
            () => Role::Works,
        };
        Self { name, role }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_versions_and_give_the_role() {
        for (given, name, role) in [
            ("cuMemcpyHtoDAsync_v2_ptsz", "cuMemcpyHtoDAsync", Role::Launches),
            ("__cudaLaunchKernel_ptsz_v13000", "cudaLaunchKernel", Role::Launches),
            ("cudaHostRegister", "cudaHostRegister", Role::Works),
            ("cuModuleGetFunction", "cuModuleGetFunction", Role::Works),
            ("cudaStreamQuery_ptsz", "cudaStreamQuery", Role::Waits),
            ("cuCtxDestroy_v2", "cuCtxDestroy", Role::TearsDown),
            ("cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxRelease", Role::TearsDown),
            ("cudaGetLastError_v3020", "cudaGetLastError", Role::Trivial),
            ("__cudaPushCallConfiguration", "cudaPushCallConfiguration", Role::Trivial),
            ("__cudaRegisterFunction", "cudaRegisterFunction", Role::Trivial),
        ] {
            assert_eq!(Function::named(given), Function { name, role });
        }
    }
}
