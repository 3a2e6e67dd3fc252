//! Timelines of the GPUs' sensors, as records.

use hodo_format::counter::{Count, Counter, Scope, Total};
use hodo_format::record::Record;
use hodo_format::sensor::{self, Measure};
use hodo_record::clock::monotonic_ns;

use super::monitor::{Gpu, Monitor, Sensor};
use crate::{Kind, Sysroot, components, files};

/// The variables by which a program is shown only some GPUs.
pub const VISIBILITY: [&str; 4] =
    ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"];

/// Which GPUs to watch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Gpus {
    /// Those that the program can use, if there are any.
    #[default]
    Visible,
    /// Every one of the machine.
    All,
    /// Those with these numbers.
    These(Vec<u32>),
}

/// What to watch.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// On which GPUs.
    pub gpus: Gpus,
    /// Which of their sensors.
    pub measures: Vec<Measure>,
}

/// Sensors that are being watched.
#[derive(Default)]
pub struct Watch(Vec<Watched>);

struct Watched {
    sensor: Sensor,
    counter: u32,
    label: String,
    /// For a sum, its first reading and its total.
    sum: Option<(u64, files::Total)>,
    has_failed: bool,
}

impl Wanted {
    /// Whether it is worth a try. This is quick, and starts no library.
    pub fn is_promising(&self, root: &Sysroot) -> bool {
        self.gpus != Gpus::Visible || components::MONITORS.iter().any(|monitor| (monitor.is_likely)(root))
    }

    /// Starts on those GPUs whose id `claim` accepts. The records describe them as counters from `first_counter` on.
    pub fn start(
        &self,
        root: &Sysroot,
        first_counter: u32,
        claim: &mut dyn FnMut(&str) -> bool,
    ) -> (Watch, Vec<Record>) {
        let (mut watch, mut records) = (Watch::default(), Vec::new());
        let (mut found, mut causes) = (Vec::new(), Vec::new());
        for monitor in components::MONITORS {
            let gpus = (monitor.gpus)(root).map_err(|error| causes.push(error.cause)).unwrap_or_default();
            let visible = (self.gpus == Gpus::Visible).then(|| (monitor.visible)(root, &gpus)).flatten();
            let is_wanted = |gpu: &Gpu| match &self.gpus {
                Gpus::These(numbers) => numbers.contains(&gpu.index),
                _ => visible.as_ref().is_none_or(|ids| ids.contains(&gpu.id)),
            };
            found.extend(gpus.iter().map(|gpu| gpu.index));
            for gpu in gpus.into_iter().filter(|gpu| is_wanted(gpu) && claim(&gpu.id)) {
                watch.add(monitor, gpu, &self.measures, first_counter, &mut records);
            }
        }
        match &self.gpus {
            Gpus::Visible => {}
            _ if found.is_empty() => {
                causes.extend(causes.is_empty().then(|| "this hodo was built without nvml and rocm_smi".into()));
                records.push(Record::Warning(format!("--gpus finds no GPU to watch: {}", causes.join(", and "))));
            }
            Gpus::All => {}
            Gpus::These(numbers) => {
                let missing = numbers.iter().filter(|number| !found.contains(number));
                records.extend(missing.map(|number| Record::Warning(format!("--gpus finds no GPU {number} to watch"))));
            }
        }
        (watch, records)
    }
}

/// What one of a sensor's units is worth in its measure's.
fn scale(unit: &str) -> f64 {
    match unit {
        "mW" | "mJ" | "mC" => 1e-3,
        "uW" | "uJ" | "Hz" => 1e-6,
        _ => 1.0,
    }
}

impl Watch {
    fn add(
        &mut self,
        monitor: &Monitor,
        gpu: Gpu,
        measures: &[Measure],
        first_counter: u32,
        records: &mut Vec<Record>,
    ) {
        let (name, mut lacking) = (format!("{} GPU {}", monitor.vendor, gpu.index), measures.to_vec());
        for sensor in gpu.sensors {
            let Some(measure) = sensor.measure.filter(|measure| lacking.contains(measure)) else { continue };
            let Ok(first) = (sensor.read)() else { continue };
            lacking.retain(|other| *other != measure);
            let (counter, label) = (first_counter + self.0.len() as u32, format!("{name} {}", measure.name()));
            records.push(Record::Counter(Counter {
                event: format!("{}:::{}", monitor.name, sensor.name),
                unit: measure.unit().into(),
                scale: scale(sensor.unit),
                is_level: sensor.kind() == Kind::Level,
                scope: Scope::Machine,
                ..Counter::plain(&label)
            }));
            let (gpu, model, id) = (name.clone(), gpu.model.clone(), gpu.id.clone());
            records.push(Record::Sensor(sensor::Sensor { counter, measure, gpu, model, id }));
            let mut total = files::Total::default();
            let sum = (sensor.kind() == Kind::Sum).then(|| (total.advance(first), total));
            records.push(point(counter, if sum.is_some() { 0 } else { first }));
            self.0.push(Watched { sensor, counter, label, sum, has_failed: false });
        }
    }

    /// Whether it has no sensor.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A point for each sensor that reads, and a warning for each that fails for the first time.
    pub fn read(&mut self) -> Vec<Record> {
        let read = |watched: &mut Watched| match ((watched.sensor.read)(), &mut watched.sum) {
            (Ok(value), Some((first, total))) => {
                Some(point(watched.counter, total.advance(value).wrapping_sub(*first)))
            }
            (Ok(value), None) => Some(point(watched.counter, value)),
            (Err(error), _) => (!std::mem::replace(&mut watched.has_failed, true))
                .then(|| Record::Warning(format!("the timeline of {} lacks readings: {error}", watched.label))),
        };
        self.0.iter_mut().filter_map(read).collect()
    }
}

fn point(counter: u32, count: u64) -> Record {
    // A sensor below freezing gives a negative number, which a recording cannot hold.
    let count = count.cast_signed().max(0).cast_unsigned();
    Record::Total(Total { counter, ns: monotonic_ns(), count: Count { count, ..Count::default() } })
}
