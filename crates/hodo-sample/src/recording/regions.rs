//! Finds the region of each sample in the part that the sampled process is writing.

use std::fs::File;
use std::path::PathBuf;

use foldhash::HashMap;
use hodo_format::directory::{PartName, has_writer};
use hodo_format::record::{Clock, Place, Role};
use hodo_format::{Calibration, Source};
use hodo_record::Locator;
use hodo_record::clock::{self, Ticker};

/// Two readings of the clocks must be this far apart to tell their ratio.
const SHORTEST_BASELINE_NS: u64 = 5_000_000;

/// See the module.
pub struct Regions {
    /// The directory, and the name of a part but for its process and serial number. None for the calling process.
    files: Option<(PathBuf, PartName)>,
    processes: HashMap<u32, Followed>,
    /// Readings before and after the samples that are being delivered.
    readings: (Clock, Clock),
    /// Whether a thread outside all regions is in those of its process's main thread.
    shared: fn() -> bool,
}

#[derive(Default)]
struct Followed {
    parts: Vec<(Locator, Box<dyn Source>)>,
    next_serial: u32,
    refreshed_ns: u64,
    /// When the process began to run its present program.
    program_ns: u64,
    /// Where its parent was when it started.
    origin: Option<Place>,
}

impl Regions {
    /// For processes of `run` on `host` that record into `directory`. Call it before they start: it reads the clocks.
    pub fn in_directory(directory: PathBuf, run: String, host: String) -> Self {
        Self {
            files: Some((directory, PartName { run, host, pid: 0, serial: 0, role: Role::Regions })),
            ..Self::own(|| false)
        }
    }

    /// For the calling process. While `shared` says so, its main thread's regions enclose the other threads' samples.
    pub fn own(shared: fn() -> bool) -> Self {
        let now = Ticker::get().pair();
        Self { files: None, processes: HashMap::default(), readings: (now, now), shared }
    }

    pub(super) fn new_process(&mut self, pid: u32, (parent_pid, parent_tid): (u32, u32), time_ns: u64) {
        if self.files.is_some() {
            let origin = match self.locate(parent_pid, parent_tid, time_ns) {
                Place::Inside { serial, node } => Some(Place::Inherited { pid: parent_pid, serial, node }),
                inherited @ Place::Inherited { .. } => Some(inherited),
                Place::Outside | Place::Unknown => None,
            };
            self.processes.insert(pid, Followed { program_ns: time_ns, origin, ..Followed::default() });
        }
    }

    pub(super) fn new_program(&mut self, pid: u32, program_ns: u64) {
        if self.files.is_some() {
            let process = self.processes.entry(pid).or_default();
            *process = Followed { program_ns, origin: process.origin, ..Followed::default() };
        }
    }

    pub(super) fn forget(&mut self, pid: u32) {
        self.processes.remove(&pid);
    }

    pub(super) fn locate(&mut self, pid: u32, tid: u32, time_ns: u64) -> Place {
        let process = self.processes.entry(pid).or_default();
        if time_ns >= process.refreshed_ns && process.refresh(pid, self.files.as_ref()).is_err() {
            return Place::Unknown;
        }
        if time_ns >= self.readings.1.ns {
            let now = Ticker::get().pair();
            let older =
                if now.ns - self.readings.1.ns < SHORTEST_BASELINE_NS { self.readings.0 } else { self.readings.1 };
            self.readings = (older, now);
        }
        match process.parts.iter().rfind(|(locator, _)| locator.start_ns() <= time_ns) {
            Some((locator, source)) => {
                let ticks = Calibration::between(self.readings.0, self.readings.1).instant_ticks(time_ns);
                match locator.locate(&**source, tid, ticks) {
                    Place::Outside if (self.shared)() => locator.locate(&**source, pid, ticks),
                    place => place,
                }
            }
            None => process.origin.unwrap_or(Place::Outside),
        }
    }
}

impl Followed {
    fn refresh(&mut self, pid: u32, files: Option<&(PathBuf, PartName)>) -> Result<(), hodo_format::Error> {
        let now_ns = clock::monotonic_ns();
        match files {
            Some((directory, name)) => loop {
                let name = PartName { pid, serial: self.next_serial, ..name.clone() };
                let file = match File::open(directory.join(name.to_string())) {
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => break,
                    file => file?,
                };
                let mut locator = Locator::new(name.serial);
                locator.refresh(&file)?;
                self.next_serial += 1;
                // Otherwise an earlier program wrote it under the same process number.
                if locator.start_ns() >= self.program_ns || has_writer(&file) {
                    self.parts.push((locator, Box::new(file)));
                }
            },
            None if self.parts.is_empty() => {
                self.parts.extend(hodo_record::source().map(|(serial, source)| (Locator::new(serial), source)));
            }
            None => {}
        }
        self.parts.iter_mut().try_for_each(|(locator, source)| locator.refresh(&**source))?;
        self.refreshed_ns = now_ns;
        Ok(())
    }
}
