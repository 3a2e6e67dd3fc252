//! Components that read a GPU's sensors. Such a component only lists its [`Gpu`]s.

use hodo_format::sensor::Measure;

use crate::component::any_success;
use crate::files::{self, Total};
use crate::{Component, Error, ErrorKind, Event, Kind, Options, Reader, Reading, Result, Scope, Sysroot};

pub struct Gpu {
    /// As the vendor's tools number it.
    pub index: u32,
    pub model: String,
    /// The same in every process of the machine: a UUID or a PCI address.
    pub id: String,
    /// All that such a device may have.
    pub sensors: Vec<Sensor>,
}

pub struct Sensor {
    /// Without the component's.
    pub name: String,
    /// Other names that find it, and are not listed.
    pub aliases: Vec<String>,
    pub description: String,
    pub unit: &'static str,
    /// Of those with the same measure, the first that reads gives the timeline.
    pub measure: Option<Measure>,
    pub read: Box<dyn Fn() -> Result<u64> + Send>,
}

impl Sensor {
    pub fn new(name: String, about: &str, unit: &'static str, read: impl Fn() -> Result<u64> + Send + 'static) -> Self {
        Self { name, aliases: Vec::new(), description: about.into(), unit, measure: None, read: Box::new(read) }
    }

    pub fn kind(&self) -> Kind {
        if self.measure == Some(Measure::Energy) { Kind::Sum } else { Kind::Level }
    }

    fn is_named(&self, name: &str) -> bool {
        std::iter::once(&self.name).chain(&self.aliases).any(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The definition of such a component.
#[derive(Clone, Copy)]
pub struct Monitor {
    pub name: &'static str,
    pub description: &'static str,
    pub vendor: &'static str,
    /// What its events' names have, and those of other components lack. In small letters.
    pub marks: &'static [&'static str],
    /// Whether there may be a GPU. It is quick, and starts no library.
    pub is_likely: fn(&Sysroot) -> bool,
    /// Starts the library.
    pub gpus: fn(&Sysroot) -> Result<Vec<Gpu>>,
    /// The ids of those that a program with this process's environment can use, unless there is no telling.
    pub visible: fn(&Sysroot, &[Gpu]) -> Option<Vec<String>>,
}

impl Monitor {
    pub fn under(self, root: &Sysroot) -> Box<dyn Component> {
        Box::new(Monitoring { monitor: self, root: root.clone() })
    }
}

struct Monitoring {
    monitor: Monitor,
    root: Sysroot,
}

impl Monitoring {
    fn sensors(&self) -> Result<Vec<Sensor>> {
        Ok((self.monitor.gpus)(&self.root)?.into_iter().flat_map(|gpu| gpu.sensors).collect())
    }

    fn event(&self, sensor: &Sensor) -> Event {
        let event = Event::new(self.name(), format!("{}:::{}", self.name(), sensor.name), "", Scope::Machine);
        Event { description: sensor.description.clone(), unit: sensor.unit.into(), kind: sensor.kind(), ..event }
    }
}

impl Component for Monitoring {
    fn name(&self) -> &'static str {
        self.monitor.name
    }

    fn description(&self) -> &'static str {
        self.monitor.description
    }

    fn events(&self) -> Result<Vec<Event>> {
        Ok(self.sensors()?.iter().filter(|sensor| (sensor.read)().is_ok()).map(|sensor| self.event(sensor)).collect())
    }

    fn may_have(&self, name: &str) -> bool {
        self.monitor.marks.iter().any(|mark| name.to_ascii_lowercase().contains(mark))
    }

    fn find(&self, name: &str) -> Result<Option<Event>> {
        let sensors = self.sensors()?;
        sensors
            .iter()
            .find(|it| it.is_named(name))
            .map(|sensor| (sensor.read)().map(|_| self.event(sensor)))
            .transpose()
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        files::refuse_overflows(self.name(), options)?;
        let sensors = self.sensors()?;
        let place = |event: &Event| {
            let place = sensors.iter().position(|it| it.name == event.short_name());
            Ok((place.ok_or_else(|| files::no_such(event))?, Total::default()))
        };
        let mut reader = Sensors { chosen: events.iter().map(place).collect::<Result<_>>()?, sensors };
        reader.read(&mut vec![Reading::default(); events.len()])?;
        Ok(Box::new(reader))
    }

    fn check(&self) -> Result<()> {
        any_success(self.sensors()?.iter().map(|sensor| (sensor.read)()))
            .unwrap_or_else(|| Err(Error::new(ErrorKind::Absent, "the GPUs have no sensors")))
    }
}

struct Sensors {
    sensors: Vec<Sensor>,
    /// Each event's place among them. A sum starts anew when its driver does.
    chosen: Vec<(usize, Total)>,
}

impl Reader for Sensors {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        for (reading, (place, total)) in readings.iter_mut().zip(&mut self.chosen) {
            let sensor = &self.sensors[*place];
            let value = (sensor.read)()?;
            let count = if sensor.kind() == Kind::Sum { total.advance(value) } else { value };
            *reading = Reading { count, ..Reading::default() };
        }
        Ok(())
    }
}
