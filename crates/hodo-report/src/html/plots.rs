//! CPU use, memory, counters and GPUs' sensors over time.
//!
//! Several processes may each have seen the same events of their machine, so series are never added. A plot shows the
//! most and the least of those with one name, or of one sensor of all GPUs.

use std::ops::RangeInclusive;

use hodo_format::sensor::Measure;
use hodo_query::profile::Interner;
use hodo_query::trace::{Reading, Series};
use serde_json::{Value, json};

use super::document::short;

const STEPS: usize = 600;
const MOST_PLOTS: usize = 24;
const MOST_LINES: usize = 2_048;
const SYSTEM_TIME: &str = "usage.system_time";

/// What a series has in one step: its highest level, or an amount and the nanoseconds that this covers.
#[derive(Clone, Copy, Default)]
struct Step {
    value: f64,
    covered_ns: f64,
}

struct Line {
    plot: usize,
    /// Whose it is.
    owner: String,
    steps: Vec<Step>,
    readings: usize,
    latest: Option<Reading>,
}

struct Plot {
    title: String,
    /// As `page/units.js` knows it.
    unit: String,
    is_level: bool,
    /// What has a line each.
    of: &'static str,
    /// Orders the GPUs' plots, which come last.
    measure: Option<Measure>,
}

/// See the module.
pub struct Plots {
    from_ns: f64,
    step_ns: f64,
    plots: Interner<(String, &'static str), Plot>,
    /// By plot, process, and track or sensor.
    lines: Interner<(usize, usize, Option<usize>, Option<u32>), Line>,
    /// By series: its line, and whether it only adds to what another series covers.
    series: Vec<Option<(usize, bool)>>,
    /// Whether some found no room.
    pub are_too_many: bool,
}

fn describe(Series { name, unit, is_level, track, sensor, .. }: &Series) -> Option<Plot> {
    if let Some(measure) = sensor.as_ref().map(|sensor| sensor.measure) {
        let (title, unit) = (format!("GPU {}", measure.name()), if unit == "C" { "°C" } else { unit }.into());
        // The rate of energy would show the power once more.
        return (measure != Measure::Energy).then_some(Plot {
            title,
            unit,
            is_level: true,
            of: "GPUs",
            measure: Some(measure),
        });
    }
    let (title, unit) = match name.as_str() {
        "usage.user_time" | SYSTEM_TIME => ("CPU".into(), "cores".into()),
        "usage.resident_memory" => ("Memory".into(), unit.into()),
        _ if name.starts_with("usage.") => return None,
        _ => (short(name), if *is_level { unit.into() } else { format!("{unit}/s") }),
    };
    Some(Plot {
        title,
        unit,
        is_level: *is_level,
        of: if track.is_some() { "threads" } else { "processes" },
        measure: None,
    })
}

impl Plots {
    pub fn new(window: &RangeInclusive<u64>) -> Self {
        let (from_ns, step_ns) = (*window.start() as f64, (window.end() - window.start()).max(1) as f64 / STEPS as f64);
        let (plots, lines) = Default::default();
        Self { from_ns, step_ns, plots, lines, series: Vec::new(), are_too_many: false }
    }

    /// Series come in the order of their numbers.
    pub fn announce(&mut self, series: &Series, owner: String) {
        let line = describe(series).and_then(|plot| {
            let plot = self.plots.number_with((plot.title.clone(), plot.of), |_| plot);
            let has_room = plot < MOST_PLOTS && self.lines.items.len() < MOST_LINES;
            self.are_too_many |= !has_room;
            let new = |_: &_| Line { plot, owner, steps: vec![Step::default(); STEPS], readings: 0, latest: None };
            let key = (plot, series.process, series.track, series.sensor.as_ref().map(|sensor| sensor.counter));
            has_room.then(|| self.lines.number_with(key, new))
        });
        self.series.push(line.map(|line| (line, series.name == SYSTEM_TIME)));
    }

    pub fn add(&mut self, reading: &Reading) {
        let Some((line, only_adds)) = self.series[reading.series] else { return };
        let line = &mut self.lines.items[line];
        let place = |ns: u64| (ns as f64 - self.from_ns) / self.step_ns;
        let touched =
            |from_ns, to_ns| (place(from_ns) as usize).min(STEPS - 1)..=(place(to_ns) as usize).min(STEPS - 1);
        line.readings += usize::from(!only_adds);
        if self.plots.items[line.plot].is_level {
            // A level holds until the next reading.
            let held = line.latest.replace(*reading).map(|before| (before.ns, before.value));
            for (from_ns, value) in held.into_iter().chain([(reading.ns, reading.value)]) {
                for step in &mut line.steps[touched(from_ns.min(reading.ns), reading.ns)] {
                    *step = Step { value: step.value.max(value), covered_ns: 1.0 };
                }
            }
            return;
        }
        let (from, to) = (place(reading.from_ns), place(reading.ns));
        for index in touched(reading.from_ns, reading.ns) {
            let overlap = (to.min(index as f64 + 1.0) - from.max(index as f64)).max(0.0);
            line.steps[index].value += reading.value * if to > from { overlap / (to - from) } else { 1.0 };
            line.steps[index].covered_ns += if only_adds { 0.0 } else { overlap * self.step_ns };
        }
    }

    /// Each point has its start, its end, the most, the least, and the place in `owners` of who had the most.
    fn draw(&self, number: usize, plot: &Plot) -> Option<Value> {
        // One reading makes no picture.
        let lines: Vec<_> = self.lines.items.iter().filter(|line| line.plot == number && line.readings > 1).collect();
        let edge = |index: usize| (self.from_ns + index as f64 * self.step_ns).round();
        let mut points: Vec<(f64, f64, f32, f32, usize)> = Vec::new();
        for index in 0..STEPS {
            let steps = lines.iter().map(|line| line.steps[index]).enumerate().filter(|(_, it)| it.covered_ns > 0.0);
            let value = |it: Step| (if plot.is_level { it.value } else { 1e9 * it.value / it.covered_ns }) as f32;
            let values = steps.map(|(owner, step)| (value(step), owner));
            let Some((most, owner)) = values.clone().max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            let least = values.map(|(value, _)| value).fold(most, f32::min);
            match points.last_mut() {
                Some(last) if (last.1, last.2, last.3) == (edge(index), most, least) => last.1 = edge(index + 1),
                _ => points.push((edge(index), edge(index + 1), most, least, owner)),
            }
        }
        let owners: Vec<_> = lines.iter().map(|line| &line.owner).collect();
        let is_minor = plot.measure.is_some_and(|measure| measure != Measure::Use);
        (!points.is_empty()).then(|| {
            json!({
                "title": plot.title, "unit": plot.unit, "of": plot.of, "is_minor": is_minor, "owners": owners,
                "points": points,
            })
        })
    }

    pub fn finish(&self) -> Vec<Value> {
        let mut plots = Vec::from_iter(self.plots.items.iter().enumerate());
        plots.sort_by_key(|(_, plot)| plot.measure.map(|measure| measure as u8));
        plots.into_iter().filter_map(|(number, plot)| self.draw(number, plot)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    /// Each series has a name, a process, and what it read after one and after two of three seconds.
    fn points(is_level: bool, all: &[(&str, usize, [f64; 2])]) -> Value {
        let mut plots = Plots::new(&(0..=3 * SECOND));
        for (series, &(name, process, values)) in all.iter().enumerate() {
            plots.announce(
                &Series { process, track: None, name: name.into(), unit: "".into(), is_level, sensor: None },
                String::new(),
            );
            for (ns, value) in [SECOND, 2 * SECOND].into_iter().zip(values) {
                plots.add(&Reading { series, from_ns: if is_level { ns } else { ns - SECOND }, ns, value });
            }
        }
        plots.finish()[0]["points"].take()
    }

    #[test]
    fn amounts_become_rates_and_processes_are_not_added() {
        let all =
            [("usage.user_time", 0, [0.5, 1.5]), (SYSTEM_TIME, 0, [0.25, 0.5]), ("usage.user_time", 1, [1.0, 1.0])];
        assert_eq!(points(false, &all), json!([[0.0, 1e9, 1.0, 0.75, 1], [1e9, 2e9, 2.0, 1.0, 0]]));
    }

    #[test]
    fn a_level_holds_until_the_next_reading_and_no_longer() {
        let expected = json!([[1e9, 2e9, 5.0, 5.0, 0], [2e9, 2.005e9, 7.0, 7.0, 0]]);
        assert_eq!(points(true, &[("usage.resident_memory", 0, [5.0, 7.0])]), expected);
    }
}
