//! What was done, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use hodo_text::{counted, printable, push_printable_lines, shell_word, shorten, some_of, width};
use serde::Serialize;

use super::checks::Check;
use super::installing::Installation;
use super::testing::Tests;
use crate::cli::Args;
use crate::diagnose::{Class, Diagnosis};
use crate::jobs::Budget;
use crate::project::model::Target;
use crate::run::Step;
use crate::text::{Fields, duration, say, size};

pub const FILE: &str = "report.json";
const STEPS_KEPT: usize = 10;
const STEPS_SHOWN: usize = 3;
const OUTPUT_LINES_SHOWN: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Configure,
    Build,
    Test,
    Install,
}

#[derive(Serialize)]
pub struct Jobs {
    pub used: usize,
    /// The jobs of each try. All but the last ran out of memory.
    pub attempts: Vec<usize>,
    #[serde(flatten)]
    pub budget: Budget,
}

#[derive(Default, Serialize)]
pub struct Report {
    success: bool,
    source_dir: String,
    build_dir: String,
    pub generator: Option<String>,
    pub build_type: Option<String>,
    pub features: Vec<String>,
    /// Without the time at the prompts.
    #[serde(rename = "wall_s")]
    seconds: f64,
    #[serde(rename = "stage_wall_s")]
    stage_seconds: BTreeMap<Stage, f64>,
    pub jobs: Option<Jobs>,
    pub targets: Vec<String>,
    /// The programs and libraries of those targets, from the build folder.
    pub files: Vec<String>,
    #[serde(rename = "compiler_warnings")]
    pub warnings: u64,
    /// What did not take effect as it was asked for.
    #[serde(rename = "warnings")]
    notices: Vec<String>,
    slowest: Vec<Step>,
    hungriest: Vec<Step>,
    pub tests: Option<Tests>,
    pub install: Option<Installation>,
    pub failure: Option<Diagnosis>,
    pub checks: Vec<Check>,
    log: String,
    next_steps: Vec<String>,
    #[serde(skip)]
    pub can_test: bool,
    #[serde(skip)]
    pub can_install: bool,
}

impl Report {
    pub fn new(sources: &Path, folder: &Path, log: &Path) -> Self {
        let [source_dir, build_dir, log] = [sources, folder, log].map(|path| path.to_string_lossy().into());
        Self { source_dir, build_dir, log, ..Self::default() }
    }

    /// Says it now, while the build can still be stopped, and again at the end.
    pub fn warn(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            say(format_args!("hodo: {}", printable(&notice)));
            self.notices.push(notice);
        }
    }

    pub fn book(&mut self, stage: Stage, time: Duration) {
        for seconds in [&mut self.seconds, self.stage_seconds.entry(stage).or_default()] {
            *seconds = ((*seconds + time.as_secs_f64()) * 1e3).round() / 1e3;
        }
    }

    /// A step that ran again after a kill replaces its first try.
    pub fn add_steps(&mut self, steps: &[Step]) {
        let measures: [fn(&Step) -> f64; 2] = [|step| step.seconds, |step| step.peak_bytes as f64];
        for (list, measure) in [&mut self.slowest, &mut self.hungriest].into_iter().zip(measures) {
            list.retain(|old| steps.iter().all(|new| (&new.name, &new.target) != (&old.name, &old.target)));
            list.extend_from_slice(steps);
            list.sort_by(|one, other| measure(other).total_cmp(&measure(one)));
            list.truncate(STEPS_KEPT);
        }
    }

    pub fn close(&mut self, args: &Args) {
        self.success = self.failure.is_none();
        let config = args.configuring.config.as_ref().map(|name| format!(" --config {}", shell_word(name)));
        let again = format!("hodo build {}{}", shell_word(&self.build_dir), config.unwrap_or_default());
        self.next_steps = match (&self.failure, &self.install) {
            (Some(failure), _) => vec![failure.fix.clone()],
            (None, Some(install)) => install.environment.clone(),
            (None, None) => {
                let test = (self.can_test && self.tests.is_none()).then(|| format!("{again} --test"));
                test.into_iter().chain(self.can_install.then(|| format!("{again} --install --prefix DIR"))).collect()
            }
        };
    }

    fn headline(&self) -> String {
        let time = duration(self.seconds);
        match (self.failure.as_ref().map(|failure| failure.class), &self.tests, &self.install) {
            (Some(Class::Interrupted), ..) => format!("Interrupted after {time}"),
            (Some(_), ..) => format!("Failed after {time}"),
            (None, Some(tests), Some(_)) if tests.total > 0 => format!("Built, tested and installed in {time}"),
            (None, Some(tests), None) if tests.total > 0 => format!("Built and tested in {time}"),
            (None, _, Some(_)) => format!("Built and installed in {time}"),
            (None, _, None) => format!("Built in {time}"),
        }
    }

    fn fields(&self) -> Fields {
        let mut fields = Fields::default();
        if self.stage_seconds.len() > 1 {
            let name = |stage: Stage| ["configure", "build", "test", "install"][stage as usize];
            let times: Vec<_> = self
                .stage_seconds
                .iter()
                .map(|(stage, time)| format!("{} {}", name(*stage), duration(*time)))
                .collect();
            fields.add("Time", times.join(", "));
        }
        if !self.targets.is_empty() {
            let files = if self.files.is_empty() { String::new() } else { format!(": {}", some_of(&self.files, 6)) };
            fields.add_prose("Targets", &format!("{}{files}", self.targets.join(", ")));
        }
        fields.add("Directory", &self.build_dir);
        if let Some(Jobs { used, attempts, .. }) = self.jobs.as_ref().filter(|jobs| jobs.attempts.len() > 1) {
            let earlier: Vec<_> = attempts[..attempts.len() - 1].iter().map(ToString::to_string).collect();
            fields.add("Jobs", format_args!("{used}, after memory ran out with {}", earlier.join(" and ")));
        }
        fields.add_all("Warnings", (self.warnings > 0).then(|| format!("{}, in the log", self.warnings)));
        if self.failure.as_ref().is_none_or(|failure| failure.class == Class::Oom) {
            let row = |figure: String, step: &Step| {
                let target = step.target.as_ref().filter(|target| **target != step.name);
                format!("{figure:>8}  {}{}", step.name, target.map(|target| format!(" ({target})")).unwrap_or_default())
            };
            fields.add_all(
                "Slowest",
                self.slowest.iter().take(STEPS_SHOWN).map(|step| row(duration(step.seconds), step)),
            );
            fields.add_all(
                "Hungriest",
                self.hungriest.iter().take(STEPS_SHOWN).map(|step| row(size(step.peak_bytes), step)),
            );
        }
        fields.add_all("Tests", self.tests.iter().map(summary_of_tests));
        fields.add_all("Installed", self.install.iter().map(summary_of_installation));
        let verdict = |check: &Check| format!("{}{}", if check.ok { "fine     " } else { "PROBLEM  " }, check.text);
        fields.add_all("Checks", self.checks.iter().map(verdict));
        fields.add_all("Notice", &self.notices);
        fields.add("Log", &self.log);
        fields.add_all("Next", self.next_steps.iter().filter(|_| self.success));
        fields
    }
}

fn summary_of_tests(tests: &Tests) -> String {
    let others = [(tests.failed.len(), "failed"), (tests.skipped, "skipped")];
    let others: String =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!(", {number} {what}")).collect();
    if tests.total == 0 {
        "the project has none".into()
    } else {
        format!("{} of {} passed{others}", tests.passed, tests.total)
    }
}

fn summary_of_installation(install: &Installation) -> String {
    match (install.files.len(), install.missing.len()) {
        (0, _) => format!("in {}; CMake's manifest lists no file, so none was verified", install.prefix),
        (files, missing) => {
            let inside = counted(files - install.outside.len(), "file");
            let outside = match &install.outside[..] {
                [] => String::new(),
                outside => format!(" and {} outside it ({})", outside.len(), some_of(outside, 3)),
            };
            let verdict = if missing == 0 { "verified".into() } else { format!("{missing} missing") };
            format!("{inside} in {}{outside}, {verdict}", install.prefix)
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let failed_tests = self.tests.as_ref().map_or(&[][..], |tests| &tests.failed);
        for test in failed_tests {
            writeln!(out, "Test {}: {}", printable(&test.name), printable(&test.reason))?;
            let earlier = test.output.lines().count().saturating_sub(OUTPUT_LINES_SHOWN);
            let mut text = if earlier > 0 {
                format!("  ({} in the log)\n", counted(earlier, "earlier line"))
            } else {
                String::new()
            };
            for line in test.output.lines().skip(earlier) {
                push_printable_lines(&format!("  {}\n", shorten(line, 400)), &mut text);
            }
            writeln!(out, "{text}")?;
        }
        if let Some(failure) = self.failure.as_ref().filter(|failure| failure.class != Class::Interrupted) {
            let lines = if failed_tests.is_empty() { failure.lines.clone() } else { Vec::new() };
            writeln!(out, "{}", Diagnosis { lines, ..failure.clone() })?;
        }
        write!(out, "{}\n{}", self.headline(), self.fields())
    }
}

#[derive(Serialize)]
pub struct TargetList<'a> {
    pub targets: &'a [Target],
}

impl fmt::Display for TargetList<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let widest = self.targets.iter().map(|target| width(&target.name)).max().unwrap_or(0);
        self.targets.iter().try_for_each(|target| writeln!(out, "{:widest$}  {}", printable(&target.name), target.kind))
    }
}
