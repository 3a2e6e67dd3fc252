use std::io;
use std::process::ExitCode;

use anyhow::anyhow;
pub use hodo_avail::{Args, papi};

use crate::output;

pub fn run(args: Args) -> anyhow::Result<()> {
    let text = args.answer(output::screen(&io::stdout()).columns).map_err(|error| anyhow!("{error}"))?;
    output::write(None, |out| out.write_all(text.as_bytes()))
}

/// Ends one of PAPI's commands.
pub fn print(answer: papi::Answer) -> ExitCode {
    let written = output::write(None, |out| out.write_all(answer.text.as_bytes()));
    written.map_or_else(|error| crate::fail(&error, 1), |()| answer.status.into())
}
