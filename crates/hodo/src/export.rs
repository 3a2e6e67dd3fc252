use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::ValueEnum;
use hodo_format::directory::Choice;
use hodo_query::recording::{export_cali, export_json_split};
use hodo_report::{Selection, folded};
use hodo_text::printable;

use crate::{input, output};

#[derive(clap::Args)]
pub struct Args {
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Start each folded stack with the regions that it ran in
    #[arg(long)]
    with_regions: bool,
    #[command(flatten)]
    input: input::Args,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Stacks for flame graph tools
    Folded,
    /// All rows, in Caliper's format
    Cali,
    /// Each region's time and calls, in Caliper's format for Hatchet
    JsonSplit,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let path = args.output.as_deref();
    let warnings = match args.format {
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

type Exporter = fn(&Path, Choice<'_>, &mut dyn Write) -> hodo_query::Result<Vec<String>>;

fn rows(args: &Args, exporter: Exporter) -> anyhow::Result<Vec<String>> {
    ensure!(
        !args.with_regions && args.input.filter().is_empty(),
        "only folded stacks take filters; for rows, use hodo query with WHERE"
    );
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
