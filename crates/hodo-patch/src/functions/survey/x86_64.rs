//! Reads x86-64 code.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::file::File;
use super::frames::Row;
use super::names::Import;
use super::{FIRST_BYTES, Facts, Plan};
use crate::functions::{Method, Skip, relocate};

pub const JUMP: u64 = 5;
const END_BRANCH: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
const DWARF_RBP: u16 = 6;
const DWARF_RSP: u16 = 7;
/// A table's length is written nowhere, so reading stops here at the latest.
const MOST_CASES: usize = 4096;

/// The stubs that jump through the words of `file.imports`.
pub fn import_stubs(file: &File<'_>) -> Vec<(u64, Import)> {
    let instructions =
        file.stubs.iter().flat_map(|it| Decoder::with_ip(64, it.bytes, it.address, DecoderOptions::NONE));
    let jumps = instructions.filter(|it| it.mnemonic() == Mnemonic::Jmp && it.is_ip_rel_memory_operand());
    let import = |jump: &Instruction| file.imports.iter().find(|import| import.0 == jump.ip_rel_memory_address());
    jumps.filter_map(|jump| Some((jump.ip() & !7, import(&jump)?.1))).collect()
}

pub fn plan(start: u64, code: &[u8]) -> Result<Plan, Skip> {
    let rest = code.strip_prefix(END_BRANCH).unwrap_or(code);
    let site = start + (code.len() - rest.len()) as u64;
    if rest.len() < JUMP as usize {
        return Err(Skip::TooShort);
    }
    let (mut decoder, mut is_padding) = (Decoder::new(64, rest, DecoderOptions::NONE), true);
    while decoder.position() < JUMP as usize {
        is_padding &= decoder.decode().mnemonic() == Mnemonic::Nop;
    }
    let moved = &rest[..decoder.position()];
    relocate::relocate(moved, site, site)?;
    Ok(Plan { method: if is_padding { Method::PatchableEntry } else { Method::Prologue }, site, moved: moved.into() })
}

/// Adds to `targets` what the piece jumps to among its own first bytes.
pub fn scan(file: &File<'_>, range: &Range<u64>, rows: &[Row], targets: &mut Vec<u64>) -> Facts {
    let mut facts = Facts::default();
    if rows.first().is_some_and(|row| (row.register, row.offset) != (Some(DWARF_RSP), 8)) {
        facts.object(Skip::Fragment);
    }
    let mut stack = Stack { rows: if rows.len() > 1 { rows } else { &[] }, depth: 8, frame: None, is_copied: false };
    let (mut landings, mut addresses, mut jumps_indirectly) = (Vec::new(), Vec::new(), false);
    let mut decoder = Decoder::with_ip(64, file.code(range).unwrap_or_default(), range.start, DecoderOptions::NONE);
    let mut instruction = Instruction::default();
    while decoder.can_decode() {
        decoder.decode_out(&mut instruction);
        let (mnemonic, is_relative) = (instruction.mnemonic(), instruction.is_ip_rel_memory_operand());
        let is_call = mnemonic == Mnemonic::Call;
        if instruction.op0_kind() == OpKind::NearBranch64 {
            let target = instruction.near_branch_target();
            facts.note_import(&file.imports, target, is_call);
            match range.contains(&target) {
                true if is_call && target == range.start => {}
                true => landings.push(target),
                false if is_call => {}
                false => facts.exits.push(target),
            }
        } else if is_relative && mnemonic == Mnemonic::Lea {
            addresses.push(instruction.ip_rel_memory_address());
        } else if is_relative {
            facts.note_import(&file.imports, instruction.ip_rel_memory_address(), mnemonic != Mnemonic::Jmp);
        } else {
            jumps_indirectly |= mnemonic == Mnemonic::Jmp;
        }
        stack.step(&instruction).into_iter().for_each(|skip| facts.object(skip));
    }
    let first_bytes = range.start..range.start.saturating_add(FIRST_BYTES).min(range.end);
    if jumps_indirectly {
        landings.extend(addresses.iter().flat_map(|&table| cases(file, table)));
        // The entry's own address is taken for ordinary reasons.
        let stored = &file.pointers[file.pointers.partition_point(|&pointer| pointer <= range.start)..];
        landings.extend(addresses.iter().filter(|&&label| label != range.start).chain(stored.first()));
    }
    // A loop that begins at the entry would count as calls.
    if landings.contains(&range.start) {
        facts.object(Skip::JumpedInto);
    }
    targets.extend(landings.into_iter().filter(|landing| first_bytes.contains(landing)));
    facts
}

/// Where a table of offsets leads, if that is what lies at `table`.
fn cases(file: &File<'_>, table: u64) -> impl Iterator<Item = u64> {
    let offsets = file.rest(table).as_chunks().0.iter().take(MOST_CASES);
    let cases = offsets.map(move |offset| table.wrapping_add_signed(i32::from_le_bytes(*offset).into()));
    cases.take_while(|case| file.code.iter().any(|code| code.range().contains(case)))
}

/// Knows where the return address is: from the unwind rows, or without those from the prologue.
struct Stack<'a> {
    rows: &'a [Row],
    /// How far `rsp` lies below the caller's. Epilogues do not lessen it, as the code after them does not follow them.
    depth: i64,
    /// The same for `rbp`, once that is a frame pointer.
    frame: Option<i64>,
    /// Whether `rsp` has been saved, so that setting it is taken for restoring it.
    is_copied: bool,
}

impl Stack<'_> {
    fn step(&mut self, instruction: &Instruction) -> Option<Skip> {
        while self.rows.first().is_some_and(|row| row.end <= instruction.ip()) {
            self.rows = &self.rows[1..];
        }
        let (base, offset) = match self.rows.first() {
            Some(&Row { register: Some(DWARF_RSP), offset, .. }) => (Register::RSP, offset),
            Some(&Row { register: Some(DWARF_RBP), offset, .. }) => (Register::RBP, offset),
            // gcc copies the return address above the frame pointer when it realigns the stack.
            Some(Row { register: None, .. }) => (Register::RBP, 16),
            Some(_) => return None,
            None => self.frame.map_or((Register::RSP, self.depth), |offset| (Register::RBP, offset)),
        };
        let (to, from) = (instruction.op0_register(), instruction.op1_register());
        match instruction.mnemonic() {
            Mnemonic::Push => self.depth += 8,
            Mnemonic::Pop if (base, offset) == (Register::RSP, 8) => return Some(Skip::ReadsReturnAddress),
            Mnemonic::Sub if to == Register::RSP => {
                self.depth += instruction.try_immediate(1).map_or(0, |it| i64::from(it as i32))
            }
            Mnemonic::Mov if from == Register::RSP && to != Register::None => {
                self.is_copied = true;
                self.frame = self.frame.or((to == Register::RBP).then_some(self.depth));
            }
            Mnemonic::Mov | Mnemonic::Xchg if to == Register::RSP && base == Register::RSP && !self.is_copied => {
                return Some(Skip::SwitchesStacks);
            }
            Mnemonic::Lea | Mnemonic::Nop => return None,
            _ => {}
        }
        // `lock or [rsp], 0` is a fence.
        let is_read = instruction.memory_base() == base
            && instruction.memory_index() == Register::None
            && !instruction.has_lock_prefix();
        (is_read && instruction.memory_displacement64() as i64 == offset.wrapping_sub(8))
            .then_some(Skip::ReadsReturnAddress)
    }
}
