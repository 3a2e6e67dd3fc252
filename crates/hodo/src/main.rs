//! The `hodo` command. Each subcommand is one module, and hands its work to a library.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[cfg(feature = "counters")]
mod avail;
mod build;
mod cali_query;
#[cfg(feature = "counters")]
mod calibrate;
mod demo;
mod diff;
mod export;
mod input;
mod install;
mod instrument;
#[cfg(feature = "mpi")]
mod mpi_caliquery;
mod output;
mod report;
mod rocprof_sys;
mod run;
mod sensors;
mod top;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program, record it, and say where its time went
    Run(run::Args),
    /// Show a recording
    Report(report::Args),
    /// Say what got slower or faster between recordings
    Diff(diff::Args),
    /// Watch a running job
    Top(top::Args),
    /// Run a CalQL query on recordings or .cali files
    Query(hodo_query::cli::QueryArgs),
    /// Convert a recording for other tools
    Export(export::Args),
    /// Make a copy of a program or library that measures its own functions
    Instrument(instrument::Args),
    /// List what can be counted on this machine, and say why the rest cannot
    #[cfg(feature = "counters")]
    Avail(avail::Args),
    /// Show what events really count, or check this machine's presets
    #[cfg(feature = "counters")]
    Calibrate(calibrate::Args),
    /// Build, test and install a CMake project, or explain why a build failed
    Build(build::Args),
    /// Install the command, libraries and headers
    Install(install::Args),
    /// Profile a built-in workload
    Demo(demo::Args),
}

type Main = fn() -> ExitCode;

/// Other tools' commands, which are links to this one.
const ALIASES: &[(&str, Main)] = &[
    (cali_query::NAME, cali_query::run),
    #[cfg(feature = "mpi")]
    (mpi_caliquery::NAME, mpi_caliquery::run),
    #[cfg(feature = "counters")]
    (calibrate::CAT_COLLECT, calibrate::cat_collect),
    #[cfg(feature = "counters")]
    ("papi_avail", || avail::print(avail::papi::avail())),
    #[cfg(feature = "counters")]
    ("papi_command_line", || avail::print(avail::papi::command_line())),
    #[cfg(feature = "counters")]
    ("papi_component_avail", || avail::print(avail::papi::component_avail())),
    #[cfg(feature = "counters")]
    ("papi_native_avail", || avail::print(avail::papi::native_avail())),
    ("rocprof-sys-attach", || rocprof_sys::main(rocprof_sys::Tool::Attach)),
    ("rocprof-sys-avail", || rocprof_sys::main(rocprof_sys::Tool::Avail)),
    ("rocprof-sys-instrument", || rocprof_sys::main(rocprof_sys::Tool::Instrument)),
    ("rocprof-sys-run", || rocprof_sys::main(rocprof_sys::Tool::Run)),
    ("rocprof-sys-sample", || rocprof_sys::main(rocprof_sys::Tool::Sample)),
];

fn main() -> ExitCode {
    let called = std::env::args_os().next().unwrap_or_default();
    if let Some((_, main)) = ALIASES.iter().find(|(name, _)| Path::new(&called).ends_with(name)) {
        return main();
    }
    #[cfg(feature = "counters")]
    let cli = Cli::try_parse_from(calibrate::respelled_arguments());
    #[cfg(not(feature = "counters"))]
    let cli = Cli::try_parse();
    let cli = cli.unwrap_or_else(|error| {
        hodo_launch::say_once(&error.to_string(), || _ = error.print());
        std::process::exit(error.exit_code())
    });
    let result = match cli.command {
        Command::Run(args) => return run::run(args),
        Command::Report(args) => report::run(args),
        Command::Diff(args) => return diff::run(args),
        Command::Top(args) => top::run(args),
        Command::Query(args) => args.run().map_err(Into::into),
        Command::Export(args) => export::run(args),
        #[cfg(feature = "counters")]
        Command::Avail(args) => avail::run(args),
        #[cfg(feature = "counters")]
        Command::Calibrate(args) => return calibrate::run(&args, "hodo"),
        Command::Instrument(args) => return instrument::run(args),
        Command::Build(args) => return build::run(args),
        Command::Install(args) => install::run(args),
        Command::Demo(args) => return demo::run(args),
    };
    result.map_or_else(|error| fail(&error, 1), |()| ExitCode::SUCCESS)
}

/// Says on one line what went wrong.
fn fail(error: &dyn std::fmt::Display, code: u8) -> ExitCode {
    _ = writeln!(io::stderr(), "hodo: {error}");
    ExitCode::from(code)
}
