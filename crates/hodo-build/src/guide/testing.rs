//! Runs ctest, and reads its results.

use std::fs;
use std::process::Command;

use hodo_text::did_you_mean;
use serde::Serialize;

use super::report::Stage;
use super::{Flow, Guide};
use crate::error::{Error, cannot};

#[derive(Default, Serialize)]
pub struct Tests {
    pub total: usize,
    pub passed: usize,
    pub skipped: usize,
    pub failed: Vec<FailedTest>,
}

#[derive(Serialize)]
pub struct FailedTest {
    pub name: String,
    pub reason: String,
    pub output: String,
}

impl Guide {
    pub(super) fn test(&mut self, jobs: usize) -> Flow {
        let results = self.state.join("tests.xml");
        _ = fs::remove_file(&results);
        let mut ctest = self.ctest();
        ctest.args(["--parallel", &jobs.to_string(), "--output-junit"]).arg(&results);
        // Unless it is told, ctest drops the end of a long output, and that is where the failure is.
        ctest.args(["--test-output-truncation", "head"]).env("CARGO_BUILD_JOBS", jobs.to_string());
        ctest.arg(if self.args.building.verbose { "--verbose" } else { "--output-on-failure" });
        ctest.args(self.args.afterwards.tests.iter().flat_map(|pattern| ["--tests-regex", pattern]));
        let outcome = self.attempt(Stage::Test, "Testing", ctest)?;
        let tests = match fs::read(&results) {
            Ok(bytes) => parse(&String::from_utf8_lossy(&bytes), &outcome.findings.failed_tests)
                .map_err(|error| cannot("read", &results)(std::io::Error::other(error)))?,
            Err(_) => Tests::default(),
        };
        if let Some(pattern) = self.args.afterwards.tests.as_ref().filter(|_| tests.total == 0) {
            let names = self.test_names();
            let nearest = did_you_mean(pattern, names.iter().map(String::as_str));
            return Err(
                Error::Refused(format!("none of the {} tests matches `{pattern}`{nearest}", names.len())).into()
            );
        }
        self.report.tests = Some(tests);
        if outcome.succeeded { Ok(()) } else { Err(outcome.findings.diagnosis(true).into()) }
    }

    fn ctest(&self) -> Command {
        let mut ctest = self.command("ctest");
        ctest.arg("--test-dir").arg(&self.folder.path).env_remove("CTEST_PROGRESS_OUTPUT");
        ctest.args(self.configuration().into_iter().flat_map(|name| ["--build-config", name]));
        ctest
    }

    fn test_names(&self) -> Vec<String> {
        let listing = self.ctest().arg("--show-only=json-v1").output().map(|output| output.stdout).unwrap_or_default();
        let listing: serde_json::Value = serde_json::from_slice(&listing).unwrap_or_default();
        listing["tests"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|test| test["name"].as_str())
            .map(Into::into)
            .collect()
    }
}

/// Older releases give the reason for a failure only in the log, which `reasons` come from.
fn parse(junit: &str, reasons: &[(String, String)]) -> Result<Tests, roxmltree::Error> {
    let document = roxmltree::Document::parse(junit)?;
    let mut tests = Tests::default();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |name: &str| case.children().find(|node| node.has_tag_name(name));
        let message =
            child("failure").or(child("skipped")).and_then(|node| node.attribute("message")).unwrap_or_default();
        tests.total += 1;
        match case.attribute("status") {
            Some("run") => tests.passed += 1,
            Some("disabled") => tests.skipped += 1,
            // A test whose program is missing is "notrun" too, but fails.
            Some("notrun") if message.starts_with("SKIP_") => tests.skipped += 1,
            _ => {
                let name = case.attribute("name").unwrap_or_default();
                let logged = reasons.iter().find(|(known, _)| known == name).map(|(_, reason)| reason.as_str());
                let reason = logged.or(Some(message).filter(|message| !message.is_empty())).unwrap_or("Failed");
                let output = child("system-out").and_then(|node| node.text()).unwrap_or_default();
                tests.failed.push(FailedTest { name: name.into(), reason: reason.into(), output: uncoloured(output) });
            }
        }
    }
    Ok(tests)
}

/// XML cannot hold the escape character, so ctest spells it out.
fn uncoloured(output: &str) -> String {
    let mut pieces = output.split("[NON-XML-CHAR-0x1B][");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        text + piece.split_once(|last: char| last.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)
    })
}
