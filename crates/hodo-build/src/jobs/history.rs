//! What earlier builds in a folder have shown.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Result, cannot};
use crate::run::Step;

const FILE: &str = "history.json";
const MOST_STEPS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The hungriest steps. Keeping them by name lets a small rebuild leave the large files' figures alone.
    peak_bytes: BTreeMap<String, u64>,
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

    /// A step of a build that failed may have ended before its peak, so it can only raise a figure.
    pub fn learn(&mut self, steps: &[Step], succeeded: bool) {
        // A few small scripts say nothing about what the compilers need.
        if self.peak_bytes.is_empty() && !(succeeded && steps.iter().any(|step| step.compiles)) {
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
