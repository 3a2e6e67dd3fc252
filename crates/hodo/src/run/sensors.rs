//! The options for the timelines of the GPUs' sensors.

use hodo_counters::gpus::watch::{Gpus, Wanted};
use hodo_format::sensor::Measure;

#[derive(clap::Args)]
#[group(id = "sensors")]
pub struct Watching {
    /// Keep timelines of these GPUs' sensors: visible, all, none, or numbers such as 0,2-3
    #[arg(long, value_name = "WHICH", default_value = "visible", value_parser = gpus, help_heading = "Counting")]
    gpus: Choice,
    /// Only of these: use, memory, power, energy, temperature, clock
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = measure, help_heading = "Counting")]
    gpu_sensors: Vec<Measure>,
}

#[derive(Clone, Debug, PartialEq)]
struct Choice(Option<Gpus>);

fn gpus(text: &str) -> Result<Choice, String> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (first, last) = (first.trim().parse::<u8>().ok()?, last.trim().parse::<u8>().ok()?);
        (first <= last).then_some(u32::from(first)..=last.into())
    };
    Ok(Choice(match text.trim().to_lowercase().as_str() {
        "none" => None,
        "visible" => Some(Gpus::Visible),
        "all" => Some(Gpus::All),
        list => {
            let ranges = list.split(',').map(range).collect::<Option<Vec<_>>>();
            let ranges = ranges.ok_or("it takes visible, all, none, or numbers up to 255, such as 0,2-3")?;
            Some(Gpus::These(ranges.into_iter().flatten().collect()))
        }
    }))
}

fn measure(text: &str) -> Result<Measure, String> {
    let found = Measure::ALL.into_iter().find(|measure| measure.name().eq_ignore_ascii_case(text.trim()));
    found.ok_or_else(|| format!("the sensors are {}", Measure::ALL.map(Measure::name).join(", ")))
}

impl Watching {
    /// Whether the options ask for more than the default.
    pub fn is_asked_for(&self) -> bool {
        self.gpus.0.as_ref().is_some_and(|gpus| *gpus != Gpus::Visible || !self.gpu_sensors.is_empty())
    }

    pub fn wanted(&self) -> Option<Wanted> {
        let measures = if self.gpu_sensors.is_empty() { Measure::ALL.into() } else { self.gpu_sensors.clone() };
        self.gpus.0.clone().map(|gpus| Wanted { gpus, measures })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_are_chosen_by_word_or_by_number() {
        let chosen = [None, Some(Gpus::All), Some(Gpus::These(vec![0, 2, 3]))].map(|it| Ok(Choice(it)));
        assert_eq!(["None", " all", "0, 2-3"].map(gpus), chosen);
        assert!(["", "3-1", "-1", "0,,1", "0-99999999999", "some"].map(gpus).iter().all(Result::is_err));
    }
}
