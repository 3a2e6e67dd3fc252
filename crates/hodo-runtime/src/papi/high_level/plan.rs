//! What the environment asks of the high-level interface.

use std::env::var_os;
use std::path::PathBuf;
use std::sync::Arc;

use hodo_counters::{ErrorKind, Event, Kind, Options, split_names};
use hodo_record::complain;
use hodo_text::printable;

use super::files;
use crate::papi::error::{Code, Result};
use crate::papi::library::Library;
use crate::papi::system::machine::Machine;

/// The first numbers of every sample.
pub const CLOCKS: [&str; 2] = ["cycles", "real_time_nsec"];

/// Those of them that open.
const DEFAULT_EVENTS: &str = "perf::TASK-CLOCK,PAPI_TOT_INS,PAPI_TOT_CYC";
/// The ends of two of nvml's names.
const AVERAGED: [&str; 2] = [":gpu_inst_power", ":gpu_memory_avg_power"];
const RANK_VARIABLES: [&str; 5] = ["OMPI_COMM_WORLD_RANK", "ALPS_APP_PE", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];

pub struct Plan {
    pub columns: Vec<Column>,
    pub options: Options,
    /// Absolute, since the program may change its own.
    pub directory: PathBuf,
    pub rank: Option<u32>,
    pub machine: &'static Machine,
    pub is_off: bool,
    pub prints_report: bool,
    pub is_verbose: bool,
    /// Whether an event counts page faults, of which hodo's own would be a visible part.
    pub counts_faults: bool,
}

pub struct Column {
    /// As the user wrote it.
    pub name: String,
    pub event: Arc<Event>,
    pub style: Style,
}

/// What a region gets of an event.
#[derive(Clone, Copy)]
pub enum Style {
    /// Its change.
    Delta,
    /// Its value at the end.
    Instant,
    /// The mean of its values at both ends.
    Average,
}

impl Style {
    fn usual_for(event: &Event) -> Self {
        match event.kind {
            Kind::Sum => Self::Delta,
            _ if AVERAGED.iter().any(|end| event.name.ends_with(end)) => Self::Average,
            _ => Self::Instant,
        }
    }

    pub fn word(self) -> &'static str {
        ["delta", "instant", "region-average"][self as usize]
    }
}

fn text_of(variable: &str) -> Option<String> {
    let value = var_os(variable).filter(|_| !hodo_record::privileged())?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

/// The name, and the style that its suffix asks for.
fn split_suffix(item: &str) -> (&str, Option<Style>) {
    match item.rsplit_once('=').map(|(name, suffix)| (name.trim(), suffix.trim())) {
        Some((name, suffix)) if suffix.eq_ignore_ascii_case("instant") => (name, Some(Style::Instant)),
        Some((name, suffix)) if suffix.eq_ignore_ascii_case("delta") => (name, Some(Style::Delta)),
        _ => (item, None),
    }
}

impl Plan {
    pub fn from_environment(library: &mut Library) -> Self {
        let list = text_of("PAPI_EVENTS");
        let directory = var_os("PAPI_OUTPUT_DIRECTORY").filter(|path| !path.is_empty() && !hodo_record::privileged());
        let directory = PathBuf::from(directory.unwrap_or(".".into()));
        let mut plan = Self {
            columns: Vec::new(),
            options: Options { multiplex: var_os("PAPI_MULTIPLEX").is_some(), ..library.default_options() },
            directory: std::path::absolute(&directory).unwrap_or(directory),
            rank: RANK_VARIABLES.iter().find_map(|variable| text_of(variable)?.parse().ok()),
            machine: library.system.machine(),
            is_off: list.as_ref().is_some_and(|list| list.eq_ignore_ascii_case("NONE")),
            prints_report: var_os("PAPI_REPORT").is_some(),
            is_verbose: var_os("PAPI_HL_VERBOSE").is_some(),
            counts_faults: false,
        };
        if plan.is_off {
            return plan;
        }
        for item in split_names(list.as_deref().unwrap_or(DEFAULT_EVENTS)) {
            match plan.add(library, item) {
                Err(failure) if list.is_some() || plan.is_verbose => {
                    complain(&format!("PAPI's regions do not count {}: {}", printable(item), failure.cause));
                }
                _ => {}
            }
        }
        if plan.is_verbose {
            let names = CLOCKS.into_iter().chain(plan.columns.iter().map(|column| &*column.name));
            complain(&format!("PAPI's regions count {}", names.collect::<Vec<_>>().join(", ")));
        }
        files::set_earlier_run_aside(&plan);
        plan
    }

    fn add(&mut self, library: &Library, item: &str) -> Result {
        let (name, style) = split_suffix(item);
        let event = library.catalog.find(name)?;
        if self.columns.iter().any(|column| column.event.name == event.name) {
            return Err(Code::Conflict.because("PAPI_EVENTS names it twice"));
        }
        let kin = self.columns.iter().map(|column| &*column.event).filter(|other| other.component == event.component);
        library.catalog.open(&kin.chain([&event]).cloned().collect::<Vec<_>>(), &self.options).map_err(|error| {
            let is_conflict = error.kind == ErrorKind::Conflict && !self.options.multiplex;
            if is_conflict { error.cured_by("set PAPI_MULTIPLEX=1 to let events take turns") } else { error }
        })?;
        self.counts_faults |= event.name.to_ascii_uppercase().contains("FAULT");
        // These names are the output's keys.
        let name = if CLOCKS.contains(&name) { event.name.clone() } else { name.into() };
        let style = style.unwrap_or(Style::usual_for(&event));
        self.columns.push(Column { name, style, event: Arc::new(event) });
        Ok(())
    }

    /// The numbers in one sample.
    pub fn width(&self) -> usize {
        CLOCKS.len() + self.columns.len()
    }
}
