//! A message that may be why a step failed.

use std::collections::VecDeque;

use serde::{Serialize, Serializer};

use super::place::Place;

/// Of a log's lines, a diagnosis shows this many, of this many bytes each.
pub const SHOWN_LINES: usize = 12;
const SHOWN_BYTES: usize = 400;

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    None,
    Unknown,
    Oom,
    DiskFull,
    MissingHeader,
    MissingLibrary,
    MissingFile,
    MissingTool,
    UndefinedReference,
    TemplateError,
    CxxStandard,
    CompileError,
    CompilerCrash,
    LinkError,
    ExternalDependency,
    ConfigureError,
    NotConfigured,
    MissingBuildFile,
    UnknownTarget,
    InstallPermission,
    InstallError,
    TestFailure,
    Interrupted,
}

impl Class {
    /// Its name for scripts, and for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::None => ("none", "No failure"),
            Self::Unknown => ("unknown", "Unknown failure"),
            Self::Oom => ("oom", "Out of memory"),
            Self::DiskFull => ("disk-full", "Disk full"),
            Self::MissingHeader => ("missing-header", "Missing header or module"),
            Self::MissingLibrary => ("missing-library", "Missing library"),
            Self::MissingFile => ("missing-file", "Missing file"),
            Self::MissingTool => ("missing-tool", "Missing program"),
            Self::UndefinedReference => ("undefined-reference", "Undefined reference"),
            Self::TemplateError => ("template-error", "Template error"),
            Self::CxxStandard => ("cxx-standard", "Wrong C++ standard"),
            Self::CompileError => ("compile-error", "Compile error"),
            Self::CompilerCrash => ("compiler-crash", "The compiler crashed"),
            Self::LinkError => ("link-error", "Link error"),
            Self::ExternalDependency => ("external-dependency", "Failure in an external dependency"),
            Self::ConfigureError => ("configure-error", "CMake could not configure"),
            Self::NotConfigured => ("not-configured", "The build directory is not configured"),
            Self::MissingBuildFile => ("missing-build-file", "No build.ninja or Makefile"),
            Self::UnknownTarget => ("unknown-target", "Unknown target"),
            Self::InstallPermission => ("install-permission", "No permission to install"),
            Self::InstallError => ("install-error", "The installation failed"),
            Self::TestFailure => ("test-failure", "Tests failed"),
            Self::Interrupted => ("interrupted", "Interrupted"),
        }
    }

    /// Whether the machine ran short. Other messages of the same step only follow from that.
    pub fn is_shortage(self) -> bool {
        matches!(self, Self::Oom | Self::DiskFull)
    }
}

impl Serialize for Class {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.names().0)
    }
}

/// Who wrote a message, which says what else must hold for it to be the cause.
#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    /// Any program. It may well go on and succeed.
    Anyone,
    Compiler,
    Linker,
    /// CMake, whose indented lines continue the message.
    CMake,
    /// A tool that is giving up.
    Final,
}

#[derive(Clone)]
pub struct Cause {
    pub class: Class,
    pub voice: Voice,
    pub message: String,
    /// The header, symbol, library, target or standard that the message is about.
    pub subject: Option<String>,
    pub place: Option<Place>,
    /// Whether `place` is in the user's code and no later note can better it.
    pub placed: bool,
    /// The source that was being compiled.
    pub unit: Option<String>,
    pub target: Option<String>,
    /// The external project in whose output it stands.
    pub external: Option<String>,
    /// The number of its line in the log.
    pub at: u64,
    /// Whether the build has finished a target since.
    pub passed: bool,
    pub lines: Vec<String>,
}

impl Cause {
    pub fn new(class: Class, voice: Voice, message: &str) -> Self {
        Self {
            class,
            voice,
            message: clip(message).into(),
            subject: None,
            place: None,
            placed: false,
            unit: None,
            target: None,
            external: None,
            at: 0,
            passed: false,
            lines: Vec::new(),
        }
    }

    pub fn about(self, subject: Option<&str>) -> Self {
        Self { subject: subject.map(|subject| clip(subject).into()), ..self }
    }

    pub fn is_fatal(&self) -> bool {
        matches!(self.voice, Voice::CMake | Voice::Final)
    }

    pub fn show(&mut self, line: &str) {
        if self.lines.len() < SHOWN_LINES {
            self.lines.push(clip(line).into());
        }
    }
}

pub fn clip(line: &str) -> &str {
    &line[..line.floor_char_boundary(SHOWN_BYTES)]
}

/// The last lines of a log.
#[derive(Default)]
pub struct Recent(VecDeque<String>);

impl Recent {
    pub fn push(&mut self, line: &str) {
        let mut slot = if self.0.len() == SHOWN_LINES { self.0.pop_front().unwrap_or_default() } else { String::new() };
        clip(line).clone_into(&mut slot);
        self.0.push_back(slot);
    }

    pub fn last(&self, count: usize) -> Vec<String> {
        self.0.iter().skip(self.0.len().saturating_sub(count)).cloned().collect()
    }
}
