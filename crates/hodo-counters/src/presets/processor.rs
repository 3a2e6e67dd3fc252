//! The kind of core behind a PMU.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::Sysroot;
use crate::components::sysdetect::identity::{CpuInfo, Midr};
use crate::sysfs::cpu_list;

/// The Arm events of which a PMU says whether it has them. It accepts the others too, and counts zero.
const ADVERTISED: [RangeInclusive<u32>; 2] = [0..=0x3f, 0x4000..=0x403f];

pub struct Processor {
    pub pmu: String,
    directory: PathBuf,
    /// `intel`, `intel-atom` (the small cores of a hybrid), `amd`, `arm` or `other`.
    maker: &'static str,
    /// Family and model; on Arm, implementer and part.
    numbers: Option<(u32, u32)>,
}

impl Processor {
    pub fn detect(root: &Sysroot, pmu: &str) -> Self {
        let directory = root.join("sys/bus/event_source/devices").join(pmu);
        let (maker, numbers) = if pmu.starts_with("armv") {
            let first = cpu_list(directory.join("cpus")).first().copied().unwrap_or(0);
            ("arm", Midr::read(root, first).map(|midr| (midr.implementer, midr.part)))
        } else {
            let info = CpuInfo::read(root);
            let maker = match (info.text("vendor_id"), pmu) {
                (Some("GenuineIntel"), "cpu" | "cpu_core") => "intel",
                (Some("GenuineIntel"), "cpu_atom") => "intel-atom",
                (Some("AuthenticAMD"), "cpu") => "amd",
                _ => "other",
            };
            (maker, info.number("cpu family").zip(info.number("model")))
        };
        Self { pmu: pmu.into(), directory, maker, numbers }
    }

    /// Whether it is among `any`, `amd` or `amd/19/00-0f,21`.
    pub fn is_among(&self, pattern: &str) -> bool {
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        match pattern.split('/').collect::<Vec<_>>()[..] {
            [maker] => maker == "any" || maker == self.maker,
            [maker, families, models] if maker == self.maker => self.numbers.is_some_and(|(family, model)| {
                let mut ranges = models.split(',').map(|range| range.split_once('-').unwrap_or((range, range)));
                hex(families) == Some(family) && ranges.any(|(low, high)| (hex(low)..=hex(high)).contains(&Some(model)))
            }),
            _ => false,
        }
    }

    /// Whether the PMU lists the event in sysfs.
    pub fn lists(&self, name: &str) -> bool {
        self.directory.join("events").join(name.to_ascii_lowercase()).exists()
    }

    /// Whether the PMU says that it does not have this event.
    pub fn disowns(&self, name: &str, fields: &str) -> bool {
        let number = fields.strip_prefix("event=0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let is_advertised = number.is_some_and(|number| ADVERTISED.iter().any(|range| range.contains(&number)));
        self.maker == "arm" && is_advertised && !self.lists(name)
    }
}
