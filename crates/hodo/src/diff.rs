use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use clap::ValueEnum;
use hodo_report::diff::{Diff, Runs, Source, json, markdown, text};
use hodo_report::terminal::Screen;
use hodo_text::printable;

use crate::{ERROR, cli, fail, output};

const HELP: &str = "\
A recording stands for its newest run, or for all runs of its newest `hodo run --repeat`. REC@3, REC@1-5,8, \
REC@previous and REC@all choose others.

The exit code is 1 for a slowdown beyond --fail-above, 2 for an error, and otherwise 0. With --fail-above, a side \
without a run that succeeded is an error.";

#[derive(clap::Args)]
#[command(after_help = HELP, override_usage = "hodo diff [OPTIONS] A [B]\n       hodo diff [OPTIONS] A... --vs B...")]
pub struct Args {
    /// The recording before the change, and the one after it
    #[arg(value_name = "REC", required = true)]
    recordings: Vec<PathBuf>,
    /// The recordings after the change; all others are then from before it
    #[arg(long, value_name = "REC", num_args = 1..)]
    vs: Vec<PathBuf>,
    /// Exit with 1 if the run, a region or a GPU kernel is more than this much slower
    #[arg(long, value_name = "PERCENT", value_parser = cli::percent)]
    fail_above: Option<f64>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show every row, also those that are the same
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> ExitCode {
    let shows_text = args.format == Format::Text && output::is_stdout(args.output.as_deref());
    match compare(&args) {
        Ok(None) => ExitCode::SUCCESS,
        Ok(Some(_)) if shows_text => ExitCode::from(1),
        Ok(Some(failure)) => fail(&printable(&failure), 1),
        Err(error) => fail(&error, ERROR),
    }
}

fn sides(args: &Args) -> anyhow::Result<[Vec<Source>; 2]> {
    let parse = |words: &[PathBuf]| words.iter().map(|word| Source::parse(word)).collect::<Result<Vec<_>, _>>();
    let (first, second) = (parse(&args.recordings)?, parse(&args.vs)?);
    Ok(match &first[..] {
        _ if !second.is_empty() => [first, second],
        [a, b] => [vec![a.clone()], vec![b.clone()]],
        [only] if only.runs == Runs::Newest => [vec![Source { runs: Runs::Previous, ..only.clone() }], first],
        [_] => bail!("name the other side too, as in: hodo diff REC@1-5 REC@6-10"),
        _ => bail!("put --vs between the two sides, as in: hodo diff A1 A2 --vs B1 B2"),
    })
}

/// Returns what fails the limit.
fn compare(args: &Args) -> anyhow::Result<Option<String>> {
    let ([a, b], path) = (sides(args)?, args.output.as_deref());
    a.iter().chain(&b).for_each(|source| hodo_record::stage::recover(&source.recording));
    let diff = Diff::new([&a, &b], args.fail_above)?;
    let screen = if output::is_stdout(path) { output::screen(&std::io::stdout()) } else { Screen::default() };
    output::write(path, |out| match args.format {
        Format::Text => text::write(&diff, args.all, screen, out),
        Format::Json => json::write(&diff, out),
        Format::Markdown => markdown::write(&diff, args.all, out),
    })?;
    Ok(diff.failure())
}
