//! The hardware counters of NVIDIA's GPUs, through CUPTI's profiler.

mod calls;
mod name;
mod perfworks;
mod profiler;
mod session;
mod station;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::name::{Name, PRESETS};
use self::perfworks::{COUNTER, Chip, RATIO, Request, THROUGHPUT};
use self::profiler::Profiler;
use crate::{Component, Error, ErrorKind, Event, Kind, Options, Reader, Reading, Result, Scope, Target, files};

const NAME: &str = "cuda";
/// Every chip has it, as one counter.
const SIMPLEST: &str = "sm__cycles_active.sum";
/// Each kind of metric is listed with one of its many suffixes.
const LISTED: [(u8, &str); 3] =
    [(COUNTER, ".sum"), (RATIO, ".pct"), (THROUGHPUT, ".avg.pct_of_peak_sustained_elapsed")];
/// `PAPI_event_code_to_name` would cut a longer name.
const LONGEST_LISTED: usize = 127;

pub struct Cuda;

/// What a name stands for.
struct Meaning {
    /// As PAPI spells it.
    name: String,
    device: usize,
    /// It is their sum.
    requests: Vec<Request>,
    /// A preset's.
    description: Option<&'static str>,
}

impl Meaning {
    fn of(name: &Name, chip: &Chip) -> Option<Self> {
        let device = name.device;
        if let Some((preset, metrics, description)) = name.preset() {
            let requests = metrics.iter().map(|metric| chip.request(metric)).collect::<Option<_>>()?;
            return Some(Self {
                name: format!("{preset}:device={device}"),
                device,
                requests,
                description: Some(description),
            });
        }
        let (name, request) = name.spellings().find_map(|(theirs, ours)| Some((ours, chip.request(&theirs)?)))?;
        Some(Self { name, device, requests: vec![request], description: None })
    }

    fn event(&self, chip: &Chip) -> Result<Event> {
        let first = self.requests[0];
        let description = self.description.map_or_else(|| chip.description(first), |text| Ok(text.into()))?;
        let (kind, note) = match first.is_additive() {
            true => (Kind::Sum, ""),
            false => (Kind::Level, "Its value is for the time since the previous read, rounded to a whole number."),
        };
        let event = Event::new(NAME, format!("{NAME}:::{}", self.name), description, Scope::Process);
        Ok(Event { unit: chip.unit(first)?, kind, note: note.into(), ..event })
    }
}

/// As NVIDIA spells them, and the presets.
fn listed(chip: &Chip) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (kind, suffix) in LISTED {
        // Those with a dot are copies for sampling.
        names
            .extend(chip.names(kind)?.into_iter().filter(|metric| !metric.contains('.')).map(|metric| metric + suffix));
    }
    Ok(names.into_iter().chain(PRESETS.map(|(preset, ..)| preset.into())).collect())
}

fn look_up(profiler: &mut Profiler, name: &str) -> Result<Option<Event>> {
    let name = Name::parse(name)?;
    let chip = profiler.device(name.device)?.0.chip;
    Meaning::of(&name, chip).map(|meaning| meaning.event(chip)).transpose()
}

impl Component for Cuda {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "Hardware counters of NVIDIA GPUs"
    }

    /// One for each metric of each kind of chip. With all suffixes and devices, there would be a million.
    fn events(&self) -> Result<Vec<Event>> {
        self.check()?;
        profiler::with(|profiler| {
            let mut events = Vec::new();
            for device in profiler.unlike_devices() {
                let Ok((tools, _)) = profiler.device(device) else { continue };
                for name in listed(tools.chip)? {
                    events.extend(look_up(profiler, &format!("{name}:device={device}"))?);
                }
            }
            events.retain(|event| event.name.len() <= LONGEST_LISTED);
            Ok(events)
        })
    }

    fn aliases(&self) -> Vec<String> {
        profiler::with(|profiler| listed(profiler.device(0)?.0.chip)).unwrap_or_default()
    }

    fn may_have(&self, name: &str) -> bool {
        (name.contains("__") && !name.contains("::")) || name.to_ascii_uppercase().starts_with("PAPI_CUDA_")
    }

    fn find(&self, name: &str) -> Result<Option<Event>> {
        profiler::with(|profiler| look_up(profiler, name))
    }

    /// This only plans. The first read starts the counting.
    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        files::refuse_overflows(NAME, options)?;
        if !matches!(options.target, Target::Thread | Target::Process) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a GPU's counters can be read only by the process that uses it",
            ));
        }
        profiler::with(|profiler| {
            station::note_context(&profiler.driver);
            let mut reader = GpuReader::default();
            for event in events {
                let name = Name::parse(event.short_name())?;
                let meaning =
                    Meaning::of(&name, profiler.device(name.device)?.0.chip).ok_or_else(|| files::no_such(event))?;
                reader.wanted.entry(meaning.device).or_default().extend(&meaning.requests);
                reader.events.push((meaning, 0.0));
            }
            for (&device, requests) in &reader.wanted {
                profiler.device(device)?.0.chip.check_one_pass(requests)?;
            }
            Ok(Box::new(reader) as _)
        })
    }

    /// Only a session shows whether this user may count.
    fn check(&self) -> Result<()> {
        profiler::with(|profiler| {
            let mut outcome = Ok(());
            for device in profiler.unlike_devices() {
                outcome = profiler.device(device).and_then(|(tools, station)| {
                    let requests = Vec::from_iter(tools.chip.request(SIMPLEST));
                    if station.is_busy() {
                        Ok(())
                    } else {
                        station.join(tools, &requests).map(|()| station.leave(tools, &requests))
                    }
                });
                if outcome.is_ok() {
                    break;
                }
            }
            outcome
        })
    }

    fn starts_slowly(&self) -> bool {
        true
    }

    fn is_asleep(&self) -> bool {
        !profiler::has_started() && profiler::libraries().is_ok()
    }
}

#[derive(Default)]
struct GpuReader {
    /// Each with its latest value.
    events: Vec<(Meaning, f64)>,
    /// The metrics of each device.
    wanted: BTreeMap<usize, Vec<Request>>,
    /// The devices whose stations it has joined, with each event's value there at the previous read.
    joined: BTreeMap<usize, Vec<f64>>,
}

impl Reader for GpuReader {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        profiler::with(|profiler| {
            for (&device, requests) in &self.wanted {
                let ((tools, station), is_new) = (profiler.device(device)?, !self.joined.contains_key(&device));
                let was_busy = station.is_busy();
                if is_new {
                    station.join(tools, requests)?;
                    profiler::stop_at_exit();
                }
                let before = self.joined.entry(device).or_insert_with(|| vec![0.0; self.events.len()]);
                if was_busy || !is_new {
                    station.collect(tools)?;
                }
                for ((meaning, value), before) in
                    self.events.iter_mut().zip(before).filter(|it| it.0.0.device == device)
                {
                    let now = station.value(&meaning.requests);
                    let gain = if is_new { 0.0 } else { now - *before };
                    (*value, *before) = (if meaning.requests[0].is_additive() { *value + gain } else { now }, now);
                }
            }
            Ok(())
        })?;
        for (reading, (_, value)) in readings.iter_mut().zip(&self.events) {
            *reading = Reading { count: value.round() as u64, ..Reading::default() };
        }
        Ok(())
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<()> {
        if enabled || self.joined.is_empty() {
            return Ok(());
        }
        profiler::with(|profiler| {
            for device in std::mem::take(&mut self.joined).into_keys() {
                let (tools, station) = profiler.device(device)?;
                station.leave(tools, &self.wanted[&device]);
            }
            Ok(())
        })
    }
}

impl Drop for GpuReader {
    fn drop(&mut self) {
        _ = self.set_enabled(false);
    }
}
