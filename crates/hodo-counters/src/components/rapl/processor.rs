//! Which registers a processor may have, and what their counts are worth.

use crate::components::sysdetect::identity::CpuInfo;
use crate::files::{Advice, Ratio, Source};
use crate::{Error, ErrorKind, Result, Sysroot};

/// Holds the first processor's identity. The whole file takes milliseconds on a large node.
const START_OF_CPUINFO: usize = 512;
const NANO: u64 = 1_000_000_000;
const ZEN: u32 = 0x17;

// Models of Intel's family 6.
/// Servers from Haswell to Ice Lake, and Xeon Phi: memory has a unit of its own.
const FIXED_DRAM_UNIT: [u32; 8] = [0x3f, 0x4f, 0x55, 0x56, 0x57, 0x6a, 0x6c, 0x85];
/// Servers from Sapphire Rapids on: the platform counts whole joules.
const PLATFORM_IN_JOULES: [u32; 5] = [0x8f, 0xad, 0xae, 0xaf, 0xcf];
/// Silvermont and Airmont: the unit is a positive power of two, in microjoules.
const EARLY_ATOMS: [u32; 4] = [0x37, 0x4a, 0x4c, 0x5a];
/// Its packages may have two dies, each with its own registers.
const CASCADE_LAKE: u32 = 0x55;

pub struct Processor {
    pub unit_register: u32,
    pub rating_register: Option<u32>,
    pub domains: Vec<Domain>,
}

pub struct Domain {
    pub name: &'static str,
    /// Goes before a package's number.
    pub meaning: &'static str,
    pub register: u32,
    pub spread: Spread,
    /// The nanojoules in a count, given the unit register.
    pub tick: fn(u64) -> Ratio,
}

/// What has a register of its own; a package's energy is their sum.
#[derive(Clone, Copy)]
pub enum Spread {
    Package,
    Dies,
    Cores,
}

impl Processor {
    pub fn detect(root: &Sysroot) -> Result<Self> {
        let text = Source::new(root.join("proc/cpuinfo"), &Advice::PROC).window(0, START_OF_CPUINFO).text()?;
        let info = CpuInfo::parse(&text);
        match (info.text("vendor_id").unwrap_or_default(), info.number("cpu family")) {
            ("GenuineIntel", Some(family)) => Ok(Self::intel(info.number("model").filter(|_| family == 6))),
            ("AuthenticAMD" | "HygonGenuine", Some(ZEN..)) => Ok(Self::amd()),
            _ => Err(Error::new(ErrorKind::Absent, "only processors from Intel, and from AMD since Zen, have RAPL")),
        }
    }

    fn intel(model: Option<u32>) -> Self {
        let is_among = |models: &[u32]| model.is_some_and(|model| models.contains(&model));
        let tick = if is_among(&EARLY_ATOMS) { early_atom_tick } else { usual_tick };
        let dram_tick = if is_among(&FIXED_DRAM_UNIT) { |_| Ratio { times: NANO, over: 1 << 16 } } else { tick };
        let platform_tick = if is_among(&PLATFORM_IN_JOULES) { |_| Ratio { times: NANO, over: 1 } } else { tick };
        let spread = if is_among(&[CASCADE_LAKE]) { Spread::Dies } else { Spread::Package };
        let domain = |name, meaning, register, tick| Domain { name, meaning, register, spread, tick };
        let domains = vec![
            domain("PACKAGE", "package", 0x611, tick),
            domain("PP0", "the cores of package", 0x639, tick),
            domain("PP1", "the graphics of package", 0x641, tick),
            domain("DRAM", "the memory of package", 0x619, dram_tick),
            Domain {
                spread: Spread::Package,
                ..domain("PSYS", "the platform, seen from package", 0x64d, platform_tick)
            },
        ];
        Self { unit_register: 0x606, rating_register: Some(0x614), domains }
    }

    fn amd() -> Self {
        let domain = |name, meaning, register, spread| Domain { name, meaning, register, spread, tick: usual_tick };
        let domains = vec![
            domain("PACKAGE", "package", 0xc001_029b, Spread::Package),
            domain("PP0", "the cores of package", 0xc001_029a, Spread::Cores),
        ];
        Self { unit_register: 0xc001_0299, rating_register: None, domains }
    }
}

fn energy_exponent(units: u64) -> u64 {
    units >> 8 & 0x1f
}

fn usual_tick(units: u64) -> Ratio {
    Ratio { times: NANO, over: 1 << energy_exponent(units) }
}

fn early_atom_tick(units: u64) -> Ratio {
    Ratio { times: 1000 << energy_exponent(units), over: 1 }
}
