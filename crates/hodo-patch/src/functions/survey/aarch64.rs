//! Reads aarch64 code, in which only what a compiler has prepared is hooked.

use std::ops::Range;

use super::file::File;
use super::names::Import;
use super::{Facts, Plan};
use crate::functions::{Method, Skip};

pub const JUMP: u64 = 4;
const NOP: u32 = 0xd503_201f;
const BTI_C: u32 = 0xd503_245f;

fn instructions(start: u64, code: &[u8]) -> impl Iterator<Item = (u64, u32)> {
    let words = code.as_chunks().0.iter().enumerate();
    words.map(move |(index, word)| (start.wrapping_add(4 * index as u64), u32::from_le_bytes(*word)))
}

/// The word that the first two instructions load, if they are `adrp` and `ldr` from that page.
fn loaded_word(&[(address, adrp), (_, ldr)]: &[(u64, u32); 2]) -> Option<u64> {
    let is_pair = adrp & 0x9f00_0000 == 0x9000_0000 && ldr & 0xffc0_0000 == 0xf940_0000 && adrp & 31 == ldr >> 5 & 31;
    let pages = i64::from((adrp << 8) as i32 >> 13) << 2 | i64::from(adrp >> 29 & 3);
    is_pair.then_some((address & !0xfff).wrapping_add_signed(pages << 12) | u64::from(ldr >> 10 & 0x1ff) << 3)
}

/// The stubs that jump through the words of `file.imports`, with or without a landing pad before them.
pub fn import_stubs(file: &File<'_>) -> Vec<(u64, Import)> {
    let code: Vec<_> = file.stubs.iter().flat_map(|span| instructions(span.address, span.bytes)).collect();
    let import = |pair| file.imports.iter().find(|import| Some(import.0) == loaded_word(pair));
    let stubs = code.array_windows().filter_map(|pair| Some((pair[0].0, import(pair)?.1)));
    stubs.flat_map(|(address, import)| [(address, import), (address.wrapping_sub(4), import)]).collect()
}

pub fn plan(start: u64, code: &[u8]) -> Result<Plan, Skip> {
    match instructions(start, code).take(2).find(|&(_, word)| word != BTI_C) {
        Some((site, NOP)) => Ok(Plan { method: Method::PatchableEntry, site, moved: NOP.to_le_bytes().into() }),
        _ => Err(Skip::NoPatchableEntry),
    }
}

pub fn scan(file: &File<'_>, range: &Range<u64>) -> Facts {
    // `__builtin_return_address` strips the pointer's signature with it, on every processor.
    const XPACLRI: u32 = 0xd503_20ff;
    const XPACI: u32 = 0xdac1_43e0;
    let mut facts = Facts::default();
    let code: Vec<_> = instructions(range.start, file.code(range).unwrap_or_default()).collect();
    for &(address, word) in &code {
        if word & 0x7c00_0000 == 0x1400_0000 {
            let (target, is_call) = (address.wrapping_add_signed(i64::from((word << 6) as i32 >> 4)), word >> 31 == 1);
            facts.note_import(&file.imports, target, is_call);
            facts.exits.extend((!is_call && !range.contains(&target)).then_some(target));
        } else if word == XPACLRI || word & !31 == XPACI {
            facts.object(Skip::ReadsReturnAddress);
        }
    }
    code.array_windows().filter_map(loaded_word).for_each(|word| facts.note_import(&file.imports, word, true));
    facts
}
