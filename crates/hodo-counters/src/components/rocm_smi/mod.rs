//! The sensors of AMD's GPUs: from the kernel's files, or from ROCm SMI if the user names it or they have no GPU.

mod library;
mod sensors;
mod sysfs;
#[cfg(test)]
mod tests;

use crate::gpus::monitor::{Gpu, Monitor};
use crate::gpus::{kfd, visible};
use crate::{Result, Sysroot};

pub const MONITOR: Monitor = Monitor {
    name: "rocm_smi",
    description: "Use, memory, power and temperature of AMD GPUs",
    vendor: "AMD",
    marks: &[":device=", "numdevices", "rsmi_version"],
    is_likely: |root| sysfs::cards(root).is_ok() || library::is_supplied(),
    gpus,
    visible: |root, gpus| {
        let for_hip = visible::variable("HIP_VISIBLE_DEVICES").or_else(|| visible::variable("CUDA_VISIBLE_DEVICES"));
        shown(root, [visible::variable("ROCR_VISIBLE_DEVICES"), for_hip], gpus)
    },
};

fn gpus(root: &Sysroot) -> Result<Vec<Gpu>> {
    let cards = sysfs::cards(root);
    // The library takes locks that all processes share, RCCL's too, and ROCm's module puts it on every user's path.
    if library::is_named() || cards.is_err() && library::is_supplied() {
        return library::devices(cards.is_ok()).map(sensors::gpus);
    }
    cards.map(sensors::gpus)
}

/// A PCI address without its function, which the partitions of one GPU differ in.
fn id(pci_id: u64) -> String {
    format!("{:04x}:{:02x}:{:02x}", pci_id >> 32, pci_id >> 8 & 0xff, pci_id >> 3 & 0x1f)
}

/// Each list chooses among those that the one before has left. Its numbers are the kernel's, not ROCm SMI's.
fn shown(root: &Sysroot, lists: [Option<String>; 2], gpus: &[Gpu]) -> Option<Vec<String>> {
    let uuid = |node: &kfd::Node| format!("GPU-{:016x}", node.get("unique_id").unwrap_or(0));
    let mut devices: Vec<_> = match kfd::gpus(root) {
        Ok(nodes) => nodes.iter().map(|node| Some((id(node.pci_id()?), uuid(node)))).collect::<Option<_>>()?,
        Err(_) => gpus.iter().map(|gpu| (gpu.id.clone(), String::new())).collect(),
    };
    if devices.iter().any(|(id, _)| gpus.iter().all(|gpu| gpu.id != *id)) {
        return None;
    }
    for list in lists.iter().flatten() {
        devices = visible::choose(list, &devices, |(_, uuid)| uuid);
    }
    Some(devices.into_iter().map(|(id, _)| id).collect())
}
