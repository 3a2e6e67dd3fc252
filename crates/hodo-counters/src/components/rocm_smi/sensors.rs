//! PAPI's events, and what each asks of a device.

use hodo_format::sensor::Measure;

use crate::Result;
use crate::gpus::monitor::{Gpu, Sensor};

/// The numbers in it are those of ROCm SMI's enumerations.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    Busy,
    MemoryBusy,
    MemoryUsed(u32),
    MemoryTotal(u32),
    AveragePower,
    SocketPower,
    Energy,
    PowerCap,
    LowestCap,
    HighestCap,
    /// A sensor and a metric.
    Temperature(u32, u32),
    FanRpms,
    FanSpeed,
    HighestFanSpeed,
    Clock(u32),
    ClockLevels(u32),
    /// A block's bit, and whether the corrected ones are meant.
    Errors(u32, bool),
    PciReplays,
    PciId,
    UniqueId,
    /// A place in [`IDS`].
    Id(usize),
    /// The library's.
    Version,
}

/// One GPU, as the library or the kernel shows it.
pub trait Device: Clone + Send + 'static {
    fn model(&self) -> Option<String>;
    fn ask(&self, query: Query) -> Result<u64>;
}

pub const IDS: [&str; 4] = ["device_id", "vendor_id", "subsystem_id", "subsystem_vendor_id"];
const MEMORIES: [&str; 3] = ["VRAM", "VIS_VRAM", "GTT"];
pub const PLACES: [&str; 3] = ["edge", "junction", "mem"];
/// PAPI's word, the metric, and the kernel's word.
pub const TEMPERATURES: [(&str, u32, &str); 6] = [
    ("current", 0, "input"),
    ("max", 1, "max"),
    ("min", 2, "min"),
    ("critical", 5, "crit"),
    ("critical_hyst", 6, "crit_hyst"),
    ("emergency", 7, "emergency"),
];
/// PAPI's word and the kernel's.
pub const CLOCKS: [(&str, &str); 5] =
    [("System", "sclk"), ("DataFabric", "fclk"), ("DisplayEngine", "dcefclk"), ("SOC", "socclk"), ("Memory", "mclk")];
pub const BLOCKS: [&str; 8] = ["UMC", "SDMA", "GFX", "MMHUB", "ATHUB", "PCIE_BIF", "HDP", "XGMI_WAFL"];

/// Name, what follows the device in it, unit, timeline, query and description.
type Row = (&'static str, &'static str, &'static str, Option<Measure>, Query, &'static str);

#[rustfmt::skip]
const PLAIN: &[Row] = &[
    ("busy_percent", "", "%", Some(Measure::Use), Query::Busy, "The part of the recent time in which the GPU worked"),
    ("memory_busy_percent", "", "%", None, Query::MemoryBusy, "The part of the recent time in which memory was accessed"),
    ("power_average", ":sensor=0", "uW", Some(Measure::Power), Query::AveragePower, "The recent mean power"),
    ("current_socket_power", "", "uW", Some(Measure::Power), Query::SocketPower, "The package's power at this instant"),
    ("energy_count", "", "uJ", Some(Measure::Energy), Query::Energy, "The package's energy"),
    ("power_cap", ":sensor=0", "uW", None, Query::PowerCap, "The power limit"),
    ("power_cap_range_min", ":sensor=0", "uW", None, Query::LowestCap, "The lowest power limit that can be set"),
    ("power_cap_range_max", ":sensor=0", "uW", None, Query::HighestCap, "The highest power limit that can be set"),
    ("fan_rpms", ":sensor=0", "rpm", None, Query::FanRpms, "The fan's speed"),
    ("fan_speed", ":sensor=0", "", None, Query::FanSpeed, "The fan's setting, up to fan_speed_max"),
    ("fan_speed_max", ":sensor=0", "", None, Query::HighestFanSpeed, "The fan's highest setting"),
    ("pci_replay_counter", "", "", None, Query::PciReplays, "PCIe packets that had to be sent again"),
    ("pci_id", "", "", None, Query::PciId, "The PCI address: domain << 32 | bus << 8 | device << 3 | function"),
    ("unique_id", "", "", None, Query::UniqueId, "The chip's serial number"),
];

pub fn gpus(devices: Vec<impl Device>) -> Vec<Gpu> {
    let mut gpus: Vec<_> = (0..).zip(&devices).map(|(index, device)| gpu(index, device)).collect();
    if let (Some(gpu), Some(device), count) = (gpus.first_mut(), devices.first().cloned(), devices.len() as u64) {
        let about = "The library's version: major << 32 | minor << 16 | patch";
        gpu.sensors.push(Sensor::new("NUMDevices".into(), "How many GPUs there are", "", move || Ok(count)));
        gpu.sensors.push(Sensor::new("rsmi_version".into(), about, "", move || device.ask(Query::Version)));
    }
    gpus
}

fn gpu(index: u32, device: &impl Device) -> Gpu {
    let mut sensors = Vec::new();
    let mut add = |name: &str, more: &str, unit, measure, query, description: &str| {
        let (device, name) = (device.clone(), format!("{name}:device={index}{more}"));
        sensors.push(Sensor { measure, ..Sensor::new(name, description, unit, move || device.ask(query)) });
    };
    PLAIN.iter().for_each(|&(name, more, unit, measure, query, about)| add(name, more, unit, measure, query, about));
    for (kind, name) in (0..).zip(MEMORIES) {
        let measure = (kind == 0).then_some(Measure::Memory);
        add(&format!("mem_usage_{name}"), "", "bytes", measure, Query::MemoryUsed(kind), &format!("{name} in use"));
        add(&format!("mem_total_{name}"), "", "bytes", None, Query::MemoryTotal(kind), &format!("All {name}"));
    }
    for (sensor, place) in (0..).zip(PLACES) {
        for (name, metric, _) in TEMPERATURES {
            let (more, about) = (format!(":sensor={sensor}"), format!("The {name} temperature of the {place} sensor"));
            let measure = (metric == 0).then_some(Measure::Temperature);
            add(&format!("temp_{name}"), &more, "mC", measure, Query::Temperature(sensor, metric), &about);
        }
    }
    for (clock, (word, _)) in (0..).zip(CLOCKS) {
        let (name, measure) = (format!("gpu_clk_freq_{word}"), (clock == 0).then_some(Measure::Clock));
        add(&name, ":current", "Hz", measure, Query::Clock(clock), &format!("The {word} clock"));
        add(&name, ":count", "", None, Query::ClockLevels(clock), &format!("How many speeds the {word} clock has"));
    }
    for (bit, block) in (0..).zip(BLOCKS) {
        for (word, corrected) in [("correctable", true), ("uncorrectable", false)] {
            let (more, about) =
                (format!(":block={block}"), format!("The {word} errors in {block} since the driver loaded"));
            add(&format!("ecc_count_{word}"), &more, "", None, Query::Errors(bit, corrected), &about);
        }
    }
    for (place, name) in IDS.into_iter().enumerate() {
        add(name, "", "", None, Query::Id(place), &format!("The PCI {}", name.replace('_', " ")));
    }
    let id = device.ask(Query::PciId).map_or(format!("AMD {index}"), super::id);
    Gpu { index, model: device.model().filter(|it| !it.is_empty()).unwrap_or("AMD GPU".into()), id, sensors }
}
