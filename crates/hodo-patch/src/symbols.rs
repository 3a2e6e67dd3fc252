//! Finds a function in one object as the loader does. `dlsym` and `dlvsym` have other rules for versions.

use std::iter::successors;

use crate::dynamic::{Dynamic, Tag};

const UNDEFINED: u16 = 0;
const INDIRECT_FUNCTION: u8 = 10;
/// No type, as in assembly; a function; an indirect one.
const CALLABLE: [u8; 3] = [0, 2, INDIRECT_FUNCTION];

/// Marks a version other than the default.
const HIDDEN: u16 = 0x8000;
const NO_VERSION: u16 = 1;
const OLDEST_VERSION: u16 = 2;

impl<'a> Dynamic<'a> {
    /// The address of the function that a reference to this name and version would get here.
    pub fn function(&self, name: &[u8], version: Option<&[u8]>) -> Option<usize> {
        let mut candidates = self.symbols_named(name);
        candidates.retain(|&index| self.symbol(index).is_some_and(|symbol| symbol.st_shndx != UNDEFINED));
        let find = |fits: &dyn Fn(usize) -> bool| candidates.iter().copied().find(|&index| fits(index));
        let index = match version {
            Some(_) => find(&|index| self.version_id(index) <= NO_VERSION || self.version(index) == version),
            // The caller was linked before the library had versions.
            None => find(&|index| self.version_id(index) & !HIDDEN <= OLDEST_VERSION)
                .or_else(|| find(&|index| self.version_id(index) & HIDDEN == 0)),
        };
        let symbol = self.symbol(index?)?;
        let address = self.object.base.wrapping_add(symbol.st_value as usize);
        if symbol.st_info & 0xf == INDIRECT_FUNCTION { self.object.choose_variant(address) } else { Some(address) }
    }

    /// Whether the address is the stub that a program without PIE lets stand for a library's function everywhere.
    pub fn is_canonical_stub(&self, name: &[u8], address: usize) -> bool {
        let mut symbols = self.symbols_named(name).into_iter().filter_map(|index| self.symbol(index));
        symbols.any(|it| it.st_shndx == UNDEFINED && self.object.base.wrapping_add(it.st_value as usize) == address)
    }

    pub fn may_be_function(&self, index: usize) -> bool {
        self.symbol(index).is_some_and(|symbol| CALLABLE.contains(&(symbol.st_info & 0xf)))
    }

    fn symbols_named(&self, name: &[u8]) -> Vec<usize> {
        let mut chain = self.gnu_chain(name).or_else(|| self.classic_chain(name)).unwrap_or_default();
        chain.retain(|&index| self.symbol_name(index) == Some(name) && self.may_be_function(index));
        chain
    }

    fn gnu_chain(&self, name: &[u8]) -> Option<Vec<usize>> {
        let table = self.address(Tag::GnuHash)?;
        let [bucket_count, first_symbol, filter_words] = self.object.item::<[u32; 3]>(table, 0)?.map(|it| it as usize);
        let buckets = table + 16 + filter_words * size_of::<usize>();
        let hash = name.iter().fold(5381_u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
        let start = self.object.item::<u32>(buckets, (hash as usize).checked_rem(bucket_count)?)? as usize;
        // The symbols' hashes follow the buckets. An odd one ends its chain.
        let next = |&index: &usize| {
            let hash = self.object.item::<u32>(buckets, bucket_count + index.checked_sub(first_symbol)?)?;
            (hash & 1 == 0).then_some(index + 1)
        };
        Some(successors((start != 0).then_some(start), next).collect())
    }

    fn classic_chain(&self, name: &[u8]) -> Option<Vec<usize>> {
        let table = self.address(Tag::Hash)?;
        let [bucket_count, symbol_count] = self.object.item::<[u32; 2]>(table, 0)?.map(|it| it as usize);
        let hash = name.iter().fold(0_u32, |hash, &byte| {
            let hash = (hash << 4).wrapping_add(byte.into());
            (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
        });
        let link = |at: usize| self.object.item::<u32>(table, 2 + at).filter(|&index| index != 0).map(|it| it as usize);
        let start = link((hash as usize).checked_rem(bucket_count)?);
        Some(successors(start, |&index| link(bucket_count + index)).take(symbol_count).collect())
    }

    fn version_id(&self, symbol: usize) -> u16 {
        self.address(Tag::SymbolVersions).and_then(|table| self.object.item(table, symbol)).unwrap_or(NO_VERSION)
    }

    /// The version that a symbol is defined with, or asks for.
    pub fn version(&self, symbol: usize) -> Option<&'a [u8]> {
        let id = Some(self.version_id(symbol) & !HIDDEN).filter(|&id| id > NO_VERSION)?;
        let word = |record: usize, offset: usize| self.object.item::<u32>(record + offset, 0).map(|it| it as usize);
        let has_id = |record: usize, offset: usize| self.object.item(record + offset, 0) == Some(id);
        // Records are linked by their distances.
        let follow =
            move |record: usize, offset: usize| word(record, offset).filter(|&it| it != 0).map(|it| record + it);
        let list = move |first, offset: usize| successors(first, move |&record| follow(record, offset));

        // Elf64_Verdef has its id at 4, its Elf64_Verdaux at 12, and the next at 16.
        let defined = list(self.address(Tag::DefinedVersions), 16).find(|&record| has_id(record, 4));
        // Elf64_Verneed has its first Elf64_Vernaux at 8, which has its id at 6 and its name at 8. Both go on at 12.
        let mut needed = list(self.address(Tag::NeededVersions), 12).flat_map(|library| list(follow(library, 8), 12));
        self.string(match defined {
            Some(record) => word(follow(record, 12)?, 0)?,
            None => word(needed.find(|&record| has_id(record, 6))?, 8)?,
        })
    }
}
