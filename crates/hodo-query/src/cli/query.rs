//! `hodo query`.

use std::path::PathBuf;

use super::job::JobArgs;
use crate::calql::Grid;
use crate::{Format, Result};

/// Run a CalQL query on recordings or .cali files
#[derive(Debug, clap::Args)]
#[command(after_long_help = super::help::calql())]
pub struct QueryArgs {
    #[command(flatten)]
    job: JobArgs,
    /// Recordings or .cali files; - is stdin
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
}

impl QueryArgs {
    /// Runs the query. Without FORMAT, the result is a table.
    pub fn run(&self) -> Result<()> {
        let mut spec = self.job.parse_query()?;
        spec.format.get_or_insert(Format::Table(Grid::default()));
        self.job.run("hodo", spec, &self.inputs)
    }
}
