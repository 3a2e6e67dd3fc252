//! What ctest says. While tests run, nothing that they print is a compiler's message.

use std::collections::VecDeque;
use std::path::Path;

use super::cause::{Cause, Class, Voice, clip};
use super::place::Place;

const MOST_NAMED: usize = 100;
const LAST_WORDS: [&str; 3] = ["Total Test time", "Errors while running CTest", "No tests were found"];

/// Reads `3/5 Test #2: NAME ....***Failed  0.01 sec`: the number, the name, and why it failed if it did.
pub fn result(line: &str) -> Option<(u32, &str, Option<&str>)> {
    let (count, rest) = line.trim_ascii_start().strip_suffix(" sec")?.split_once("Test ")?;
    let (number, rest) = rest.trim_ascii_start().strip_prefix('#')?.split_once(": ")?;
    let (name, outcome) = rest.rsplit_once(" ..").or_else(|| rest.rsplit_once(" ."))?;
    let outcome = outcome.trim_start_matches('.').rsplit_once(' ')?.0.trim_ascii();
    let fine = ["Passed", "Skipped", "(Disabled)"].iter().any(|word| outcome.contains(word));
    let reason = outcome.split("***").flat_map(|part| part.split("Exception:")).find(|part| !part.trim().is_empty());
    count.bytes().all(|byte| b"0123456789/ ".contains(&byte)).then_some(())?;
    Some((number.parse().ok()?, name, reason.map(str::trim).filter(|_| !fine)))
}

#[derive(Default)]
pub struct Tests {
    pub running: bool,
    /// Names, and what happened to each.
    pub failed: Vec<(String, String)>,
    cause: Option<Cause>,
    in_failed_output: bool,
    /// With `-V` a test's numbered output comes before its result.
    seen: VecDeque<(u32, Place, String)>,
}

impl Tests {
    /// Takes the line if it belongs to a run of ctest.
    pub fn read(&mut self, line: &str, at: u64, sources: Option<&Path>) -> bool {
        if let Some((number, name, reason)) = result(line) {
            self.running = true;
            self.in_failed_output = reason.is_some();
            // `--repeat until-pass` gives a test another try.
            self.failed.retain(|(earlier, _)| earlier != name);
            reason.into_iter().for_each(|reason| self.fail(number, name, reason, line, at));
        } else if line.starts_with("Test project ") {
            self.running = true;
        } else if line == "The following tests FAILED:" {
            (self.running, self.in_failed_output) = (true, false);
        } else if !self.running {
            return false;
        } else if LAST_WORDS.iter().any(|words| line.starts_with(words)) {
            self.running = false;
        } else if line.trim_ascii_start().starts_with("Start ") || line.contains("% tests passed") {
            self.in_failed_output = false;
        } else if let Some(cause) = self.cause.as_mut().filter(|_| self.in_failed_output) {
            if cause.place.is_none() {
                cause.place = assertion(line, sources);
            }
            cause.show(line);
        } else if let Some((number, rest)) = numbered(line.trim_ascii_start(), " - ") {
            let (name, reason) = rest.rsplit_once(" (").unwrap_or((rest, ""));
            if line.starts_with([' ', '\t']) && self.failed.iter().all(|(known, _)| known != name) {
                self.fail(number, name, reason.split(')').next().unwrap_or(reason), line, at);
            }
        } else if let Some((number, text)) = numbered(line, ": ")
            && self.seen.iter().all(|(known, ..)| *known != number)
            && let Some(place) = assertion(text, sources)
        {
            self.seen.truncate(MOST_NAMED);
            self.seen.push_front((number, place, clip(text).into()));
        }
        true
    }

    fn fail(&mut self, number: u32, name: &str, reason: &str, line: &str, at: u64) {
        if self.failed.len() < MOST_NAMED {
            self.failed.push((clip(name).into(), clip(reason).into()));
        }
        let cause = self.cause.get_or_insert_with(|| Cause { at, ..Cause::new(Class::TestFailure, Voice::Final, "") });
        cause.show(line);
        if let Some((_, place, text)) = self.seen.iter().find(|(known, ..)| *known == number) {
            cause.place.get_or_insert(place.clone());
            cause.show(text);
        }
    }

    pub fn conclude(&mut self) -> Option<Cause> {
        let first = self.failed.first()?.0.clone();
        let names: Vec<_> = self.failed.iter().map(|(name, _)| name.as_str()).collect();
        let outcomes: Vec<_> = self.failed.iter().map(|(name, reason)| format!("{name} ({reason})")).collect();
        let message = clip(&outcomes.join(", ")).into();
        Some(Cause { target: Some(names.join(",")), subject: Some(first), message, ..self.cause.take()? })
    }
}

fn numbered<'a>(line: &'a str, separator: &str) -> Option<(u32, &'a str)> {
    let rest = line.trim_start_matches(|next: char| next.is_ascii_digit());
    Some((line[..line.len() - rest.len()].parse().ok()?, rest.strip_prefix(separator)?))
}

/// The place in a message of `assert`, GoogleTest, Catch2, doctest, gfortran's library or Rust.
fn assertion(line: &str, sources: Option<&Path>) -> Option<Place> {
    let place =
        if let Some((number, file)) = line.strip_prefix("At line ").and_then(|rest| rest.split_once(" of file ")) {
            Some(Place { file: file.split(" (unit").next()?.into(), line: number.parse().ok() })
        } else if let Some((_, place)) = line.split_once(" panicked at ") {
            Place::parse(place.trim_end_matches(':'))
        } else {
            let complains =
                ["Assertion", "Failure", "FAILED", "ERROR", "error", "failed"].iter().any(|word| line.contains(word));
            complains.then(|| line.split(": ").filter_map(Place::parse).find(|place| place.file.contains('.')))?
        };
    place.filter(|place| place.is_users(sources))
}
