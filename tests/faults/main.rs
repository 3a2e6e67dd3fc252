//! What must hold when things go wrong: kills at any moment, crowds of threads, and other users on the machine.

mod crowd;
mod kills;
mod neighbours;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use libtest_mimic::Arguments;
use support::trials::Skip;

fn main() -> ExitCode {
    let trials = trials![
        crowd::counts_stay_exact_while_channels_come_and_go,
        kills::every_finished_visit_outlives_a_kill,
        neighbours::nobody_else_can_plant_a_library_in_the_cache,
        neighbours::nobody_else_can_read_a_stage,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
