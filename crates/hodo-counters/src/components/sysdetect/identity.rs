//! Who made a CPU, and which model it is.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use crate::{Sysroot, sysfs};

/// The kernel describes as many CPUs as it takes to fill a read, so reads are short.
const READ_BYTES: usize = 1024;
const LONGEST_ENTRY: u64 = 1 << 16;

/// The first CPU's entry in `/proc/cpuinfo`.
pub struct CpuInfo(Vec<String>);

impl CpuInfo {
    pub fn read(root: &Sysroot) -> Self {
        let entry = |file: File| {
            let lines = BufReader::with_capacity(READ_BYTES, file.take(LONGEST_ENTRY)).lines().map_while(Result::ok);
            lines.skip_while(|line| line.trim().is_empty()).take_while(|line| !line.trim().is_empty()).collect()
        };
        Self(File::open(root.join("proc/cpuinfo")).map(entry).unwrap_or_default())
    }

    #[cfg(feature = "rapl")]
    pub fn parse(text: &str) -> Self {
        Self(text.lines().map(String::from).collect())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        let (_, value) = self.0.iter().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        let value = self.text(key)?;
        value.strip_prefix("0x").map_or_else(|| value.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
    }
}

/// An Arm core's main identification register.
pub struct Midr {
    pub implementer: u32,
    pub variant: u32,
    pub part: u32,
    pub revision: u32,
}

impl Midr {
    pub fn read(root: &Sysroot, cpu: u32) -> Option<Self> {
        let path = root.join(format!("sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1"));
        let bits = sysfs::text(path).and_then(|text| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok());
        let Some(bits) = bits else {
            return Self::of(&CpuInfo::read(root), cpu);
        };
        let field = |shift: u32, mask: u32| (bits >> shift) as u32 & mask;
        Some(Self {
            implementer: field(24, 0xff),
            variant: field(20, 0xf),
            part: field(4, 0xfff),
            revision: field(0, 0xf),
        })
    }

    fn of(info: &CpuInfo, cpu: u32) -> Option<Self> {
        info.number("processor").filter(|&described| described == cpu)?;
        Some(Self {
            implementer: info.number("CPU implementer")?,
            variant: info.number("CPU variant")?,
            part: info.number("CPU part")?,
            revision: info.number("CPU revision")?,
        })
    }

    pub fn vendor(&self) -> Option<&'static str> {
        Some(match self.implementer {
            0x41 => "ARM",
            0x42 => "Broadcom",
            0x43 => "Cavium",
            0x46 => "Fujitsu",
            0x48 => "HiSilicon",
            0x4e => "NVIDIA",
            0x51 => "Qualcomm",
            0x61 => "Apple",
            0x6d => "Microsoft",
            0xc0 => "Ampere",
            _ => return None,
        })
    }

    pub fn model_name(&self) -> Option<&'static str> {
        Some(match (self.implementer, self.part) {
            (0x41, 0xd03) => "Cortex-A53",
            (0x41, 0xd05) => "Cortex-A55",
            (0x41, 0xd07) => "Cortex-A57",
            (0x41, 0xd08) => "Cortex-A72",
            (0x41, 0xd0b) => "Cortex-A76",
            (0x41, 0xd0c) => "Neoverse N1",
            (0x41, 0xd40) => "Neoverse V1",
            (0x41, 0xd49) => "Neoverse N2",
            (0x41, 0xd4f) => "Neoverse V2",
            (0x41, 0xd84) => "Neoverse V3",
            (0x41, 0xd8e) => "Neoverse N3",
            (0x43, 0x0af) => "ThunderX2",
            (0x46, 0x001) => "A64FX",
            (0x48, 0xd01) => "Kunpeng 920",
            (0x6d, 0xd49) => "Cobalt 100",
            (0xc0, 0xac3 | 0xac4) => "AmpereOne",
            _ => return None,
        })
    }
}
