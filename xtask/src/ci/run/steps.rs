//! What a job has done so far.

use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

pub enum Outcome {
    Passed(String),
    Skipped(String),
    Failed(String),
}

/// A step without an outcome is running.
type Step = (String, Option<Outcome>);

#[derive(Default)]
pub struct Steps(Mutex<Vec<Step>>);

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::Passed(String::new())
    }
}

impl Steps {
    fn list(&self) -> MutexGuard<'_, Vec<Step>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a step, and tells whether the job can build on it.
    pub fn run<T: Into<Outcome>>(&self, name: &str, step: impl FnOnce() -> Result<T>) -> bool {
        eprintln!("\n== {name}");
        self.list().push((name.into(), None));
        let outcome = step().map_or_else(|error| Outcome::Failed(format!("{error:#}")), Into::into);
        self.list().pop();
        let has_failed = matches!(outcome, Outcome::Failed(_));
        self.note(name, outcome);
        !has_failed
    }

    pub fn note(&self, name: &str, outcome: Outcome) {
        self.list().push((name.into(), Some(outcome)));
    }

    pub fn have_passed(&self) -> bool {
        self.list().iter().all(|(_, outcome)| matches!(outcome, Some(Outcome::Passed(_) | Outcome::Skipped(_))))
    }

    pub fn summary(&self) -> String {
        let mut text = String::new();
        for (name, outcome) in self.list().iter() {
            let (word, detail) = match outcome {
                Some(Outcome::Passed(detail)) => ("passed", detail.as_str()),
                Some(Outcome::Skipped(reason)) => ("skipped", reason.as_str()),
                Some(Outcome::Failed(cause)) => ("FAILED", cause.as_str()),
                None => ("FAILED", "the time ran out"),
            };
            _ = writeln!(text, "{word:8} {name}{}{}", if detail.is_empty() { "" } else { ": " }, detail.trim());
        }
        text
    }
}
