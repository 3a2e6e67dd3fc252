//! Energy and power limits from the kernel's `intel-rapl` power zones, which AMD's processors have too.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::files::{Advice, Files, Gauge, Offer, Ratio, Source, Wrap, list, number};
use crate::{Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "powercap", description: "Energy and power limits of the processors", offers };

const ADVICE: Advice = Advice {
    absent: "load the driver (modprobe intel_rapl_msr); most virtual machines have no energy counters",
    forbidden: "since Linux 5.10 only root may read energy_uj: run as root, or have an administrator make it readable",
};

/// More than any zone draws, the whole platform included.
const MOST_MICROWATTS: f64 = 1e10;

/// Name, file, unit and meaning.
const LEVELS: [[&str; 4]; 8] = [
    ["MAX_ENERGY_RANGE_UJ", "max_energy_range_uj", "uJ", "Range of the energy counter"],
    ["MAX_POWER_A_UW", "constraint_0_max_power_uw", "uW", "Highest allowed long-term power limit"],
    ["POWER_LIMIT_A_UW", "constraint_0_power_limit_uw", "uW", "Long-term power limit"],
    ["TIME_WINDOW_A_US", "constraint_0_time_window_us", "us", "Time window of the long-term power limit"],
    ["MAX_POWER_B_UW", "constraint_1_max_power_uw", "uW", "Highest allowed short-term power limit"],
    ["POWER_LIMIT_B_UW", "constraint_1_power_limit_uw", "uW", "Short-term power limit"],
    ["TIME_WINDOW_B", "constraint_1_time_window_us", "us", "Time window of the short-term power limit"],
    ["ENABLED", "enabled", "", "Whether power is capped"],
];

struct Zone {
    directory: PathBuf,
    /// The last number in the directory's name.
    index: u64,
    /// The kernel's name for it, such as `package-0` or `dram`.
    name: String,
}

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let class = root.join("sys/class/powercap");
    let mut offers = Vec::new();
    for zone in zones(&class, "intel-rapl:")? {
        let label = label(&zone);
        zone.offer(&label, &zone.name, &mut offers);
        // The kernel shows a subzone both beside its zone and inside it.
        let prefix = format!("intel-rapl:{:x}:", zone.index);
        let beside = zones(&class, &prefix)?;
        for subzone in if beside.is_empty() { zones(&zone.directory, &prefix)? } else { beside } {
            let place = format!("{} of {}", subzone.name, zone.name);
            subzone.offer(&format!("{label}_SUBZONE{}", subzone.index), &place, &mut offers);
        }
    }
    if offers.is_empty() { Err(ADVICE.lacks("the kernel has no intel-rapl power zones")) } else { Ok(offers) }
}

fn zones(parent: &Path, prefix: &str) -> Result<Vec<Zone>> {
    let zone = |entry: String| {
        let index = u64::from_str_radix(entry.strip_prefix(prefix)?, 16).ok()?;
        let directory = parent.join(entry);
        Some(Source::new(directory.join("name"), &ADVICE).text().map(|name| Zone { directory, index, name }))
    };
    list(parent, &ADVICE)?.into_iter().filter_map(zone).collect()
}

/// A zone's number is its package's, which is not its directory's where `psys` or a second die comes between.
fn label(zone: &Zone) -> String {
    match zone.name.strip_prefix("package-").map(|id| id.split_once("-die-").unwrap_or((id, "0"))) {
        Some((package, "0")) => format!("ZONE{package}"),
        Some((package, die)) => format!("ZONE{package}_DIE{die}"),
        None => zone.name.to_ascii_uppercase(),
    }
}

impl Zone {
    fn file(&self, name: &str) -> Source {
        Source::new(self.directory.join(name), &ADVICE)
    }

    fn offer(&self, label: &str, place: &str, offers: &mut Vec<Offer>) {
        if self.file("energy_uj").exists() {
            let description = format!("Energy used by {place}");
            offers.push(Offer::new(Kind::Sum, format!("ENERGY_UJ:{label}"), description, "uJ", self.energy()));
        }
        for [name, file, unit, meaning] in LEVELS.into_iter().filter(|[_, file, ..]| self.file(file).exists()) {
            let gauge = Gauge::parsed(self.file(file), number);
            offers.push(Offer::new(Kind::Level, format!("{name}:{label}"), format!("{meaning}: {place}"), unit, gauge));
        }
        let index = self.index;
        let gauge = Gauge::parsed(self.file("name"), move |_| Ok(index));
        let name = Offer::new(Kind::Level, format!("NAME:{label}"), &self.name, "", gauge);
        offers.push(name.noting("The description is the zone's name; the value is the number of its directory."));
    }

    fn energy(&self) -> Gauge {
        let source = self.file("energy_uj");
        let positive =
            |text: &[u8]| number(text).and_then(|range| if range > 0 { Ok(range) } else { Err("is 0".into()) });
        match self.file("max_energy_range_uj").parse(positive) {
            Ok(range) => Gauge::Wrapping(
                vec![Wrap { source, decode: number, range, most_per_second: MOST_MICROWATTS }],
                Ratio::ONE,
            ),
            Err(error) => Gauge::parsed(source, move |_| Err(format!("has no known range: {}", error.cause))),
        }
    }
}
