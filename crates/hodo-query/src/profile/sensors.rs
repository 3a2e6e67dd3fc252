//! What the GPUs' sensors read during the run.

use std::collections::BTreeMap;

use hodo_format::Part;
use hodo_format::sensor::Measure;
use hodo_format::timeline::Timeline;

/// How many points stand for a timeline. [`crate::trace`] streams all of them.
const POINTS: usize = 64;

/// A GPU whose sensors were watched. They tell of all its users, not only of the program.
#[derive(Clone, Debug)]
pub struct WatchedGpu {
    /// Its machine.
    pub host: String,
    /// Such as `NVIDIA GPU 0`.
    pub name: String,
    /// Its model.
    pub model: String,
    /// Its UUID or PCI address.
    pub id: String,
    /// At most one for each measure.
    pub series: Vec<Readings>,
}

/// One sensor's readings, in the unit of its measure.
#[derive(Clone, Debug)]
pub struct Readings {
    /// What it tells.
    pub measure: Measure,
    /// The time from its first reading to its last.
    pub seconds: f64,
    /// The mean over that time.
    pub mean: f64,
    /// The highest reading; for energy, that is the total.
    pub peak: f64,
    /// Evenly spread readings, each with its time since the start of the run.
    pub points: Vec<(f64, f64)>,
}

impl WatchedGpu {
    /// Its readings of this measure.
    pub fn get(&self, measure: Measure) -> Option<&Readings> {
        self.series.iter().find(|series| series.measure == measure)
    }

    /// Joules, and whether they are only an estimate from its power.
    pub fn energy(&self) -> Option<(f64, bool)> {
        let estimate = || self.get(Measure::Power).map(|power| (power.mean * power.seconds, true));
        self.get(Measure::Energy).map(|energy| (energy.peak, false)).or_else(estimate)
    }

    /// The time that its readings cover.
    pub fn seconds(&self) -> f64 {
        self.series.iter().map(|series| series.seconds).fold(0.0, f64::max)
    }
}

impl Readings {
    /// From readings at monotonic times, which its points keep for now.
    fn of(measure: Measure, readings: &[(f64, f64)]) -> Option<Self> {
        let ((first_ns, first), (last_ns, _)) = (readings.first()?, readings.last()?);
        let area: f64 = readings.windows(2).map(|two| (two[1].0 - two[0].0) * (two[0].1 + two[1].1) / 2.0).sum();
        let step = readings.len().div_ceil(POINTS);
        Some(Self {
            measure,
            seconds: (last_ns - first_ns).max(0.0) / 1e9,
            mean: if last_ns > first_ns { area / (last_ns - first_ns) } else { *first },
            peak: readings.iter().map(|&(_, value)| value).fold(0.0, f64::max),
            points: readings.iter().copied().skip((readings.len() - 1) % step).step_by(step).collect(),
        })
    }
}

/// By host and id.
#[derive(Default)]
pub(super) struct Sensors(BTreeMap<(String, String), WatchedGpu>);

impl Sensors {
    pub fn add(&mut self, part: &Part) {
        if part.sensors.is_empty() {
            return;
        }
        let mut readings = vec![Vec::new(); part.counters.len()];
        for total in &part.totals {
            let value = total.count.count as f64 * part.counters[total.counter as usize].scale;
            readings[total.counter as usize].push((total.ns as f64, value));
        }
        for sensor in &part.sensors {
            let readings = std::mem::take(&mut readings[sensor.counter as usize]);
            let Some(series) = Readings::of(sensor.measure, &readings) else { continue };
            let (host, id) = (part.writer.host.clone(), sensor.id.clone());
            let gpu = self.0.entry((host.clone(), id.clone())).or_insert_with(|| WatchedGpu {
                host,
                name: sensor.gpu.clone(),
                model: sensor.model.clone(),
                id,
                series: Vec::new(),
            });
            // Launchers in separate containers each watch the GPU, and its energy must not count twice.
            match gpu.series.iter_mut().find(|known| known.measure == series.measure) {
                Some(known) if known.seconds < series.seconds => *known = series,
                Some(_) => {}
                None => gpu.series.push(series),
            }
        }
    }

    pub fn finish(self, timeline: &Timeline, start_unix_ns: u64) -> Vec<WatchedGpu> {
        let mut gpus: Vec<_> = self.0.into_values().collect();
        for WatchedGpu { host, series, .. } in &mut gpus {
            series.sort_by_key(|series| series.measure as u8);
            for (time, _) in series.iter_mut().flat_map(|series| &mut series.points) {
                *time = timeline.common_ns(host, *time as u64).saturating_sub(start_unix_ns) as f64 / 1e9;
            }
        }
        gpus.sort_by_cached_key(|gpu| (gpu.host.clone(), gpu.name.len(), gpu.name.clone()));
        gpus
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_weighs_by_time_and_thinning_keeps_the_peak_and_the_end() {
        let series = Readings::of(Measure::Power, &[(1e9, 100.0), (2e9, 300.0), (5e9, 300.0)]).unwrap();
        assert_eq!((series.seconds, series.mean, series.peak), (4.0, 275.0, 300.0));
        let long: Vec<_> = (0..1000).map(|time| (f64::from(time), if time == 500 { 9.0 } else { 1.0 })).collect();
        let series = Readings::of(Measure::Use, &long).unwrap();
        assert_eq!((series.points.len(), series.points.last(), series.peak), (63, long.last(), 9.0));
        assert_eq!(Readings::of(Measure::Use, &[(3.0, 7.0)]).unwrap().mean, 7.0);
    }
}
