use std::path::PathBuf;

use hodo_launch::kit::{Content, Kit};

pub static KIT: Kit = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

#[derive(clap::Args)]
pub struct Args {
    /// The directory that gets bin/, lib/, include/ and share/
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    KIT.install(&args.prefix, crate::ALIASES.iter().map(|(name, _)| *name))?;
    eprintln!("Installed. To use it, source {:?}", args.prefix.join("share/hodo/setup-env.sh"));
    Ok(())
}
