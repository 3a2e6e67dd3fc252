//! The sensors of NVIDIA's GPUs, through the driver's management library.

mod library;
#[cfg(test)]
mod tests;

use hodo_format::sensor::Measure;

use self::library::{CORRECTED, Device, Query, UNCORRECTED};
use crate::gpus::monitor::{Gpu, Monitor, Sensor};
use crate::gpus::visible;

pub const MONITOR: Monitor = Monitor {
    name: "nvml",
    description: "Use, memory, power and temperature of NVIDIA GPUs",
    vendor: "NVIDIA",
    marks: &["device_"],
    is_likely: |_| library::find().is_ok(),
    gpus: |_| Ok(library::devices()?.into_iter().map(gpu).collect()),
    visible: |_, gpus| {
        let is_by_bus = visible::variable("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID");
        shown(&visible::variable("CUDA_VISIBLE_DEVICES")?, is_by_bus, gpus)
    },
};

const POWER_AVERAGE: u32 = 185;
const POWER_INSTANT: u32 = 186;

/// Name, unit, timeline, query and description.
#[rustfmt::skip]
const SENSORS: &[(&str, &str, Option<Measure>, Query, &str)] = {
    use Measure::{Clock, Power, Temperature, Use};
    use Query::*;
    let (clock, highest) = (c"nvmlDeviceGetClockInfo", c"nvmlDeviceGetMaxClockInfo");
    &[
        ("graphics_clock", "MHz", None, NumberOf(clock, 0), "The graphics clock"),
        ("sm_clock", "MHz", Some(Clock), NumberOf(clock, 1), "The multiprocessors' clock"),
        ("memory_clock", "MHz", None, NumberOf(clock, 2), "The memory's clock"),
        ("l1_single_ecc_errors", "", None, ErrorsIn(CORRECTED, 0), "Corrected errors in L1 since the driver loaded"),
        ("l2_single_ecc_errors", "", None, ErrorsIn(CORRECTED, 1), "Corrected errors in L2 since the driver loaded"),
        ("memory_single_ecc_errors", "", None, ErrorsIn(CORRECTED, 2), "Corrected errors in memory since the driver loaded"),
        ("regfile_single_ecc_errors", "", None, ErrorsIn(CORRECTED, 3), "Corrected errors in registers since the driver loaded"),
        ("l1_double_ecc_errors", "", None, ErrorsIn(UNCORRECTED, 0), "Uncorrected errors in L1 since the driver loaded"),
        ("l2_double_ecc_errors", "", None, ErrorsIn(UNCORRECTED, 1), "Uncorrected errors in L2 since the driver loaded"),
        ("memory_double_ecc_errors", "", None, ErrorsIn(UNCORRECTED, 2), "Uncorrected errors in memory since the driver loaded"),
        ("regfile_double_ecc_errors", "", None, ErrorsIn(UNCORRECTED, 3), "Uncorrected errors in registers since the driver loaded"),
        ("fan_speed", "%", None, Number(c"nvmlDeviceGetFanSpeed"), "The fan's intended speed"),
        ("graphics_max_clock", "MHz", None, NumberOf(highest, 0), "The highest graphics clock"),
        ("sm_max_clock", "MHz", None, NumberOf(highest, 1), "The multiprocessors' highest clock"),
        ("memory_max_clock", "MHz", None, NumberOf(highest, 2), "The memory's highest clock"),
        ("total_memory", "bytes", None, Memory(0), "All of the memory"),
        ("unallocated_memory", "bytes", None, Memory(1), "Free memory"),
        ("allocated_memory", "bytes", Some(Measure::Memory), Memory(2), "Memory that processes and the driver use"),
        ("pstate", "", None, State, "The performance state, from 0 (fastest) to 15"),
        ("power", "mW", Some(Power), Number(c"nvmlDeviceGetPowerUsage"), "The board's power; on newer GPUs, a second's mean"),
        ("total_energy_consumption", "mJ", Some(Measure::Energy), Energy, "The board's energy"),
        ("gpu_inst_power", "mW", None, Field(POWER_INSTANT, 0), "The GPU's power at this instant"),
        ("gpu_memory_avg_power", "mW", None, Field(POWER_AVERAGE, 2), "The memory's power, as a second's mean"),
        ("temperature", "C", Some(Temperature), NumberOf(c"nvmlDeviceGetTemperature", 0), "The chip's temperature"),
        ("total_ecc_errors", "", None, Errors(CORRECTED), "All corrected errors since the driver loaded"),
        ("total_double_ecc_errors", "", None, Errors(UNCORRECTED), "All uncorrected errors since the driver loaded"),
        ("gpu_utilization", "%", Some(Use), Utilization(0), "The part of the recent time in which a kernel ran"),
        ("memory_utilization", "%", None, Utilization(1), "The part of the recent time in which memory was accessed"),
        ("power_management_limit", "mW", None, Number(c"nvmlDeviceGetPowerManagementLimit"), "The power limit"),
        ("power_management_limit_constraint_min", "mW", None, Constraint(0), "The lowest power limit that can be set"),
        ("power_management_limit_constraint_max", "mW", None, Constraint(1), "The highest power limit that can be set"),
    ]
};

fn gpu(device: Device) -> Gpu {
    let (index, model) = (device.index, device.name().unwrap_or_else(|_| "NVIDIA GPU".into()));
    let sensor = |&(metric, unit, measure, query, description): &(&str, _, _, _, _)| {
        let [name, aliases @ ..] = names(&model, index, metric);
        Sensor { aliases: aliases.into(), measure, ..Sensor::new(name, description, unit, move || device.ask(query)) }
    };
    let sensors = SENSORS.iter().map(sensor).collect();
    Gpu { index, id: device.uuid().unwrap_or_else(|_| format!("NVIDIA {index}")), model, sensors }
}

/// PAPI's name; one that suits any model; and the first again, with PAPI's misprint if it has one.
fn names(model: &str, index: u32, metric: &str) -> [String; 3] {
    let (model, short) = (model.replace(' ', "_"), format!("device_{index}:{metric}"));
    [format!("{model}:{short}"), short.clone(), format!("{model}:{}", short.replace("l1_double", "1l_double"))]
}

/// CUDA puts faster models first, and NVML goes by the bus. So among unlike models, numbers tell nothing.
fn shown(list: &str, is_by_bus: bool, gpus: &[Gpu]) -> Option<Vec<String>> {
    let has_numbers = list.split(',').any(|word| word.trim().parse::<usize>().is_ok());
    let is_same_order = is_by_bus || gpus.iter().all(|gpu| gpu.model == gpus[0].model);
    let ids: Vec<_> = gpus.iter().map(|gpu| gpu.id.clone()).collect();
    ((is_same_order || !has_numbers) && !list.contains("MIG-")).then(|| visible::choose(list, &ids, |id| id))
}
