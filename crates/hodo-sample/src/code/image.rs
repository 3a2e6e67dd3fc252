//! What unwinding needs from one ELF file.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use gimli::UnwindContext;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, ReadRef};

use crate::elf_file::{ENDIAN, ElfFile, STUB_SECTIONS, SYSTEM_DEBUG_DIRECTORY, VDSO_PATH};
use crate::unwind::{CallFrameTable, Rule};
use crate::{Module, arch};

/// The loader's entry code has no unwind rules. It makes its last call within this many bytes.
const ENTRY_CODE_BYTES: u64 = 128;

pub(crate) struct Image {
    pub module: Module,
    /// The executable segments: their bytes in the file, and their addresses.
    segments: Vec<(Range<u64>, u64)>,
    entry: u64,
    /// Code that has left the stack as its caller did.
    frameless: Vec<Range<u64>>,
    signal_return: Option<(u64, Rule)>,
    eh_frame: Option<CallFrameTable>,
    debug_frame: OnceCell<Option<CallFrameTable>>,
}

impl Image {
    /// Copies the unwind tables out of `data`, in which the section headers may be missing.
    pub fn read<'data>(path: &str, data: impl ReadRef<'data>) -> Option<Self> {
        let header = FileHeader64::<LittleEndian>::parse(data).ok()?;
        let segments = header.program_headers(header.endian().ok()?, data).ok()?;
        let sections = header.sections(ENDIAN, data).unwrap_or_default();
        let section = |name: &str| Some(sections.section_by_name(ENDIAN, name.as_bytes())?.1);
        let loaded = || segments.iter().filter(|segment| segment.p_type(ENDIAN) == elf::PT_LOAD);

        let eh_frame_section = || Some(section(".eh_frame")?.data(ENDIAN, data).ok()?.to_vec());
        let rest_of_segment = |address: u64| {
            let segment = loaded().find(|it| span(it.p_vaddr(ENDIAN), it.p_filesz(ENDIAN)).contains(&address))?;
            Some(segment.data(ENDIAN, data).ok()?.get((address - segment.p_vaddr(ENDIAN)) as usize..)?.to_vec())
        };
        let eh_frame = match segments.iter().find(|segment| segment.p_type(ENDIAN) == elf::PT_GNU_EH_FRAME) {
            Some(index) => index.data(ENDIAN, data).ok().and_then(|bytes| {
                let read_from = |address| eh_frame_section().or_else(|| rest_of_segment(address));
                CallFrameTable::from_header(bytes, index.p_vaddr(ENDIAN), read_from)
            }),
            None => eh_frame_section()
                .zip(section(".eh_frame"))
                .map(|(bytes, section)| CallFrameTable::from_eh_frame(bytes, section.sh_addr(ENDIAN))),
        };

        let signal_return = arch::SIGNAL_RETURN.filter(|_| path == VDSO_PATH).and_then(|kernel| {
            let segment = loaded().next()?;
            let mut places = segment.data(ENDIAN, data).ok()?.windows(kernel.code.len());
            let offset = places.position(|code| code == kernel.code)? as u64;
            Some((segment.p_vaddr(ENDIAN) + offset, Rule::signal_frame(kernel.registers_offset)))
        });

        let stubs =
            STUB_SECTIONS.into_iter().filter_map(section).map(|it| span(it.sh_addr(ENDIAN), it.sh_size(ENDIAN)));
        // These have no rules either, and their first page fault draws samples.
        let first_instructions =
            [".init", ".fini"].into_iter().filter_map(section).map(|it| span(it.sh_addr(ENDIAN), 1));

        let build_id = segments.iter().find_map(|segment| build_id(segment, data)).unwrap_or_default().to_vec();
        Some(Self {
            module: Module { path: path.to_owned(), build_id },
            segments: loaded()
                .filter(|segment| segment.p_flags(ENDIAN).contains(elf::PF_X))
                .map(|segment| (span(segment.p_offset(ENDIAN), segment.p_filesz(ENDIAN)), segment.p_vaddr(ENDIAN)))
                .collect(),
            entry: header.e_entry(ENDIAN),
            frameless: stubs.chain(first_instructions).collect(),
            signal_return,
            eh_frame,
            debug_frame: OnceCell::new(),
        })
    }

    /// Stands for a file of which only the name is known.
    pub fn unreadable(path: String) -> Self {
        Self {
            module: Module { path, build_id: Vec::new() },
            segments: Vec::new(),
            entry: 0,
            frameless: Vec::new(),
            signal_return: None,
            eh_frame: None,
            debug_frame: OnceCell::from(None),
        }
    }

    /// Roughly the memory that this holds.
    pub fn size(&self) -> usize {
        let debug_frame = self.debug_frame.get().and_then(Option::as_ref);
        self.eh_frame.iter().chain(debug_frame).map(CallFrameTable::size).sum()
    }

    /// The file's own address for the code at an offset.
    pub fn address_at(&self, file_offset: u64) -> u64 {
        let segment = self.segments.iter().find(|(bytes, _)| bytes.contains(&file_offset));
        segment.map_or(file_offset, |(bytes, address)| address.wrapping_add(file_offset - bytes.start))
    }

    pub fn function_start(&self, address: u64) -> Option<u64> {
        self.search_tables(|table| table.function_start(address))
    }

    pub fn rule(&self, address: u64, context: &mut UnwindContext<usize>) -> Option<Rule> {
        if let Some((start, rule)) = &self.signal_return
            && (start - 1..start + 8).contains(&address)
        {
            return Some(rule.clone());
        }
        self.search_tables(|table| table.rule(address, context)).or_else(|| {
            if self.frameless.iter().any(|code| code.contains(&address)) {
                return Some(Rule::at_function_entry());
            }
            // Old linkers give libraries an entry point too, at the start of their code.
            let is_loader = Path::new(&self.module.path).file_name()?.to_str()?.starts_with("ld-");
            (is_loader && span(self.entry, ENTRY_CODE_BYTES).contains(&address)).then(Rule::end_of_stack)
        })
    }

    fn search_tables<T>(&self, mut search: impl FnMut(&CallFrameTable) -> Option<T>) -> Option<T> {
        let found = self.eh_frame.as_ref().and_then(&mut search);
        found.or_else(|| self.debug_frame.get_or_init(|| read_debug_frame(&self.module)).as_ref().and_then(search))
    }
}

fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

fn build_id<'data>(segment: &ProgramHeader64<LittleEndian>, data: impl ReadRef<'data>) -> Option<&'data [u8]> {
    let mut notes = segment.notes(ENDIAN, data).ok()??;
    loop {
        let note = notes.next().ok()??;
        if note.name() == elf::ELF_NOTE_GNU && note.n_type(ENDIAN) == elf::NT_GNU_BUILD_ID {
            return Some(note.desc());
        }
    }
}

fn read_debug_frame(module: &Module) -> Option<CallFrameTable> {
    let file = ElfFile::open(module.path.as_ref()).ok().filter(|file| file.build_id == module.build_id)?;
    let separate = || file.find_debug_file(&[SYSTEM_DEBUG_DIRECTORY.into()])?.section(".debug_frame");
    Some(CallFrameTable::from_debug_frame(file.section(".debug_frame").or_else(separate)?.to_vec()))
}
