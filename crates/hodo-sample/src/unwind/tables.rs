//! Finds the entry for an address in `.eh_frame` or `.debug_frame`.

use gimli::{
    BaseAddresses, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, EndianSlice, FrameDescriptionEntry, LittleEndian,
    UnwindContext, UnwindSection,
};

use super::Rule;
use crate::arch;

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = FrameDescriptionEntry<Slice<'a>>;

enum Index {
    /// The linker's search table, `.eh_frame_hdr`.
    Header(Vec<u8>),
    /// Start addresses and entry offsets, sorted.
    Scanned(Vec<(u64, usize)>),
}

/// One section of call frame information. It owns its bytes, so the file may change or vanish.
pub(crate) struct CallFrameTable {
    bytes: Vec<u8>,
    is_debug_frame: bool,
    bases: BaseAddresses,
    index: Index,
}

impl CallFrameTable {
    /// Uses an `.eh_frame_hdr` at `address`; `read_from` supplies the `.eh_frame` at the address that it points to.
    pub fn from_header(header: &[u8], address: u64, read_from: impl FnOnce(u64) -> Option<Vec<u8>>) -> Option<Self> {
        let bases = BaseAddresses::default().set_eh_frame_hdr(address);
        let parsed = EhFrameHdr::new(header, LittleEndian).parse(&bases, 8).ok()?;
        let eh_frame_address = parsed.eh_frame_ptr().direct().ok()?;
        let bytes = read_from(eh_frame_address)?;
        if parsed.table().is_none() {
            return Some(Self::from_eh_frame(bytes, eh_frame_address));
        }
        let bases = bases.set_eh_frame(eh_frame_address);
        Some(Self { bytes, is_debug_frame: false, bases, index: Index::Header(header.to_vec()) })
    }

    pub fn from_eh_frame(bytes: Vec<u8>, address: u64) -> Self {
        let bases = BaseAddresses::default().set_eh_frame(address);
        let index = scan(&eh_frame(&bytes), &bases);
        Self { bytes, is_debug_frame: false, bases, index }
    }

    pub fn from_debug_frame(bytes: Vec<u8>) -> Self {
        let bases = BaseAddresses::default();
        let index = scan(&debug_frame(&bytes), &bases);
        Self { bytes, is_debug_frame: true, bases, index }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The start of the function, or of the part of one, that holds `address`.
    pub fn function_start(&self, address: u64) -> Option<u64> {
        Some(self.entry(address)?.initial_address())
    }

    pub fn rule(&self, address: u64, context: &mut UnwindContext<usize>) -> Option<Rule> {
        let entry = self.entry(address)?;
        let row = if self.is_debug_frame {
            entry.unwind_info_for_address(&debug_frame(&self.bytes), &self.bases, context, address)
        } else {
            entry.unwind_info_for_address(&eh_frame(&self.bytes), &self.bases, context, address)
        };
        Rule::from_row(row.ok()?, &self.bytes, entry.cie().return_address_register(), entry.is_signal_trampoline())
    }

    fn entry(&self, address: u64) -> Option<Entry<'_>> {
        let offset = match &self.index {
            Index::Header(header) => {
                let header = EhFrameHdr::new(header, LittleEndian).parse(&self.bases, 8).ok()?;
                let entry_address = header.table()?.lookup(address, &self.bases).ok()?.direct().ok()?;
                entry_address.checked_sub(self.bases.eh_frame.section?)? as usize
            }
            Index::Scanned(starts) => starts[starts.partition_point(|&(start, _)| start <= address).checked_sub(1)?].1,
        };
        let entry = if self.is_debug_frame {
            debug_frame(&self.bytes).fde_from_offset(&self.bases, offset.into(), DebugFrame::cie_from_offset)
        } else {
            eh_frame(&self.bytes).fde_from_offset(&self.bases, offset.into(), EhFrame::cie_from_offset)
        };
        entry.ok().filter(|entry| entry.contains(address))
    }
}

fn eh_frame(bytes: &[u8]) -> EhFrame<Slice<'_>> {
    let mut section = EhFrame::new(bytes, LittleEndian);
    section.set_vendor(arch::DWARF_VENDOR);
    section
}

fn debug_frame(bytes: &[u8]) -> DebugFrame<Slice<'_>> {
    let mut section = DebugFrame::new(bytes, LittleEndian);
    section.set_vendor(arch::DWARF_VENDOR);
    section
}

fn scan<'a, Section: UnwindSection<Slice<'a>>>(section: &Section, bases: &BaseAddresses) -> Index {
    let mut starts = Vec::new();
    let mut entries = section.entries(bases);
    while let Ok(Some(entry)) = entries.next() {
        // The linker leaves the entries of discarded functions at address 0.
        if let CieOrFde::Fde(partial) = entry
            && let Ok(entry) = partial.parse(Section::cie_from_offset)
            && entry.initial_address() != 0
            && entry.len() > 0
        {
            starts.push((entry.initial_address(), entry.offset()));
        }
    }
    starts.sort_unstable();
    Index::Scanned(starts)
}
