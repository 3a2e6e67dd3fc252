//! A sampler inside a program leaves it as it would be alone.

use std::ffi::OsStr;

use crate::profile::Profile;
use crate::stacks::CHAIN;
use crate::support::Workshop;
use crate::{Case, Outcome, Way, cases, host};

pub const CASES: &[Case] = cases![
    the_program_keeps_its_errno_descriptors_and_handler,
    the_process_ends_after_pthread_exit_in_main,
    a_takeover_of_the_signal_is_reported,
    no_timer_survives_exec,
    a_forked_child_starts_anew,
    stacks_are_copied_in_a_sandbox,
    nothing_is_sampled_before_the_delay_or_after_the_duration,
];

fn run(workshop: &Workshop, role: &str, source: &str, arguments: &[&OsStr]) -> (Profile, String) {
    let library = workshop.compile(source, "program.so", &["-shared", "-fPIC"]);
    let sandbox = (role == "inside_sandbox").then(|| workshop.compile("sandbox.c", "sandbox", &[]));
    host::run(workshop, role, sandbox.as_deref(), &[&[library.as_os_str()], arguments].concat())
}

fn the_program_keeps_its_errno_descriptors_and_handler(_: Way, workshop: &Workshop) -> Outcome {
    // In the sandbox the handler makes system calls that fail, and so set errno.
    for (role, habit) in [("inside_sandbox", "errno"), ("inside", "descriptors"), ("inside", "own_signal")] {
        run(workshop, role, "habits.c", &[habit.as_ref()]).0.assert_calls(&["work", "main"]);
    }
    Ok(())
}

fn the_process_ends_after_pthread_exit_in_main(_: Way, workshop: &Workshop) -> Outcome {
    let (profile, output) = run(workshop, "inside", "habits.c", &["pthread_exit".as_ref()]);
    profile.assert_calls(&["work", "outlive_main"]);
    assert_eq!(output, "buffered until exit");
    Ok(())
}

fn a_takeover_of_the_signal_is_reported(_: Way, workshop: &Workshop) -> Outcome {
    let (profile, _) = run(workshop, "inside", "habits.c", &["take_over".as_ref()]);
    assert!(profile.lost_because("took over SIGURG").is_some() && !profile.has_samples_in("work"));
    Ok(())
}

fn no_timer_survives_exec(_: Way, workshop: &Workshop) -> Outcome {
    // The new program counts SIGURG, and fails unless it gets only its own.
    let program = workshop.compile("habits.c", "habits", &[]);
    let (_, output) = run(workshop, "inside", "habits.c", &["exec".as_ref(), program.as_ref(), "own_signal".as_ref()]);
    assert_eq!(output, "");
    Ok(())
}

fn a_forked_child_starts_anew(_: Way, workshop: &Workshop) -> Outcome {
    run(workshop, "inside_after_fork", "chain.c", &[]).0.assert_calls(CHAIN);
    Ok(())
}

fn stacks_are_copied_in_a_sandbox(_: Way, workshop: &Workshop) -> Outcome {
    run(workshop, "inside_sandbox", "threads.c", &[]).0.assert_calls(&["work", "worker"]);
    Ok(())
}

fn nothing_is_sampled_before_the_delay_or_after_the_duration(_: Way, workshop: &Workshop) -> Outcome {
    for role in ["inside_delayed", "inside_briefly"] {
        let (profile, _) = run(workshop, role, "chain.c", &[]);
        assert!(profile.stacks.is_empty() && profile.lost.is_empty(), "{role}");
    }
    Ok(())
}
