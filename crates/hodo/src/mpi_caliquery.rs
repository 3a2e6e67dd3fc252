use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use hodo_query::Ranks;
use hodo_query::cli::MpiCaliQueryArgs;
use hodo_record::Job;

pub const NAME: &str = "mpi-caliquery";

/// Only the root fails, and only after MPI has ended, so that the launcher cuts no message short.
pub fn run() -> ExitCode {
    let work = |ranks: &Ranks| match MpiCaliQueryArgs::try_parse() {
        Ok(args) => args.run(ranks, hodo_config::explain).map_or_else(fail, |()| ExitCode::SUCCESS),
        Err(_) if !ranks.is_root() => ExitCode::SUCCESS,
        Err(error) => {
            _ = error.print();
            ExitCode::from(error.exit_code() as u8)
        }
    };
    MpiCaliQueryArgs::with_ranks(Job::from_environment().map(|job| job.rank), work).unwrap_or_else(fail)
}

fn fail(error: hodo_query::Error) -> ExitCode {
    _ = writeln!(io::stderr(), "{NAME}: {error}");
    ExitCode::FAILURE
}
