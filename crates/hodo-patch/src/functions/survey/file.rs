//! What a survey needs from an ELF file.

use std::ops::Range;

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{
    Architecture, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    elf,
};

use super::names::Import;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    X86_64,
    Aarch64,
}

/// Bytes, and the address that they are loaded at.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

impl<'a> Span<'a> {
    pub fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.bytes.len() as u64)
    }

    fn rest(&self, address: u64) -> Option<&'a [u8]> {
        self.bytes.get(address.checked_sub(self.address)? as usize..).filter(|rest| !rest.is_empty())
    }
}

pub struct File<'a> {
    pub machine: Machine,
    pub entry: u64,
    pub code: Vec<Span<'a>>,
    data: Vec<Span<'a>>,
    pub unwind_tables: Option<Span<'a>>,
    /// The procedure linkage tables.
    pub stubs: Vec<Span<'a>>,
    /// The words in which the loader puts the addresses of notable functions.
    pub imports: Vec<(u64, Import)>,
    pub exports: Vec<(u64, &'a str)>,
    /// The addresses of code that data holds.
    pub pointers: Vec<u64>,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, String> {
        let elf = ElfFile64::<LittleEndian>::parse(bytes).map_err(|_| "it is not a 64-bit ELF file")?;
        let machine = match elf.architecture() {
            Architecture::X86_64 => Machine::X86_64,
            Architecture::Aarch64 => Machine::Aarch64,
            _ => return Err("it is neither for x86-64 nor for aarch64".into()),
        };
        let segments = |executable| {
            let loaded = elf.elf_program_headers().iter().filter(|it| it.p_type(LittleEndian) == elf::PT_LOAD);
            (loaded.filter(|it| it.p_flags(LittleEndian).contains(elf::PF_X) == executable))
                .filter_map(|it| {
                    Some(Span { address: it.p_vaddr(LittleEndian), bytes: it.data(LittleEndian, bytes).ok()? })
                })
                .collect()
        };
        let section = |name| {
            elf.section_by_name(name).and_then(|it| Some(Span { address: it.address(), bytes: it.data().ok()? }))
        };
        let exports = elf.dynamic_symbols().filter(|symbol| symbol.is_definition());
        let mut file = Self {
            machine,
            entry: elf.entry(),
            code: segments(true),
            data: segments(false),
            unwind_tables: section(".eh_frame"),
            stubs: [".plt", ".plt.sec", ".plt.got"].into_iter().filter_map(section).collect(),
            imports: Vec::new(),
            exports: exports.filter_map(|symbol| Some((symbol.address(), symbol.name().ok()?))).collect(),
            pointers: Vec::new(),
        };
        let symbols = elf.dynamic_symbol_table();
        for (slot, relocation) in elf.dynamic_relocations().into_iter().flatten() {
            if let RelocationTarget::Symbol(index) = relocation.target() {
                let symbol = symbols.and_then(|table| table.symbol_by_index(index).ok()).filter(|it| it.is_undefined());
                file.imports.extend(symbol.and_then(|it| Import::named(it.name().ok()?)).map(|import| (slot, import)));
            } else {
                file.pointers.push(relocation.addend() as u64);
            }
        }
        // Here no relocation names the addresses: they lie in the data as they are.
        if elf.kind() == ObjectKind::Executable || section(".relr.dyn").is_some() {
            for span in [".rodata", ".data.rel.ro", ".data"].into_iter().filter_map(section) {
                let aligned = span.rest(span.address.wrapping_add(7) & !7).unwrap_or_default();
                let words = aligned.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
                file.pointers.extend(words.filter(|word| file.code.iter().any(|code| code.range().contains(word))));
            }
        }
        file.pointers.sort_unstable();
        Ok(file)
    }

    /// The machine code in this range, if all of it is that.
    pub fn code(&self, range: &Range<u64>) -> Option<&'a [u8]> {
        self.code.iter().find_map(|span| span.rest(range.start))?.get(..range.end.checked_sub(range.start)? as usize)
    }

    /// What is loaded from this address to the end of its segment.
    pub fn rest(&self, address: u64) -> &'a [u8] {
        self.data.iter().chain(&self.code).find_map(|span| span.rest(address)).unwrap_or_default()
    }

    /// All addresses that it is loaded at, apart from zeroed data.
    pub fn extent(&self) -> Range<u64> {
        let ranges = || self.data.iter().chain(&self.code).map(Span::range);
        ranges().map(|range| range.start).min().unwrap_or(0)..ranges().map(|range| range.end).max().unwrap_or(0)
    }
}
