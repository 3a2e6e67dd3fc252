//! What the unwind tables tell: where code lies, where its return address is, and where exceptions land.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EndianSlice, LittleEndian, Reader, RegisterRule, UnwindContext,
    UnwindSection,
};

use super::file::{File, Span};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::FrameDescriptionEntry<Bytes<'a>>;

/// Up to `end`, the caller's stack pointer is `register` plus `offset`. Registers go by DWARF's numbers.
#[derive(Clone, Copy)]
pub struct Row {
    pub end: u64,
    pub register: Option<u16>,
    pub offset: i64,
    pub has_caller: bool,
}

pub struct Frames<'a> {
    section: EhFrame<Bytes<'a>>,
    bases: BaseAddresses,
    /// Sorted.
    entries: Vec<Entry<'a>>,
    context: Box<UnwindContext<usize>>,
}

impl<'a> Frames<'a> {
    pub fn read(file: &File<'a>) -> Self {
        let Span { address, bytes } = file.unwind_tables.unwrap_or(Span { address: 0, bytes: &[] });
        let (section, bases) = (EhFrame::new(bytes, LittleEndian), BaseAddresses::default().set_eh_frame(address));
        let (mut entries, mut listed) = (Vec::new(), section.entries(&bases));
        while let Ok(Some(entry)) = listed.next() {
            if let CieOrFde::Fde(entry) = entry {
                entries.extend(entry.parse(EhFrame::cie_from_offset));
            }
        }
        entries.sort_by_key(Entry::initial_address);
        Self { section, bases, entries, context: Box::default() }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.entries.iter().map(|entry| entry.initial_address()..entry.end_address())
    }

    /// The rows from `address` on. There are none for code that the tables leave out.
    pub fn rows(&mut self, address: u64) -> Vec<Row> {
        let before = &self.entries[..self.entries.partition_point(|entry| entry.initial_address() <= address)];
        let Some(entry) = before.last().filter(|entry| entry.contains(address)) else { return Vec::new() };
        let Ok(mut table) = entry.rows(&self.section, &self.bases, &mut self.context) else { return Vec::new() };
        let mut rows = Vec::new();
        while let Ok(Some(row)) = table.next_row() {
            let (register, offset) = match *row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } => (Some(register.0), offset),
                CfaRule::Expression(_) => (None, 0),
            };
            let ends_stack = row.register(entry.cie().return_address_register()) == Some(RegisterRule::Undefined);
            let has_caller = !ends_stack && !entry.is_signal_trampoline();
            rows.extend((row.end_address() > address).then_some(Row {
                end: row.end_address(),
                register,
                offset,
                has_caller,
            }));
        }
        rows
    }

    pub fn landing_pads(&self, file: &File<'_>) -> Vec<u64> {
        let mut pads = Vec::new();
        for entry in &self.entries {
            if let Some(gimli::Pointer::Direct(table @ 1..)) = entry.lsda() {
                _ = read_pads(Bytes::new(file.rest(table), LittleEndian), entry.initial_address(), &mut pads);
            }
        }
        pads
    }
}

/// Reads a table of call sites in one of the two encodings that compilers use.
fn read_pads(mut table: Bytes<'_>, function: u64, pads: &mut Vec<u64>) -> gimli::Result<()> {
    const OMITTED: u8 = gimli::DW_EH_PE_omit.0;
    // With a base of their own, the pads lie in a split-off part.
    if table.read_u8()? != OMITTED {
        return Ok(());
    }
    if table.read_u8()? != OMITTED {
        table.read_uleb128()?;
    }
    let is_variable = table.read_u8()? == gimli::DW_EH_PE_uleb128.0;
    let length = table.read_uleb128()?;
    let mut sites = table.split(length as usize)?;
    while !sites.is_empty() {
        let mut number = || if is_variable { sites.read_uleb128() } else { sites.read_u32().map(u64::from) };
        let (_start, _length, pad) = (number()?, number()?, number()?);
        pads.extend((pad != 0).then_some(function.wrapping_add(pad)));
        sites.read_uleb128()?;
    }
    Ok(())
}
