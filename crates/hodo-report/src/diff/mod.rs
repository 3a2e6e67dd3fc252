//! Compares two sets of runs. `docs/diff.md` explains the method.

mod choosing;
pub mod json;
mod judging;
mod likeness;
pub mod markdown;
mod measures;
mod series;
#[cfg(test)]
mod simulation;
mod statistics;
mod tables;
pub mod text;
mod words;

use hodo_format::directory::Unreadable;

pub use self::choosing::{Runs, Source, series_of};
use self::judging::Change;
use self::measures::{Catalog, Measured};
pub use self::series::write_series;

/// Why there is no comparison.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A recording cannot be read.
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    /// The runs that were asked for are not to be had.
    #[error("{0}")]
    Choice(String),
    /// The runs cannot be held against a limit, for this reason.
    #[error("--fail-above cannot judge: {0}")]
    Unfit(String),
}

/// How side B differs from side A.
pub struct Diff {
    catalog: Catalog,
    sides: [Vec<Measured>; 2],
    /// In the order of their subjects, of which parents come first.
    changes: Vec<Change>,
    /// The slowdown that fails, as a share.
    limit: Option<f64>,
    warnings: Vec<String>,
}

impl Diff {
    /// Reads the runs, one at a time. Neither side may be empty.
    pub fn new(sides: [&[Source]; 2], fail_above_percent: Option<f64>) -> Result<Self, Error> {
        let (mut catalog, mut warnings) = (Catalog::default(), Vec::new());
        let mut read = |name, sources| {
            let runs = choosing::runs_of(sources)?;
            let runs: Result<_, Error> = runs.iter().map(|run| Ok(catalog.measure(&crate::read(run)?))).collect();
            runs.map(|runs| likeness::without_failures(name, runs, &mut warnings))
        };
        let sides = [read("A", sides[0])?, read("B", sides[1])?];
        if let Some(obstacle) = fail_above_percent.and_then(|_| likeness::obstacle(&sides)) {
            return Err(Error::Unfit(obstacle));
        }
        warnings.extend(likeness::warnings(&sides));
        Ok(Self { warnings, ..Self::of(catalog, sides, fail_above_percent.map(|percent| percent / 100.0)) })
    }

    fn of(catalog: Catalog, sides: [Vec<Measured>; 2], limit: Option<f64>) -> Self {
        Self { changes: judging::judge(&catalog, &sides, limit), catalog, sides, limit, warnings: Vec::new() }
    }

    /// What is slower than the limit allows, in words.
    pub fn failure(&self) -> Option<String> {
        words::failure(self)
    }

    fn knows_noise(&self) -> bool {
        judging::knows_noise(&self.sides)
    }
}
