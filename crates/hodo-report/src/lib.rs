//! Views of a recording. Each is a module that reads a [`Selection`] of a [`Profile`].

mod caveats;
mod counts;
mod derived;
pub mod diff;
mod findings;
pub mod folded;
mod gpu;
pub mod html;
pub mod json;
pub mod perfetto;
mod recursion;
mod regions;
mod selection;
mod spread;
pub mod tables;
pub mod terminal;
mod times;
pub mod top;
mod totals;

use std::path::Path;

use hodo_format::directory::{Choice, Run, Unreadable};
use hodo_format::record::Module;
use hodo_query::profile::{Location, Profile};
use hodo_sample::recording::Resolver;
pub use selection::{Filter, Selection};

/// Reads one run of a recording. Instructions that it does not name are looked up in this machine's files.
pub fn open(recording: &Path, choice: Choice<'_>) -> Result<Profile, Unreadable> {
    read(&Run::find(recording, choice)?)
}

fn read(run: &Run) -> Result<Profile, Unreadable> {
    let mut resolver = Resolver::new(true);
    Profile::read(run, &mut |module, address| resolve(&mut resolver, module, address))
}

fn resolve(resolver: &mut Resolver, module: &Module, address: u64) -> Result<Vec<Location>, String> {
    let found = resolver.resolve(module, address)?;
    Ok(found.into_iter().map(|at| Location { function: at.function, file: at.file, line: at.line }).collect())
}
