//! Checks the installed `cat_collect`: the architecture, a real event and a dummy one.

use std::env::consts::ARCH;
use std::fs;

use anyhow::{Context, Result, ensure};

use super::steps::Outcome;
use super::{Run, build};
use crate::shell::{capture, show};

const DUMMY: &str = "NO_SUCH_EVENT";

pub fn check(run: &Run) {
    let cat_collect = |words| build::program(run, "cat_collect", words);
    run.steps.run("architecture", || architecture(&capture(&mut cat_collect("-arch"))?, ARCH));

    let real = if run.hardware { "perf::BRANCHES" } else { "perf::TASK-CLOCK" };
    let has_collected = run.steps.run("cat_collect -branch", || {
        fs::write(run.directory.join("events.txt"), format!("{real} 0\n{DUMMY} 0\n"))?;
        show(&mut cat_collect("-in events.txt -out results -branch"))
    });
    if !has_collected {
        return;
    }
    let file = |event| {
        let path = run.directory.join(format!("results/{event}.branch"));
        fs::read_to_string(&path).with_context(|| format!("cannot read {path:?}"))
    };
    run.steps.run(&format!("{real} has values"), || values(&file(real)?));
    run.steps.run("a dummy event has an empty file", || {
        ensure!(file(DUMMY)?.is_empty(), "it has values");
        Ok(())
    });
}

fn architecture(output: &str, machine: &str) -> Result<Outcome> {
    let expected = if machine == "aarch64" { "ARCH=ARM" } else { "ARCH=X86" };
    ensure!(output.split_whitespace().next() == Some(expected), "expected {expected}, found {:?}", output.trim());
    Ok(Outcome::Passed(output.into()))
}

fn values(file: &str) -> Result<Outcome> {
    let number = |word: &str| word.parse::<f64>().ok().filter(|value| value.is_finite() && *value >= 0.0);
    let words = file.split_whitespace().map(|word| number(word).with_context(|| format!("{word:?} is not a count")));
    let values = words.collect::<Result<Vec<_>>>()?;
    ensure!(values.iter().any(|value| *value > 0.0), "nothing was counted");
    Ok(Outcome::Passed(format!("{values:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wants_this_architecture_and_real_counts() {
        assert!(architecture("ARCH=X86 (has SSE2)\n", "x86_64").is_ok());
        assert!(architecture("ARCH=X86 (has SSE2)\n", "aarch64").is_err());
        assert!(values("2.00\n0.00\n").is_ok());
        for file in ["", "0.00\n0.00\n", "2.00\n-1.00\n", "2.00\nNaN\n", "error\n"] {
            assert!(values(file).is_err(), "{file}");
        }
    }
}
