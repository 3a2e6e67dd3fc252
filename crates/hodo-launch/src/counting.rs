//! Counts events for the whole run, and tells the program what to count for its regions.

use std::process::Command;
use std::sync::Arc;

use hodo_counters::recording::{Chosen, Totals};
use hodo_counters::{Catalog, Error, ErrorKind, Sysroot, Target};
use hodo_format::record::Record;
use hodo_record::{Counters, settings};

/// Which events to count, and for what.
#[derive(Clone, Debug, Default)]
pub struct Events {
    /// Their names.
    pub names: Vec<String>,
    /// Whether for each region.
    pub for_regions: bool,
    /// Whether for the whole run.
    pub for_run: bool,
}

#[derive(Default)]
pub struct Counting {
    totals: Option<Totals>,
    /// Whether some totals can be had only inside the program.
    pub needs_runtime: bool,
}

impl Counting {
    /// Opens the events for the programs that this thread will start. Fails unless all of them can be counted.
    pub fn prepare(events: &Events, command: &mut Command, records: &mut Vec<Record>) -> Result<Self, Error> {
        command.env_remove(settings::COUNTERS).env_remove(settings::TOTALS);
        if events.names.is_empty() {
            return Ok(Self::default());
        }
        let none = Chosen::new(Arc::new(Catalog::new(&Sysroot::from_environment())));
        let (mut all, mut outside, mut inside) = (none.clone(), none.clone(), none);
        events.names.iter().try_for_each(|name| all.add(name, name))?;
        if events.for_regions {
            command.env(settings::COUNTERS, list(&all));
        }
        for event in all.each().filter(|_| events.for_run) {
            match event.total(Target::Children) {
                Ok(_) => outside.extend(event),
                Err(error) if error.kind == ErrorKind::Unsupported => inside.extend(event),
                Err(error) => return Err(error),
            }
        }
        let needs_runtime = !inside.describe().is_empty();
        command.envs(needs_runtime.then(|| (settings::TOTALS, list(&inside))));
        let totals = (!outside.describe().is_empty()).then(|| outside.total(Target::Children)).transpose()?;
        records.extend(totals.iter().flat_map(Totals::describe));
        // A reader then knows to expect their totals.
        records.extend(inside.describe().iter().cloned().map(Record::Counter));
        Ok(Self { totals, needs_runtime })
    }

    /// Opens the events for a running process, whose family has these threads.
    pub fn attach(names: &[String], pid: u32, threads: &[u32], records: &mut Vec<Record>) -> Result<Self, Error> {
        let mut all = Chosen::new(Arc::new(Catalog::new(&Sysroot::from_environment())));
        names.iter().try_for_each(|name| all.add(name, name))?;
        let totals = all.total_of_running(pid, threads)?;
        records.extend(totals.describe());
        Ok(Self { totals: Some(totals), needs_runtime: false })
    }

    /// The totals so far.
    pub fn read(&mut self) -> Vec<Record> {
        self.totals.as_mut().map(Totals::read).unwrap_or_default()
    }
}

fn list(events: &Chosen) -> String {
    events.describe().iter().map(|counter| &*counter.name).collect::<Vec<_>>().join(",")
}
