//! ROCm Systems Profiler's commands. Each turns its flags, variables and files into a command line of hodo's, and
//! becomes that.

mod avail;
mod config;
mod flags;
mod output_name;
mod parsing;
mod presets;
mod rocm;
mod settings;
mod translation;
mod variables;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, anyhow};
use hodo_text::printable;
use regex_lite::Regex;

use self::parsing::Parsed;
use self::settings::Notes;
use crate::{ERROR, fail, output};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Attach,
    Avail,
    Instrument,
    Run,
    Sample,
}

impl Tool {
    fn name(self) -> &'static str {
        match self {
            Self::Attach => "rocprof-sys-attach",
            Self::Avail => "rocprof-sys-avail",
            Self::Instrument => "rocprof-sys-instrument",
            Self::Run => "rocprof-sys-run",
            Self::Sample => "rocprof-sys-sample",
        }
    }
}

/// What a command comes to.
enum Answer {
    Text(String),
    /// Hodo's arguments.
    Arguments(Vec<String>),
}

pub fn main(tool: Tool) -> ExitCode {
    answer(tool).map_or_else(|error| fail(&printable(&format!("{error:#}")), ERROR), |()| ExitCode::SUCCESS)
}

fn answer(tool: Tool) -> anyhow::Result<()> {
    let mut notes = Notes::default();
    let mut parsed = parsing::parse(tool, env::args_os().skip(1).collect(), &mut notes)?;
    let answer = if parsed.asked("help").is_some() {
        Answer::Text(flags::help(tool))
    } else if parsed.asked("version").is_some() {
        Answer::Text(format!("{} (hodo {})\n", tool.name(), env!("CARGO_PKG_VERSION")))
    } else if let Some(names) = parsed.asked("explain") {
        Answer::Text(presets::explain(names)?)
    } else if tool == Tool::Avail {
        avail::answer(&parsed, &mut notes)?
    } else if tool == Tool::Attach || parsed.asked("pid").is_some() {
        Answer::Arguments(translation::attach(tool, &mut parsed, &mut notes)?)
    } else {
        Answer::Arguments(translation::translate(tool, &mut parsed, &mut notes)?)
    };
    notes.lines().for_each(|line| _ = writeln!(io::stderr(), "hodo: {}", printable(&line)));
    match answer {
        Answer::Text(text) => output::write(None, |out| out.write_all(text.as_bytes())),
        Answer::Arguments(arguments) => execute(&parsed, arguments),
    }
}

fn execute(parsed: &Parsed, arguments: Vec<String>) -> anyhow::Result<()> {
    let place = parsed.asked("launcher").map(|target| place_in(&parsed.command, &target.concat())).transpose()?;
    let (launcher, program) = parsed.command.split_at(place.unwrap_or(0));
    let line = |hodo: OsString| -> Vec<OsString> {
        let ours = [hodo].into_iter().chain(arguments.iter().map(Into::into));
        let dashes = (!program.is_empty()).then(|| "--".into());
        launcher.iter().cloned().chain(ours).chain(dashes).chain(program.iter().cloned()).collect()
    };
    let shown = line("hodo".into())
        .iter()
        .map(|word| hodo_text::shell_word(&word.to_string_lossy()).into_owned())
        .collect::<Vec<_>>()
        .join(" ");
    if parsed.asked("show").is_some() {
        return output::write(None, |out| writeln!(out, "{}", printable(&shown)));
    } else if parsed.is_verbose {
        _ = writeln!(io::stderr(), "hodo: running {}", printable(&shown));
    }
    let words = line(env::current_exe().context("cannot find the running command")?.into());
    let mut command = Command::new(&words[0]);
    if launcher.is_empty() {
        // The file itself may be a copy under the other tool's name.
        command.arg0("hodo");
    }
    let error = command.args(&words[1..]).envs(parsed.environment.iter().cloned()).exec();
    Err(anyhow!("cannot run {:?}: {error}", words[0]))
}

/// Where in a launcher's command line the measured program is.
fn place_in(command: &[OsString], target: &str) -> anyhow::Result<usize> {
    let pattern = Regex::new(target).with_context(|| format!("--launcher {target:?} is no regular expression"))?;
    let place = command.iter().skip(1).position(|word| pattern.is_match(&word.to_string_lossy()));
    Ok(1 + place.with_context(|| format!("--launcher {target:?} matches no argument of the command"))?)
}
