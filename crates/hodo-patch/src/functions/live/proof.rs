//! Checks machine code for what no compiler promises: that it needs only integer registers, and no aligned stack.

use std::collections::HashSet;

use iced_x86::Mnemonic::{self, *};
use iced_x86::{Decoder, DecoderOptions, OpKind, Register};

const LONGEST_INSTRUCTION: usize = 15;

/// Follows every branch and call from `function`, which is part of this module.
pub fn is_lean(function: usize) -> bool {
    let (mut due, mut seen) = (vec![function as u64], HashSet::new());
    while let Some(address) = due.pop() {
        if !seen.insert(address) {
            continue;
        }
        // SAFETY: the address is that of an instruction, and more of the module follows any function in Rust.
        let bytes = unsafe { std::slice::from_raw_parts(address as *const u8, LONGEST_INSTRUCTION) };
        let instruction = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
        let is_integer = |operand| instruction.op_register(operand) <= Register::R15;
        if instruction.op0_kind() == OpKind::NearBranch64 {
            due.push(instruction.near_branch_target());
        } else if !is_plain(instruction.mnemonic()) || !(0..instruction.op_count()).all(is_integer) {
            return false;
        }
        if !matches!(instruction.mnemonic(), Jmp | Ret | Ud2) {
            due.push(instruction.next_ip());
        }
    }
    true
}

/// Whether it touches nothing but its operands, integer registers and the arithmetic flags.
fn is_plain(mnemonic: Mnemonic) -> bool {
    const PLAIN: &[Mnemonic] = &[
        Adc, Add, And, Andn, Bextr, Blsr, Bsf, Bsr, Bswap, Bt, Btc, Btr, Bts, Bzhi, Cdq, Cdqe, Cmp, Cqo, Dec, Endbr64,
        Imul, Inc, Lea, Leave, Lzcnt, Mov, Movbe, Movsx, Movsxd, Movzx, Mul, Mulx, Neg, Nop, Not, Or, Pop, Push, Rdtsc,
        Ret, Rol, Ror, Rorx, Sar, Sarx, Sbb, Shl, Shld, Shlx, Shr, Shrd, Shrx, Sub, Test, Tzcnt, Ud2, Xadd, Xchg, Xor,
    ];
    PLAIN.contains(&mnemonic) || (Cmova..=Cmovs).contains(&mnemonic) || (Seta..=Sets).contains(&mnemonic)
}

#[cfg(test)]
mod tests {
    fn is_lean(code: &[u8]) -> bool {
        super::is_lean([code, &[0xcc; 16]].concat().as_ptr().addr())
    }

    #[test]
    fn one_doubtful_instruction_on_any_path_is_enough() {
        let behind_a_branch = |code: &[u8]| is_lean(&[&[0x85, 0xff, 0x74, 0x01, 0xc3], code, &[0xc3]].concat());
        assert!(behind_a_branch(&[0x48, 0x0f, 0x44, 0xc1, 0x0f, 0x94, 0xc0, 0x0f, 0x31]));
        let (movups, vzeroupper, fld1, call_register) =
            ([0x0f, 0x10, 0x07], [0xc5, 0xf8, 0x77], [0xd9, 0xe8], [0xff, 0xd0]);
        for code in [&movups[..], &vzeroupper, &fld1, &call_register, &[0xff, 0xe0]] {
            assert!(!behind_a_branch(code), "{code:x?}");
        }
    }
}
