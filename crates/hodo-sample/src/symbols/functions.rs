//! Every function of a file, for those who choose among them.

use std::io;
use std::path::Path;

use object::Object;

use super::Options;
use super::table::{self, Symbol};
use crate::elf_file::ElfFile;

/// One name of a function.
#[derive(Clone, Copy, Debug)]
pub struct FunctionSymbol<'a> {
    /// The linker's name, without a version.
    pub name: &'a str,
    /// Where the file puts it.
    pub address: u64,
    /// Zero if it is unknown.
    pub size: u64,
    /// Whether the code there only returns the address of the real function.
    pub is_indirect: bool,
}

/// The symbols of a file and of its separate debug file.
pub struct Functions {
    file: ElfFile,
    symbols: Vec<Symbol>,
    names: String,
    is_stripped: bool,
}

impl Functions {
    /// Reads the file's symbol tables.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = ElfFile::open(&path.canonicalize().unwrap_or_else(|_| path.into()))?;
        let debug_file = file.find_debug_file(&Options::default().debug_directories);
        let files = || debug_file.iter().chain([&file]);
        let is_stripped = files().all(|file| file.parse().symbols().next().is_none());
        let (mut symbols, names) = table::read_all(files());
        symbols.dedup_by(|a, b| a.start == b.start && names[a.name.clone()] == names[b.name.clone()]);
        Ok(Self { file, symbols, names, is_stripped })
    }

    /// In the order of addresses. Of aliases, the first is the one that names samples.
    pub fn iter(&self) -> impl Iterator<Item = FunctionSymbol<'_>> {
        self.symbols.iter().map(|symbol| FunctionSymbol {
            name: &self.names[symbol.name.clone()],
            address: symbol.start,
            size: if symbol.has_size { symbol.end - symbol.start } else { 0 },
            is_indirect: symbol.is_indirect,
        })
    }

    /// Whether only exported functions have symbols.
    pub fn is_stripped(&self) -> bool {
        self.is_stripped
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.file.bytes
    }

    /// Empty if the file has none.
    pub fn build_id(&self) -> &[u8] {
        &self.file.build_id
    }
}
