//! `hodo instrument`: rewrites a binary, lists what that would take, or runs the program instrumented.

mod choosing;
mod listing;
mod rewriting;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{anyhow, ensure};
use clap::{Arg, FromArgMatches};
use hodo_instrument::rewrite::{Binary, Refusal};
use hodo_instrument::{Choice, Module, Search, Wish};
use hodo_sample::symbols::Functions;

pub use self::choosing::Choosing;
pub use self::rewriting::LONE_RUNTIME;
use crate::run::Recording;
use crate::{ERROR, fail, output};

const NOT_BUILT: &str = "this hodo was built without instrumenting (WITH_GOTCHA)";

#[derive(clap::Args)]
#[command(mut_args = shorten, after_help = "\
Without a choice of functions, it takes the default one. Without -o and --simulate, it runs the program.")]
pub struct Args {
    /// The copy to write
    #[arg(short, long, value_name = "NEW")]
    output: Option<PathBuf>,
    /// Write nothing; list what would be taken, and what skipped
    #[arg(long)]
    simulate: bool,
    /// The form of that list
    #[arg(long, value_enum, default_value_t = listing::Format::Text, requires = "simulate")]
    format: listing::Format,
    /// An executable or a shared library
    #[arg(value_name = "BINARY", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    choosing: Choosing,
}

/// The names that the options of `hodo run` have here. Those stay valid too.
const SHORTER: [(&str, &str, Option<char>); 9] = [
    ("instrument", "include", Some('I')),
    ("instrument-default", "default", None),
    ("instrument-all", "all", None),
    ("instrument-from", "from-recording", None),
    ("instrument-module", "include-module", None),
    ("instrument-only-in", "only-in", None),
    ("instrument-exclude", "exclude", Some('E')),
    ("instrument-exclude-module", "exclude-module", None),
    ("instrument-min-size", "min-size", None),
];

fn shorten(option: Arg) -> Arg {
    match SHORTER.into_iter().find(|(long, ..)| option.get_long() == Some(long)) {
        Some((long, shorter, letter)) => option.long(shorter).short(letter).alias(long),
        None => option,
    }
}

pub fn run(mut args: Args) -> ExitCode {
    if args.choosing.is_silent() {
        args.choosing.ask_for_default();
    }
    let (program, arguments) = args.command.split_first().expect("the parser demands a program");
    if args.output.is_none() && !args.simulate {
        let defaults = <Recording as clap::Args>::augment_args(clap::Command::new("hodo")).get_matches_from(["hodo"]);
        let mut recording = Recording::from_arg_matches(&defaults).unwrap_or_else(|error| error.exit());
        recording.choosing = args.choosing;
        return recording.launch(Path::new(program).file_name().unwrap_or(program), program, arguments);
    }
    let done = args.choosing.wish().and_then(|wish| {
        ensure!(args.simulate || arguments.is_empty(), "-o takes one binary, and no arguments for it");
        let survey = Survey::of(find(program), wish.unwrap_or_default())?;
        match args.output.filter(|_| !args.simulate) {
            Some(new) => rewriting::write(survey, &new),
            None => output::write(None, |out| listing::write(&survey, args.format, out)),
        }
    });
    done.map_or_else(|error| fail(&error, ERROR), |()| ExitCode::SUCCESS)
}

/// A bare name is a file here, or else a command.
fn find(program: &OsStr) -> PathBuf {
    let is_bare = !program.as_bytes().contains(&b'/') && !Path::new(program).exists();
    let directories = env::var_os("PATH").filter(|_| is_bare).unwrap_or_default();
    let mut commands = env::split_paths(&directories).map(|directory| directory.join(program));
    commands.find(|path| path.is_file()).unwrap_or_else(|| program.into())
}

/// What a wish comes to in one file.
struct Survey {
    path: PathBuf,
    bytes: Vec<u8>,
    choice: Choice,
    /// About the parts of the wish that found nothing.
    failures: Vec<String>,
}

impl Survey {
    fn of(path: PathBuf, mut wish: Wish) -> anyhow::Result<Self> {
        let refuse = |reason: &dyn std::fmt::Display| anyhow!("cannot instrument {path:?}: {reason}");
        ensure!(fs::metadata(&path).map_err(|error| refuse(&error))?.is_file(), refuse(&Refusal::NoBinary));
        let bytes = fs::read(&path).map_err(|error| refuse(&error))?;
        Binary::parse(&bytes).map_err(|refusal| refuse(&refusal))?;
        let module = Module { path: &path, is_central: true };
        ensure!(!module.is_off_limits(), refuse(&"the measuring depends on it"));
        wish.takes_runtimes = true;

        let mut search = Search::new(wish);
        let found = search.visit(module, || Functions::open(&path)).map_err(|error| refuse(&error))?;
        let mut choice = Choice::default();
        if let Some((functions, chosen)) = found {
            let survey = chosen.survey(&functions).map_err(|error| refuse(&error))?;
            choice = chosen;
            choice.settle(choice.taken.iter().map(|function| survey.method(function.address)).collect());
        }
        Ok(Self { failures: search.failures().collect(), path, bytes, choice })
    }
}
