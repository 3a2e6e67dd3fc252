//! The functions in ELF symbol tables.

use std::ops::Range;

use object::elf::STT_GNU_IFUNC;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use crate::elf_file::ElfFile;

pub(super) struct Symbol {
    pub start: u64,
    /// For a symbol without a size, the end of its section.
    pub end: u64,
    pub has_size: bool,
    pub is_indirect: bool,
    /// In `SymbolTable::names`.
    pub name: Range<usize>,
}

/// One symbol per start address, sorted.
pub(super) struct SymbolTable {
    sized: Vec<Symbol>,
    /// Assembly code often declares no size.
    sizeless: Vec<Symbol>,
    names: String,
}

impl SymbolTable {
    pub fn read<'a>(files: impl Iterator<Item = &'a ElfFile>) -> Self {
        let (mut symbols, names) = read_all(files);
        symbols.dedup_by_key(|symbol| symbol.start);
        let (sized, sizeless) = symbols.into_iter().partition(|symbol| symbol.has_size);
        Self { sized, sizeless, names }
    }

    /// The symbol that covers `address`. `function_start` asks the unwind tables.
    pub fn find(&self, address: u64, function_start: impl Fn(u64) -> Option<u64>) -> Option<&str> {
        let sized = last_at_or_before(&self.sized, address);
        let symbol = sized.filter(|symbol| address < symbol.end).or_else(|| {
            let symbol = last_at_or_before(&self.sizeless, address)?;
            let is_nearest = address < symbol.end && sized.is_none_or(|other| other.start < symbol.start);
            // It reaches no further than its unwind entry does, or the lack of one.
            (is_nearest && function_start(address) == function_start(symbol.start)).then_some(symbol)
        });
        symbol.map(|symbol| &self.names[symbol.name.clone()])
    }

    pub fn starting_at(&self, address: u64) -> Option<&str> {
        let symbol = last_at_or_before(&self.sized, address).filter(|symbol| symbol.start == address)?;
        Some(&self.names[symbol.name.clone()])
    }
}

/// The symbols by address, the preferred alias first, and the text that holds their names.
pub(super) fn read_all<'a>(files: impl Iterator<Item = &'a ElfFile>) -> (Vec<Symbol>, String) {
    let mut names = String::new();
    let mut ranked = Vec::new();
    for elf in files.map(ElfFile::parse) {
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let Some(section) = symbol.section_index().and_then(|index| elf.section_by_index(index).ok()) else {
                continue;
            };
            // In a debug file the code sections are empty, and so of another kind.
            let in_code = section.kind() == SectionKind::Text || section.name() == Ok(".text");
            let is_code = symbol.kind() == SymbolKind::Text || (symbol.kind() == SymbolKind::Unknown && in_code);
            // `$x` and `$d` mark code and data on Arm.
            let name = symbol.name().ok().filter(|name| is_code && !name.is_empty() && !name.starts_with('$'));
            let Some(name) = name.and_then(|versioned| versioned.split('@').next()) else { continue };
            let (start, has_size) = (symbol.address(), symbol.size() > 0);
            let (base, size) = if has_size { (start, symbol.size()) } else { (section.address(), section.size()) };
            // Of aliases, the public and plain one: `malloc`, not `__GI___libc_malloc`.
            let underscores = name.bytes().take_while(|&byte| byte == b'_').count();
            let rank = (start, !has_size, underscores, symbol.is_local(), symbol.is_weak(), name.len());
            names.push_str(name);
            let name = names.len() - name.len()..names.len();
            let is_indirect = symbol.elf_symbol().st_type() == STT_GNU_IFUNC;
            ranked.push((rank, Symbol { start, end: base.saturating_add(size), has_size, is_indirect, name }));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    (ranked.into_iter().map(|(_, symbol)| symbol).collect(), names)
}

fn last_at_or_before(symbols: &[Symbol], address: u64) -> Option<&Symbol> {
    symbols[..symbols.partition_point(|symbol| symbol.start <= address)].last()
}
