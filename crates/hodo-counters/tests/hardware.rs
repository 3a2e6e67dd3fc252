//! Counts a loop of known length on a real or emulated PMU. It needs no other program and no file.
#![allow(unsafe_code)]

mod kernel_support;

use std::arch::asm;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use hodo_counters::{ErrorKind, Options, Set, Target};

use crate::kernel_support::{Outcome, SIGNAL_SOURCE, SIGNALS, cases, in_forked_child, open, overflowing, read};

const LOOP: u64 = 4_000_000;
/// More than any PMU has.
const TOO_MANY: u64 = 34;

fn execute(instructions: u64) {
    // SAFETY: the loop of two instructions touches only its own register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("2: dec {0}", "jnz 2b", inout(reg) instructions / 2 => _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("2: subs {0}, {0}, 1", "b.ne 2b", inout(reg) instructions / 2 => _, options(nostack));
    }
}

#[track_caller]
fn assert_within(percent: u64, counted: u64, expected: u64) {
    assert!(counted.abs_diff(expected) * 100 <= expected * percent, "counted {counted} of {expected}");
}

fn count_the_loop<const N: usize>(set: &mut Set) -> [u64; N] {
    set.reset().unwrap();
    execute(LOOP);
    let counts = read(set);
    println!("counted {counts:?} for {LOOP} instructions");
    assert_within(1, counts[0], LOOP);
    counts
}

/// Retired instructions under names that differ in bits which no PMU looks at, so that each takes a counter.
fn many_instruction_events(count: u64) -> Vec<String> {
    let event = if cfg!(target_arch = "x86_64") { 0xc0 } else { 0x08 };
    (0..count).map(|copy| format!("cpu/config={event},config1={}/", copy << 40)).collect()
}

fn read_calls() -> Result<u64, String> {
    let text = std::fs::read_to_string("/proc/thread-self/io").map_err(|error| format!("no /proc/self/io: {error}"))?;
    Ok(text.lines().find_map(|line| line.strip_prefix("syscr: ")?.parse().ok()).unwrap())
}

fn counts_by_system_call() -> Outcome {
    // User space cannot read a group with a software event.
    let mut set = open(&["instructions", "cycles", "task-clock"], &Options::default()).unwrap();
    let [_, cycles, nanoseconds] = count_the_loop(&mut set);
    assert!(cycles > LOOP / 20 && nanoseconds > 0);
    Ok(())
}

fn counts_in_user_space() -> Outcome {
    let switches = ["/proc/sys/kernel/perf_user_access", "/sys/bus/event_source/devices/cpu/rdpmc"];
    if !switches.iter().any(|file| std::fs::read_to_string(file).is_ok_and(|setting| setting.trim() != "0")) {
        return Err("the kernel does not let user space read all types of core".into());
    }
    let mut set = open(&["instructions", "cycles"], &Options::default()).unwrap();
    assert!(count_the_loop::<2>(&mut set)[1] > LOOP / 20);
    let before = read_calls()?;
    let mut latest = 0;
    for _ in 0..1000 {
        let [instructions, _] = read(&mut set);
        assert!(instructions > latest);
        latest = instructions;
    }
    assert!(read_calls()? - before < 500, "the reads were system calls");
    // Another thread has to ask the kernel, and both ways must agree.
    let [asked, _] = std::thread::scope(|scope| scope.spawn(|| read(&mut set)).join().unwrap());
    assert!((latest..latest + LOOP / 10).contains(&asked), "{asked} after {latest}");
    assert!((asked..asked + LOOP / 10).contains(&read::<2>(&mut set)[0]));
    Ok(())
}

fn counts_through_presets() -> Outcome {
    let mut set = open(&["PAPI_TOT_INS", "PAPI_TOT_CYC"], &Options::default()).unwrap();
    assert!(count_the_loop::<2>(&mut set)[1] > LOOP / 20);
    Ok(())
}

fn counts_nothing_while_switched_off() -> Outcome {
    let mut set = open(&["instructions"], &Options::default()).unwrap();
    for enabled in [false, true, false] {
        set.reader().set_enabled(enabled).unwrap();
        execute(LOOP);
    }
    assert_within(1, read::<1>(&mut set)[0], LOOP);
    Ok(())
}

fn counts_new_threads() -> Outcome {
    let mut set = open(&["instructions"], &Options { target: Target::Process, ..Options::default() }).unwrap();
    std::thread::spawn(|| execute(3 * LOOP)).join().unwrap();
    assert_within(1, read::<1>(&mut set)[0], 3 * LOOP);
    Ok(())
}

fn a_forked_child_leaves_the_counters_alone() -> Outcome {
    let mut set = Some(open(&["instructions"], &Options::default()).unwrap());
    execute(LOOP);
    in_forked_child(|| {
        let mut set = set.take().unwrap();
        assert_within(1, read::<1>(&mut set)[0], LOOP);
        set.reader().set_enabled(false).unwrap();
    });
    count_the_loop::<1>(set.as_mut().unwrap());
    Ok(())
}

fn refuses_too_many_and_runs_all_that_it_accepts() -> Outcome {
    let attempt = |count| open(&many_instruction_events(count), &Options::default());
    let error = attempt(TOO_MANY).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Conflict, "{error}");
    let most = (1..TOO_MANY).take_while(|&count| attempt(count).is_ok()).count();
    println!("{most} fit; {error}");
    let mut set = attempt(most as u64).unwrap();
    count_the_loop::<1>(&mut set);
    assert!(set.coverage(most - 1) > 0.9);
    Ok(())
}

fn scales_events_that_take_turns() -> Outcome {
    const EVENTS: usize = TOO_MANY as usize + 1;
    let names = [vec!["task-clock".into()], many_instruction_events(TOO_MANY)].concat();
    let mut set = open(&names, &Options { multiplex: true, ..Options::default() }).unwrap();
    let mut clock = open(&["task-clock"], &Options::default()).unwrap();
    let mut executed = 0;
    set.reset().unwrap();
    while read::<1>(&mut clock)[0] < 600_000_000 {
        execute(LOOP);
        executed += LOOP;
    }
    let [nanoseconds, estimates @ ..] = read::<EVENTS>(&mut set);
    assert_eq!(set.coverage(0), 1.0, "software events never take turns");
    let worst = estimates.iter().map(|estimate| estimate.abs_diff(executed)).max().unwrap();
    println!("coverage {:.2}; worst error {:.2}%", set.coverage(1), 100.0 * worst as f64 / executed as f64);
    // Scaling assumes a steady rate. Only an emulator has one: an instruction each nanosecond.
    let tolerance = if nanoseconds.abs_diff(executed) < executed / 20 { 1 } else { 20 };
    for (event, estimate) in (1..).zip(estimates) {
        assert!(set.coverage(event) > 0.0 && set.coverage(event) < 1.0, "coverage {}", set.coverage(event));
        assert_within(tolerance, estimate, executed);
    }
    Ok(())
}

fn signals_each_overflow() -> Outcome {
    // QEMU notices an overflow only at the kernel's next tick, up to 10 million instructions later.
    const PERIOD: u64 = 24_000_000;
    let mut set = match open(&["task-clock", "instructions"], &overflowing(1, PERIOD)) {
        Err(error) if error.kind == ErrorKind::Unsupported => return Err(error.cause),
        opened => opened.unwrap(),
    };
    execute(5 * PERIOD + PERIOD / 2);
    let sources = set.reader().overflow_sources();
    // Each type of core has a period of its own.
    assert!((6 - sources.len() as u64..=5).contains(&SIGNALS.load(Relaxed)), "{SIGNALS:?} signals");
    assert!(sources.contains(&(SIGNAL_SOURCE.load(Relaxed), 1)));
    assert_within(1, read::<2>(&mut set)[1], 5 * PERIOD + PERIOD / 2);
    Ok(())
}

fn main() -> ExitCode {
    let cases: &[kernel_support::Case] = cases![
        counts_by_system_call,
        counts_in_user_space,
        counts_through_presets,
        counts_nothing_while_switched_off,
        counts_new_threads,
        a_forked_child_leaves_the_counters_alone,
        refuses_too_many_and_runs_all_that_it_accepts,
        scales_events_that_take_turns,
        signals_each_overflow,
    ];
    kernel_support::run(cases, "instructions")
}
