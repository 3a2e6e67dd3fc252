//! The checks of `cargo xtask gpu`: on this machine's GPUs, and on doubles, which test the checks themselves.

#[path = "../../xtask/src/gpu/check.rs"]
mod check;
#[path = "cuda/double.rs"]
mod double;
#[path = "rocm/double.rs"]
mod rocm;
#[path = "../support/mod.rs"]
mod support;

use std::ffi::OsString;

use check::{Check, Outcome, PARTS, Part, VENDORS, Vendor};
use double::Double;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use rocm::Rocm;
use support::{Sandbox, prefix, repository};

fn run(vendor: &Vendor, part: Part, variables: Vec<(&'static str, OsString)>) -> anyhow::Result<Outcome> {
    let (sandbox, hodo) = (Sandbox::new(), prefix().join("bin/hodo"));
    vendor.compile(&repository("xtask/programs"), &sandbox.path(""))?;
    part(&Check { vendor, hodo: &hodo, directory: &sandbox.path(""), variables })
}

fn trace_cudas_double(fault: Option<(&'static str, &str)>) -> anyhow::Result<Outcome> {
    let double = Double::of(13);
    let path = std::env::join_paths([double.driver(), double.toolkit().join("lib64")])?;
    let variables = [("LD_LIBRARY_PATH", path), ("HODO_CUPTI", double.toolkit().into())];
    run(&VENDORS[0], PARTS[0].1, variables.into_iter().chain(fault.map(|(name, value)| (name, value.into()))).collect())
}

fn the_check_passes_on_the_double() -> Result<(), Failed> {
    let Outcome::Passed(facts) = trace_cudas_double(None)? else { return Err("it was skipped".into()) };
    for start in ["graph: 6 × kernel of 0.001000 s", "runtime: 3 × fill", "many: its trace starts"] {
        assert!(facts.iter().any(|fact| fact.starts_with(start)), "no {start:?} in {facts:#?}");
    }
    Ok(())
}

fn the_check_finds_faults_and_a_missing_gpu() -> Result<(), Failed> {
    for (fault, finding) in [
        (("DOUBLE_CLOCK_ERROR", "1000000000"), "WRONG: kernels: its trace starts -"),
        (("DOUBLE_SLOWDOWN", "1.2"), "WRONG: kernels: 10 × kernel of 0.002400 s"),
    ] {
        let error = trace_cudas_double(Some(fault)).err().ok_or("it did not fail")?.to_string();
        assert!(error.contains(finding), "{error}");
    }
    let without = trace_cudas_double(Some(("DOUBLE_NO_GPU", "1")))?;
    assert!(matches!(without, Outcome::Skipped(reason) if reason.contains("GPU")));
    Ok(())
}

fn the_check_passes_on_rocms_doubles() -> Result<(), Failed> {
    let [tracing, _, counters] = PARTS.map(|(_, part)| part);
    for (rocm, part, fact) in [
        (Rocm::Full, tracing, "clear: 3 × fill"),
        (Rocm::Wheel, tracing, "upload: 3 × host_to_device"),
        (Rocm::Full, counters, "rocm:::SQ_WAVES:device=0: 40"),
    ] {
        let variables =
            vec![("LD_LIBRARY_PATH", rocm.libraries().into()), ("HODO_SYSROOT", rocm::built("root").into())];
        let Outcome::Passed(facts) = run(&VENDORS[1], part, variables)? else { return Err("it was skipped".into()) };
        assert!(facts.iter().any(|found| found.starts_with(fact)), "no {fact:?} in {facts:#?}");
    }
    Ok(())
}

fn main() {
    let mut trials = vec![
        Trial::test("the_check_passes_on_the_double", the_check_passes_on_the_double),
        Trial::test("the_check_finds_faults_and_a_missing_gpu", the_check_finds_faults_and_a_missing_gpu),
        Trial::test("the_check_passes_on_rocms_doubles", the_check_passes_on_rocms_doubles),
    ];
    for (vendor, (name, part)) in VENDORS.iter().flat_map(|vendor| PARTS.map(|part| (vendor, part))) {
        trials.push(Trial::ignorable_test(format!("{}::{name}", vendor.adapter), move || {
            Ok(match run(vendor, part, Vec::new())? {
                Outcome::Passed(_) => Completion::Completed,
                Outcome::Skipped(reason) => Completion::ignored_with(reason),
            })
        }));
    }
    // Programs that share a GPU stretch each other's kernels.
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit()
}
