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
const TEARDOWNS: [&str; 4] = ["cudaDeviceReset", "cudaThreadExit", "cuCtxDestroy", "cuDevicePrimaryCtxReset"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It gets no node.
    Trivial,
    /// It queues no operation.
    Waits,
    /// It destroys a context, and the records that wait in it.
    TearsDown,
    /// Not only launches and copies may queue operations: loading a module does too.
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
            ("cuMemcpyHtoDAsync_v2_ptsz", "cuMemcpyHtoDAsync", Role::Works),
            ("__cudaLaunchKernel_ptsz_v13000", "cudaLaunchKernel", Role::Works),
            ("cudaHostRegister", "cudaHostRegister", Role::Works),
            ("cuModuleGetFunction", "cuModuleGetFunction", Role::Works),
            ("cudaStreamQuery_ptsz", "cudaStreamQuery", Role::Waits),
            ("cuCtxDestroy_v2", "cuCtxDestroy", Role::TearsDown),
            ("cudaGetLastError_v3020", "cudaGetLastError", Role::Trivial),
            ("__cudaPushCallConfiguration", "cudaPushCallConfiguration", Role::Trivial),
            ("__cudaRegisterFunction", "cudaRegisterFunction", Role::Trivial),
        ] {
            assert_eq!(Function::named(given), Function { name, role });
        }
    }
}
