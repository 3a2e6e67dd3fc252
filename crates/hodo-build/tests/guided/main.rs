//! Builds real projects with real compilers. This program is also the command under test.

mod building;
mod faults;
mod finding;
mod finishing;
mod logs;
mod memory;
mod support;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Trial};

#[derive(Parser)]
enum Cli {
    Build(Box<hodo_build::Args>),
}

type Case = (&'static str, fn());

macro_rules! cases {
    ($($name:ident),* $(,)?) => { &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*] };
}
use cases;

fn main() -> ExitCode {
    if std::env::var_os(support::AS_COMMAND).is_some() {
        let Cli::Build(args) = Cli::parse();
        return args.run();
    }
    let cases =
        [faults::CASES, building::CASES, finding::CASES, finishing::CASES, logs::CASES, memory::CASES, terminal::CASES];
    let trial = |&(name, body): &Case| {
        Trial::test(name.trim_start_matches("guided::"), move || {
            body();
            Ok(())
        })
    };
    let if_possible = |name, body: fn() -> Result<(), String>| {
        Trial::ignorable_test(
            name,
            move || Ok(body().map_or_else(Completion::ignored_with, |()| Completion::Completed)),
        )
    };
    let privileged = [
        if_possible("memory::recovers_under_a_real_cap", memory::recovers_under_a_real_cap),
        if_possible("building::fails_cleanly_in_a_container", building::fails_cleanly_in_a_container),
    ];
    libtest_mimic::run(&Arguments::from_args(), cases.concat().iter().map(trial).chain(privileged).collect())
        .exit_code()
}
