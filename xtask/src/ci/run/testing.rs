//! Runs a job's tests, and makes sure that there were some.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::steps::Outcome;
use super::{Run, build};
use crate::ci::job::{self, Suite};
use crate::shell::{cargo, command};

const COUNTERS: &str = "hodo-counters";

#[derive(Debug, Default, PartialEq, Eq)]
struct Tally {
    passed: usize,
    skipped: usize,
}

impl Tally {
    fn of_cargo(output: &str) -> Self {
        let results = output.lines().filter_map(|line| line.strip_prefix("test result: ok. "));
        let counts = results.flat_map(|result| result.split("; "));
        let sum = |word| counts.clone().filter_map(|count| count.strip_suffix(word)?.parse::<usize>().ok()).sum();
        Self { passed: sum(" passed"), skipped: sum(" ignored") }
    }

    fn of_ctest(output: &str) -> Self {
        let results = output.lines().filter(|line| line.contains(" Test ") && line.ends_with(" sec"));
        // Those named `build.` only compile the others' programs.
        let results = results.filter(|line| !line.contains(": build."));
        let count = |word| results.clone().filter(|line| line.contains(word)).count();
        Self { passed: count(" Passed "), skipped: count("***Skipped ") }
    }

    /// `may_skip` excuses tests that have all skipped themselves.
    fn judge(&self, may_skip: bool) -> Result<Outcome> {
        let text = format!("{} passed, {} skipped", self.passed, self.skipped);
        if self.passed > 0 {
            return Ok(Outcome::Passed(text));
        }
        ensure!(may_skip && self.skipped > 0, "no test ran ({text})");
        Ok(Outcome::Skipped(text))
    }
}

/// Runs tests with their output in view, and gives it too.
fn watch(command: &mut Command) -> Result<String> {
    eprintln!("$ {}", crate::shell::line(command));
    let mut child = command.stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {command:?}"))?;
    let mut output = String::new();
    for line in BufReader::new(child.stdout.take().context("no pipe")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
        _ = io::stdout().write_all(line.as_bytes());
        output += &line;
    }
    let status = child.wait()?;
    let failed: Vec<_> =
        output.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... FAILED")).collect();
    ensure!(status.success(), "{}", if failed.is_empty() { status.to_string() } else { failed.join(", ") });
    Ok(output)
}

/// `which` ends with the arguments for the tests themselves, after a `--`.
fn cargo_test(run: &Run, package: &str, which: &str) -> Result<Tally> {
    let mut test = cargo(&format!("test --locked --no-fail-fast --package {package} --no-default-features"));
    test.arg(format!("--features={}", run.tree.features(package, &run.job.components)));
    test.args((!run.cell.debug).then_some("--release")).args(which.split(' ')).arg("--color=never");
    Ok(Tally::of_cargo(&watch(&mut test)?))
}

fn ctest(run: &Run, label: Option<&str>) -> Result<Tally> {
    let mut ctest = command("ctest", "--output-on-failure --no-tests=error --test-dir");
    ctest.arg(build::folder(run));
    if let Some(label) = label {
        ctest.args(["--label-regex", &format!("^{label}$")]);
    }
    Ok(Tally::of_ctest(&watch(ctest.env_remove("CTEST_PROGRESS_OUTPUT").env_remove("CLICOLOR_FORCE"))?))
}

pub fn check(run: &Run) {
    let library = run.cell.words()[1];
    let may_skip = !run.hardware && run.job.components.iter().any(|name| job::hardware(name).is_some());
    for name in &run.job.components {
        // Without the last `::`, powercap would count powercap_ppc's tests as its own.
        let own = format!("--lib -- components::{name}::");
        run.steps.run(&format!("tests of {name}"), || cargo_test(run, COUNTERS, &own)?.judge(false));
    }
    match run.job.suite {
        Suite::Cat => {
            _ = run.steps.run("tests of the kernels", || cargo_test(run, "hodo-calibrate", "--")?.judge(false))
        }
        Suite::Framework => {
            let rest = "--lib -- --skip components::";
            run.steps.run("tests of what components share", || cargo_test(run, COUNTERS, rest)?.judge(false));
        }
        _ => {}
    }
    for program in run.job.test_programs(run.tree) {
        let (name, which) = (format!("tests in {}", program.source.display()), format!("--test {} --", program.name));
        run.steps.run(&name, || cargo_test(run, &program.package, &which)?.judge(!run.hardware));
    }
    let name = format!("tests linked to the {library} library");
    let label = match run.job.suite {
        Suite::Component => Some(format!("({})", run.job.components.join("|"))),
        Suite::Cat => Some("perf_event".into()),
        _ => None,
    };
    run.steps.run(&name, || ctest(run, label.as_deref())?.judge(may_skip));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_what_cargo_and_ctest_print() {
        let cargo = "test a ... ok\n\
            test result: ok. 12 passed; 0 failed; 1 ignored; 0 measured; 40 filtered out; finished in 0.01s\n\
            test result: ok. 3 passed; 0 failed; 2 ignored; 0 measured; 0 filtered out; finished in 0.00s\n";
        assert_eq!(Tally::of_cargo(cargo), Tally { passed: 15, skipped: 3 });
        let ctest = "    Start 1: net\n\
            1/3 Test  #7: build.counters ...................   Passed    0.90 sec\n\
            2/3 Test  #1: net ..............................   Passed    0.01 sec\n\
            3/3 Test #12: rapl .............................***Skipped   0.00 sec\n\
            Total Test time (real) =   0.02 sec\n";
        assert_eq!(Tally::of_ctest(ctest), Tally { passed: 1, skipped: 1 });
    }

    #[test]
    fn a_step_in_which_no_test_ran_fails() {
        assert!(Tally::default().judge(true).is_err());
        assert!(Tally { passed: 0, skipped: 4 }.judge(false).is_err());
        assert!(matches!(Tally { passed: 0, skipped: 4 }.judge(true), Ok(Outcome::Skipped(_))));
        assert!(matches!(Tally { passed: 1, skipped: 4 }.judge(false), Ok(Outcome::Passed(_))));
    }
}
