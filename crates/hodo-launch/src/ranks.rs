//! For a launcher around `mpirun`: takes its orders to the ranks on other nodes.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use hodo_format::record::{Rank, Record};
use hodo_format::{Error, Scanner};
use hodo_record::{Job, settings, stage};

use crate::foresight::find_program;

/// Open MPI's other way to pass variables on. It refuses `-x` beside it.
const LIST: &str = "OMPI_MCA_mca_base_env_list";

/// The recording of the launcher around this rank's `mpirun`, if there is one.
pub fn enclosing_recording() -> Option<PathBuf> {
    Job::from_environment().and(env::var_os(settings::RUN)).and(env::var_os(settings::OUTPUT)).map(Into::into)
}

/// Adds `arguments`, and what makes the program pass on the variables that `command` has so far.
/// Other starters than Open MPI's pass on all variables by themselves.
pub fn forward(command: &mut Command, arguments: &[OsString]) {
    let names: Vec<OsString> = command.get_envs().filter_map(|(name, value)| value.and(Some(name.into()))).collect();
    let mentions_list = arguments.iter().any(|word| word == "mca_base_env_list");
    if let Some(mut list) = env::var_os(LIST) {
        names.iter().for_each(|name| list.extend([OsStr::new(";"), name]));
        command.env(LIST, list);
    } else if is_open_mpi(command.get_program()) && !mentions_list {
        command.args(names.iter().flat_map(|name| [OsStr::new("-x"), name]));
    }
    command.args(arguments);
}

fn is_open_mpi(program: &OsStr) -> bool {
    let Some(path) = find_program(program).and_then(|path| path.canonicalize().ok()) else { return false };
    // Version 4's `mpirun` is a link to `orterun`, and version 5's a program.
    path.ends_with("orterun") || (path.ends_with("mpirun") && path.with_file_name("ompi_info").exists())
}

/// What to do about ranks that left no data.
pub fn advice(runtime: Option<&Path>) -> String {
    let text = "hodo may have seen only this node: put `hodo run` after the command that starts the ranks";
    match runtime.filter(|path| stage::is_local(path)) {
        Some(path) => format!("{text}, or use `hodo install` on a shared file system, as {path:?} is local"),
        None => text.into(),
    }
}

pub fn rank_of(part: &Path) -> Option<Rank> {
    let mut found = None;
    // It comes early, and an error is the way to stop.
    _ = Scanner::default().poll(&File::open(part).ok()?, |record| match record {
        Record::Rank(rank) => {
            found = Some(rank);
            Err(Error::Foreign)
        }
        _ => Ok(()),
    });
    found
}
