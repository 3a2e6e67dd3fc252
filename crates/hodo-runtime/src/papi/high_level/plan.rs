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
    /// Whether a region gets its value at the end, rather than its change.
    pub is_instant: bool,
}

fn text_of(variable: &str) -> Option<String> {
    let value = var_os(variable).filter(|_| !hodo_record::privileged())?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

/// The name, and whether its suffix asks for an instant value.
fn split_suffix(item: &str) -> (&str, Option<bool>) {
    match item.rsplit_once('=').map(|(name, suffix)| (name.trim(), suffix.trim())) {
        Some((name, suffix)) if suffix.eq_ignore_ascii_case("instant") => (name, Some(true)),
        Some((name, suffix)) if suffix.eq_ignore_ascii_case("delta") => (name, Some(false)),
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
        let (name, is_instant) = split_suffix(item);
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
        let is_instant = is_instant.unwrap_or(event.kind != Kind::Sum);
        self.columns.push(Column { name, is_instant, event: Arc::new(event) });
        Ok(())
    }

    /// The numbers in one sample.
    pub fn width(&self) -> usize {
        CLOCKS.len() + self.columns.len()
    }
}
