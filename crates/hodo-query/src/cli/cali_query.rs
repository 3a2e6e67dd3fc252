//! `cali-query`, with the flags that scripts written for Caliper use.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::CommandFactory;
use hodo_text::did_you_mean;

use super::flags::ClauseFlags;
use super::help::{CALQL_TOPICS, calql};
use super::job::JobArgs;
use crate::{Error, Result};

const COMMAND: &str = "cali-query";

/// Read, merge, filter and aggregate .cali files
#[derive(Debug, clap::Parser)]
#[command(name = COMMAND, version, disable_help_flag = true, args_override_self = true)]
pub struct CaliQueryArgs {
    #[command(flatten)]
    job: JobArgs,
    /// Not supported: to profile this command, start it with `hodo run`
    #[arg(short = 'P', long, value_name = "CONFIG")]
    caliper_config: Option<String>,
    /// Print help; TOPIC is calql, configs, services, or the name of a recipe or a service
    #[arg(short, long, value_name = "TOPIC", num_args = 0..=1, default_missing_value = "")]
    help: Option<String>,
    /// Files to read [default: stdin]
    #[arg(value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    clauses: ClauseFlags,
}

impl CaliQueryArgs {
    /// Runs the command. Without a format, the result is `.cali` text.
    ///
    /// `explain` gives the text for help topics outside the query language: `configs`, `services`, and their names.
    pub fn run(&self, explain: impl FnOnce(&str) -> Option<String>) -> Result<()> {
        if let Some(topic) = &self.help {
            return writeln!(io::stdout(), "{}", help(topic, explain)?.trim_end()).map_err(Error::Write);
        }
        if self.caliper_config.is_some() {
            return Err(Error::Usage(
                "--caliper-config is not supported; to profile this command, use `hodo run`".into(),
            ));
        }
        let mut spec = self.job.parse_query()?;
        self.clauses.add_to(&mut spec)?;
        self.job.run(COMMAND, spec, &self.inputs)
    }
}

fn help(topic: &str, explain: impl FnOnce(&str) -> Option<String>) -> Result<String> {
    match topic {
        "" => Ok(CaliQueryArgs::command().render_help().to_string()),
        _ if CALQL_TOPICS.contains(&topic) => Ok(calql()),
        _ => explain(topic).ok_or_else(|| {
            let others = CALQL_TOPICS.into_iter().chain(["configs", "services"]).filter(|known| *known != topic);
            Error::Usage(format!("there is no help on `{topic}`{}", did_you_mean(topic, others)))
        }),
    }
}
