//! The executable mappings of one process.

use std::cell::OnceCell;
use std::rc::Rc;

use super::generated::Generated;
use super::library::Loaded;
use crate::elf_file::{DELETED_SUFFIX, VDSO_PATH};
use crate::procfs::{self, Region};

/// A mapped file, which is opened only when a frame lies in it.
pub(super) struct MappedFile {
    pub path: Box<[u8]>,
    pub inode: u64,
    pub loaded: OnceCell<Rc<Loaded>>,
}

#[derive(Clone)]
pub(super) struct Mapping {
    start: u64,
    end: u64,
    file_offset: u64,
    pub file: Option<Rc<MappedFile>>,
}

impl Mapping {
    pub fn file_offset_of(&self, address: u64) -> u64 {
        self.file_offset.wrapping_add(address - self.start)
    }

    fn is_same_file_as(&self, region: &Region<'_>) -> bool {
        let path = region.path.strip_suffix(DELETED_SUFFIX.as_bytes()).unwrap_or(region.path);
        (self.start, self.end, self.file_offset) == (region.start, region.end, region.file_offset)
            && self.file.as_ref().is_some_and(|file| file.inode == region.inode && file.path.starts_with(path))
    }
}

/// The kernel does not report unmapping, so a mapping stays until another takes its place.
#[derive(Clone, Default)]
pub(crate) struct AddressSpace {
    /// Sorted and disjoint.
    mappings: Vec<Mapping>,
    pub(super) generated: Generated,
}

impl AddressSpace {
    pub fn map(&mut self, region: &Region<'_>) {
        let &Region { start, end, file_offset, inode, path, .. } = region;
        if start >= end {
            return;
        }
        self.generated.forget(start..end);
        // A 32-bit process has another vDSO than ours.
        let is_file = (inode != 0 && path.starts_with(b"/")) || (path == VDSO_PATH.as_bytes() && start >> 32 != 0);
        let file = is_file.then(|| Rc::new(MappedFile { path: path.into(), inode, loaded: OnceCell::new() }));

        let first = self.mappings.partition_point(|old| old.end <= start);
        let covered = first..self.mappings.partition_point(|old| old.start < end);
        let old = &self.mappings[covered.clone()];
        let before = old.first().filter(|old| old.start < start).map(|old| Mapping { end: start, ..old.clone() });
        let after = old.last().filter(|old| old.end > end);
        let after = after.map(|old| Mapping { start: end, file_offset: old.file_offset_of(end), ..old.clone() });
        self.mappings
            .splice(covered, [before, Some(Mapping { start, end, file_offset, file }), after].into_iter().flatten());
    }

    /// Adds what /proc shows now for thread `tid`.
    pub fn read_from_proc(&mut self, tid: u32) {
        for region in procfs::regions(&procfs::read_maps(tid)).filter(|region| region.executable) {
            if !self.find(region.start).is_some_and(|known| known.is_same_file_as(&region)) {
                self.map(&region);
            }
        }
    }

    pub(super) fn find(&self, address: u64) -> Option<&Mapping> {
        let candidate = self.mappings.get(self.mappings.partition_point(|mapping| mapping.end <= address));
        candidate.filter(|mapping| mapping.start <= address)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_newest_mapping_of_an_address_wins(spans in prop::collection::vec((0..40_u64, 0..20_u64), 0..20)) {
            let mut space = AddressSpace::default();
            let mut expected = [None; 60];
            for (inode, (start, length)) in (1..).zip(spans) {
                let end = start + length;
                space.map(&Region { start, end, file_offset: 100, inode, executable: true, path: b"/file" });
                (start..end).for_each(|address| expected[address as usize] = Some((inode, 100 + address - start)));
            }
            for (address, expected) in (0..).zip(expected) {
                let found = space.find(address).map(|at| (at.file.as_ref().unwrap().inode, at.file_offset_of(address)));
                prop_assert_eq!(found, expected);
            }
        }
    }
}
