//! The GPUs' fixed properties, for PAPI's device queries.

use super::cuda_driver::Driver;
use super::kfd::{self, Node};
use crate::{Error, ErrorKind, Result, Sysroot};

/// The `CUdevice_attribute`s that stand for PAPI's, from `CUDA_UINT_WARP_SIZE` to `CUDA_UINT_BLK_PER_SM`.
const CUDA_ATTRIBUTES: [i32; 19] = [10, 8, 81, 2, 3, 4, 5, 6, 7, 1, 16, 31, 19, 15, 41, 83, 75, 76, 106];
/// ROCm's limit for a workgroup on every GPU.
const LARGEST_WORKGROUP: u64 = 1024;

/// One GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// What tells it from the others: a part of its UUID, or its PCI address.
    pub uid: Option<u64>,
    /// Its model, or for AMD its architecture.
    pub name: String,
    /// Its vendor's numeric attributes, in PAPI's order.
    pub figures: Vec<Option<u32>>,
}

/// NVIDIA's that the program can use. This starts the driver.
pub fn nvidia() -> Result<Vec<Device>> {
    let driver = Driver::start()?;
    let device = |index| {
        let figure = |attribute| driver.attribute(index, attribute).ok().map(i32::cast_unsigned);
        let uid = driver.uuid(index).ok().map(|uuid| u128::from_be_bytes(uuid) as u64);
        Ok(Device { uid, name: driver.name(index)?, figures: CUDA_ATTRIBUTES.map(figure).into() })
    };
    (0..driver.count()).map(device).collect()
}

/// AMD's that the program can use.
pub fn amd(root: &Sysroot) -> Result<Vec<Device>> {
    let devices: Vec<_> = kfd::gpus(root)?.iter().map(describe).collect();
    if devices.is_empty() { Err(Error::new(ErrorKind::Absent, "the amdgpu driver shows no GPU")) } else { Ok(devices) }
}

fn describe(node: &Node) -> Device {
    let (version, simds) = (node.get("gfx_target_version"), node.get("simd_per_cu"));
    let (group, grid) = (Some(LARGEST_WORKGROUP), Some(u32::MAX.into()));
    let figures = [
        node.get("wave_front_size"),
        group,
        node.get("max_waves_per_simd").zip(simds).and_then(|(waves, simds)| waves.checked_mul(simds)),
        node.get("lds_size_in_kb").and_then(|size| size.checked_mul(1024)),
        group,
        group,
        group,
        grid,
        grid,
        grid,
        node.get("simd_count").zip(simds).and_then(|(all, each)| all.checked_div(each)),
        simds,
        version.map(|version| version / 10_000),
        version.map(|version| version / 100 % 100),
    ];
    Device {
        uid: node.pci_id(),
        name: version.map_or("AMD GPU".into(), |it| format!("gfx{}{:x}{:x}", it / 10_000, it / 100 % 100, it % 100)),
        figures: figures.map(|figure| figure?.try_into().ok()).into(),
    }
}
