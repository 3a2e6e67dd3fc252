//! What this machine is made of. What is unknown is `None` or an empty list, never zero.

use serde::Serialize;

use super::cpuid::Cpuid;
use super::identity::{CpuInfo, Midr};
use super::topology;
use crate::{Sysroot, sysfs};

/// The processors and their memory. Where cores differ, the model, clock and caches are those of the first CPU.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hardware {
    /// As `uname -m` says it.
    pub architecture: String,
    /// `GenuineIntel`, `AuthenticAMD`, `ARM`, `Fujitsu` and so on.
    pub vendor: Option<String>,
    /// On Arm, the vendor's number, such as 0x41.
    pub implementer: Option<u32>,
    /// The name under which it is sold.
    pub model_name: Option<String>,
    /// CPUID's family; on Arm, the version of the architecture.
    pub family: Option<u32>,
    /// CPUID's model; on Arm, the part number.
    pub model: Option<u32>,
    /// CPUID's stepping; on Arm, the variant.
    pub stepping: Option<u32>,
    /// On Arm, the revision within the variant.
    pub revision: Option<u32>,
    /// Packages with a CPU online.
    pub sockets: Option<u32>,
    /// Cores with a CPU online, in all sockets.
    pub cores: Option<u32>,
    /// CPUs online, in all cores.
    pub threads: Option<u32>,
    /// The slowest clock that the kernel may choose.
    pub min_mhz: Option<u32>,
    /// The fastest.
    pub max_mhz: Option<u32>,
    /// The clock at the time of asking. In a virtual machine it is often the only one known.
    pub mhz: Option<f64>,
    /// The name of the hypervisor, or `unknown`, if there is a sign of one.
    pub hypervisor: Option<String>,
    /// All the memory that the kernel manages.
    pub memory_bytes: Option<u64>,
    /// The NUMA nodes.
    pub nodes: Vec<Node>,
    /// One core's caches, nearest first.
    pub caches: Vec<Cache>,
    /// One core's TLBs, nearest first.
    pub tlbs: Vec<Tlb>,
}

/// A NUMA node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Node {
    /// The kernel's number for it.
    pub id: u32,
    /// Its CPUs. A node of memory alone has none.
    pub cpus: Vec<u32>,
    /// Its memory.
    pub memory_bytes: Option<u64>,
}

/// What a cache or TLB serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// Loads and stores.
    Data,
    /// Code.
    Instruction,
    /// Both.
    Unified,
}

/// One cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cache {
    /// From 1.
    pub level: u32,
    /// What it serves.
    pub content: Content,
    /// The size of one such cache.
    pub bytes: Option<u64>,
    /// The size of a line.
    pub line_bytes: Option<u32>,
    /// Its associativity.
    pub ways: Option<u32>,
    /// How many CPUs share it.
    pub shared_by: Option<u32>,
}

/// One TLB.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tlb {
    /// From 1.
    pub level: u32,
    /// What it serves.
    pub content: Content,
    /// How many pages it holds.
    pub entries: u32,
    /// The sizes of page that share these entries, smallest first.
    pub page_bytes: Vec<u64>,
    /// Its associativity; equal to `entries` if that is full.
    pub ways: Option<u32>,
}

impl Hardware {
    /// PAPI's number for the vendor.
    pub fn vendor_code(&self) -> Option<u32> {
        match self.vendor.as_deref() {
            Some("GenuineIntel") => Some(1),
            Some("AuthenticAMD") => Some(2),
            _ => self.implementer,
        }
    }

    /// Reads it from `proc` and `sys`, and from CPUID if they describe the CPU that runs this.
    pub fn detect(root: &Sysroot) -> Self {
        let cpus = sysfs::cpu_list(root.join("sys/devices/system/cpu/online"));
        let first = cpus.first().copied().unwrap_or(0);
        let directory = root.join(format!("sys/devices/system/cpu/cpu{first}"));
        let mhz = |file| sysfs::positive(directory.join("cpufreq").join(file)).map(|khz| khz / 1000);
        let info = CpuInfo::read(root);
        let cpuid = Cpuid::of(&info);
        let is_guest = info.text("flags").is_some_and(|flags| flags.split(' ').any(|flag| flag == "hypervisor"));
        let guest_of = || cpuid.as_ref().and_then(Cpuid::hypervisor).unwrap_or_else(|| "unknown".into());
        let described = Self {
            architecture: sysfs::text(root.join("proc/sys/kernel/arch"))
                .unwrap_or_else(|| std::env::consts::ARCH.into()),
            vendor: info.text("vendor_id").map(String::from),
            implementer: None,
            model_name: info.text("model name").or(info.text("cpu")).map(String::from),
            family: info.number("cpu family").or(info.number("CPU architecture")),
            model: info.number("model"),
            stepping: info.number("stepping"),
            revision: None,
            sockets: topology::count_groups(root, &cpus, "core_siblings_list"),
            cores: topology::count_groups(root, &cpus, "thread_siblings_list"),
            threads: topology::count(&cpus),
            min_mhz: mhz("cpuinfo_min_freq"),
            max_mhz: mhz("cpuinfo_max_freq"),
            mhz: info.text("cpu MHz").and_then(|mhz| mhz.parse().ok()).filter(|&mhz| mhz > 0.0),
            hypervisor: sysfs::text(root.join("sys/hypervisor/type")).or_else(|| is_guest.then(guest_of)),
            memory_bytes: topology::memory(&root.join("proc/meminfo")),
            nodes: topology::nodes(root),
            caches: topology::caches(&directory),
            tlbs: cpuid.as_ref().map(Cpuid::tlbs).unwrap_or_default(),
        };
        match described.vendor.is_none().then(|| Midr::read(root, first)).flatten() {
            None => described,
            Some(midr) => Self {
                vendor: midr.vendor().map(String::from),
                implementer: Some(midr.implementer),
                model_name: midr.model_name().map(String::from).or(described.model_name),
                model: Some(midr.part),
                stepping: Some(midr.variant),
                revision: Some(midr.revision),
                ..described
            },
        }
    }

    /// The cache of this level that serves `content`, alone or with the other kind.
    pub fn cache(&self, level: u32, content: Content) -> Option<&Cache> {
        self.caches.iter().find(|cache| cache.level == level && [content, Content::Unified].contains(&cache.content))
    }
}
