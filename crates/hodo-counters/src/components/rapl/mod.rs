//! Energy from the RAPL registers of Intel and AMD processors, through the `msr` or `msr_safe` driver.

mod processor;
#[cfg(test)]
mod tests;
mod topology;

use self::processor::{Domain, Processor, Spread};
use self::topology::Package;
use crate::files::{Advice, Files, Gauge, Offer, Parsed, Ratio, Source, Wrap};
use crate::{ErrorKind, Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "rapl", description: "Energy from the processors' RAPL registers", offers };

const ADVICE: Advice = Advice {
    absent: "load the driver (modprobe msr), or use the powercap component",
    forbidden: "run as root, or use msr-safe with the RAPL registers on its allowlist, or the powercap component",
};
const NO_REGISTERS: Advice = Advice { absent: "most virtual machines have none", forbidden: ADVICE.forbidden };

/// More than any domain draws, the whole platform included.
const MOST_NANOWATTS: f64 = 1e13;

/// A field of the register that describes a package's power.
struct Rating {
    name: &'static str,
    meaning: &'static str,
    shift: u32,
    mask: u64,
    unit: &'static str,
    /// Where the unit register holds its unit, as a negative power of two.
    unit_shift: u32,
}

const fn power(name: &'static str, meaning: &'static str, shift: u32) -> Rating {
    Rating { name, meaning, shift, mask: 0x7fff, unit: "W", unit_shift: 0 }
}

const RATINGS: [Rating; 4] = [
    power("THERMAL_SPEC", "Thermal design power", 0),
    power("MINIMUM_POWER", "Lowest power limit", 16),
    power("MAXIMUM_POWER", "Highest power limit", 32),
    Rating {
        name: "MAXIMUM_TIME_WINDOW",
        meaning: "Longest time window of a power limit",
        shift: 48,
        mask: 0x3f,
        unit: "s",
        unit_shift: 16,
    },
];

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let processor = Processor::detect(root)?;
    let mut offers = Vec::new();
    for package in topology::packages(root)? {
        let (device, units) = Device::find(root, package.first_cpu(), processor.unit_register)?;
        let first = |address| device.register(package.first_cpu(), address);
        for domain in &processor.domains {
            // The register of a domain that the model lacks fails, or stays at zero.
            if first(domain.register).parse(energy).is_ok_and(|ticks| ticks > 0 || domain.name == "PACKAGE") {
                offers.extend(energy_offers(domain, &package, &device, (domain.tick)(units)));
            }
        }
        if let Some(register) = processor.rating_register.map(first).filter(|it| it.parse(value).is_ok()) {
            offers.extend(RATINGS.iter().flat_map(|rating| rating_offers(rating, package.id, &register, units)));
        }
    }
    if offers.is_empty() {
        Err(NO_REGISTERS.lacks("the processor's energy registers cannot be read"))
    } else {
        Ok(offers)
    }
}

/// One of the two drivers' files.
struct Device<'a> {
    root: &'a Sysroot,
    file: &'static str,
}

impl<'a> Device<'a> {
    /// The first that gives the unit register, and that register's value.
    fn find(root: &'a Sysroot, cpu: u32, unit_register: u32) -> Result<(Self, u64)> {
        let [safe, plain] = ["msr_safe", "msr"].map(|file| {
            move || {
                let device = Self { root, file };
                device.register(cpu, unit_register).parse(value).map(|units| (device, units))
            }
        });
        let found = safe().or_else(|first| {
            plain().map_err(|second| {
                if second.kind == ErrorKind::Absent && first.kind != ErrorKind::Absent { first } else { second }
            })
        });
        let missing = |detail| NO_REGISTERS.lacks(format!("the processor has no RAPL registers ({detail})"));
        match found {
            Ok((_, 0)) => Err(missing("their unit is 0".into())),
            Err(error) if error.kind == ErrorKind::System => Err(missing(error.cause)),
            found => found,
        }
    }

    /// The driver takes the offset for the register's address.
    fn register(&self, cpu: u32, address: u32) -> Source {
        Source::new(self.root.join(format!("dev/cpu/{cpu}/{}", self.file)), &ADVICE).window(address.into(), 8)
    }
}

fn value(content: &[u8]) -> Parsed<u64> {
    Ok(u64::from_le_bytes(content.try_into().map_err(|_| "lacks the register")?))
}

fn energy(content: &[u8]) -> Parsed<u64> {
    Ok(value(content)? & u64::from(u32::MAX))
}

/// `tick` is in nanojoules.
fn energy_offers(domain: &Domain, package: &Package, device: &Device, tick: Ratio) -> [Offer; 2] {
    let nanojoules = tick.times as f64 / tick.over as f64;
    let cpus = match domain.spread {
        Spread::Package => vec![package.first_cpu()],
        Spread::Dies => package.one_cpu_for_each("die_id"),
        Spread::Cores => package.one_cpu_for_each("core_id"),
    };
    let most_per_second = MOST_NANOWATTS / nanojoules;
    let wrap =
        |cpu| Wrap { source: device.register(cpu, domain.register), decode: energy, range: 1 << 32, most_per_second };
    let wraps: Vec<_> = cpus.into_iter().map(wrap).collect();
    let (name, id) = (domain.name, package.id);
    let description = format!("Energy used by {} {id}", domain.meaning);
    let ticks = Gauge::Wrapping(wraps.clone(), Ratio::ONE);
    [
        Offer::new(Kind::Sum, format!("{name}_ENERGY:PACKAGE{id}"), &description, "nJ", Gauge::Wrapping(wraps, tick)),
        Offer::new(Kind::Sum, format!("{name}_ENERGY_CNT:PACKAGE{id}"), format!("{description}, in counts"), "", ticks)
            .noting(format!("One count is {nanojoules:.1} nJ.")),
    ]
}

fn rating_offers(rating: &Rating, id: u64, register: &Source, units: u64) -> [Offer; 2] {
    let &Rating { name, meaning, shift, mask, unit, unit_shift } = rating;
    let counts = move |content: &[u8]| Ok(value(content)? >> shift & mask);
    let per_unit = f64::from(1 << (units >> unit_shift & 0xf));
    let real = Gauge::parsed(register.clone(), move |content| Ok((counts(content)? as f64 / per_unit).to_bits()));
    let (description, raw) = (format!("{meaning} of package {id}"), Gauge::parsed(register.clone(), counts));
    [
        Offer::new(Kind::Real, format!("{name}:PACKAGE{id}"), &description, unit, real),
        Offer::new(Kind::Level, format!("{name}_CNT:PACKAGE{id}"), format!("{description}, in counts"), "", raw),
    ]
}
