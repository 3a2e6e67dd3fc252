//! How many jobs to run at once.

mod history;
mod machine;

use std::fmt;
use std::str::FromStr;

use hodo_text::counted;
use serde::Serialize;

pub use self::history::History;
pub use self::machine::{Machine, memory_kills};
use crate::text::size;

const ASSUMED_BYTES: u64 = 4 << 30;
const MOST_JOBS: usize = 4096;

/// What the user asked for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wish {
    #[default]
    Auto,
    Conservative,
    Maximum,
    Number(usize),
}

impl FromStr for Wish {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "conservative" => Ok(Self::Conservative),
            "maximum" | "max" => Ok(Self::Maximum),
            number => (number.parse().ok().filter(|jobs| (1..=MOST_JOBS).contains(jobs)).map(Self::Number))
                .ok_or(format!("give auto, conservative, maximum or a number from 1 to {MOST_JOBS}")),
        }
    }
}

/// Where the figure for a job's memory comes from.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Basis {
    Assumed,
    Measured,
    AfterKill,
}

/// What the machine has, and what a job needs.
#[derive(Clone, Copy, Serialize)]
pub struct Budget {
    #[serde(flatten)]
    pub machine: Machine,
    job_bytes: u64,
    basis: Basis,
}

impl Budget {
    pub fn new(machine: Machine, history: &History) -> Self {
        // A part of the project can show that the assumption is too low, but not that it is too high.
        let counts = |bytes: &u64| history.knows_the_project() || *bytes > ASSUMED_BYTES;
        let measured = history.peak().map(with_margin).filter(counts);
        let (job_bytes, basis) = match (measured, history.after_kill_bytes.filter(counts)) {
            (_, Some(bytes)) if Some(bytes) > measured => (bytes, Basis::AfterKill),
            (Some(bytes), _) => (bytes, Basis::Measured),
            (None, _) => (ASSUMED_BYTES, Basis::Assumed),
        };
        Self { machine, job_bytes, basis }
    }

    pub fn jobs(&self, wish: Wish) -> usize {
        let auto = self.fitting(self.job_bytes).min(self.machine.processors);
        match wish {
            Wish::Auto => auto,
            Wish::Conservative => (auto / 2).max(1),
            Wish::Maximum => self.machine.processors,
            Wish::Number(jobs) => jobs,
        }
    }

    /// The jobs to go on with after a kill, given the most that a step was seen to take.
    pub fn after_kill(&self, jobs: usize, peak_bytes: u64) -> usize {
        self.fitting(with_margin(peak_bytes)).min(jobs / 2).max(1)
    }

    fn fitting(&self, job_bytes: u64) -> usize {
        self.machine.memory_bytes.map_or(1, |memory| (memory / job_bytes.max(1)).max(1) as usize)
    }
}

/// Samples miss brief peaks, and code grows.
fn with_margin(bytes: u64) -> u64 {
    bytes.saturating_add(bytes / 4)
}

impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Machine { processors, memory_bytes, limited_by_cgroup } = self.machine;
        let memory = memory_bytes.map_or("unknown memory".into(), size);
        let place = if limited_by_cgroup { " in the cgroup" } else { "" };
        let basis = match self.basis {
            Basis::Assumed => "assumed",
            Basis::Measured => "measured",
            Basis::AfterKill => "after a kill",
        };
        write!(out, "{}, {memory} free{place}, {} a job {basis}", counted(processors, "CPU"), size(self.job_bytes))
    }
}
