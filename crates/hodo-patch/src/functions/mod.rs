//! Hooking the entry and the return of single functions.
//!
//! A [`Survey`] reads a file and says what can be done. It touches no process, and reads files of any architecture.
//! [`live`] does it, in the calling process.

pub mod live;
mod relocate;
mod skip;
mod survey;

pub use skip::Skip;
pub use survey::Survey;

/// A function as a symbol table gives it.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// Its address in the file.
    pub address: u64,
    /// In bytes.
    pub size: u64,
    /// Its name as the linker knows it, not demangled.
    pub symbol: &'a str,
}

/// How a function's calls are noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Its first instructions make way for a jump.
    Prologue,
    /// The jump takes the place that `-fpatchable-function-entry` left.
    PatchableEntry,
    /// It makes the calls that `-finstrument-functions` adds.
    CompiledHooks,
}
