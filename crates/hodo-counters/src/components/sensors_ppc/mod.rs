//! The sensors of POWER9's on-chip controllers (OCC), which the OPAL firmware exports as one binary file.

mod layout;
#[cfg(test)]
mod tests;

use self::layout::{BLOCK_SIZE, Buffers, MOST_BLOCKS, Sensor};
use crate::files::{Advice, Files, Gauge, Offer, Ratio, Source};
use crate::{Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "sensors_ppc", description: "Sensors of POWER9's on-chip controllers", offers };

const ADVICE: Advice = Advice {
    absent: "it needs a POWER9 system that runs on OPAL firmware",
    forbidden: "run as root, or have an administrator make the file readable",
};

/// In the order of a full record.
const SAMPLES: [(&str, &str); 9] = [
    ("", "Latest sample"),
    (":min", "Lowest sample since the controller's reset"),
    (":max", "Highest sample since the controller's reset"),
    (":csm_min", "Lowest sample since the cluster manager's reset"),
    (":csm_max", "Highest sample since the cluster manager's reset"),
    (":profiler_min", "Lowest sample since a profiler's reset"),
    (":profiler_max", "Highest sample since a profiler's reset"),
    (":job_scheduler_min", "Lowest sample since the job scheduler's reset"),
    (":job_scheduler_max", "Highest sample since the job scheduler's reset"),
];

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let file = Source::new(root.join("sys/firmware/opal/exports/occ_inband_sensors"), &ADVICE);
    let mut offers = Vec::new();
    for occ in 0..MOST_BLOCKS {
        let start = (occ * BLOCK_SIZE) as u64;
        let Some((buffers, sensors)) = file.window(start, BLOCK_SIZE).parse(layout::block)? else { continue };
        let readings = file.window(start + buffers.start as u64, buffers.length);
        for sensor in sensors {
            offer_sensor(&sensor, occ, &readings, buffers, &mut offers);
        }
    }
    if offers.is_empty() { Err(ADVICE.lacks("no on-chip controller has valid sensors")) } else { Ok(offers) }
}

fn offer_sensor(sensor: &Sensor, occ: usize, readings: &Source, buffers: Buffers, offers: &mut Vec<Offer>) {
    let (name, record) = (&sensor.name, sensor.record);
    let mut offer = |kind, qualifier, meaning, unit: &str, field, factor: Ratio| {
        let gauge =
            Gauge::parsed(readings.clone(), move |content| Ok(factor.of(buffers.value(content, record, field)?)));
        let description = format!("{meaning}: {name} on controller {occ}");
        offers.push(Offer::new(kind, format!("{name}:occ={occ}{qualifier}"), description, unit, gauge));
    };
    let Some(scale) = sensor.scale else { return };
    if sensor.is_counter {
        return offer(Kind::Sum, ":accumulator", "Count", &sensor.unit, layout::COUNT, scale);
    }
    for (index, (qualifier, meaning)) in SAMPLES.into_iter().enumerate() {
        offer(Kind::Level, qualifier, meaning, &sensor.unit, layout::sample(index), scale);
    }
    // The accumulator adds up the samples, so over their frequency it is the integral in time.
    let integral = |hertz: Ratio| {
        Some(Ratio { times: scale.times.checked_mul(hertz.over)?, over: scale.over.checked_mul(hertz.times)? })
    };
    if let Some(factor) = sensor.frequency.and_then(integral) {
        let unit = if sensor.unit == "W" { "J".into() } else { format!("{} s", sensor.unit) };
        offer(Kind::Sum, ":accumulator", "Integral over time", unit.trim(), layout::ACCUMULATOR, factor);
    }
}
