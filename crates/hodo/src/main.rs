//! The `hodo` command. Each subcommand is one module, and hands its work to a library.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::cli::Subcommand;

#[cfg(feature = "counters")]
mod avail;
mod build;
mod cali_query;
#[cfg(feature = "counters")]
mod calibrate;
mod cli;
mod demo;
mod diff;
mod examples;
mod export;
mod input;
mod install;
mod instrument;
#[cfg(all(test, feature = "default"))]
mod manual;
#[cfg(feature = "mpi")]
mod mpi_caliquery;
mod output;
mod report;
mod rocprof_sys;
mod run;
mod top;

/// The exit code for any error. 1 is an answer: something is slower, has failed or is not there.
const ERROR: u8 = 2;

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
    let subcommand = match cli::parse(std::env::args_os().collect()) {
        Ok(subcommand) => subcommand,
        Err(reason) => return cli::stop(&reason),
    };
    let result = match subcommand {
        Subcommand::Run(args) => return run::run(args),
        Subcommand::Report(args) => report::run(args),
        Subcommand::Diff(args) => return diff::run(args),
        Subcommand::Top(args) => top::run(args),
        Subcommand::Query(args) => args.run().map_err(Into::into),
        Subcommand::Export(args) => export::run(args),
        #[cfg(feature = "counters")]
        Subcommand::Avail(args) => return avail::run(&args),
        #[cfg(feature = "counters")]
        Subcommand::Calibrate(args) => return calibrate::run(&args, "hodo"),
        Subcommand::Instrument(args) => return instrument::run(args),
        Subcommand::Build(args) => return build::run(args),
        Subcommand::Install(args) => install::run(args),
        Subcommand::Demo(args) => return demo::run(args),
    };
    result.map_or_else(|error| fail(&error, ERROR), |()| ExitCode::SUCCESS)
}

/// Says on one line what went wrong.
fn fail(error: &dyn std::fmt::Display, code: u8) -> ExitCode {
    _ = writeln!(io::stderr(), "hodo: {error}");
    ExitCode::from(code)
}
