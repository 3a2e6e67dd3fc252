//! One module for each component.

#[cfg(feature = "appio")]
mod appio;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "infiniband")]
mod infiniband;
#[cfg(feature = "io")]
mod io;
#[cfg(feature = "lustre")]
mod lustre;
#[cfg(feature = "net")]
mod net;
#[cfg(feature = "nvml")]
mod nvml;
pub mod perf_event;
mod perf_event_uncore;
#[cfg(feature = "powercap")]
mod powercap;
#[cfg(feature = "powercap_ppc")]
mod powercap_ppc;
#[cfg(feature = "rapl")]
mod rapl;
#[cfg(feature = "rocm")]
mod rocm;
#[cfg(feature = "rocm_smi")]
mod rocm_smi;
#[cfg(feature = "sensors_ppc")]
mod sensors_ppc;
#[cfg(feature = "stealtime")]
mod stealtime;
pub mod sysdetect;

use crate::gpus::monitor::Monitor;
use crate::{Component, Sysroot};

/// Those that read the sensors of GPUs.
pub const MONITORS: &[Monitor] = &[
    #[cfg(feature = "nvml")]
    nvml::MONITOR,
    #[cfg(feature = "rocm_smi")]
    rocm_smi::MONITOR,
];

/// The components of this build. PAPI's clients expect the CPU first and the uncore second.
pub fn all(root: &Sysroot) -> Vec<Box<dyn Component>> {
    let mut all: Vec<Box<dyn Component>> = vec![
        Box::new(perf_event::PerfEvent::new(root)),
        Box::new(perf_event_uncore::Uncore::new(root)),
        Box::new(sysdetect::Sysdetect),
        #[cfg(feature = "net")]
        net::FILES.under(root),
        #[cfg(feature = "io")]
        Box::new(io::Io(root.clone())),
        #[cfg(feature = "appio")]
        Box::new(appio::Appio),
        #[cfg(feature = "stealtime")]
        stealtime::FILES.under(root),
        #[cfg(feature = "lustre")]
        lustre::FILES.under(root),
        #[cfg(feature = "infiniband")]
        infiniband::FILES.under(root),
        #[cfg(feature = "powercap")]
        powercap::FILES.under(root),
        #[cfg(feature = "powercap_ppc")]
        powercap_ppc::FILES.under(root),
        #[cfg(feature = "rapl")]
        rapl::FILES.under(root),
        #[cfg(feature = "sensors_ppc")]
        sensors_ppc::FILES.under(root),
        #[cfg(feature = "rocm")]
        Box::new(rocm::Rocm::new(root)),
        #[cfg(feature = "cuda")]
        Box::new(cuda::Cuda),
    ];
    all.extend(MONITORS.iter().map(|monitor| monitor.under(root)));
    all
}
