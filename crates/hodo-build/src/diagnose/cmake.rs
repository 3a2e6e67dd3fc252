//! What CMake says while it configures, starts a build or installs.

use std::path::Path;

use super::cause::{Cause, Class, Voice, clip};
use super::place::{Place, quoted};
use super::{compiler, standard, system, toolchain};

/// A message is classed by its first sentences.
const LONGEST_MESSAGE: usize = 2000;
const BROKEN_COMPILER: &str = "is not able to compile a simple test program";

/// What CMake's status lines have said.
#[derive(Default)]
pub struct Lead {
    /// What pkg-config is being asked for. The error of an older CMake does not repeat it.
    package: Option<String>,
}

impl Lead {
    pub fn status(&mut self, line: &str) {
        let names_it = ["-- Checking for module", "--   No package ", "--   Package ", "--   Requested "];
        if names_it.iter().any(|start| line.starts_with(start)) {
            self.package = quoted(line).map(|name| clip(name).into()).or(self.package.take());
        } else if !line.starts_with("--  ") || line.starts_with("--   Found ") {
            self.package = None;
        }
    }

    /// Reads the first line of an error.
    pub fn read(&mut self, line: &str, sources: Option<&Path>) -> Option<Cause> {
        if let Some(rest) = line.strip_prefix("Error: ") {
            let unconfigured = ["could not load cache", "not a CMake build directory", "could not find CMAKE_"];
            return (unconfigured.iter().any(|start| rest.starts_with(start)) || rest.ends_with(" is not a directory"))
                .then(|| Cause::new(Class::NotConfigured, Voice::Final, rest));
        }
        let rest = line.strip_prefix("CMake Error")?;
        let mut cause = Cause::new(Class::ConfigureError, Voice::CMake, rest.strip_prefix(": ").unwrap_or_default());
        cause.subject = self.package.take().filter(|_| rest.contains("FindPkgConfig"));
        if let Some(file) = rest.strip_prefix(" in ") {
            cause.place = Some(Place::file(file.trim_end_matches(':')));
        } else if let Some(frame) = rest.strip_prefix(" at ").or_else(|| rest.strip_prefix(" (dev) at ")) {
            locate(&mut cause, frame.trim_end_matches(':'), sources);
        }
        Some(cause)
    }
}

pub fn is_from_pkg_config(message: &str) -> bool {
    ["required package was not found", "required packages were not found", "None of the required '"]
        .iter()
        .any(|words| message.contains(words))
}

/// Takes `FILE:LINE (COMMAND)` if no place of the user's is known yet.
fn locate(cause: &mut Cause, frame: &str, sources: Option<&Path>) {
    let place = Place::parse(frame.rsplit_once(" (").map_or(frame, |(place, _)| place));
    if let Some(place) = place.filter(|place| !cause.placed && (cause.place.is_none() || place.is_users(sources))) {
        cause.placed = place.is_users(sources);
        cause.place = Some(place);
    }
}

/// Takes the line if it continues the error.
pub fn follow(cause: &mut Cause, line: &str, sources: Option<&Path>) -> bool {
    let text = line.trim_ascii_start();
    if text.len() == line.len() {
        return line.starts_with("Call Stack");
    }
    // A bad flag in the cache fails CMake's test of the compiler, whose output is quoted.
    if cause.subject.is_none() && cause.message.contains(BROKEN_COMPILER) {
        let said = text.split_once("rror: ").map(|(_, said)| said);
        let said = said.filter(|said| toolchain::refuses_option(said) || toolchain::lacks_linker(said));
        cause.subject = said.map(|said| clip(said).into());
    }
    if text.ends_with(')') && text.rsplit_once(" (").is_some_and(|(place, _)| Place::parse(place).is_some()) {
        locate(cause, text, sources);
    } else if cause.message.len() < LONGEST_MESSAGE {
        cause.message.extend([if cause.message.is_empty() { "" } else { " " }, clip(text)]);
    }
    true
}

/// Classes the whole message.
pub fn conclude(cause: &mut Cause) {
    let message = std::mem::take(&mut cause.message);
    let noted = cause.subject.take();
    if let Some(said) = noted.as_deref().filter(|_| message.contains(BROKEN_COMPILER)) {
        let refusal = compiler::classify(said);
        (cause.class, cause.subject, cause.message, cause.place) =
            (refusal.class, refusal.subject, refusal.message, None);
        return;
    }
    let has = |parts: &[&str]| parts.iter().any(|part| message.contains(part));
    let after = |start: &str| message.split_once(start).map(|(_, rest)| rest);
    let word_after =
        |start: &str| after(start).and_then(|rest| rest.split([' ', ':', ',']).find(|word| !word.is_empty()));
    let installing = message.starts_with("file INSTALL")
        || cause.place.as_ref().is_some_and(|place| place.file.ends_with("cmake_install.cmake"));
    let (class, subject) = if let Some(class) = system::shortage(&message) {
        (class, None)
    } else if installing {
        (cause.place, cause.target) = (None, Some("install".into()));
        let denied = ["Permission denied", "administrative privileges", "Read-only file", "Operation not permitted"];
        let path = message.rsplit('"').nth(1).or_else(|| after("directory: ")?.split(".  Maybe").next());
        let path = path.or_else(|| after("failed to open for writing")?.split_once("): ").map(|(_, path)| path));
        (if has(&denied) { Class::InstallPermission } else { Class::InstallError }, path)
    } else if let Some(rest) = after("provided by ").or_else(|| after("configuration file for package ")) {
        (Class::MissingLibrary, quoted(rest))
    } else if let Some(package) = word_after("Could NOT find ") {
        (Class::MissingLibrary, Some(package))
    } else if is_from_pkg_config(&message) {
        (Class::MissingLibrary, word_after(" - ").or(quoted(&message)).or(noted.as_deref()))
    } else if has(&["set to NOTFOUND"]) {
        (Class::MissingLibrary, word_after(" - "))
    } else if let Some((folder, _)) =
        after("The source directory ").and_then(|rest| rest.split_once(" does not contain a"))
    {
        (Class::MissingFile, Some(folder))
    } else if has(&["which is not an existing directory"]) {
        (Class::MissingFile, quoted(&message))
    } else if let Some(names) = after("using the following names: ") {
        (
            if has(&["EXE", "PROGRAM"]) { Class::MissingTool } else { Class::MissingLibrary },
            names.split([',', ' ']).next(),
        )
    } else if let Some(header) = word_after("using the following files: ") {
        (Class::MissingHeader, Some(header))
    } else if let Some(rest) = after("links to").filter(|_| has(&["target was not found"])) {
        (Class::MissingLibrary, rest.split([' ', ':', '"']).find(|word| !word.is_empty() && *word != "target"))
    } else if has(&["_COMPILER could be found", "is not a full path", "Could not find compiler", "a build program"]) {
        (Class::MissingTool, None)
    } else if let Some(file) = word_after("Cannot find source file:") {
        (Class::MissingFile, Some(file))
    } else if has(&["requires the language dialect \"CXX", "CXX_STANDARD is set to invalid value"]) {
        (Class::CxxStandard, after("\"CXX").and_then(|year| standard::named_in(&format!("++{year}"))))
    } else if let Some(name) = word_after(" step for ").filter(|_| has(&[" failed"])) {
        cause.external = Some(name.into());
        (Class::Unknown, None)
    } else {
        (Class::ConfigureError, None)
    };
    (cause.class, cause.subject) = (class, subject.map(Into::into));
    cause.message = clip(&message).into();
}
