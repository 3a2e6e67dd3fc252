//! The machine in the form of `PAPI_hw_info_t`, where zero stands for "unknown".

use hodo_counters::Sysroot;
use hodo_counters::hardware::{Cache, Content, Hardware, Tlb};

use crate::papi::pointers::Text;

const LEVELS: usize = 4;
const ENTRIES: usize = 6;
const TYPE_TLB: u32 = 0x1000;
const FULLY_ASSOCIATIVE: u32 = i16::MAX as u32;

pub struct Machine {
    pub hardware: Hardware,
    pub info: Info,
}

#[derive(Default)]
#[repr(C)]
pub struct Info {
    pub cpus_per_node: u32,
    threads_per_core: u32,
    cores_per_socket: u32,
    sockets: u32,
    pub nodes: u32,
    pub cpus: u32,
    pub vendor: u32,
    pub vendor_name: Text<128>,
    pub model: u32,
    pub model_name: Text<128>,
    pub revision: f32,
    cpuid_family: u32,
    cpuid_model: u32,
    cpuid_stepping: u32,
    pub cpu_max_mhz: u32,
    pub cpu_min_mhz: u32,
    level_count: u32,
    levels: [Level; LEVELS],
    is_virtual: u32,
    hypervisor: Text<128>,
    hypervisor_version: Text<128>,
    mhz: f32,
    clock_mhz: u32,
    reserved: [u32; 8],
}

const _: () = assert!(size_of::<Info>() == 1480);

#[derive(Default)]
#[repr(C)]
struct Level {
    /// Type, entries, page size, associativity.
    tlbs: [[u32; 4]; ENTRIES],
    /// Type, size, line size, lines, associativity.
    caches: [[u32; 5]; ENTRIES],
}

fn type_of(content: Content) -> u32 {
    match content {
        Content::Instruction => 1,
        Content::Data => 2,
        Content::Unified => 3,
    }
}

/// A size for an `int`.
fn capped(size: u64) -> u32 {
    size.min(i32::MAX as u64) as u32
}

/// Its size, line size, lines and associativity.
pub fn cache_figures(cache: &Cache) -> [Option<u32>; 4] {
    let lines = cache.bytes.zip(cache.line_bytes).and_then(|(bytes, line)| bytes.checked_div(line.into()));
    [cache.bytes.map(capped), cache.line_bytes, lines.map(capped), cache.ways]
}

impl Level {
    fn of(hardware: &Hardware, level: u32) -> Self {
        let tlb = |tlb: &Tlb| {
            let ways = tlb.ways.map_or(0, |ways| if ways == tlb.entries { FULLY_ASSOCIATIVE } else { ways });
            [type_of(tlb.content) | TYPE_TLB, tlb.entries, tlb.page_bytes.first().copied().map_or(0, capped), ways]
        };
        let cache = |cache: &Cache| {
            let [bytes, line_bytes, lines, ways] = cache_figures(cache).map(Option::unwrap_or_default);
            [type_of(cache.content), bytes, line_bytes, lines, ways]
        };
        let mut tlbs = hardware.tlbs.iter().filter(|tlb| tlb.level == level).map(tlb);
        let mut caches = hardware.caches.iter().filter(|cache| cache.level == level).map(cache);
        Self {
            tlbs: std::array::from_fn(|_| tlbs.next().unwrap_or_default()),
            caches: std::array::from_fn(|_| caches.next().unwrap_or_default()),
        }
    }
}

impl Machine {
    pub fn detect() -> Self {
        let hardware = Hardware::detect(&Sysroot::from_environment());
        let known = Option::<u32>::unwrap_or_default;
        // Programs divide by these.
        let [cpus, cores, sockets] =
            [hardware.threads, hardware.cores, hardware.sockets].map(|count| count.unwrap_or(1));
        let nodes = hardware.nodes.len().max(1) as u32;
        let present_mhz = hardware.mhz.map(|mhz| mhz as u32);
        let max_mhz = known(hardware.max_mhz.or(present_mhz));
        let levels = hardware.caches.iter().map(|cache| cache.level).chain(hardware.tlbs.iter().map(|tlb| tlb.level));
        let info = Info {
            cpus_per_node: cpus.div_ceil(nodes),
            threads_per_core: cpus.div_ceil(cores),
            cores_per_socket: cores.div_ceil(sockets),
            sockets,
            nodes,
            cpus,
            vendor: known(hardware.vendor_code()),
            vendor_name: Text::new(hardware.vendor.as_deref().unwrap_or_default()),
            model: known(hardware.model),
            model_name: Text::new(hardware.model_name.as_deref().unwrap_or_default()),
            revision: known(hardware.revision.or(hardware.stepping)) as f32,
            cpuid_family: known(hardware.family),
            cpuid_model: known(hardware.model),
            cpuid_stepping: known(hardware.stepping),
            cpu_max_mhz: max_mhz,
            cpu_min_mhz: known(hardware.min_mhz.or(present_mhz)),
            level_count: known(levels.max()).min(LEVELS as u32),
            levels: std::array::from_fn(|index| Level::of(&hardware, index as u32 + 1)),
            is_virtual: hardware.hypervisor.is_some().into(),
            hypervisor: Text::new(hardware.hypervisor.as_deref().unwrap_or_default()),
            mhz: max_mhz as f32,
            clock_mhz: max_mhz,
            ..Info::default()
        };
        Self { hardware, info }
    }
}
