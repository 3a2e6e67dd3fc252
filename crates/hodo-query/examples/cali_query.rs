//! `cali-query` on its own, without the rest of the `hodo` command.

use std::process::ExitCode;

use clap::Parser;
use hodo_query::cli::CaliQueryArgs;

fn main() -> ExitCode {
    match CaliQueryArgs::parse().run(|_| None) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cali-query: {error}");
            ExitCode::FAILURE
        }
    }
}
