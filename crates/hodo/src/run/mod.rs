//! `hodo run`: starts a program, or joins one, and ends as it did.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use hodo_format::record::{Series, Status};
use hodo_launch::{Launch, Turn};

pub use self::options::Recording;
use self::summary::{Results, summarise};
use crate::install::KIT;

mod attach;
mod features;
mod options;
mod plan;
mod repeat;
mod sensors;
mod summary;

/// The exit code of `env` and `timeout` for a failure of their own.
const CANNOT_RECORD: u8 = 125;

#[derive(clap::Args)]
#[command(override_usage = "hodo run [OPTIONS] -- PROGRAM [ARGUMENT...]\n       hodo run [OPTIONS] --pid PID")]
pub struct Args {
    #[command(flatten)]
    recording: Recording,
    /// Run the program so many times, by which `hodo diff` tells a change from noise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: Option<u32>,
    /// Be one run of a series
    #[arg(long, hide = true, requires = "repeat", num_args = 2, value_names = ["SERIES", "ROUND"])]
    round: Vec<String>,
    /// Watch this running process and its descendants instead, until --duration, Ctrl-C or its end
    #[arg(short, long, conflicts_with_all = ["command", "perfetto", "repeat"])]
    pid: Option<u32>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present = "pid", trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// All ranks of a job make the same mistake.
fn fail(error: &dyn std::fmt::Display, code: u8) -> ExitCode {
    hodo_launch::say_once(&error.to_string(), || _ = crate::fail(error, code));
    ExitCode::from(code)
}

pub fn run(args: Args) -> ExitCode {
    if let Some(pid) = args.pid {
        return attach::run(args.recording, pid);
    }
    let (program, arguments) = args.command.split_first().expect("the parser demands a program");
    let name = Path::new(program).file_name().unwrap_or(program);
    let results = args.recording.results();
    let launch = match args.recording.plan(name, program, arguments) {
        Ok(launch) => launch,
        Err(code) => return code,
    };
    match (args.repeat, &args.round[..]) {
        (Some(rounds), [id, round]) => {
            let series = round.parse().ok().map(|round| Series { id: id.clone(), round, rounds });
            execute(&Launch { series, ..launch }, &Results { quiet: true, ..results })
        }
        (Some(rounds), _) => repeat::run(&launch.output, rounds, results.quiet),
        (None, _) => execute(&launch, &results),
    }
}

fn exit_code(status: Status) -> u8 {
    match status {
        Status::Code(code) => code as u8,
        Status::Signal(signal) => 128 + signal as u8,
    }
}

impl Recording {
    fn results(&self) -> Results {
        Results { quiet: self.quiet, perfetto: self.perfetto.clone() }
    }

    /// Runs the program, reports on stderr, and returns its exit status. By default, `name` names the recording.
    pub fn launch(self, name: &OsStr, program: &OsStr, arguments: &[OsString]) -> ExitCode {
        let results = self.results();
        self.plan(name, program, arguments).map_or_else(|code| code, |launch| execute(&launch, &results))
    }
}

fn execute(launch: &Launch, results: &Results) -> ExitCode {
    let has_results = !results.quiet || results.perfetto.is_some();
    let early =
        |turn: &Turn| _ = summarise(&launch.output, turn, results).map_err(|error| crate::fail(&error, crate::ERROR));
    let mut outcome = match launch.run(&KIT, has_results.then_some(&early)) {
        Ok(outcome) => outcome,
        Err(error) => return fail(&error, error.exit_code()),
    };
    let code = exit_code(outcome.status);
    let turn = if has_results { outcome.turn_to_report() } else { None };
    let code = match turn.map(|turn| summarise(&launch.output, &turn, results)) {
        Some(Err(error)) => crate::fail(&error, code),
        _ => ExitCode::from(code),
    };
    outcome.pass_on_death();
    code
}
