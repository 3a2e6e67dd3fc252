//! Pairs each step that failed with the message that says why.
//!
//! A message alone proves nothing: probes and scripts print errors and go on. It becomes a cause when Ninja shows it
//! under `FAILED:`, when Make reports its step, or when the log ends with no sign of life after it.

use std::collections::VecDeque;
use std::path::Path;

use super::cause::{Cause, Class, Recent, SHOWN_LINES, Voice, clip};
use super::ctest::Tests;
use super::messages::Messages;
use super::place::{Place, base_name, quoted, source_of, target_of};
use super::tools::{self, Progress, Remark};
use super::{Findings, REGENERATING, RESUMING, cmake, toolchain};

/// The first cause is among the first failures.
const MOST_FAILURES: usize = 32;
const MOST_EXTERNALS: usize = 64;

/// A failed step of Ninja whose output is still being read.
struct Block {
    step: Cause,
    command: Option<String>,
    /// Whether Ninja gave the exit code, or the log ends here.
    silence_is_explained: bool,
}

#[derive(Default)]
pub struct Scanner {
    at: u64,
    recent: Recent,
    messages: Messages,
    tests: Tests,
    /// Each with the depth of the Make that reported it.
    failures: Vec<(Cause, Option<u32>)>,
    block: Option<Block>,
    progress: Option<Progress>,
    /// The external project whose output Ninja is showing, and how far the outer build was.
    inside: Option<(String, Option<Progress>)>,
    /// The lines on which external projects last began a step.
    externals: VecDeque<(String, u64)>,
    is_a_build: bool,
}

impl Scanner {
    pub fn new(sources: Option<&Path>) -> Self {
        let mut scanner = Self::default();
        scanner.messages.sources = sources.map(Into::into);
        scanner
    }

    pub fn read(&mut self, line: &str) {
        self.at += 1;
        if self.tests.read(line, self.at, self.messages.sources.as_deref()) {
            self.is_a_build = true;
        } else if let Some((progress, text)) = tools::progress(line) {
            self.step(progress, text);
        } else if let Some(remark) = tools::remark(line) {
            self.is_a_build = true;
            self.remark(remark, line);
        } else if line.starts_with(RESUMING) || line.starts_with(REGENERATING) {
            *self = Self::new(self.messages.sources.as_deref());
        } else {
            self.output(line);
        }
        self.recent.push(line);
    }

    fn output(&mut self, line: &str) {
        let ends_well = ["-- Build files have been", "Built target ", "    Finished `"];
        if ends_well.iter().any(|start| line.starts_with(start)) {
            self.messages.waiting.iter_mut().for_each(|cause| cause.passed = true);
            self.is_a_build = true;
        }
        self.is_a_build |= line.starts_with("-- ") || line.starts_with("   Compiling ");
        if let Some(block) = &mut self.block {
            block.step.show(line);
            if block.command.is_none() {
                block.command = Some(line.into());
            }
        }
        if let Some(cause) = self.messages.read(line, &self.recent) {
            self.wait(cause);
        }
    }

    fn wait(&mut self, mut cause: Cause) {
        cause.at = self.at;
        cause.external = cause.external.or_else(|| self.inside.as_ref().map(|(name, _)| name.clone()));
        self.messages.add(cause);
    }

    fn step(&mut self, progress: Progress, text: &str) {
        self.is_a_build = true;
        if let Progress::Steps(done, total) = progress {
            self.close_block();
            self.drop_waiting();
            let outer =
                |(_, outer): &mut (_, _)| matches!(*outer, Some(Progress::Steps(was, of)) if of == total && was < done);
            self.inside.take_if(outer);
        } else if text.starts_with("Built target ") {
            self.messages.waiting.iter_mut().for_each(|cause| cause.passed = true);
        }
        self.progress = Some(progress);
        if let Some(name) = text.strip_prefix("Performing ").and_then(quoted) {
            self.externals.truncate(MOST_EXTERNALS);
            self.externals.push_front((name.trim_end_matches("-populate").into(), self.at));
        }
    }

    fn remark(&mut self, remark: Remark, line: &str) {
        match remark {
            Remark::Failed { outputs, code } => {
                self.close_block();
                self.messages.end_step();
                // Outputs are separated by blanks and may hold some.
                let output = outputs.split(" /").next().unwrap_or(outputs);
                let output = output.find(".o ").map_or(output, |end| &output[..end + 2]);
                let class = if code == Some("137") { Class::Oom } else { Class::Unknown };
                let mut step = self.failed_step(output, class, None);
                step.show(line);
                if let Some(name) = tools::external_project(output).filter(|_| self.inside.is_none()) {
                    self.inside = Some((name.into(), self.progress));
                }
                self.block = Some(Block { step, command: None, silence_is_explained: code.is_some() });
            }
            Remark::Stopped { depth, makefile, output, status } => self.stopped(depth, makefile, output, status, line),
            Remark::GaveUp => {
                self.close_block();
                if self.failures.is_empty() {
                    let step =
                        Cause { lines: self.recent.last(SHOWN_LINES), ..self.failed_step("", Class::Unknown, None) };
                    self.fail(step, None, |_| true);
                }
            }
            Remark::Complaint(mut cause) => {
                cause.show(line);
                self.wait(*cause);
                self.messages.stop_following();
            }
            Remark::Ignored => self.drop_waiting(),
            Remark::Chatter => {}
        }
    }

    fn stopped(&mut self, depth: u32, makefile: &str, output: &str, status: &str, line: &str) {
        self.messages.stop_following();
        let is_object = output.ends_with(".o");
        // Each Make above the one that failed reports too.
        if !self.failures.is_empty() && !makefile.ends_with("build.make") && !is_object {
            return;
        }
        let class = match status {
            "Killed" | "Error 137" => Class::Oom,
            "Interrupt" | "Terminated" | "Hangup" => Class::Interrupted,
            _ => Class::Unknown,
        };
        let mut step = self.failed_step(output, class, Some(depth));
        step.target = target_of(makefile).map(Into::into).or(step.target);
        step.lines = self.recent.last(SHOWN_LINES - 1);
        step.show(line);
        // Make mixes the output of its jobs, so the message must fit the step.
        let stem = base_name(output).trim_end_matches(".o");
        let is_named = |unit: &String| {
            base_name(unit).strip_prefix(stem).is_some_and(|end| end.is_empty() || end.starts_with('.'))
        };
        let target = step.target.clone();
        let by_name = |cause: &Cause| {
            if is_object {
                cause.unit.as_ref().is_some_and(is_named)
            } else {
                target.is_some() && cause.target == target
            }
        };
        let named = self.messages.waiting.iter().any(by_name);
        // A link or script that failed at the same time may have been given this compiler's message.
        if let Some((taken, _)) = self.failures.iter_mut().find(|(cause, _)| is_object && !named && by_name(cause)) {
            taken.target = step.target;
            return;
        }
        let is_ownerless =
            |cause: &Cause| cause.voice == Voice::Linker && cause.target.is_none() && cause.class != Class::LinkError;
        let has_ownerless = self.messages.waiting.iter().any(is_ownerless);
        let fits = |cause: &Cause| match cause.voice {
            _ if named => by_name(cause) || (cause.class.is_shortage() && cause.unit.is_none() && !cause.passed),
            Voice::Anyone => !cause.passed,
            Voice::Compiler if is_object => cause.unit.is_none(),
            Voice::Compiler => !cause.passed || cause.unit.is_none(),
            Voice::Linker if is_object => cause.class == Class::MissingFile,
            Voice::Linker => !has_ownerless || cause.target.is_none(),
            Voice::CMake | Voice::Final => true,
        };
        self.fail(step, Some(depth), fits);
    }

    /// What the name of a failed step's output tells.
    fn failed_step(&mut self, output: &str, class: Class, depth: Option<u32>) -> Cause {
        let message =
            if output.is_empty() { "a step failed".into() } else { format!("the step that makes {output} failed") };
        let mut step = Cause { at: self.at, ..Cause::new(class, Voice::Final, &message) };
        let target = target_of(output).unwrap_or(tools::target_named_like(output));
        step.target = Some(clip(target).into()).filter(|_| !output.is_empty());
        step.place = source_of(output).as_deref().map(Place::file);
        let own = tools::external_project(output);
        let enclosing = self.inside.as_ref().map(|(name, _)| name.as_str());
        step.external = enclosing.or(own).or(tools::bundled_project(output)).map(Into::into);
        // Make, and Ninja for a step that has the terminal, report a step after the nested build's own failures.
        if let Some(name) = own {
            let began = self.externals.iter().find(|(known, _)| known == name).map_or(0, |&(_, at)| at);
            let nested = |(cause, level): &&mut (Cause, Option<u32>)| {
                cause.at > began && level.zip(depth).is_none_or(|(inner, outer)| inner > outer)
            };
            self.failures.iter_mut().filter(nested).for_each(|(cause, _)| cause.external.clone_from(&step.external));
        }
        step
    }

    fn close_block(&mut self) {
        let Some(Block { mut step, command, silence_is_explained }) = self.block.take() else { return };
        let command = command.unwrap_or_default();
        tools::learn_from_command(&mut step, &command);
        // GCC calls every linker `ld`.
        for cause in self.messages.waiting.iter_mut().filter(|cause| toolchain::lacks_linker(&cause.message)) {
            cause.subject = cause.subject.take().or(toolchain::chosen_linker(&command).map(Into::into));
        }
        // Clang is one process, and Ninja does not say that a process died of a signal. Only `FAILED:` and the
        // command are left.
        if !silence_is_explained && step.place.is_some() && step.lines.len() == 2 {
            (step.class, step.message) = (Class::Oom, "the compiler ended without a word, as when it is killed".into());
        }
        let start = step.at;
        let has_own = self.messages.waiting.iter().any(|cause| cause.at > start);
        self.fail(step, None, |cause| cause.at > start || !has_own);
        self.drop_waiting();
    }

    /// Records a failed step, with the best of the waiting messages that fit it.
    fn fail(&mut self, step: Cause, depth: Option<u32>, fits: impl Fn(&Cause) -> bool) {
        self.messages.stop_following();
        let fitting = self.messages.waiting.extract_if(.., |cause| fits(cause)).map(concluded);
        let best = fitting.min_by_key(|cause| (!cause.class.is_shortage(), cause.class == Class::Unknown));
        let failure = match best {
            Some(cause) if cause.class == Class::Unknown && step.class != Class::Unknown => step,
            Some(cause) if cause.class == Class::Unknown => {
                Cause { message: cause.message, external: step.external.clone().or(cause.external), ..step }
            }
            Some(cause) => Cause {
                place: cause.place.or(step.place),
                target: if cause.voice == Voice::CMake { cause.target } else { step.target.or(cause.target) },
                external: step.external.or(cause.external),
                ..cause
            },
            None => step,
        };
        self.record(failure, depth);
    }

    fn record(&mut self, failure: Cause, depth: Option<u32>) {
        if self.failures.len() < MOST_FAILURES {
            self.failures.push((failure, depth));
        }
    }

    /// The step went well, so only what a tool said in giving up still counts.
    fn drop_waiting(&mut self) {
        self.messages.end_step();
        while let Some(cause) = self.messages.waiting.pop() {
            if cause.is_fatal() {
                self.record(concluded(cause), None);
            }
        }
    }

    pub fn finish(mut self) -> Findings {
        self.block.iter_mut().for_each(|block| block.silence_is_explained = true);
        self.close_block();
        if self.failures.is_empty() {
            let (last, under_ninja) = (self.at, matches!(self.progress, Some(Progress::Steps(..))));
            let stands = |cause: &Cause| match cause.voice {
                Voice::CMake | Voice::Final => true,
                Voice::Anyone if cause.class.is_shortage() && cause.at == last => true,
                _ => !cause.passed && !under_ninja,
            };
            if self.messages.waiting.iter().any(stands) {
                let step = Cause { lines: self.recent.last(SHOWN_LINES), ..self.failed_step("", Class::Unknown, None) };
                self.fail(step, None, stands);
            }
        }
        self.drop_waiting();
        let failures: Vec<_> = self.failures.into_iter().map(|(cause, _)| cause).chain(self.tests.conclude()).collect();
        // The steps around a nested build fail without a message of their own.
        let mut first = failures.iter().min_by_key(|cause| (cause.class == Class::Unknown, cause.at)).cloned();
        if let Some(first) = first.as_mut().filter(|first| first.place.is_none() && first.external.is_some()) {
            // FetchContent says afterwards which line asked for the dependency.
            let mut same =
                failures.iter().filter(|other| other.external == first.external && other.voice == Voice::CMake);
            first.place = same.find_map(|other| other.place.clone());
        }
        Findings {
            first,
            is_a_build: self.is_a_build || self.at == 0 || self.messages.warnings > 0,
            warnings: self.messages.warnings,
            failed_tests: self.tests.failed,
            last_lines: self.recent.last(SHOWN_LINES),
        }
    }
}

fn concluded(mut cause: Cause) -> Cause {
    if cause.voice == Voice::CMake {
        cmake::conclude(&mut cause);
    }
    cause
}
