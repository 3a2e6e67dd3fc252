//! `cali-query`, with the flags that scripts written for Caliper use.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::CommandFactory;
use hodo_text::did_you_mean;

use super::flags::ClauseFlags;
use super::help::{CALQL_TOPICS, calql};
use super::job::JobArgs;
use crate::{Error, QuerySpec, Result};

const COMMAND: &str = "cali-query";

/// Read, merge, filter and aggregate .cali files
#[derive(Debug, clap::Parser)]
#[command(name = COMMAND, version, disable_help_flag = true, args_override_self = true)]
pub struct CaliQueryArgs {
    /// Files to read [default: stdin]
    #[arg(value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: CaliperFlags,
}

// What both of Caliper's commands take.
#[derive(Debug, clap::Args)]
pub(super) struct CaliperFlags {
    #[command(flatten)]
    pub(super) job: JobArgs,
    /// Not supported: to profile this command, start it with `hodo run`
    #[arg(short = 'P', long, alias = "caliper-config-vars", value_name = "CONFIG")]
    caliper_config: Option<String>,
    /// Print help; TOPIC is calql, configs, services, or the name of a recipe or a service
    #[arg(short, long, value_name = "TOPIC", num_args = 0..=1, default_missing_value = "")]
    help: Option<String>,
    #[command(flatten)]
    clauses: ClauseFlags,
}

impl CaliQueryArgs {
    /// Runs the command. Without a format, the result is `.cali` text.
    ///
    /// `explain` gives the text for help topics outside the query language: `configs`, `services`, and their names.
    pub fn run(&self, explain: impl FnOnce(&str) -> Option<String>) -> Result<()> {
        let spec = self.flags.spec(Self::command, explain)?;
        spec.map_or(Ok(()), |spec| self.flags.job.run(COMMAND, spec, &self.inputs))
    }
}

impl CaliperFlags {
    /// The query, or nothing if help was asked for and has been printed.
    pub(super) fn spec(
        &self,
        command: fn() -> clap::Command,
        explain: impl FnOnce(&str) -> Option<String>,
    ) -> Result<Option<QuerySpec>> {
        if let Some(topic) = &self.help {
            let text = help(topic, command, explain)?;
            return writeln!(io::stdout(), "{}", text.trim_end()).map(|()| None).map_err(Error::Write);
        }
        if self.caliper_config.is_some() {
            return Err(Error::Usage(
                "--caliper-config is not supported; to profile this command, use `hodo run`".into(),
            ));
        }
        let mut spec = self.job.parse_query()?;
        self.clauses.add_to(&mut spec).map(|()| Some(spec))
    }

    pub(super) fn asks_for_help(&self) -> bool {
        self.help.is_some()
    }
}

fn help(topic: &str, command: fn() -> clap::Command, explain: impl FnOnce(&str) -> Option<String>) -> Result<String> {
    match topic {
        "" => Ok(command().render_help().to_string()),
        _ if CALQL_TOPICS.contains(&topic) => Ok(calql()),
        _ => explain(topic).ok_or_else(|| {
            let others = CALQL_TOPICS.into_iter().chain(["configs", "services"]).filter(|known| *known != topic);
            Error::Usage(format!("there is no help on `{topic}`{}", did_you_mean(topic, others)))
        }),
    }
}
