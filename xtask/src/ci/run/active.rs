//! Checks that the installed hodo has the job's components, and that they count.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::steps::Outcome;
use super::{Run, build};
use crate::ci::job;
use crate::shell::{capture, items};

pub fn check(run: &Run) {
    let mut listing = Value::Null;
    let has_listed = run.steps.run("hodo avail", || {
        listing = serde_json::from_str(&capture(&mut build::program(run, "hodo", "avail --format json"))?)?;
        Ok(())
    });
    for name in run.job.components.iter().filter(|_| has_listed) {
        run.steps.run(&format!("{name} is active"), || judge(&listing, name, run.hardware));
    }
}

fn judge(listing: &Value, name: &str, needs_hardware: bool) -> Result<Outcome> {
    let mut listed = items(&listing["components"]);
    let component = listed.find(|component| component["name"] == name).context("the build does not have it")?;
    if component["active"] == true {
        return Ok(().into());
    }
    let reason = component["reason"].as_str().filter(|it| !it.is_empty()).context("it is not, and gives no reason")?;
    match job::hardware(name) {
        Some(_) if !needs_hardware => Ok(Outcome::Skipped(reason.into())),
        _ => bail!("{reason}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_missing_hardware_excuses_a_component() {
        let listing = json!({"components": [
            {"name": "appio", "active": true},
            {"name": "powercap_ppc", "active": true},
            {"name": "net", "active": false, "reason": "no /proc"},
            {"name": "rapl", "active": false, "reason": "no msr"},
            {"name": "lustre", "active": false},
        ]});
        for (name, needs_hardware, expected) in [
            ("appio", true, "passed"),
            ("io", false, "the build does not have it"),
            ("powercap", false, "the build does not have it"),
            ("net", false, "no /proc"),
            ("rapl", false, "skipped: no msr"),
            ("rapl", true, "no msr"),
            ("lustre", false, "it is not, and gives no reason"),
        ] {
            let verdict = match judge(&listing, name, needs_hardware) {
                Ok(Outcome::Skipped(reason)) => format!("skipped: {reason}"),
                Ok(_) => "passed".into(),
                Err(error) => error.to_string(),
            };
            assert_eq!(verdict, expected, "{name}");
        }
    }
}
