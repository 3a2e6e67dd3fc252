//! What must hold when things go wrong: kills at any moment, crowds of threads, and other users on the machine.

mod crowd;
mod kills;
mod neighbours;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};

/// The reason why a test cannot run here, if there is one.
type Skip = Result<(), String>;

fn main() -> ExitCode {
    macro_rules! trials {
        ($($test:path),* $(,)?) => { vec![$(Trial::ignorable_test(stringify!($test), || {
            Ok($test().map_or_else(Completion::ignored_with, |()| Completion::Completed))
        })),*] };
    }
    let trials = trials![
        crowd::counts_stay_exact_while_channels_come_and_go,
        kills::every_finished_visit_outlives_a_kill,
        neighbours::nobody_else_can_plant_a_library_in_the_cache,
        neighbours::nobody_else_can_read_a_stage,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
