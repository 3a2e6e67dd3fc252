//! What GCC, Clang, gfortran and rustc say.

use std::path::Path;

use super::cause::{Cause, Class, Voice, clip};
use super::place::{self, Place, is_source, quoted};
use super::{standard, system, toolchain};

/// The lines that come before an error, and lead from the user's code to it.
#[derive(Default)]
pub struct Lead {
    /// The outermost file of the chain of includes, and the innermost place of the user's.
    unit: Option<String>,
    includer: Option<Place>,
    in_chain: bool,
    /// The file in which GCC is instantiating a template, and the user's line that asked for it.
    instantiating: Option<String>,
    requester: Option<(Place, String)>,
    /// gfortran gives the place on a line of its own, then the code, then the message.
    announced: Option<Place>,
}

impl Lead {
    /// Takes the line if it is part of a chain of includes. GCC's run outwards, Clang's inwards.
    pub fn include(&mut self, line: &str, sources: Option<&Path>) -> bool {
        let opening = line.strip_prefix("In file included from ");
        let link = opening.or_else(|| line.trim_ascii_start().strip_prefix("from ").filter(|_| self.in_chain));
        let Some(place) = link.and_then(|link| Place::parse(link.trim_end_matches([':', ',']))) else {
            self.in_chain = false;
            return false;
        };
        if !std::mem::replace(&mut self.in_chain, true) {
            (self.unit, self.includer) = (None, None);
        }
        if is_source(&place.file) {
            self.unit = Some(place.file.clone());
        }
        if (opening.is_some() || self.includer.is_none()) && place.is_users(sources) {
            self.includer = Some(place);
        }
        true
    }

    /// Takes the line `head: rest` if it says which function or template the next messages are about.
    pub fn scope(&mut self, line: &str, head: &str, rest: &str, sources: Option<&Path>) -> bool {
        if ["In instantiation of", "In substitution of"].iter().any(|start| rest.starts_with(start)) {
            (self.instantiating, self.requester) = (Some(head.into()), None);
        } else if rest.starts_with("In ") || rest.starts_with("At ") {
            self.instantiating = None;
        } else if rest.starts_with("  ") && rest.contains("required ") {
            let users = || Place::parse(head).filter(|place| place.is_users(sources));
            self.requester = self.requester.take().or_else(|| Some((users()?, clip(line).into())));
        } else {
            return false;
        }
        true
    }

    pub fn announce(&mut self, place: Place) {
        self.announced = Some(place);
    }

    pub fn take_announced(&mut self) -> Option<Place> {
        self.announced.take()
    }

    /// The cause for an error at `place`.
    pub fn error(&self, place: Place, message: &str, sources: Option<&Path>) -> Cause {
        let mut cause = classify(message);
        cause.placed = place.is_users(sources);
        cause.unit = if is_source(&place.file) { Some(place.file.clone()) } else { self.unit.clone() };
        // Under Make the lead may be another compiler's.
        let instantiating = self.instantiating.as_ref() == Some(&place.file);
        if instantiating && cause.class == Class::CompileError {
            cause.class = Class::TemplateError;
        }
        let requester = self.requester.as_ref().filter(|_| instantiating);
        requester.iter().for_each(|(_, line)| cause.show(line));
        cause.place = match requester {
            _ if cause.placed || is_source(&place.file) => Some(place),
            Some((requester, _)) => {
                cause.placed = true;
                Some(requester.clone())
            }
            None => self.includer.clone().or(Some(place)),
        };
        cause
    }
}

/// The cause for a compiler's error message, whatever its place.
pub fn classify(message: &str) -> Cause {
    let cause = |class| Cause::new(class, Voice::Compiler, message);
    let starts = |starts: &[&str]| starts.iter().any(|start| message.starts_with(start));
    if let Some(class) = system::shortage(message) {
        cause(class)
    } else if toolchain::lacks_linker(message) {
        Cause::new(Class::MissingTool, Voice::Linker, message).about(toolchain::chosen_linker(message))
    } else if starts(&["Cannot open module file", "Can't open module file"])
        || starts(&["Cannot open included file", "Can't open included file"])
    {
        cause(Class::MissingHeader).about(message.split_once(" file ").and_then(|(_, rest)| quoted(rest)))
    } else if message.starts_with("cannot open source file") || message.contains("' file not found") {
        cause(Class::MissingHeader).about(quoted(message))
    } else if let Some(file) = message.strip_suffix(": No such file or directory") {
        cause(if is_source(file) { Class::MissingFile } else { Class::MissingHeader }).about(Some(file))
    } else if message.starts_with("no such file or directory: ") {
        super::linker::missing(message, quoted(message).unwrap_or_default())
    } else if let Some(year) = standard::needed_by(message) {
        cause(Class::CxxStandard).about(year)
    } else if unquoted(message).any(|words| words.contains("template ") || words.ends_with(" template")) {
        // Clang says "no template named" of any undeclared name before a `<`.
        let undeclared = starts(&["no template named", "#error", "static"]) || message.contains("not name a template");
        cause(if undeclared { Class::CompileError } else { Class::TemplateError })
    } else {
        cause(Class::CompileError)
    }
}

/// The compiler's own words, without the user's names.
fn unquoted(message: &str) -> impl Iterator<Item = &str> {
    message.split(['‘', '’', '\'', '"']).step_by(2)
}

/// Whether a note names the code that led to the error.
pub fn leads_to_error(note: &str) -> bool {
    ["in instantiation of", "in expansion of macro", "while substituting", "while checking"]
        .iter()
        .any(|start| note.starts_with(start))
        || note.ends_with("requested here")
        || note.ends_with("required here")
        || note == "called from here"
}

/// Learns from a line after the error.
pub fn follow(cause: &mut Cause, line: &str, sources: Option<&Path>) {
    if let Some(place) = line.trim_ascii_start().strip_prefix("--> ").and_then(Place::parse) {
        if cause.class == Class::Unknown {
            (cause.class, cause.voice) = (Class::CompileError, Voice::Compiler);
        }
        cause.place.get_or_insert(place);
    } else if let Some((head, note)) = line.split_once(": note: ") {
        follow_note(cause, head, note.trim_ascii_start(), sources);
    } else if cause.message == "use of undeclared identifier 'std'" && cause.class == Class::CompileError {
        // Before its standard a header is empty, and only the quoted code tells which name was meant.
        let year = line.split("std::").nth(1).and_then(standard::of_library_name);
        if year.is_some() {
            (cause.class, cause.subject) = (Class::CxxStandard, year.map(Into::into));
        }
    }
}

fn follow_note(cause: &mut Cause, head: &str, note: &str, sources: Option<&Path>) {
    const DEDUCTION: [&str; 4] =
        ["template argument deduction", "candidate template ignored", "constraints not satisfied", "in instantiation"];
    if note.contains("is only available from C++") || note.contains("only available with") {
        (cause.class, cause.subject) = (Class::CxxStandard, standard::named_in(note).map(Into::into));
    } else if let Some((_, header)) = note.split_once("#include <") {
        cause.class = Class::CompileError;
        cause.subject = header.split('>').next().map(|header| clip(header).into());
    } else if cause.class == Class::CompileError && DEDUCTION.iter().any(|start| note.starts_with(start)) {
        cause.class = Class::TemplateError;
    }
    if !cause.placed
        && leads_to_error(note)
        && let Some(place) = Place::parse(head).filter(|place| place.is_users(sources))
    {
        cause.lines.insert(0, clip(&format!("{head}: note: {note}")).into());
        (cause.place, cause.placed) = (Some(place), true);
    }
}

/// Whether `program` is a compiler, its driver or the assembler, with any prefix and version.
pub fn is_compiler(program: &str) -> bool {
    const NAMES: &str = "cc c++ gcc g++ gfortran f95 f951 cc1 cc1plus lto1 lto-wrapper as clang clang++ flang flang-new \
                         icx icpx ifx hipcc amdclang amdclang++ nvcc rustc";
    is_one_of(program, NAMES)
}

/// Whether `program` is among the blank-separated names, as in `/usr/bin/x86_64-linux-gnu-NAME-12`.
pub fn is_one_of(program: &str, names: &str) -> bool {
    let name = place::base_name(program).trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let name = name.strip_suffix('-').unwrap_or(place::base_name(program));
    let is_it = |known: &str| name.strip_suffix(known).is_some_and(|start| start.is_empty() || start.ends_with('-'));
    !program.contains(['"', '(']) && !program.starts_with([' ', '\t']) && names.split(' ').any(is_it)
}
