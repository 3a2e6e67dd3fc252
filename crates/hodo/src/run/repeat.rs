//! `hodo run --repeat`.

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

use hodo_format::directory::Run;
use hodo_format::record::{Series, Status};
use hodo_launch::Repeated;
use hodo_report::diff::{series_of, write_series};

use super::summary::say;
use super::{exit_code, fail};

pub fn run(recording: &Path, rounds: u32, quiet: bool) -> ExitCode {
    let launcher = |series: &Series| {
        let mut command = Command::new(env::current_exe()?);
        command.args(["run", "--round", &series.id, &series.round.to_string()]).args(env::args_os().skip(2));
        Ok(command)
    };
    let Repeated { last, status, interruption } = match hodo_launch::repeat(rounds, launcher) {
        Ok(repeated) => repeated,
        Err(error) => return fail(&error, error.exit_code()),
    };
    // A program that handles Ctrl-C may exit with 0, but the series did not succeed.
    let code = exit_code(interruption.filter(|_| status == Status::Code(0)).map_or(status, Status::Signal));
    let summarise = || {
        // A launcher that recorded nothing has said why.
        let mut runs = Run::all(recording).unwrap_or_default();
        runs.retain(|run| series_of(run).as_ref() == Some(&last.id));
        if runs.is_empty() { Ok(()) } else { say(|screen, out| write_series(&runs, screen, out)) }
    };
    match (!quiet).then(summarise) {
        Some(Err(error)) => fail(&error, code),
        _ if last.round < rounds => {
            let cause = if interruption.is_some() { "was interrupted" } else { "failed" };
            fail(&format!("stopped, since run {} of {rounds} {cause}", last.round), code)
        }
        _ => ExitCode::from(code),
    }
}
