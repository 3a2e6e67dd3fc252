//! The headers of an ELF file, as lists that can be changed.

use std::ops::Range;

use object::elf::*;
use object::pod::{self, Pod};
use object::{LittleEndian as LE, U32, U64};

use super::Refusal;

type Segment = ProgramHeader64<LE>;
type Section = SectionHeader64<LE>;

const MACHINE: Machine = if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 };
/// Only headers and the dynamic section point to these, so they can move.
const TABLES: [SectionType; 10] = [
    SHT_NOTE,
    SHT_HASH,
    SHT_GNU_HASH,
    SHT_DYNSYM,
    SHT_STRTAB,
    SHT_GNU_VERSYM,
    SHT_GNU_VERDEF,
    SHT_GNU_VERNEED,
    SHT_RELA,
    SHT_RELR,
];

/// A range of the file, and where it is loaded.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub address: u64,
    pub size: u64,
}

impl Place {
    pub fn of_segment(segment: &Segment) -> Self {
        Self { offset: segment.p_offset.get(LE), address: segment.p_vaddr.get(LE), size: segment.p_filesz.get(LE) }
    }

    fn of_section(section: &Section) -> Self {
        let size = if section.sh_type.get(LE) == SHT_NOBITS { 0 } else { section.sh_size.get(LE) };
        Self { offset: section.sh_offset.get(LE), address: section.sh_addr.get(LE), size }
    }

    fn end(self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    fn overlaps(self, offsets: &Range<u64>) -> bool {
        self.offset.max(offsets.start) < self.end().min(offsets.end)
    }

    /// The `size` bytes that are `distance` into it.
    fn part(self, distance: u64, size: u64) -> Self {
        Self { offset: self.offset.wrapping_add(distance), address: self.address.wrapping_add(distance), size }
    }

    /// How far into it the address is, if it is in it.
    pub fn distance_to(self, address: u64) -> Option<u64> {
        address.checked_sub(self.address).filter(|&distance| distance < self.size)
    }

    pub fn describe_in_section(self, section: &mut Section) {
        [section.sh_offset, section.sh_addr, section.sh_size] =
            [self.offset, self.address, self.size].map(|value| U64::new(LE, value));
    }

    pub fn describe_in_segment(self, segment: &mut Segment) {
        *segment = self.segment(segment.p_type.get(LE), segment.p_flags.get(LE), segment.p_align.get(LE));
    }

    pub fn segment(self, kind: ProgramType, flags: ProgramFlags, alignment: u64) -> Segment {
        let [p_offset, p_vaddr, p_filesz, p_align] =
            [self.offset, self.address, self.size, alignment].map(|value| U64::new(LE, value));
        let (p_type, p_flags) = (U32::new(LE, kind), U32::new(LE, flags));
        Segment { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz, p_memsz: p_filesz, p_align }
    }
}

pub struct File<'a> {
    pub bytes: &'a [u8],
    header: FileHeader64<LE>,
    pub segments: Vec<Segment>,
    pub sections: Vec<Section>,
}

fn table<T: Pod>(bytes: &[u8], offset: u64, count: u16) -> Result<Vec<T>, Refusal> {
    let rest = bytes.get(offset as usize..).ok_or(Refusal::Damaged)?;
    Ok(pod::slice_from_bytes::<T>(rest, count.into()).map_err(|()| Refusal::Damaged)?.0.to_vec())
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        match bytes {
            [b'#', b'!', ..] => return Err(Refusal::Script),
            [0x7f, b'E', b'L', b'F', 2, 1, ..] => {}
            [0x7f, b'E', b'L', b'F', _, _, ..] => return Err(Refusal::Foreign),
            _ => return Err(Refusal::NoBinary),
        }
        let header: FileHeader64<LE> = table(bytes, 0, 1)?[0];
        if ![ET_EXEC, ET_DYN].contains(&header.e_type.get(LE)) {
            return Err(Refusal::NoBinary);
        } else if header.e_machine.get(LE) != MACHINE {
            return Err(Refusal::Foreign);
        }
        let segments = table(bytes, header.e_phoff.get(LE), header.e_phnum.get(LE))?;
        let sections = table(bytes, header.e_shoff.get(LE), header.e_shnum.get(LE))?;
        let file = Self { bytes, header, segments, sections };
        if file.sections.is_empty() { Err(Refusal::Sectionless) } else { Ok(file) }
    }

    pub fn segment(&self, kind: ProgramType) -> Option<Place> {
        self.segments.iter().find(|segment| segment.p_type.get(LE) == kind).map(Place::of_segment)
    }

    pub fn loads(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(|segment| segment.p_type.get(LE) == PT_LOAD)
    }

    /// The place of these loaded bytes.
    pub fn at(&self, address: u64, size: u64) -> Option<Place> {
        self.loads().map(Place::of_segment).find_map(|load| Some(load.part(load.distance_to(address)?, size)))
    }

    pub fn content(&self, place: Place) -> Result<&'a [u8], Refusal> {
        self.bytes.get(place.offset as usize..place.end() as usize).ok_or(Refusal::Damaged)
    }

    fn headers_end(&self, count: usize) -> u64 {
        self.header.e_phoff.get(LE) + (count * size_of::<Segment>()) as u64
    }

    /// The whole sections and segments that `more` program headers would overwrite.
    pub fn in_the_way_of_headers(&self, more: usize) -> Result<Place, Refusal> {
        let start = self.headers_end(self.segments.len());
        let needed = start..self.headers_end(self.segments.len() + more);
        let loads = || self.loads().map(Place::of_segment);
        let home = loads().find(|load| load.offset <= start && needed.end <= load.end()).ok_or(Refusal::Crowded)?;
        let notes = self.segments.iter().filter(|segment| segment.p_type.get(LE) != PT_LOAD).map(Place::of_segment);
        let places: Vec<_> = self.sections.iter().map(Place::of_section).chain(notes).collect();
        let widened = |&end: &u64| {
            places
                .iter()
                .filter(|place| place.overlaps(&(start..end)))
                .map(|place| place.end())
                .max()
                .filter(|&it| it > end)
        };
        let range = start..std::iter::successors(Some(needed.end), widened).last().unwrap_or(needed.end);

        let interpreter = self.segment(PT_INTERP).map(|place| place.offset);
        let is_fixed = |section: &Section| {
            let place = Place::of_section(section);
            place.overlaps(&range) && !TABLES.contains(&section.sh_type.get(LE)) && Some(place.offset) != interpreter
        };
        let straddles = |place: &Place| place.overlaps(&range) && place.offset < start;
        if self.sections.iter().any(is_fixed) || places.iter().any(straddles) || range.end > home.end() {
            return Err(Refusal::Crowded);
        }
        Ok(home.part(start - home.offset, range.end - start))
    }

    /// Makes the headers of what lies in one place point to the other.
    pub fn relocate(&mut self, from: Place, to: Place) {
        let moved =
            |old: Place| old.overlaps(&(from.offset..from.end())).then(|| to.part(old.offset - from.offset, old.size));
        for section in &mut self.sections {
            moved(Place::of_section(section)).inspect(|place| place.describe_in_section(section));
        }
        for segment in self.segments.iter_mut().filter(|segment| segment.p_type.get(LE) != PT_LOAD) {
            moved(Place::of_segment(segment)).inspect(|place| place.describe_in_segment(segment));
        }
    }

    /// Loaders want the `PT_LOAD` entries in the order of their addresses, so a new one must lie above the others.
    pub fn add_segments<const N: usize>(&mut self, new: [Segment; N]) {
        self.segments.extend(new);
        let size = size_of_val(&*self.segments) as u64;
        for segment in self.segments.iter_mut().filter(|segment| segment.p_type.get(LE) == PT_PHDR) {
            Place { size, ..Place::of_segment(segment) }.describe_in_segment(segment);
        }
    }

    /// The file with its headers as they are now.
    pub fn into_bytes(mut self) -> Result<Vec<u8>, Refusal> {
        self.header.e_phnum.set(LE, self.segments.len().try_into().map_err(|_| Refusal::Damaged)?);
        let mut bytes = self.bytes.to_vec();
        for (offset, content) in [
            (0, pod::bytes_of(&self.header)),
            (self.header.e_phoff.get(LE), pod::bytes_of_slice(&self.segments)),
            (self.header.e_shoff.get(LE), pod::bytes_of_slice(&self.sections)),
        ] {
            let room = bytes.get_mut(offset as usize..offset as usize + content.len());
            room.ok_or(Refusal::Damaged)?.copy_from_slice(content);
        }
        Ok(bytes)
    }
}
