//! Makes a copy of a binary that needs `libhodo` and holds a plan.
//!
//! No code moves or changes. One new segment holds the plan, the dynamic section with its strings, and whatever had to
//! make way for two more program headers. Those stay where they are, as kernels before 5.18 demand.

mod dynamic;
mod file;

use std::path::Path;

use object::LittleEndian as LE;
use object::elf::*;

use self::dynamic::Dynamic;
use self::file::{File, Place};
use crate::plan::{self, Plan};

/// Suits any table that may move.
const ALIGNMENT: u64 = 64;

/// Why a binary cannot be rewritten.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Refusal {
    #[error("it is a script; name the program that it starts, or use `hodo run --instrument`")]
    Script,
    #[error("it is no ELF executable or shared library")]
    NoBinary,
    #[error("it is for another kind of processor")]
    Foreign,
    #[error("it is statically linked, so it cannot load libhodo; `hodo run` can still sample it")]
    Static,
    #[error("it is instrumented already; start from the original")]
    Instrumented,
    #[error("it has no section headers")]
    Sectionless,
    #[error("it is cut or damaged")]
    Damaged,
    #[error("code or data lies right after its program headers; use `hodo run --instrument`")]
    Crowded,
    #[error("a search path cannot name libhodo's directory, which has a colon or a dollar sign in it")]
    Unsearchable,
}

/// A binary that can be rewritten.
pub struct Binary<'a> {
    file: File<'a>,
    dynamic: Dynamic,
}

/// The directories that matter to the loader.
#[derive(Clone, Copy, Debug)]
pub struct Directories<'a> {
    /// Where `libhodo.so.1` is. It should hold no other library that programs look for.
    pub runtime: &'a Path,
    /// Where the original is, if the copy goes elsewhere.
    pub origin: Option<&'a Path>,
}

impl<'a> Binary<'a> {
    /// Checks that these bytes are a dynamically linked binary for this machine.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let file = File::parse(bytes)?;
        if file.segments.iter().any(|segment| segment.p_type.get(LE) == ProgramType(plan::SEGMENT)) {
            return Err(Refusal::Instrumented);
        }
        let dynamic = Dynamic::read(&file)?;
        if dynamic.is_executable() && file.segment(PT_INTERP).is_none() {
            return Err(Refusal::Static);
        }
        Ok(Self { file, dynamic })
    }

    /// Whether it is a shared library.
    pub fn is_library(&self) -> bool {
        self.file.segment(PT_INTERP).is_none()
    }

    /// The name by which programs ask for it.
    pub fn soname(&self) -> Option<String> {
        self.dynamic.texts(DT_SONAME).next()
    }

    /// Whether it looks for libraries relative to its own place.
    pub fn searches_near_itself(&self) -> bool {
        [DT_RUNPATH, DT_RPATH].iter().flat_map(|&tag| self.dynamic.texts(tag)).any(|path| dynamic::has_origin(&path))
    }

    /// The libraries that it names relative to its own place.
    pub fn needs_near_itself(&self) -> Vec<String> {
        self.dynamic.texts(DT_NEEDED).filter(|name| dynamic::has_origin(name)).collect()
    }

    /// The bytes of the copy.
    pub fn rewrite(self, plan: Plan, directories: Directories<'_>) -> Result<Vec<u8>, Refusal> {
        let Self { mut file, mut dynamic } = self;
        let mut tail = Tail::after(&file).ok_or(Refusal::Damaged)?;

        let evicted = file.in_the_way_of_headers(2)?;
        let padding = evicted.offset % ALIGNMENT;
        let moved = tail.add(file.content(evicted)?, padding);
        file.relocate(evicted, moved);
        dynamic.follow(evicted, moved);

        dynamic.need("libhodo.so.1", directories)?;
        let old_strings = dynamic.strings_address();
        let strings = tail.add(dynamic.strings(), 0);
        let entries = tail.add(&dynamic.entries_with(strings), 0);
        let plan = tail.add(&plan.encode(), 0);

        for section in &mut file.sections {
            match section.sh_type.get(LE) {
                SHT_DYNAMIC => entries.describe_in_section(section),
                SHT_STRTAB if Some(section.sh_addr.get(LE)) == old_strings => strings.describe_in_section(section),
                _ => {}
            }
        }
        let dynamic_segments = file.segments.iter_mut().filter(|segment| segment.p_type.get(LE) == PT_DYNAMIC);
        dynamic_segments.for_each(|segment| entries.describe_in_segment(segment));
        file.add_segments([
            tail.place.segment(PT_LOAD, PF_R | PF_W, tail.page),
            plan.segment(ProgramType(plan::SEGMENT), PF_R, 1),
        ]);

        let mut bytes = file.into_bytes()?;
        bytes.resize(tail.place.offset as usize, 0);
        bytes.extend(tail.bytes);
        Ok(bytes)
    }
}

/// The new segment.
struct Tail {
    place: Place,
    page: u64,
    bytes: Vec<u8>,
}

impl Tail {
    fn after(file: &File<'_>) -> Option<Self> {
        let page = file.loads().map(|segment| segment.p_align.get(LE)).max()?.clamp(1 << 12, 1 << 21);
        let ends = file.loads().map(|segment| segment.p_vaddr.get(LE).checked_add(segment.p_memsz.get(LE)));
        let end = ends.collect::<Option<Vec<_>>>()?.into_iter().max().filter(|&end| end < 1 << 56)?;
        let offset = (file.bytes.len() as u64).next_multiple_of(1 << 12);
        let address = end.next_multiple_of(page) + offset % page;
        Some(Self { place: Place { offset, address, size: 0 }, page, bytes: Vec::new() })
    }

    /// Adds the bytes at this distance from an aligned address.
    fn add(&mut self, bytes: &[u8], padding: u64) -> Place {
        let start = self.place.size.next_multiple_of(ALIGNMENT) + padding;
        self.bytes.resize(start as usize, 0);
        self.bytes.extend(bytes);
        self.place.size = self.bytes.len() as u64;
        Place { offset: self.place.offset + start, address: self.place.address + start, size: bytes.len() as u64 }
    }
}
