use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
pub use hodo_calibrate::Args;
use hodo_calibrate::{Outcome, with_double_dashes};

use crate::{ERROR, output};

pub const CAT_COLLECT: &str = "cat_collect";

/// Shows what events count, and writes the files of PAPI's Counter Analysis Toolkit
#[derive(Parser)]
#[command(name = CAT_COLLECT, version, arg_required_else_help = true)]
struct CatCollect {
    #[command(flatten)]
    args: Args,
}

/// hodo's command line. The flags of this subcommand may have CAT's single dashes.
pub fn respelled(words: Vec<OsString>) -> Vec<OsString> {
    let is_ours = words.get(1).is_some_and(|subcommand| subcommand == "calibrate");
    if is_ours { with_double_dashes(words).collect() } else { words }
}

pub fn cat_collect() -> ExitCode {
    run(&CatCollect::parse_from(with_double_dashes(env::args_os())).args, CAT_COLLECT)
}

pub fn run(args: &Args, name: &str) -> ExitCode {
    let outcome = args.run(name, &|path, text| {
        output::write(path, |out| out.write_all(text.as_bytes())).map_err(|error| error.to_string())
    });
    match outcome {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Faulted) => ExitCode::FAILURE,
        Err(error) => {
            _ = writeln!(io::stderr(), "{name}: {error}");
            ExitCode::from(ERROR)
        }
    }
}
