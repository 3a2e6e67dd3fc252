//! Why something cannot be counted, and what to do about it.

use std::fmt;

/// A result whose failure says why.
pub type Result<T> = std::result::Result<T, Error>;

/// Why something cannot be counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The class of the cause.
    pub kind: ErrorKind,
    /// One clause, such as "this virtual machine has no hardware counters".
    pub cause: String,
    /// One clause that tells the user what to do, if anything helps.
    pub cure: Option<String>,
}

/// See [`Error::kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No event has this name.
    Unknown,
    /// The machine lacks the hardware, the driver or the library.
    Absent,
    /// The user lacks the rights.
    Forbidden,
    /// The events do not fit on the counters together.
    Conflict,
    /// The events would take several runs of the same work.
    SeveralPasses,
    /// The component cannot count in the way that was asked for.
    Unsupported,
    /// The system failed, or its answer made no sense.
    System,
}

impl Error {
    /// An error with no cure.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), cure: None }
    }

    /// Puts what was tried with an event in front, unless the cause is its name.
    pub(crate) fn about(self, attempt: &str, event: &str) -> Self {
        match self.kind {
            ErrorKind::Unknown => self,
            _ => Self { cause: format!("{attempt} {}: {}", hodo_text::printable(event), self.cause), ..self },
        }
    }

    /// The same error with a cure.
    pub fn cured_by(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.cause)?;
        self.cure.iter().try_for_each(|cure| write!(out, "; {cure}"))
    }
}

impl std::error::Error for Error {}
