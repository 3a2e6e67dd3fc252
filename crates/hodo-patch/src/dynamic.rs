//! An object's dynamic section: its tables, names and relocations.

use std::ffi::CStr;

use crate::arch;
use crate::object::Object;

/// The tags of the entries that are read.
#[derive(Clone, Copy)]
pub enum Tag {
    Needed = 1,
    CallRelocationsSize = 2,
    Hash = 4,
    Strings = 5,
    Symbols = 6,
    Relocations = 7,
    RelocationsSize = 8,
    StringsSize = 10,
    Finaliser = 13,
    OwnName = 14,
    CallRelocations = 23,
    GnuHash = 0x6fff_fef5,
    SymbolVersions = 0x6fff_fff0,
    RelativeCount = 0x6fff_fff9,
    DefinedVersions = 0x6fff_fffc,
    NeededVersions = 0x6fff_fffe,
}

/// What a word is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Calls through the PLT. Until the first, it may point back into the object.
    Call,
    /// Taking the function's address, and calls without a PLT.
    Address,
    /// A variable that starts as the function's address.
    Variable,
}

/// A word that the loader fills with a symbol's address.
#[derive(Clone, Copy)]
pub struct Reference {
    pub address: usize,
    pub purpose: Use,
    pub symbol: usize,
}

/// Offset, symbol and type, addend.
type Relocation = [usize; 3];

pub struct Dynamic<'a> {
    pub object: &'a Object,
    entries: &'a [[usize; 2]],
    strings: &'a [u8],
    symbols: usize,
}

impl<'a> Dynamic<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let section = object.dynamic_section()?;
        let entries: &[[usize; 2]] = object.table(section.start, section.len() / size_of::<[usize; 2]>())?;
        let entries = entries.split(|&[tag, _]| tag == 0).next()?;
        let bare = Self { object, entries, strings: &[], symbols: 0 };
        let strings = object.table(bare.address(Tag::Strings)?, bare.value(Tag::StringsSize)?)?;
        Some(Self { strings, symbols: bare.address(Tag::Symbols)?, ..bare })
    }

    fn values(&self, tag: Tag) -> impl Iterator<Item = usize> {
        self.entries.iter().filter(move |entry| entry[0] == tag as usize).map(|entry| entry[1])
    }

    fn value(&self, tag: Tag) -> Option<usize> {
        self.values(tag).next()
    }

    /// The loader has added the base to some entries, and not to others.
    pub fn address(&self, tag: Tag) -> Option<usize> {
        let value = self.value(tag)?;
        Some(if self.object.contains(value) { value } else { self.object.base.wrapping_add(value) })
    }

    pub fn string(&self, offset: usize) -> Option<&'a [u8]> {
        Some(CStr::from_bytes_until_nul(self.strings.get(offset..)?).ok()?.to_bytes())
    }

    pub fn symbol(&self, index: usize) -> Option<libc::Elf64_Sym> {
        self.object.item(self.symbols, index)
    }

    pub fn symbol_name(&self, index: usize) -> Option<&'a [u8]> {
        self.string(self.symbol(index)?.st_name as usize)
    }

    /// The first byte of its name.
    pub fn symbol_initial(&self, index: usize) -> Option<u8> {
        self.strings.get(self.symbol(index)?.st_name as usize).copied()
    }

    /// The libraries that it was linked with.
    pub fn needed(&self) -> impl Iterator<Item = &'a [u8]> {
        self.values(Tag::Needed).filter_map(|offset| self.string(offset))
    }

    /// Whether another object means this one by that name.
    pub fn answers_to(&self, name: &[u8]) -> bool {
        let path = self.object.path();
        path == name
            || path.strip_suffix(name).is_some_and(|directory| directory.ends_with(b"/"))
            || self.value(Tag::OwnName).and_then(|offset| self.string(offset)) == Some(name)
    }

    pub fn references(&self) -> impl Iterator<Item = Reference> {
        let table = |start, size| -> Option<&[Relocation]> {
            self.object.table(self.address(start)?, self.value(size)? / size_of::<Relocation>())
        };
        let calls = table(Tag::CallRelocations, Tag::CallRelocationsSize).unwrap_or_default();
        let others = table(Tag::Relocations, Tag::RelocationsSize).unwrap_or_default();
        // The first, and by far the most, have no symbol.
        let others = others.iter().skip(self.value(Tag::RelativeCount).unwrap_or(0));
        calls.iter().chain(others).filter_map(|&[offset, info, addend]| {
            let purpose = match info as u32 {
                arch::JUMP_SLOT => Use::Call,
                arch::GLOB_DAT => Use::Address,
                arch::ABSOLUTE => Use::Variable,
                _ => return None,
            };
            (addend == 0).then_some(Reference {
                address: self.object.base.wrapping_add(offset),
                purpose,
                symbol: info >> 32,
            })
        })
    }
}
