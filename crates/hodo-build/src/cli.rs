//! The command line.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hodo_text::printable;
use serde::Serialize;

use crate::diagnose::Diagnosis;
use crate::error::{Result, cannot};
use crate::guide;
use crate::jobs::Wish;
use crate::text::say;

/// The arguments of `hodo build`.
#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(after_help = "On a terminal and with no option, it asks. Otherwise it never does.")]
pub struct Args {
    /// The project's directory, or a build directory [default: the one you are in]
    #[arg(value_name = "DIR")]
    pub(crate) directory: Option<PathBuf>,
    /// Take the defaults without asking
    #[arg(short, long)]
    pub(crate) yes: bool,
    /// The form of the result on stdout [default: text]
    #[arg(long)]
    pub(crate) format: Option<Format>,
    /// Build nothing; name the first cause in a saved log (- for stdin)
    #[arg(long, value_name = "LOG", conflicts_with_all = ["directory", "Configuring", "Building", "Afterwards"])]
    explain: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) configuring: Configuring,
    #[command(flatten)]
    pub(crate) building: Building,
    #[command(flatten)]
    pub(crate) afterwards: Afterwards,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Configuring")]
pub struct Configuring {
    /// The build directory [default: build/debug, build/release, build or a preset's]
    #[arg(short = 'B', long, value_name = "DIR")]
    pub build_dir: Option<PathBuf>,
    /// A configure or build preset
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// The build type, such as Debug or Release
    #[arg(long, value_name = "TYPE")]
    pub config: Option<String>,
    /// CMake's generator [default: Ninja if it is installed]
    #[arg(short = 'G', long, value_name = "NAME")]
    pub generator: Option<String>,
    /// Set a CMake variable
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition)]
    pub definitions: Vec<String>,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Building")]
pub struct Building {
    /// Build only this target; may be repeated
    #[arg(short, long = "target", value_name = "NAME")]
    pub targets: Vec<String>,
    /// Build nothing; list the targets
    #[arg(long, conflicts_with_all = ["targets", "clean", "Afterwards"])]
    pub list_targets: bool,
    /// auto, conservative, maximum or a number [default: auto]
    #[arg(short, long, value_name = "JOBS")]
    pub jobs: Option<Wish>,
    /// Run the clean target first
    #[arg(long)]
    pub clean: bool,
    /// Show every command and all output
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Testing and installing")]
pub struct Afterwards {
    /// Run the tests
    #[arg(long)]
    pub test: bool,
    /// Run the tests whose names match
    #[arg(long, value_name = "REGEX")]
    pub tests: Option<String>,
    /// Install, unless a test fails
    #[arg(long)]
    pub install: bool,
    /// Where to install [default: CMAKE_INSTALL_PREFIX]
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<PathBuf>,
    /// Install only this component
    #[arg(long, value_name = "NAME", requires = "install")]
    pub component: Option<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

fn definition(text: &str) -> std::result::Result<String, &'static str> {
    text.split_once('=').filter(|(name, _)| !name.is_empty()).map(|_| text.into()).ok_or("write it as NAME=VALUE")
}

impl Args {
    /// Does what the arguments say. The status is 1 if a step failed, 2 if none could start, 128 + N after signal N.
    pub fn run(self) -> ExitCode {
        let outcome = match &self.explain {
            Some(log) => explain(log).and_then(|diagnosis| self.print(&diagnosis)).map(|()| 0),
            None => guide::run(self),
        };
        ExitCode::from(outcome.unwrap_or_else(|error| {
            say(format_args!("hodo: {}", printable(&error.to_string())));
            2
        }))
    }

    pub(crate) fn may_ask(&self) -> bool {
        let has_no_option = *self == Self { directory: self.directory.clone(), ..Self::default() };
        has_no_option && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// A reader that has seen enough and closes the pipe is no error.
    pub(crate) fn print(&self, result: &(impl Display + Serialize)) -> Result<()> {
        let text = if self.format == Some(Format::Json) { json(result) } else { result.to_string() };
        match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot("write", "the output")(error)),
            _ => Ok(()),
        }
    }
}

/// JSON that is as harmless on a terminal as the text is.
pub fn json(result: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(result).expect("results hold only strings and numbers");
    let spelled = |next: char| match next {
        '\u{7f}'.. if hodo_text::is_command(next) => format!("\\u{:04x}", u32::from(next)),
        _ => next.into(),
    };
    text.chars().chain(['\n']).map(spelled).collect()
}

fn explain(log: &Path) -> Result<Diagnosis> {
    let diagnosis = if log == Path::new("-") {
        Diagnosis::of_log(io::stdin().lock())
    } else {
        File::open(log).and_then(Diagnosis::of_log)
    };
    diagnosis.map_err(cannot("read", log))
}
