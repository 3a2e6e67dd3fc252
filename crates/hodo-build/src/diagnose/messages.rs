//! Finds, among the output of a build's steps, the messages that could be causes.

use std::path::PathBuf;

use super::cause::{Cause, Class, Recent, Voice};
use super::place::{self, Place, is_source, quoted};
use super::{cmake, compiler, linker, system, toolchain};

/// At most this many wait for a step to fail.
const MOST_WAITING: usize = 32;
const SEVERITIES: [&str; 6] =
    ["error: ", "fatal error: ", "Error: ", "Fatal Error: ", "sorry, unimplemented: ", "catastrophic error: "];

#[derive(Default)]
pub struct Messages {
    /// The project's folder, if it is known.
    pub sources: Option<PathBuf>,
    pub waiting: Vec<Cause>,
    pub warnings: u64,
    /// Whether the next lines belong to the last of `waiting`.
    following: bool,
    compiler: compiler::Lead,
    linker: linker::Lead,
    cmake: cmake::Lead,
}

impl Messages {
    /// Forgets the context of a step that has ended.
    pub fn end_step(&mut self) {
        (self.following, self.compiler, self.linker) = Default::default();
    }

    pub fn stop_following(&mut self) {
        self.following = false;
    }

    pub fn add(&mut self, cause: Cause) {
        // A compiler's later errors mostly follow from its first.
        let repeats = |earlier: &Cause| {
            let same_unit = cause.unit.is_some() && earlier.unit == cause.unit && !cause.class.is_shortage();
            same_unit && !earlier.passed
        };
        self.following = !self.waiting.iter().any(repeats);
        if self.following {
            if self.waiting.len() == MOST_WAITING {
                let least = self.waiting.iter().position(|cause| cause.passed && !cause.is_fatal());
                self.waiting.remove(least.unwrap_or(MOST_WAITING / 2));
            }
            self.waiting.push(cause);
        }
    }

    /// The cause that starts on this line, if one does.
    pub fn read(&mut self, line: &str, recent: &Recent) -> Option<Cause> {
        let sources = self.sources.as_deref();
        if let Some(cause) = self.waiting.last_mut().filter(|cause| self.following && cause.voice == Voice::CMake) {
            if cmake::follow(cause, line, sources) {
                cause.show(line);
                return None;
            }
            self.following = false;
        }
        if self.compiler.include(line, sources) {
            return None;
        }
        let found = self.start(line, recent);
        match found {
            Some(mut cause) => {
                cause.show(line);
                Some(cause)
            }
            None => {
                self.follow(line);
                None
            }
        }
    }

    fn follow(&mut self, line: &str) {
        let sources = self.sources.as_deref();
        // Under Make, another compiler's error may come between Clang's error and its notes.
        if !self.waiting.is_empty()
            && let Some((head, note)) = line.split_once(": note: ")
            && let Some((file, _)) = place::split(head).filter(|_| compiler::leads_to_error(note))
            && let Some(cause) =
                self.waiting.iter_mut().find(|cause| !cause.placed && cause.unit.as_deref() == Some(file))
        {
            return compiler::follow(cause, line, sources);
        }
        if let Some(cause) = self.waiting.last_mut().filter(|_| self.following) {
            match cause.voice {
                Voice::Linker => linker::follow(cause, line),
                _ => compiler::follow(cause, line, sources),
            }
            cause.show(line);
        }
    }

    fn start(&mut self, line: &str, recent: &Recent) -> Option<Cause> {
        let sources = self.sources.as_deref();
        if line.starts_with([' ', '\t']) {
            return self.indented(line);
        }
        if line.starts_with("-- ") {
            self.cmake.status(line);
            return None;
        }
        if let Some(cause) = self.cmake.read(line, sources).or_else(|| system::bare(line)) {
            return Some(cause);
        }
        let Some((head, rest)) = split_speaker(line) else {
            if let Some(place) = line.strip_suffix(':').and_then(Place::parse) {
                self.following = false;
                self.compiler.announce(place);
            }
            return None;
        };
        if rest.starts_with("note: ") {
            return None;
        }
        if head == "warning" || head == "Warning" || (rest.starts_with("warning: ") && !linker::is_linker(head)) {
            self.warnings += 1;
            self.following = false;
            self.compiler.take_announced();
            return None;
        }
        if self.compiler.scope(line, head, rest, sources) {
            return None;
        }
        if linker::is_linker(head) {
            return self.linker.read(rest).or_else(|| link_failed(rest, recent));
        }
        if !head.contains(['"', ';'])
            && let Some(cause) = self.linker.reference(line).filter(|_| !line.contains('"'))
        {
            return Some(cause);
        }
        let error = SEVERITIES.iter().find_map(|severity| rest.strip_prefix(severity));
        let place = Place::parse(head);
        if let Some(message) = rest.strip_prefix("internal compiler error: ") {
            let class = system::shortage(message).unwrap_or(Class::CompilerCrash);
            return Some(Cause { place, ..Cause::new(class, Voice::Compiler, rest) });
        }
        if let (Some(message), Some(place)) = (error, place) {
            return Some(self.compiler.error(place, message, sources));
        }
        if compiler::is_compiler(head) {
            return driver(rest, error, recent);
        }
        if matches!(head, "Error" | "Fatal Error")
            && let Some(place) = self.compiler.take_announced()
        {
            let mut cause = self.compiler.error(place, rest, sources);
            cause.lines = recent.last(3);
            return Some(cause);
        }
        if head == "error" || head.starts_with("error[E") {
            return Some(unplaced_error(head, rest));
        }
        system::read(line, head, rest)
    }

    /// Cargo and rustc indent what the programs that they ran have said.
    fn indented(&mut self, line: &str) -> Option<Cause> {
        let text = line.trim_ascii_start();
        if text.starts_with("process didn't exit") || text.starts_with("what():") {
            return split_speaker(line).and_then(|(head, rest)| system::read(line, head, rest));
        }
        let last = self.waiting.last().filter(|_| self.following)?;
        if last.class == Class::Unknown
            && let Some(class) = system::shortage(text)
        {
            return Some(Cause::new(class, Voice::Anyone, text));
        }
        if !last.message.starts_with("linking with") {
            return None;
        }
        let (head, rest) = split_speaker(text.strip_prefix("= note: ").unwrap_or(text))?;
        if linker::is_linker(head) { self.linker.read(rest) } else { self.linker.reference(text) }
    }
}

/// Splits at the first colon that a blank follows.
fn split_speaker(line: &str) -> Option<(&str, &str)> {
    let bytes = line.as_bytes();
    let at = memchr::memchr_iter(b':', bytes).find(|at| bytes.get(at + 1) == Some(&b' '))?;
    Some((&line[..at], &line[at + 2..]))
}

/// The driver's last word on a link. It is the cause only if the linker's own message was not understood.
fn link_failed(message: &str, recent: &Recent) -> Option<Cause> {
    (message.contains("ld returned ") || message.starts_with("linker command failed"))
        .then(|| Cause { lines: recent.last(4), ..Cause::new(Class::LinkError, Voice::Linker, "the linker failed") })
}

fn driver(rest: &str, error: Option<&str>, recent: &Recent) -> Option<Cause> {
    if let Some(class) = system::shortage(error.unwrap_or(rest)) {
        return Some(Cause::new(class, Voice::Compiler, error.unwrap_or(rest)));
    }
    let message = error?;
    if message.starts_with("unable to execute command") || message.contains("failed due to signal") {
        return Some(Cause::new(Class::CompilerCrash, Voice::Compiler, message));
    }
    let absent = message.strip_suffix(": No such file or directory").filter(|file| !is_source(file));
    let absent = absent.map(|file| linker::missing(message, file));
    link_failed(message, recent).or(absent).or_else(|| Some(compiler::classify(message)))
}

/// rustc gives the place on the next line; cargo and Clang's options have none.
fn unplaced_error(head: &str, message: &str) -> Cause {
    const FETCHING: [&str; 4] = ["failed to download", "failed to get", "no matching package", "failed to select a"];
    let cause = |class, voice| Cause::new(class, voice, message);
    if let Some(class) = system::shortage(message) {
        cause(class, Voice::Anyone)
    } else if message.starts_with("could not compile `") {
        cause(Class::Unknown, Voice::Compiler)
    } else if FETCHING.iter().any(|start| message.starts_with(start)) {
        Cause { external: quoted(message).map(Into::into), ..cause(Class::Unknown, Voice::Final) }
    } else if head != "error" || toolchain::refuses_option(message) {
        compiler::classify(message)
    } else {
        cause(Class::Unknown, Voice::Anyone)
    }
}
