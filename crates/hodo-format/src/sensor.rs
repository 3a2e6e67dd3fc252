//! A GPU's sensors, which the launcher watches. As in [`crate::record`], the order of variants and fields is the format.

use serde::{Deserialize, Serialize};

/// Says that a counter is a GPU's sensor: its totals are a timeline, and no count of the program's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensor {
    /// The number of its [`crate::record::Record::Counter`], whose unit is the measure's.
    pub counter: u32,
    /// What it tells.
    pub measure: Measure,
    /// Its GPU, such as `NVIDIA GPU 0`. Processes that are shown different GPUs may number them alike.
    pub gpu: String,
    /// That GPU's model.
    pub model: String,
    /// What tells that GPU from the others of its host.
    pub id: String,
}

/// See [`Sensor::measure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    /// The part of the time in which it worked.
    Use,
    /// Its memory in use.
    Memory,
    /// What it draws.
    Power,
    /// What it has drawn since the first reading.
    Energy,
    /// That of its chip.
    Temperature,
    /// That of its processors.
    Clock,
}

impl Measure {
    /// Every one.
    pub const ALL: [Self; 6] = [Self::Use, Self::Memory, Self::Power, Self::Energy, Self::Temperature, Self::Clock];

    /// As users write it.
    pub fn name(self) -> &'static str {
        ["use", "memory", "power", "energy", "temperature", "clock"][self as usize]
    }

    /// That of its timeline.
    pub fn unit(self) -> &'static str {
        ["%", "bytes", "W", "J", "C", "MHz"][self as usize]
    }
}
