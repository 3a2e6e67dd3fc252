//! The files of the amdgpu driver.

use std::path::PathBuf;
use std::sync::Arc;

use super::sensors::{BLOCKS, CLOCKS, Device, PLACES, Query, TEMPERATURES};
use crate::files::{self, Advice, Parsed, Source};
use crate::{Error, ErrorKind, Result, Sysroot};

static ADVICE: Advice = Advice {
    absent: "it takes an AMD GPU and the amdgpu driver",
    forbidden: "the GPU may be asleep, or its sensors may be for root",
};
const AMD: u64 = 0x1002;
/// What a count of the energy accumulator is worth, by ROCm SMI.
const MICROJOULES: f64 = 15.3;

#[derive(Clone)]
pub struct Card(Arc<Directories>);

struct Directories {
    device: PathBuf,
    hwmon: PathBuf,
    pci_id: Option<u64>,
}

/// In the order of the bus, like ROCm SMI's.
pub fn cards(root: &Sysroot) -> Result<Vec<Card>> {
    let directory = root.join("sys/class/drm");
    let is_card = |name: &&String| name.strip_prefix("card").is_some_and(|number| number.parse::<u32>().is_ok());
    let names = files::list(&directory, &ADVICE).unwrap_or_default();
    let devices = names.iter().filter(is_card).map(|name| directory.join(name).join("device"));
    let is_amd = |device: &PathBuf| Source::new(device.join("vendor"), &ADVICE).parse(hexadecimal) == Ok(AMD);
    let mut cards: Vec<_> = devices.filter(is_amd).map(Card::at).collect();
    cards.sort_by_key(|card| card.0.pci_id);
    if cards.is_empty() { Err(ADVICE.lacks("there is no AMD GPU in /sys/class/drm")) } else { Ok(cards) }
}

impl Card {
    fn at(device: PathBuf) -> Self {
        let monitors = files::list(&device.join("hwmon"), &ADVICE).unwrap_or_default();
        let hwmon = device.join("hwmon").join(monitors.first().map_or("hwmon0", String::as_str));
        let pci_id = device.canonicalize().ok().and_then(|path| pci_id(path.file_name()?.to_str()?));
        Self(Arc::new(Directories { device, hwmon, pci_id }))
    }

    fn file(&self, name: &str) -> Source {
        Source::new(self.0.device.join(name), &ADVICE)
    }

    fn sensor(&self, name: &str) -> Source {
        Source::new(self.0.hwmon.join(name), &ADVICE)
    }

    /// The label tells which file is which sensor, since newer GPUs lack the first.
    fn temperature(&self, sensor: u32, metric: u32) -> Result<u64> {
        let label = |number: u32| self.sensor(&format!("temp{number}_label")).text().ok();
        let labelled = (1..=3).find(|&number| label(number).is_some_and(|it| it == PLACES[sensor as usize]));
        let number = labelled.or_else(|| label(sensor + 1).is_none().then_some(sensor + 1));
        let number = number.ok_or_else(|| absent("this GPU has no such temperature sensor"))?;
        let word = TEMPERATURES.iter().find(|(_, own, _)| *own == metric).map_or("", |(.., word)| word);
        self.sensor(&format!("temp{number}_{word}")).parse(|text| match text.strip_prefix(b"-") {
            Some(digits) => files::number(digits).map(u64::wrapping_neg),
            None => files::number(text),
        })
    }
}

impl Device for Card {
    fn model(&self) -> Option<String> {
        self.file("product_name").parse(|text| Ok(crate::gpus::text_in(text))).ok()
    }

    fn ask(&self, query: Query) -> Result<u64> {
        let memory =
            |kind: u32, what| self.file(&format!("mem_info_{}_{what}", ["vram", "vis_vram", "gtt"][kind as usize]));
        let levels = |clock: u32| self.file(&format!("pp_dpm_{}", CLOCKS[clock as usize].1));
        let number = match query {
            Query::Busy => self.file("gpu_busy_percent"),
            Query::MemoryBusy => self.file("mem_busy_percent"),
            Query::MemoryUsed(kind) => memory(kind, "used"),
            Query::MemoryTotal(kind) => memory(kind, "total"),
            Query::AveragePower => self.sensor("power1_average"),
            Query::SocketPower => self.sensor("power1_input"),
            Query::PowerCap => self.sensor("power1_cap"),
            Query::LowestCap => self.sensor("power1_cap_min"),
            Query::HighestCap => self.sensor("power1_cap_max"),
            Query::FanRpms => self.sensor("fan1_input"),
            Query::FanSpeed => self.sensor("pwm1"),
            Query::HighestFanSpeed => self.sensor("pwm1_max"),
            Query::PciReplays => self.file("pcie_replay_count"),
            Query::Energy if self.sensor("energy1_input").exists() => self.sensor("energy1_input"),
            Query::Energy => {
                let counts = self.file("gpu_metrics").parse(|table| Ok(energy_counts(table)))?;
                return counts.map(|counts| (counts as f64 * MICROJOULES) as u64);
            }
            Query::Clock(0) if !levels(0).exists() => self.sensor("freq1_input"),
            Query::Clock(clock) => return levels(clock).parse(current_clock),
            Query::ClockLevels(clock) => return levels(clock).text().map(|text| text.lines().count() as u64),
            Query::Temperature(sensor, metric) => return self.temperature(sensor, metric),
            Query::Errors(bit, corrected) => {
                let label = if corrected { "ce:" } else { "ue:" };
                return self.file(&format!("ras/{}_err_count", BLOCKS[bit as usize].to_lowercase())).parse(|text| {
                    files::number(files::row(text, label).and_then(|mut row| row.next()).unwrap_or_default())
                });
            }
            Query::Id(place) => {
                return self
                    .file(["device", "vendor", "subsystem_device", "subsystem_vendor"][place])
                    .parse(hexadecimal);
            }
            Query::UniqueId => return self.file("unique_id").parse(hexadecimal),
            Query::PciId => return self.0.pci_id.ok_or_else(|| absent("the GPU has no PCI address")),
            Query::Version => return Err(absent("hodo reads the kernel's files, not ROCm SMI")),
        };
        number.parse(files::number)
    }
}

fn absent(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Absent, cause)
}

fn hexadecimal(text: &[u8]) -> Parsed<u64> {
    let text = String::from_utf8_lossy(text);
    u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).map_err(|_| "has no hexadecimal number".into())
}

/// From a name such as `0000:c1:00.0`.
fn pci_id(name: &str) -> Option<u64> {
    let parts: Vec<_> = name.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok()).collect::<Option<_>>()?;
    let [domain, bus, device, function] = <[u32; 4]>::try_from(parts).ok()?.map(u64::from);
    Some(domain << 32 | bus << 8 | device << 3 | function)
}

/// From lines such as `1: 800Mhz *`, in Hz.
fn current_clock(text: &[u8]) -> Parsed<u64> {
    let text = String::from_utf8_lossy(text).to_lowercase();
    let speed = text.lines().find(|line| line.contains('*')).and_then(|line| line.split_once(':')?.1.split_once("mhz"));
    files::number(speed.ok_or("marks no speed as the present one")?.0.as_bytes()).map(|it| it.saturating_mul(1_000_000))
}

/// The table's layout differs with each revision.
fn energy_counts(table: &[u8]) -> Result<u64> {
    let offset = match table.get(2..4).unwrap_or(&[0, 0]) {
        [1, 1..=4 | 7 | 8] => 24,
        [1, 5] => 88,
        [1, 6] => 16,
        other => {
            let cause = format!("hodo does not know the energy in revision {}.{} of gpu_metrics", other[0], other[1]);
            return Err(absent(cause).cured_by("set PAPI_ROCMSMI_ROOT to read it through ROCm SMI"));
        }
    };
    let counts = table.get(offset..).and_then(<[u8]>::first_chunk).map(|bytes| u64::from_le_bytes(*bytes));
    // The driver fills what the GPU lacks with ones.
    counts.filter(|&counts| counts != u64::MAX).ok_or_else(|| absent("this GPU does not count its energy"))
}
