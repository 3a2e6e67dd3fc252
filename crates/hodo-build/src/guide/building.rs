//! Builds, and goes on with fewer jobs after a memory kill.

use std::process::Command;

use hodo_text::{counted, nearest_word};

use super::report::{Jobs, Stage};
use super::{Flow, Guide};
use crate::diagnose::{Class, Diagnosis, RESUMING};
use crate::jobs::{Budget, Machine, memory_kills};
use crate::project::model::Model;
use crate::run::Outcome;
use crate::text::{Fields, say, size};

/// CMake makes these itself, and the file API leaves them out.
const BUILT_IN: [&str; 10] = [
    "all",
    "clean",
    "help",
    "install",
    "test",
    "package",
    "package_source",
    "rebuild_cache",
    "list_install_components",
    "preinstall",
];

impl Guide {
    pub(super) fn budget(&self) -> Budget {
        Budget::new(Machine::read(), &self.history)
    }

    fn targets(&self) -> &[String] {
        match &self.folder.preset {
            Some(preset) if self.args.building.targets.is_empty() => &preset.targets,
            _ => &self.args.building.targets,
        }
    }

    pub(super) fn check_targets(&self, model: &Model) -> Flow {
        let known = || model.targets.iter().map(|target| target.name.as_str()).chain(BUILT_IN);
        // The build tool also takes files, and `folder/all`.
        let is_unknown = |name: &&String| !name.contains(['/', '.']) && known().all(|known| known != *name);
        let Some(name) = self.targets().iter().find(is_unknown) else { return Ok(()) };
        let message = format!("the project has no target `{name}`");
        Err(Diagnosis::new(Class::UnknownTarget, &message, Some(name), nearest_word(name, known())).into())
    }

    /// Returns the number of jobs that worked.
    pub(super) fn build(&mut self, model: &Model, is_fresh: bool) -> Flow<usize> {
        let budget = self.budget();
        let mut jobs = budget.jobs(self.args.building.jobs.unwrap_or_default());
        let mut fields = Fields::default();
        fields.add("Jobs", format_args!("{jobs} ({budget})"));
        say(fields.to_string().trim_end());
        self.report.targets = if self.targets().is_empty() { vec!["all".into()] } else { self.targets().into() };
        if self.args.building.clean {
            self.require(Stage::Build, "Cleaning", self.build_command(1, &["clean".into()]))?;
        }
        let is_whole = (is_fresh || self.args.building.clean) && self.targets().iter().all(|name| name == "all");
        let mut attempts = Vec::new();
        loop {
            attempts.push(jobs);
            self.report.jobs = Some(Jobs { used: jobs, attempts: attempts.clone(), budget });
            let kills = memory_kills();
            let mut outcome = self.attempt(Stage::Build, "Building", self.build_command(jobs, self.targets()))?;
            let sources = format!("{}/", self.project.sources.display());
            outcome.steps.iter_mut().for_each(|step| step.name = step.name.trim_start_matches(&sources).into());
            self.history.learn(&outcome.steps, outcome.succeeded);
            self.history.cover(&outcome.notices.objects, &model.targets, is_whole && outcome.succeeded);
            self.report.add_steps(&outcome.steps);
            self.report.warnings += outcome.findings.warnings;
            if outcome.succeeded {
                break;
            }
            let mut diagnosis = diagnose(&outcome, memory_kills() > kills, model);
            if diagnosis.class != Class::Oom {
                return Err(diagnosis.into());
            }
            let peak = outcome.steps.iter().map(|step| step.peak_bytes).max().unwrap_or(0);
            if jobs == 1 {
                diagnosis.fix = too_much_for_one(&budget, peak);
                return Err(diagnosis.into());
            }
            jobs = budget.after_kill(jobs, peak);
            let share = budget.machine.memory_bytes.map(|memory| memory / jobs as u64);
            self.history.after_kill_bytes = self.history.after_kill_bytes.max(share);
            let place = diagnosis
                .file
                .map(|file| format!(" ({} was stopped)", file.trim_start_matches(&sources)))
                .unwrap_or_default();
            let notice = format!("{RESUMING} with {}{place}", counted(jobs, "job"));
            self.runner.note(&notice);
            say(hodo_text::printable(&notice));
        }
        // Every step has now run to its end and been weighed.
        if self.args.building.clean && self.targets().is_empty() && attempts.len() == 1 {
            self.history.after_kill_bytes = None;
        }
        let is_asked = |name: &String| self.targets().is_empty() || self.targets().contains(name);
        let made =
            model.targets.iter().filter(|target| is_asked(&target.name)).filter_map(|target| target.file.clone());
        self.report.files = made.filter(|file| self.folder.path.join(file).exists()).collect();
        self.report.can_test = self.folder.path.join("CTestTestfile.cmake").exists();
        self.report.can_install = !model.install_rules.is_empty();
        Ok(jobs)
    }

    fn build_command(&self, jobs: usize, targets: &[String]) -> Command {
        let (mut cmake, jobs) = (self.cmake(), jobs.to_string());
        cmake.arg("--build").arg(&self.folder.path).args(["--parallel", &jobs]);
        // External projects and cargo start builds of their own.
        cmake.env("CMAKE_BUILD_PARALLEL_LEVEL", &jobs).env("CARGO_BUILD_JOBS", &jobs);
        cmake.args(self.configuration().into_iter().flat_map(|name| ["--config", name]));
        cmake.args(self.args.building.verbose.then_some("--verbose"));
        cmake.args(targets.iter().flat_map(|name| ["--target", name]));
        cmake
    }
}

/// Adds what the log cannot tell: that the kernel has killed, and which target a renamed output belongs to.
fn diagnose(outcome: &Outcome, kernel_has_killed: bool, model: &Model) -> Diagnosis {
    let mut diagnosis = outcome.findings.diagnosis(true);
    let is_vague = matches!(diagnosis.class, Class::Unknown | Class::CompilerCrash);
    if is_vague && (kernel_has_killed || outcome.was_killed) {
        let killed = Diagnosis::new(Class::Oom, "a process of the build was killed", None, None);
        diagnosis = Diagnosis { file: diagnosis.file, target: diagnosis.target, lines: diagnosis.lines, ..killed };
    }
    if let Some(name) =
        diagnosis.target.as_deref().filter(|name| model.targets.iter().all(|target| target.name != *name))
    {
        let makes_it = |file: &String| crate::diagnose::tools::target_named_like(file) == name;
        let owner = model.targets.iter().find(|target| target.file.as_ref().is_some_and(makes_it));
        diagnosis.target = owner.map(|target| target.name.clone()).or(diagnosis.target);
    }
    diagnosis
}

fn too_much_for_one(budget: &Budget, peak_bytes: u64) -> String {
    let reached = if peak_bytes > 0 { format!(" A step had reached {}.", size(peak_bytes)) } else { String::new() };
    let free = budget.machine.memory_bytes.map(|bytes| format!(" {} was free.", size(bytes))).unwrap_or_default();
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    let limit = limit.map(|bytes| format!(" `ulimit -v` allows a process only {}.", size(bytes))).unwrap_or_default();
    format!(
        "Even one job is too much.{reached}{free}{limit} Build where there is more memory (a compute node, `salloc \
         --mem`, a larger container), or compile that file with -O1 and without -g or link-time optimisation, or split it."
    )
}
