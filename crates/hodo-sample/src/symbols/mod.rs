//! Names for addresses: functions, and with DWARF also inlined calls, files and lines.

#[cfg(feature = "dwarf")]
mod dwarf;
mod functions;
mod plt;
mod table;

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};

pub use hodo_demangle::demangle;

pub use self::functions::{FunctionSymbol, Functions};
use self::table::SymbolTable;
use crate::Module;
use crate::code::Image;
use crate::elf_file::{DELETED_SUFFIX, ElfFile, SYSTEM_DEBUG_DIRECTORY, hex};

/// A function, and the place in it that is executing or making a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Demangled, without parameters. A function without a symbol is named by its start, like `libx.so+0x1230`.
    pub function: String,
    /// The source file, where DWARF has it.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
}

/// Why a module's names cannot be had.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is missing, closed to us or no ELF file.
    #[error("cannot read {path}: {cause}")]
    Unreadable {
        /// The module's path.
        path: String,
        /// What went wrong.
        cause: io::Error,
    },
    /// Another file has taken the module's place.
    #[error("{path} has changed since it ran: its build id is {}, and was {}", describe(found), describe(expected))]
    Changed {
        /// The module's path.
        path: String,
        /// The build id of the file that ran.
        expected: Vec<u8>,
        /// The build id of the file that is there now.
        found: Vec<u8>,
    },
}

fn describe(build_id: &[u8]) -> String {
    if build_id.is_empty() { "none".to_owned() } else { hex(build_id) }
}

fn file_name(module: &Module) -> String {
    module.path.trim_end_matches(DELETED_SUFFIX).rsplit('/').next().unwrap_or_default().to_owned()
}

/// Where names come from.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to read DWARF, for inlined calls, files and lines. Has no effect without the `dwarf` feature.
    pub dwarf: bool,
    /// Where to look for separate debug files; by default `/usr/lib/debug`.
    pub debug_directories: Vec<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self { dwarf: true, debug_directories: vec![SYSTEM_DEBUG_DIRECTORY.into()] }
    }
}

/// Names the addresses of one module.
///
/// Opening is the slow part where DWARF is compressed. It may happen on another thread, while the program still runs.
pub struct Symbolizer {
    /// The last part of the module's path.
    file_name: String,
    file: ElfFile,
    symbols: SymbolTable,
    stubs: OnceCell<plt::Stubs>,
    unwind_tables: OnceCell<Option<Image>>,
    #[cfg(feature = "dwarf")]
    dwarf: Option<dwarf::DebugInfo>,
}

const _: () = {
    const fn can_change_threads<T: Send>() {}
    can_change_threads::<Symbolizer>();
};

impl Symbolizer {
    /// Opens a module with all the debug information that this machine has for it.
    pub fn open(module: &Module) -> Result<Self, Error> {
        Self::open_with(module, &Options::default())
    }

    /// Opens a module cheaply: function names only.
    pub fn open_symbols_only(module: &Module) -> Result<Self, Error> {
        Self::open_with(module, &Options { dwarf: false, ..Options::default() })
    }

    /// [`Self::open_symbols_only`] for whatever file has this path now.
    pub fn open_symbols_at(path: &str) -> Result<Self, Error> {
        let file =
            ElfFile::open(Path::new(path)).map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })?;
        // Samples name a function without a symbol by the file itself, not by the link that it was loaded through.
        let real = std::fs::canonicalize(path).ok().and_then(|real| real.into_os_string().into_string().ok());
        Self::open_symbols_only(&Module { path: real.unwrap_or_else(|| path.into()), build_id: file.build_id })
    }

    /// Opens a module whose file can be reached only by another path.
    pub fn open_through(module: &Module, path: String) -> Result<Self, Error> {
        let file_name = file_name(module);
        Ok(Self { file_name, ..Self::open(&Module { path, build_id: module.build_id.clone() })? })
    }

    /// Opens a module. If its file is gone or has changed, a debug file with the right build id will do.
    pub fn open_with(module: &Module, options: &Options) -> Result<Self, Error> {
        let directories = &options.debug_directories;
        let file = open_unchanged(module)
            .or_else(|error| ElfFile::find_by_build_id(&module.build_id, directories).ok_or(error))?;
        let debug_file = file.find_debug_file(directories);
        #[cfg(feature = "dwarf")]
        let dwarf = debug_file
            .iter()
            .chain([&file])
            .filter(|_| options.dwarf)
            .find_map(|file| dwarf::DebugInfo::read(file, directories));
        Ok(Self {
            file_name: file_name(module),
            symbols: SymbolTable::read(debug_file.iter().chain([&file])),
            stubs: OnceCell::new(),
            unwind_tables: OnceCell::new(),
            #[cfg(feature = "dwarf")]
            dwarf,
            file,
        })
    }

    /// The calls that are active at a [`Frame`](crate::Frame)'s address: the innermost inlined function first, the
    /// physical function last. Never empty.
    pub fn resolve(&self, address: u64) -> Vec<Location> {
        let symbol = self.symbols.find(address, |address| self.function_start(address));
        #[cfg(feature = "dwarf")]
        let mut locations = self.dwarf.as_ref().map(|dwarf| dwarf.locations(address, symbol)).unwrap_or_default();
        #[cfg(not(feature = "dwarf"))]
        let mut locations = Vec::new();
        if locations.is_empty() {
            locations.push(Location { function: String::new(), file: None, line: None });
        }
        if let Some(physical) = locations.last_mut().filter(|physical| physical.function.is_empty()) {
            physical.function = symbol
                .map(demangle)
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| self.name_without_symbol(address));
        }
        locations
    }

    fn name_without_symbol(&self, address: u64) -> String {
        match self.stubs.get_or_init(|| plt::Stubs::read(&self.file, &self.symbols)).target(address) {
            Some(target) => format!("{}@plt", demangle(target)),
            None => format!("{}+{:#x}", self.file_name, self.function_start(address).unwrap_or(address)),
        }
    }

    fn function_start(&self, address: u64) -> Option<u64> {
        let read = || Image::read(&self.file.path.to_string_lossy(), &*self.file.bytes);
        self.unwind_tables.get_or_init(read).as_ref()?.function_start(address)
    }
}

fn open_unchanged(module: &Module) -> Result<ElfFile, Error> {
    // A deleted file may have been put back, but only a build id can show that it is the same.
    let path = if module.build_id.is_empty() { &module.path } else { module.path.trim_end_matches(DELETED_SUFFIX) };
    let file = ElfFile::open(Path::new(path)).map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })?;
    if file.build_id != module.build_id {
        return Err(Error::Changed { path: path.to_owned(), expected: module.build_id.clone(), found: file.build_id });
    }
    Ok(file)
}
