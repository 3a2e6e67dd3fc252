//! Names the stubs through which a module calls other modules.

use std::ops::Range;

use foldhash::HashMap;
use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use super::table::SymbolTable;
use crate::arch;
use crate::elf_file::ElfFile;

/// Stubs are 8, 16, 24 or 32 bytes long, and start at multiples of this.
const STUB_ALIGNMENT: usize = 8;
const LONGEST_STUB: u64 = 32;

/// Each stub's addresses and the function that it leads to.
pub(super) struct Stubs(Vec<(Range<u64>, String)>);

impl Stubs {
    /// Decodes the stubs, since their order and size differ between linkers.
    pub fn read(file: &ElfFile, symbols: &SymbolTable) -> Self {
        let elf = file.parse();
        let slots: HashMap<_, _> = elf.dynamic_relocations().into_iter().flatten().collect();
        let target_of = |slot| {
            let relocation = slots.get(&slot)?;
            match relocation.target() {
                RelocationTarget::Symbol(index) => elf.dynamic_symbol_table()?.symbol_by_index(index).ok()?.name().ok(),
                // An indirect function: the addend is its resolver, which bears its name.
                _ => symbols.starting_at(relocation.addend() as u64),
            }
        };
        let mut stubs: Vec<(Range<u64>, String)> = Vec::new();
        for section in
            elf.sections().filter(|it| it.name().is_ok_and(|name| name.starts_with(".plt") || name == ".iplt"))
        {
            let code = section.data().unwrap_or_default();
            let section_end = section.address().saturating_add(code.len() as u64);
            for (start, offset) in (section.address()..section_end).zip(0..).step_by(STUB_ALIGNMENT) {
                let Some(slot) = arch::plt_slot(&code[offset..], start) else { continue };
                if let Some((previous, _)) = stubs.last_mut().filter(|(previous, _)| previous.contains(&start)) {
                    previous.end = start;
                }
                let end = section_end.min(start.saturating_add(LONGEST_STUB));
                stubs.extend(target_of(slot).map(|target| (start..end, target.to_owned())));
            }
        }
        stubs.sort_by_key(|(stub, _)| stub.start);
        Self(stubs)
    }

    pub fn target(&self, address: u64) -> Option<&str> {
        let (stub, target) = self.0.get(self.0.partition_point(|(stub, _)| stub.end <= address))?;
        stub.contains(&address).then_some(target)
    }
}
