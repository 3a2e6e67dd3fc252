use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use hodo_query::cli::CaliQueryArgs;

pub const NAME: &str = "cali-query";

pub fn run() -> ExitCode {
    let Err(error) = CaliQueryArgs::parse().run(hodo_config::explain) else { return ExitCode::SUCCESS };
    _ = writeln!(io::stderr(), "{NAME}: {error}");
    ExitCode::FAILURE
}
