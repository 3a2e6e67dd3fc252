//! A guided build of any CMake project: find it, configure, build, test and install, and explain what failed.
//!
//! The work happens in one thread, which takes over the process's signals and children. Call [`Args::run`] once.

mod cli;
mod diagnose;
mod error;
mod guide;
mod jobs;
mod project;
mod run;
mod text;

pub use cli::Args;

/// The first cause of the failure in a build's log, as text or for JSON.
pub fn explain(log: impl std::io::Read) -> std::io::Result<impl std::fmt::Display + serde::Serialize> {
    diagnose::Diagnosis::of_log(log)
}
