//! Hooking the entry and the return of single functions.
//!
//! A [`Survey`] reads a file and says what can be done. It touches no process, and reads files of any architecture.

mod skip;

pub use skip::Skip;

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

/// What can be done with each function of a program or library.
pub struct Survey {
    /// Sorted by address.
    verdicts: Vec<(u64, Result<Method, Skip>)>,
}

impl Survey {
    /// Reads the bytes of an ELF file. `functions` are all that are known, in any order, not only those to hook.
    pub fn new(file: &[u8], functions: &[Function<'_>]) -> Result<Self, String> {
        if !file.starts_with(b"\x7fELF") {
            return Err("it is not an ELF file".into());
        }
        let verdict = |function: &Function<'_>| match function.size {
            _ if function.symbol.contains(".cold") => Err(Skip::Fragment),
            ..5 => Err(Skip::TooShort),
            _ => Ok(Method::Prologue),
        };
        let mut verdicts: Vec<_> = functions.iter().map(|function| (function.address, verdict(function))).collect();
        verdicts.sort_by_key(|verdict| verdict.0);
        Ok(Self { verdicts })
    }

    /// How the function at this address in the file can be hooked.
    pub fn method(&self, address: u64) -> Result<Method, Skip> {
        let index = self.verdicts.binary_search_by_key(&address, |verdict| verdict.0).map_err(|_| Skip::Unknown)?;
        self.verdicts[index].1
    }
}
