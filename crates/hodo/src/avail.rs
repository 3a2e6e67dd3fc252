use std::io;
use std::process::ExitCode;

pub use hodo_avail::{Args, papi};

use crate::{ERROR, fail, output};

pub fn run(args: &Args) -> ExitCode {
    match args.answer(output::screen(&io::stdout()).columns) {
        Ok(text) => output::write(None, |out| out.write_all(text.as_bytes()))
            .map_or_else(|error| fail(&error, ERROR), |()| ExitCode::SUCCESS),
        Err(nothing_found) => fail(&nothing_found, 1),
    }
}

/// Ends one of PAPI's commands.
pub fn print(answer: papi::Answer) -> ExitCode {
    let written = output::write(None, |out| out.write_all(answer.text.as_bytes()));
    written.map_or_else(|error| fail(&error, 1), |()| answer.status.into())
}
