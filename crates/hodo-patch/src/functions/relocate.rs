//! Makes x86-64 instructions do at another address what they did at their own.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::Skip;
use crate::trampoline::Place;

const JUMP: u8 = 0xe9;

/// The new code, which ends by going on where the old would have.
#[derive(Default)]
pub struct Relocated {
    pub code: Vec<u8>,
    pub places: Vec<Place>,
    address: u64,
}

impl Relocated {
    fn mark(&mut self, original: usize, pushed: u8) {
        self.places.push(Place { offset: self.code.len() as u8, original: original as u8, pushed });
    }

    /// Makes the four bytes at `field` lead from the end of the code to `target`.
    fn aim(&mut self, field: usize, target: u64) -> Result<(), Skip> {
        let distance = target.wrapping_sub(self.address.wrapping_add(self.code.len() as u64)) as i64;
        self.code[field..][..4].copy_from_slice(&i32::try_from(distance).map_err(|_| Skip::NoRoom)?.to_le_bytes());
        Ok(())
    }

    fn branch(&mut self, opcode: &[u8], target: u64) -> Result<(), Skip> {
        self.code.extend(opcode.iter().chain(&[0; 4]));
        self.aim(self.code.len() - 4, target)
    }

    /// The callee must return to the function itself, where unwind tables and landing pads expect it. A true call,
    /// whose return address is then overwritten, keeps the processor's return predictor in step.
    fn push_return_address(&mut self, original: usize, address: u64) {
        self.code.extend([0xe8, 1, 0, 0, 0, 0xcc]);
        self.mark(original, 8);
        self.code.extend([0xc7, 0x04, 0x24].into_iter().chain((address as u32).to_le_bytes()));
        self.code.extend([0xc7, 0x44, 0x24, 0x04].into_iter().chain(((address >> 32) as u32).to_le_bytes()));
    }
}

/// Moves `code`, which is whole instructions, from one address to another.
pub fn relocate(code: &[u8], from: u64, to: u64) -> Result<Relocated, Skip> {
    let mut moved = Relocated { address: to, ..Relocated::default() };
    let mut decoder = Decoder::with_ip(64, code, from, DecoderOptions::NONE);
    while decoder.can_decode() {
        let original = decoder.position();
        let instruction = decoder.decode();
        let (bytes, fields) = (&code[original..decoder.position()], decoder.get_constant_offsets(&instruction));
        let is_call = instruction.mnemonic() == Mnemonic::Call;
        // An earlier call would return into the jump.
        if !can_move(&instruction) || is_call && decoder.can_decode() {
            return Err(Skip::CannotMove);
        }
        moved.mark(original, 0);
        if is_call {
            moved.push_return_address(original, instruction.next_ip());
        }
        if instruction.op0_kind() == OpKind::NearBranch64 {
            match bytes[..fields.immediate_offset()] {
                [.., 0xe8 | JUMP | 0xeb] => moved.branch(&[JUMP], instruction.near_branch_target())?,
                [.., opcode @ 0x70..=0x8f] => {
                    moved.branch(&[0x0f, 0x80 | opcode & 15], instruction.near_branch_target())?
                }
                _ => return Err(Skip::CannotMove),
            }
        } else {
            let start = moved.code.len();
            moved.code.extend(bytes);
            if is_call {
                // `ff /2` is a call, and `ff /4` the jump with the same operand. No prefix is `ff`.
                let operand = bytes.iter().position(|&byte| byte == 0xff).ok_or(Skip::CannotMove)? + 1;
                moved.code[start + operand] ^= 0b110 << 3;
            }
            if instruction.is_ip_rel_memory_operand() {
                moved.aim(start + fields.displacement_offset(), instruction.ip_rel_memory_address())?;
            }
        }
        if is_call {
            return Ok(moved);
        }
    }
    moved.mark(code.len(), 0);
    moved.branch(&[JUMP], from.wrapping_add(code.len() as u64))?;
    Ok(moved)
}

fn can_move(instruction: &Instruction) -> bool {
    use iced_x86::Code::{Call_rel32_64, Call_rm64};
    match instruction.mnemonic() {
        // The kernel and signal handlers see the address of these.
        Mnemonic::INVALID | Mnemonic::Syscall | Mnemonic::Int | Mnemonic::Int3 | Mnemonic::Ud2 => false,
        Mnemonic::Call => {
            matches!(instruction.code(), Call_rel32_64 | Call_rm64)
                && ![instruction.memory_base(), instruction.op0_register()].contains(&Register::RSP)
        }
        _ => instruction.memory_base() != Register::EIP,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(code: &[u8]) -> Result<Vec<u8>, Skip> {
        relocate(code, 0x1000, 0x2000).map(|moved| moved.code)
    }

    #[test]
    fn a_relative_operand_keeps_its_address_also_before_an_immediate() {
        let compare = [0x83, 0x3d, 0x00, 0x20, 0, 0, 0x07];
        assert_eq!(moved(&compare).unwrap(), [0x83, 0x3d, 0x00, 0x10, 0, 0, 0x07, JUMP, 0xfb, 0xef, 0xff, 0xff]);
        assert_eq!(relocate(&compare, 0, 1 << 32).err(), Some(Skip::NoRoom));
    }

    #[test]
    fn a_short_branch_becomes_a_near_one() {
        assert_eq!(moved(&[0x85, 0xff, 0x74, 0x10]).unwrap()[..8], [0x85, 0xff, 0x0f, 0x84, 0x0c, 0xf0, 0xff, 0xff]);
    }

    #[test]
    fn what_has_no_equal_elsewhere_is_refused() {
        let (count_jump, early_call, call_from_stack) = ([0xe3, 0x10], [0xff, 0xd7, 0x90], [0xff, 0x54, 0x24, 0x08]);
        for code in [&count_jump[..], &early_call, &call_from_stack, &[0x0f, 0x05], &[0x48]] {
            assert_eq!(moved(code), Err(Skip::CannotMove), "{code:x?}");
        }
    }
}
