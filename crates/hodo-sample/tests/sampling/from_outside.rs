//! What only sampling from outside does.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use hodo_sample::outside::Mode;

use crate::profile::Collector;
use crate::stacks::CHAIN;
use crate::support::Workshop;
use crate::{Case, Outcome, Way, cases, follow, host, open};

pub const CASES: &[Case] = cases![
    children_are_followed_through_fork_and_exec,
    static_and_fixed_programs_unwind,
    nothing_is_sampled_during_a_pause,
];

pub const PER_CPU_CASES: &[Case] = cases![
    an_overflowing_ring_is_reported,
    time_outside_the_affinity_mask_is_reported,
    a_user_without_lockable_memory_gets_smaller_rings,
    a_seccomp_filter_is_named_as_the_cause,
];

fn children_are_followed_through_fork_and_exec(way: Way, workshop: &Workshop) -> Outcome {
    let profile = way.sample(workshop, "children.c", &[], &[workshop.compile("chain.c", "chain", &[]).as_ref()]);
    profile.assert_calls(&["forked", "main"]);
    profile.assert_calls(CHAIN);
    let child = profile.stacks_in("forked")[0].pid;
    assert!(profile.stacks_in("leaf").iter().all(|stack| stack.pid == child));
    let &(.., parent) = profile.spawns.iter().find(|&&(pid, tid, _)| pid == child && tid == child).unwrap();
    assert_eq!([&profile.names[&parent], &profile.names[&child]], ["program", "chain"]);
    assert_eq!(profile.exits, [child, parent]);
    assert_eq!(profile.modules.iter().filter(|path| path.contains("/libc.so")).count(), 1);
    Ok(())
}

fn static_and_fixed_programs_unwind(way: Way, workshop: &Workshop) -> Outcome {
    for flags in [&["-static"][..], &["-no-pie", "-Wl,--build-id=none"]] {
        way.sample(workshop, "chain.c", flags, &[]).assert_calls(CHAIN);
    }
    Ok(())
}

fn nothing_is_sampled_during_a_pause(way: Way, workshop: &Workshop) -> Outcome {
    let Way::Outside(mode) = way else { unreachable!() };
    let mut command = Command::new(workshop.compile("phases.c", "phases", &[]));
    let (mut sampler, mut collector) = (open(mode, true), Collector::default());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());

    output.read_exact(&mut [0]).unwrap();
    sampler.resume();
    sampler.drain(&mut collector);
    input.write_all(b"\n").unwrap();
    output.read_exact(&mut [0]).unwrap();
    sampler.pause();
    sampler.drain(&mut collector);
    input.write_all(b"\n").unwrap();
    assert!(child.wait().unwrap().success());
    sampler.finish(&mut collector);

    let profile = collector.into_profile();
    profile.assert_calls(&["during", "main"]);
    assert!(!profile.has_samples_in("before") && !profile.has_samples_in("after"));
    assert!(profile.stacks.iter().all(|stack| stack.pid == child.id()), "the launcher is not sampled");
    assert_eq!(profile.names[&child.id()], "phases");
    Ok(())
}

fn an_overflowing_ring_is_reported(_: Way, workshop: &Workshop) -> Outcome {
    let program = workshop.compile("chain.c", "chain", &[]);
    let (sampler, mut collector) = (open(Mode::PerCpu, false), Collector::default());
    assert!(Command::new(program).status().unwrap().success());
    sampler.finish(&mut collector);
    let profile = collector.into_profile();
    profile.assert_calls(CHAIN);
    assert!(profile.lost_because("buffer was full") > Some(0), "{:?}", profile.lost);
    Ok(())
}

fn time_outside_the_affinity_mask_is_reported(_: Way, workshop: &Workshop) -> Outcome {
    let thread = std::fs::read_link("/proc/thread-self").unwrap();
    let thread = thread.file_name().unwrap().to_str().unwrap();
    let mask = workshop.run("taskset", &["--cpu-list", "--pid", thread]);
    let mask = mask.rsplit(' ').next().unwrap().trim();
    let cpus: Vec<_> = mask.split([',', '-']).collect();
    let [ours, .., other] = cpus[..] else { return Err("this needs two CPUs".to_owned()) };
    let program = workshop.compile("chain.c", "chain", &[]);

    workshop.run("taskset", &["--cpu-list", "--pid", ours, thread]);
    let profile = follow(open(Mode::PerCpu, false), Command::new("taskset").args(["--cpu-list", other]).arg(&program));
    workshop.run("taskset", &["--cpu-list", "--pid", mask, thread]);
    assert!(!profile.has_samples_in("leaf") && profile.lost_because("affinity") > Some(0), "{:?}", profile.lost);

    let profile = follow(open(Mode::PerCpu, false), &mut Command::new(program));
    assert_eq!(profile.lost_because("affinity"), None);
    Ok(())
}

fn a_user_without_lockable_memory_gets_smaller_rings(_: Way, workshop: &Workshop) -> Outcome {
    let program = workshop.compile("chain.c", "chain", &[]);
    let (profile, refusal) = host::run(workshop, "outside_without_lockable_memory", None, &[program.as_ref()]);
    // The allowance is per user, so the other tests may hold it all; and some kernels admit only root.
    if refusal.contains("lockable memory") || refusal.contains("paranoid") {
        return Err(refusal.trim().to_owned());
    }
    profile.assert_calls(CHAIN);
    Ok(())
}

fn a_seccomp_filter_is_named_as_the_cause(_: Way, workshop: &Workshop) -> Outcome {
    let sandbox = workshop.compile("sandbox.c", "sandbox", &[]);
    let (_, refusal) = host::run(workshop, "outside_without_lockable_memory", Some(&sandbox), &["true".as_ref()]);
    assert!(refusal.starts_with("a seccomp filter forbids"), "{refusal}");
    Ok(())
}
