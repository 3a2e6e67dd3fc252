use std::path::PathBuf;

use clap::ValueEnum;
use hodo_report::{Selection, folded};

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
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.format {
        Format::Folded => {
            let profile = args.input.open()?;
            let selection = Selection::new(&profile, &args.input.filter());
            output::write(args.output.as_deref(), |out| folded::write(&selection, args.with_regions, out))
        }
    }
}
