//! The `hodo` command. Each subcommand is one module, and hands its work to a library.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

mod install;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the command, libraries and headers
    Install(install::Args),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Install(args) => install::run(args),
    };
    result.unwrap_or_else(|error| {
        eprintln!("hodo: {error:#}");
        ExitCode::FAILURE
    })
}
