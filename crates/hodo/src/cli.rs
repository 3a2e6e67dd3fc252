//! The command line, and what holds for the options of all subcommands.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Arg, Command, CommandFactory, FromArgMatches, Parser};
use hodo_text::push_printable_lines;

use crate::{ERROR, build, demo, diff, examples, export, fail, install, instrument, report, run, top};
#[cfg(feature = "counters")]
use crate::{avail, calibrate};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    subcommand: Subcommand,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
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

/// Without examples, which man pages lay out in their own way.
pub fn definition() -> Command {
    let in_any_case = |option: Arg| {
        let has_choices = option.get_action().takes_values() && !option.get_possible_values().is_empty();
        option.ignore_case(has_choices)
    };
    Cli::command().mut_subcommands(|subcommand| subcommand.mut_args(in_any_case))
}

pub fn parse(words: Vec<OsString>) -> Result<Subcommand, clap::Error> {
    #[cfg(feature = "counters")]
    let words = calibrate::respelled(words);
    let matches = examples::add_to_help(definition()).try_get_matches_from(words)?;
    Ok(Cli::from_arg_matches(&matches)?.subcommand)
}

/// Prints help that was asked for, or a mistake in the form of every other. All ranks of a job make the same one.
pub fn stop(reason: &clap::Error) -> ExitCode {
    let mut text = String::new();
    push_printable_lines(&reason.to_string(), &mut text);
    hodo_launch::say_once(&text, || match text.strip_prefix("error: ") {
        Some(mistake) => _ = fail(&mistake.trim_end(), ERROR),
        None => _ = reason.print(),
    });
    if reason.use_stderr() { ERROR.into() } else { ExitCode::SUCCESS }
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number.filter(|percent| (0.0..f64::MAX).contains(percent)).ok_or("it takes a percentage of 0 or more, such as 5")
}

/// Refuses the first option that is given although the chosen format has no use for it. Each comes with its formats.
pub fn refuse_unused<F: clap::ValueEnum + PartialEq>(format: F, options: &[(&str, bool, &[F])]) -> anyhow::Result<()> {
    let unused = options.iter().find(|(_, is_given, formats)| *is_given && !formats.contains(&format));
    let Some((option, _, formats)) = unused else { return Ok(()) };
    let names = Vec::from_iter(formats.iter().filter_map(|it| Some(it.to_possible_value()?.get_name().to_owned())));
    anyhow::bail!("{option} needs --format {}", names.join(" or "))
}
