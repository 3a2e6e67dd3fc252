//! Samples programs whose stacks are known, in each of the three ways.
//!
//! Rust's own `main` would catch the unwinding of a hosted program's `pthread_exit`, so this has a C one.
#![no_main]

mod from_inside;
mod from_outside;
mod host;
mod profile;
mod stacks;
#[path = "../support/mod.rs"]
mod support;

use std::ffi::{OsStr, c_char, c_int};
use std::process::Command;

use hodo_sample::outside::{Mode, Sampler, Settings};
use libtest_mimic::{Arguments, Completion, Trial};

use crate::profile::{Collector, Profile};
use crate::support::Workshop;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Outside(Mode),
    Inside,
}

const PER_CPU: Way = Way::Outside(Mode::PerCpu);
const PER_THREAD: Way = Way::Outside(Mode::PerThread);

/// A test's name, and its body. An `Err` is the reason to skip it.
type Case = (&'static str, fn(Way, &Workshop) -> Outcome);
type Outcome = Result<(), String>;

macro_rules! cases {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}
use cases;

impl Way {
    /// Builds a program in the form that this way needs, and samples it.
    fn sample(self, workshop: &Workshop, source: &str, flags: &[&str], arguments: &[&OsStr]) -> Profile {
        match self {
            Way::Outside(mode) => {
                let program = workshop.compile(source, "program", flags);
                follow(open(mode, false), Command::new(program).args(arguments))
            }
            Way::Inside => {
                let library = workshop.compile(source, "program.so", &[flags, &["-shared", "-fPIC"]].concat());
                host::run(workshop, "inside", None, &[&[library.as_os_str()], arguments].concat()).0
            }
        }
    }
}

fn open(mode: Mode, start_paused: bool) -> Sampler {
    Sampler::for_children(&Settings { mode, start_paused, ..Settings::default() }).unwrap()
}

fn follow(mut sampler: Sampler, command: &mut Command) -> Profile {
    let mut collector = Collector::default();
    let mut child = command.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        sampler.drain(&mut collector);
        std::thread::sleep(sampler.longest_pause());
    }
    assert!(child.wait().unwrap().success());
    sampler.finish(&mut collector);
    collector.into_profile()
}

fn trial(group: &str, way: Way, &(name, test): &Case) -> Trial {
    Trial::ignorable_test(format!("{group}::{name}"), move || {
        let available = match way {
            Way::Outside(mode) => kernel_allows(mode),
            Way::Inside => Ok(()),
        };
        let outcome = available.and_then(|()| test(way, &Workshop::new()));
        Ok(outcome.map_or_else(Completion::ignored_with, |()| Completion::Completed))
    })
}

fn kernel_allows(mode: Mode) -> Outcome {
    use hodo_sample::outside::Error::{Denied, LockedMemory, Unsupported};
    match Sampler::for_children(&Settings { mode, ..Settings::default() }) {
        // EINVAL would be our mistake, and must fail the test.
        Err(Unsupported(cause)) if cause.raw_os_error() != Some(libc::EINVAL) => Err(Unsupported(cause).to_string()),
        Err(reason @ (Denied(_) | LockedMemory)) => Err(reason.to_string()),
        _ => Ok(()),
    }
}

#[allow(unsafe_code)]
// SAFETY: with `no_main`, nothing else defines this symbol.
#[unsafe(no_mangle)]
extern "C-unwind" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    host::play(count, arguments).unwrap_or_else(|| {
        let groups = [
            ("per_cpu", PER_CPU, [stacks::CASES, from_outside::CASES, from_outside::PER_CPU_CASES].concat()),
            ("per_thread", PER_THREAD, [stacks::CASES, from_outside::CASES].concat()),
            ("inside", Way::Inside, [stacks::CASES, from_inside::CASES].concat()),
        ];
        let trials = groups.iter().flat_map(|(group, way, cases)| cases.iter().map(|case| trial(group, *way, case)));
        libtest_mimic::run(&Arguments::from_args(), trials.collect()).has_failed().into()
    })
}
