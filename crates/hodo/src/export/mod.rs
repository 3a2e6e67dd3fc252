mod parquet;

use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use hodo_format::directory::Choice;
use hodo_query::recording::{export_cali, export_json_split};
use hodo_report::{Selection, folded, perfetto, tables};
use hodo_text::printable;

use crate::{cli, input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The form of the output
    #[arg(long, value_enum)]
    format: Format,
    /// Write to this file instead of stdout; for parquet, to this directory
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Start each folded stack with the regions that it ran in
    #[arg(long)]
    with_regions: bool,
    #[command(flatten)]
    input: input::Args,
    #[command(flatten)]
    window: input::Window,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// A directory of tables for DuckDB and pandas
    Parquet,
    /// Stacks for flame graph tools
    Folded,
    /// All rows, in Caliper's format
    Cali,
    /// Each region's time and calls, in Caliper's format for Hatchet
    JsonSplit,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (path, window) = (args.output.as_deref(), args.window.option());
    cli::refuse_unused(
        args.format,
        &[
            ("--with-regions", args.with_regions, &[Format::Folded]),
            (window.unwrap_or_default(), window.is_some(), &[Format::Perfetto, Format::Parquet]),
        ],
    )?;
    let warnings = match args.format {
        Format::Perfetto => {
            let shows_bytes = output::is_stdout(path) && io::stdout().is_terminal();
            ensure!(!shows_bytes, "a Perfetto trace is binary; name a file, as with -o run.pftrace");
            let profile = args.input.open()?;
            timeline(&Selection::new(&profile, &args.input.filter()), args.window.range(&profile)?, path)?
        }
        Format::Parquet => {
            let folder =
                path.filter(|_| !output::is_stdout(path)).context("the tables need a directory; name one with -o")?;
            let profile = args.input.open()?;
            let selection = Selection::new(&profile, &args.input.filter());
            let (window, warnings) = (args.window.range(&profile)?, selection.event_warnings());
            parquet::write(folder, |sink| tables::write(&selection, window, &warnings, sink))?;
            warnings
        }
        Format::Folded => {
            let profile = args.input.open()?;
            let selection = Selection::new(&profile, &args.input.filter());
            output::write(path, |out| folded::write(&selection, args.with_regions, out))?;
            profile.warnings
        }
        Format::Cali => rows(&args, |recording, run, out| export_cali(recording, run, out))?,
        Format::JsonSplit => rows(&args, |recording, run, out| export_json_split(recording, run, out))?,
    };
    warnings.iter().for_each(|text| _ = writeln!(io::stderr(), "hodo: warning: {}", printable(text)));
    Ok(())
}

/// Writes a Perfetto trace, and returns its warnings.
pub fn timeline(
    selection: &Selection<'_>,
    window: RangeInclusive<u64>,
    path: Option<&Path>,
) -> anyhow::Result<Vec<String>> {
    let mut warnings = Vec::new();
    output::write(path, |out| perfetto::write(selection, window, out).map(|all| warnings = all))?;
    Ok(warnings)
}

type Exporter = fn(&Path, Choice<'_>, &mut dyn Write) -> hodo_query::Result<Vec<String>>;

fn rows(args: &Args, exporter: Exporter) -> anyhow::Result<Vec<String>> {
    ensure!(args.input.filter().is_empty(), "Caliper's formats take no filters; use hodo query with WHERE");
    let (recording, mut warnings) = (args.input.recording()?, Vec::new());
    output::write(args.output.as_deref(), |out| {
        warnings = exporter(&recording, args.input.choice(), out).map_err(|error| match error {
            hodo_query::Error::Write(cause) => cause,
            other => io::Error::other(other),
        })?;
        Ok(())
    })?;
    Ok(warnings)
}
