//! What earlier builds in a folder have shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnose::{source_of, target_of};
use crate::error::{Result, cannot};
use crate::project::model::Target;
use crate::run::Step;

const FILE: &str = "history.json";
const MOST_STEPS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The hungriest steps. Keeping them by name lets a small rebuild leave the large files' figures alone.
    peak_bytes: BTreeMap<String, u64>,
    /// Each target's sources that were compiled while hodo watched, until they are most of the project.
    watched: BTreeMap<String, BTreeSet<String>>,
    /// The project's size when most of it had been watched.
    known_at_size: Option<usize>,
    /// The memory per job at which the build went on after a kill. A killed step never showed its true peak.
    pub after_kill_bytes: Option<u64>,
    pub failures_in_a_row: u32,
}

impl History {
    /// A missing or damaged file means that nothing is known.
    pub fn read(state: &Path) -> Self {
        fs::read(state.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn write(&self, state: &Path) -> Result<()> {
        fs::write(state.join(FILE), crate::cli::json(self)).map_err(cannot("write", state.join(FILE)))
    }

    pub fn peak(&self) -> Option<u64> {
        self.peak_bytes.values().copied().max()
    }

    /// Whether the peak speaks for the project, and not just for a corner of it.
    pub fn knows_the_project(&self) -> bool {
        self.known_at_size.is_some()
    }

    /// Notes which objects a build has compiled. `was_whole` is whether it made everything from nothing.
    pub fn cover(&mut self, objects: &[String], targets: &[Target], was_whole: bool) {
        // A custom target may hide a whole build, and only a build of everything is sure to have shown it.
        let size: usize = targets.iter().map(|target| target.sources.max(1)).sum();
        self.known_at_size.take_if(|known| size > 2 * *known);
        for (target, source) in objects.iter().filter_map(|object| target_of(object).zip(source_of(object))) {
            self.watched.entry(target.into()).or_default().insert(source);
        }
        let watched = |target: &Target| self.watched.get(&target.name).map_or(0, BTreeSet::len).min(target.sources);
        if was_whole || 4 * targets.iter().map(watched).sum::<usize>() > 3 * size {
            self.known_at_size = Some(size);
        }
        if self.knows_the_project() {
            self.watched.clear();
        }
    }

    /// A step of a build that failed may have ended before its peak, so it can only raise a figure.
    pub fn learn(&mut self, steps: &[Step], succeeded: bool) {
        // A few small scripts say nothing about what the compilers need.
        if self.peak_bytes.is_empty() && !steps.iter().any(|step| step.compiles) {
            return;
        }
        for step in steps {
            let peak = self.peak_bytes.entry(step.name.clone()).or_default();
            *peak = step.peak_bytes.max(if succeeded { *peak / 2 } else { *peak });
        }
        let mut ranked: Vec<_> = std::mem::take(&mut self.peak_bytes).into_iter().collect();
        ranked.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        self.peak_bytes.extend(ranked.into_iter().take(MOST_STEPS));
    }
}
