//! What a build may have left out, named with the CMake option that adds it.

use hodo_format::adapters::Adapter;

use super::options::{Recording, Sampler};

/// What the adapter needs that this build lacks.
pub(super) fn lacked_by(adapter: &Adapter) -> Option<&'static str> {
    let lacks_hooks = adapter.needs_hooks && !cfg!(feature = "intercept");
    lacked_feature(adapter).or(lacks_hooks.then_some("interception (WITH_GOTCHA)"))
}

/// Forwarding needs only this.
pub(super) fn lacked_feature(adapter: &Adapter) -> Option<&'static str> {
    let (built, what) = match adapter.name {
        "mpi" => (cfg!(feature = "mpi"), "MPI (WITH_MPI)"),
        "openmp" => (cfg!(feature = "ompt"), "OpenMP (WITH_OMPT)"),
        "adiak" => (cfg!(feature = "adiak"), "Adiak (WITH_ADIAK)"),
        "nvtx" => (cfg!(feature = "nvtx"), "NVTX (WITH_NVTX)"),
        "roctx" => (cfg!(feature = "roctx"), "ROCTx (WITH_ROCTX)"),
        "itt" => (cfg!(feature = "vtune"), "ITT (WITH_VTUNE)"),
        "cuda" => (cfg!(feature = "cupti"), "CUDA (WITH_CUPTI)"),
        "rocm" => (cfg!(feature = "roctracer"), "ROCm (WITH_ROCTRACER)"),
        _ => return None,
    };
    (!built).then_some(what)
}

impl Recording {
    /// What the options need that this build lacks.
    pub(super) fn lacks(&self) -> Option<&'static str> {
        let on_event = self.sample_on.is_some();
        let by_perf = on_event || matches!(self.sampler, Sampler::Perf | Sampler::PerfPerThread);
        let needs = [
            (self.asks_for_samples(), cfg!(feature = "sampler"), "a sampler (WITH_SAMPLER)"),
            (by_perf, cfg!(feature = "libpfm"), "sampling through perf_event (WITH_LIBPFM)"),
            (on_event || !self.counters.is_empty(), cfg!(feature = "counters"), "counters (WITH_PAPI)"),
        ];
        let lack = needs.into_iter().find(|&(needed, built, _)| needed && !built).map(|(.., lack)| lack);
        lack.or_else(|| self.named_adapters().find_map(lacked_by))
    }
}
