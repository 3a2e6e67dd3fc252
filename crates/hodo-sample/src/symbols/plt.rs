//! Names the stubs through which a module calls other modules.

use std::ops::Range;

use foldhash::HashMap;
use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use super::table::SymbolTable;
use crate::arch;
use crate::elf_file::{ElfFile, STUB_SECTIONS};

/// Stubs are 8, 16, 24 or 32 bytes long, and start at multiples of this.
const STUB_ALIGNMENT: usize = 8;
const LONGEST_STUB: u64 = 32;

/// Each stub's addresses and the function that it leads to.
pub(super) struct Stubs(Vec<(Range<u64>, String)>);

impl Stubs {
    /// Decodes the stubs, since their order and size differ between linkers.
    pub fn read(file: &ElfFile, symbols: &SymbolTable) -> Self {
        let elf = file.parse();
        let mut by_slot: HashMap<_, _> = elf.sections().filter_map(decode).flatten().collect();
        let mut stubs = Vec::new();
        for (slot, relocation) in elf.dynamic_relocations().into_iter().flatten() {
            let Some(stub) = by_slot.remove(&slot) else { continue };
            let target = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    elf.dynamic_symbol_table().and_then(|table| table.symbol_by_index(index).ok()?.name().ok())
                }
                // An indirect function: the addend is its resolver, which bears its name.
                _ => symbols.starting_at(relocation.addend() as u64),
            };
            stubs.extend(target.map(|target| (stub, target.to_owned())));
        }
        stubs.sort_by_key(|(stub, _)| stub.start);
        Self(stubs)
    }

    pub fn target(&self, address: u64) -> Option<&str> {
        let (stub, target) = self.0.get(self.0.partition_point(|(stub, _)| stub.end <= address))?;
        stub.contains(&address).then_some(target)
    }
}

/// The GOT slot and the addresses of each stub, if the section holds stubs.
fn decode<'data>(section: impl ObjectSection<'data>) -> Option<Vec<(u64, Range<u64>)>> {
    section.name().ok().filter(|name| STUB_SECTIONS.contains(name))?;
    let code = section.data().ok()?;
    let section_end = section.address().checked_add(code.len() as u64)?;
    let mut stubs: Vec<(u64, Range<u64>)> = Vec::new();
    for (start, offset) in (section.address()..section_end).zip(0..).step_by(STUB_ALIGNMENT) {
        let Some(slot) = arch::plt_slot(&code[offset..], start) else { continue };
        if let Some((_, previous)) = stubs.last_mut() {
            previous.end = previous.end.min(start);
        }
        stubs.push((slot, start..section_end.min(start.saturating_add(LONGEST_STUB))));
    }
    Some(stubs)
}
