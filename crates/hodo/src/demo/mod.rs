use std::process::ExitCode;

use crate::{ERROR, fail, run};

mod poisson;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recording: run::Recording,
    /// Only run the workload
    #[arg(long)]
    workload: bool,
}

pub fn run(args: Args) -> ExitCode {
    if args.workload {
        println!("{}", poisson::solve());
        return ExitCode::SUCCESS;
    }
    match std::env::current_exe() {
        Ok(hodo) => args.recording.launch("demo".as_ref(), hodo.as_os_str(), &["demo".into(), "--workload".into()]),
        Err(error) => fail(&format!("cannot find the hodo command itself: {error}"), ERROR),
    }
}
