//! The kernels that each flag runs, and the layout of its file.

mod branch;
pub mod data;
mod flops;
mod icache;
mod instr;
mod vec;

use crate::Result;
use crate::caches::Caches;
use crate::meter::Meter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suite {
    Branch,
    DataReads,
    DataWrites,
    Flops,
    InstructionCache,
    Vector,
    Instructions,
}

/// What all suites of a run share.
pub struct Settings {
    pub caches: Caches,
    pub quick: bool,
    /// Of each data-cache measurement.
    pub runs: u32,
    /// One for each thread of the data-cache kernels.
    pub cpus: Vec<usize>,
}

/// The event under test.
pub struct Subject<'a> {
    /// Opens it for the calling thread.
    pub open: &'a (dyn Fn() -> Result<Meter> + Sync),
    /// Whether each thread sees the events of all.
    pub is_shared: bool,
}

impl Suite {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Branch => "branch",
            Self::DataReads => "data.reads",
            Self::DataWrites => "data.writes",
            Self::Flops => "flops",
            Self::InstructionCache => "icache",
            Self::Vector => "vec",
            Self::Instructions => "instr",
        }
    }

    /// The content of the event's file.
    pub fn run(self, subject: &Subject, settings: &Settings) -> Result<String> {
        let open = subject.open;
        let lines = match self {
            Self::Branch => branch::run(&mut open()?),
            Self::DataReads => data::run(subject, settings, false, 6),
            Self::DataWrites => data::run(subject, settings, true, 6),
            Self::Flops => flops::run(&mut open()?),
            Self::InstructionCache => icache::run(&mut open()?, settings.quick),
            Self::Vector => vec::run(&mut open()?),
            Self::Instructions => instr::run(&mut open()?, settings.quick),
        };
        Ok(lines?.join("\n") + "\n")
    }
}

/// A kernel that the CPU lacks keeps its row, so that the rows after it keep their places, but has no number.
fn cell(value: Option<impl ToString>) -> String {
    value.map_or("nan".into(), |value| value.to_string())
}
