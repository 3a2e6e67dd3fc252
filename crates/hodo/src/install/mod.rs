//! The one layout of an installation. CMake installs what this stages.

use std::fs;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::ValueEnum;
use hodo_launch::kit::{Content, Kit};

use self::component::Component;
use crate::output;

mod component;
mod described;

pub static KIT: Kit = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

const MODULE: (&str, Content) = (
    concat!("share/modulefiles/hodo/", env!("CARGO_PKG_VERSION")),
    Content::Text(include_str!("../../../../packaging/modulefile.tcl")),
);

#[derive(clap::Args)]
pub struct Args {
    /// The directory that gets bin/, lib/, include/ and share/
    #[arg(long, value_name = "DIR", required_unless_present = "list")]
    prefix: Option<PathBuf>,
    /// Only these parts [default: all]
    #[arg(long, value_enum, value_name = "A,B", value_delimiter = ',')]
    component: Vec<Component>,
    /// Install nothing; print each file's component and path
    #[arg(long, conflicts_with = "prefix")]
    list: bool,
    /// Print no advice
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let command = fs::read("/proc/self/exe").map_err(|error| anyhow!("cannot read the running command: {error}"))?;
    let described = described::files()?;
    let mut files = vec![("bin/hodo".to_owned(), Content::Library(&command))];
    files.extend(crate::ALIASES.iter().map(|(name, ..)| (format!("bin/{name}"), Content::Link("hodo"))));
    files.extend(KIT.files.iter().chain([&MODULE]).map(|&(name, content)| (name.to_owned(), content)));
    files.extend(described.iter().map(|(name, text)| (name.clone(), Content::Text(text))));
    files.push((crate::instrument::LONE_RUNTIME.into(), Content::Link("../libhodo.so.1")));
    files.retain(|(name, _)| !cfg!(feature = "static") || !name.ends_with("/libhodo.so.1"));
    let wanted = if args.component.is_empty() { Component::value_variants() } else { &args.component };
    files.retain(|(name, _)| wanted.contains(&Component::of(name)));

    let Some(prefix) = args.prefix else {
        return output::write(None, |out| {
            files.iter().try_for_each(|(name, _)| writeln!(out, "{} {name}", Component::of(name)))
        });
    };
    let prefix = std::path::absolute(prefix)?;
    files.iter().try_for_each(|(name, content)| content.install(&prefix, name))?;
    if !args.quiet && wanted.contains(&Component::Runtime) {
        eprintln!("hodo: installed; to use it, source {:?}", prefix.join("share/hodo/setup-env.sh"));
    }
    Ok(())
}
