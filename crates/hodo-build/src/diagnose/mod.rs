//! Reads a build's log, and names the first cause of its failure.

mod advice;
mod cause;
mod cmake;
mod compiler;
pub mod ctest;
mod lines;
mod linker;
mod messages;
mod place;
mod scanner;
mod standard;
mod system;
mod toolchain;
pub mod tools;

use std::fmt;
use std::io::{self, Read};

use hodo_text::{printable, shorten};
use serde::Serialize;

pub use self::cause::Class;
use self::cause::{Cause, Voice};
pub use self::lines::Lines;
pub use self::place::{source_of, target_of};
pub use self::scanner::Scanner;
use crate::text::Fields;

/// These start the lines in hodo's own log after which earlier failures no longer count.
pub const RESUMING: &str = "hodo: out of memory; resuming";
pub const REGENERATING: &str = "hodo: a build file is missing; configuring again";

/// All that a log has told.
pub struct Findings {
    first: Option<Cause>,
    is_a_build: bool,
    last_lines: Vec<String>,
    pub warnings: u64,
    /// Names, and what happened to each.
    pub failed_tests: Vec<(String, String)>,
}

impl Findings {
    /// `failed` is whether the command is known to have failed.
    pub fn diagnosis(&self, failed: bool) -> Diagnosis {
        let unknown =
            |message| Cause { lines: self.last_lines.clone(), ..Cause::new(Class::Unknown, Voice::Final, message) };
        Diagnosis::of(match &self.first {
            Some(cause) => cause.clone(),
            None if failed => unknown("the command failed without a message that hodo knows"),
            None if self.is_a_build => Cause::new(Class::None, Voice::Final, ""),
            None => unknown("no line comes from a build tool that hodo knows"),
        })
    }
}

/// The first cause of a failure, and what to do about it.
#[derive(Clone, Serialize)]
pub struct Diagnosis {
    pub class: Class,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub target: Option<String>,
    pub fix: String,
    pub message: String,
    /// The relevant lines of the log.
    pub lines: Vec<String>,
}

impl Diagnosis {
    /// For a failure that hodo has found itself. `subject` is what the advice for the class is about.
    pub fn new(class: Class, message: &str, target: Option<&str>, subject: Option<&str>) -> Self {
        Self::of(Cause { target: target.map(Into::into), ..Cause::new(class, Voice::Final, message).about(subject) })
    }

    fn of(mut cause: Cause) -> Self {
        let mut fix = advice::fix(&cause);
        if cause.class.is_shortage() {
            // The line at which the machine ran out means nothing.
            cause.place = cause.unit.as_deref().map(place::Place::file).or(cause.place);
            cause.place.iter_mut().for_each(|place| place.line = None);
        } else if let Some(name) = cause.external.take().filter(|_| cause.class != Class::Interrupted) {
            let inner = std::mem::replace(&mut cause.class, Class::ExternalDependency);
            let inner = if matches!(inner, Class::Unknown | Class::ConfigureError) {
                advice::fix(&cause)
            } else {
                format!("{fix} Or use a version of it that suits this system, or an installed copy.")
            };
            fix = format!("The failure is in the dependency `{name}`, not in the project's own code. {inner}");
            cause.target = Some(name);
        }
        let (file, line) = cause.place.map_or((None, None), |place| (Some(place.file), place.line));
        Self { class: cause.class, file, line, target: cause.target, fix, message: cause.message, lines: cause.lines }
    }

    /// Reads a saved log to its end.
    pub fn of_log(mut log: impl Read) -> io::Result<Self> {
        const NOT_TEXT: [(&[u8], &str); 6] = [
            (b"\x1f\x8b\x08", "compressed; pipe it through zcat"),
            (b"\xfd7zXZ", "compressed; pipe it through xzcat"),
            (b"\x28\xb5\x2f\xfd", "compressed; pipe it through zstdcat"),
            (b"PK\x03\x04", "a zip archive; pipe it through unzip -p"),
            (b"\xff\xfe", "UTF-16; pipe it through iconv -f UTF-16"),
            (b"\xfe\xff", "UTF-16; pipe it through iconv -f UTF-16"),
        ];
        let (mut lines, mut scanner) = (Lines::default(), Scanner::new(None));
        let mut piece = Vec::with_capacity(128 << 10);
        for index in 0_u64.. {
            piece.clear();
            if log.by_ref().take(128 << 10).read_to_end(&mut piece)? == 0 {
                break;
            }
            // Stray bytes at the start of a plain log may look like a mark; only the real thing has zeros.
            if let Some((_, what)) = NOT_TEXT.iter().find(|(mark, _)| index == 0 && piece.starts_with(mark))
                && piece.iter().take(32).filter(|&&byte| byte == 0).count()
                    >= if what.starts_with("UTF") { 8 } else { 0 }
            {
                return Err(io::Error::other(format!("it is {what} into `hodo build --explain -`")));
            }
            lines.feed(&piece, |line| scanner.read(line));
        }
        lines.finish(|line| scanner.read(line));
        Ok(scanner.finish().diagnosis(false))
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.class == Class::None {
            return writeln!(out, "{}", self.fix);
        }
        let (name, title) = self.class.names();
        writeln!(out, "{title} [{name}]")?;
        let mut fields = Fields::default();
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        fields.add_all("Where", self.file.iter().map(|file| format!("{file}{line}")));
        fields.add_all("Target", &self.target);
        fields.add_prose("Cause", &self.message);
        fields.add_prose("Fix", &self.fix);
        write!(out, "{fields}")?;
        if !self.lines.is_empty() {
            writeln!(out, "\nFrom the log:")?;
        }
        self.lines
            .iter()
            .try_for_each(|line| writeln!(out, "  {}", shorten(&printable(&line.replace('\t', "    ")), 240)))
    }
}
