//! Applies rules to a copied stack, one frame at a time.

use gimli::{EvaluationResult, Value};
use hodo_patch::trampoline::Meaning;

use super::rule::{Expression, FrameAddress, Rule, Saved};
use crate::arch::{self, PC, Registers, SP};

/// The bytes below the stack pointer that x86-64 code may use, and that signals leave alone.
const RED_ZONE: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Caller,
    EndOfStack,
    /// The rule needs something that was not copied, or leads nowhere.
    Failed,
}

/// The state of one frame on the way up a stack.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    registers: Registers,
    /// One bit per register.
    known: u64,
    stack: &'a [u8],
    stack_start: u64,
    /// This frame was stopped at its program counter, rather than waiting for a call to return there.
    interrupted: bool,
}

impl<'a> Cursor<'a> {
    /// Starts at the innermost frame. `stack` is the memory from the stack pointer upwards.
    pub fn new(registers: &Registers, stack: &'a [u8]) -> Self {
        Self { registers: *registers, known: u64::MAX, stack, stack_start: registers[SP], interrupted: true }
    }

    /// An address in the instruction that this frame is executing. A return address may already lie in the next line
    /// or, after a call that never returns, in the next function.
    pub fn address(&self) -> u64 {
        self.registers[PC] - u64::from(!self.interrupted)
    }

    pub fn program_counter(&self) -> u64 {
        self.registers[PC]
    }

    /// Moves from generated code to the instruction that it stands for.
    pub fn move_to(&mut self, meaning: Meaning) {
        (self.registers[PC], self.interrupted) = (meaning.address, !meaning.is_return);
        self.registers[SP] = self.registers[SP].wrapping_add(meaning.pushed);
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted
    }

    /// Moves to the caller.
    pub fn step(&mut self, rule: &Rule) -> Step {
        rule.return_register.map_or(Some(Step::EndOfStack), |from| self.try_step(rule, from)).unwrap_or(Step::Failed)
    }

    fn try_step(&mut self, rule: &Rule, return_register: usize) -> Option<Step> {
        let frame_address = match &rule.frame_address {
            FrameAddress::Register { register, offset } => self.register(*register)?.wrapping_add_signed(*offset),
            FrameAddress::Computed(expression) => self.evaluate(expression, None)?,
        };
        let mut caller = *self;
        caller.set(SP, Some(frame_address));
        for (register, saved) in &rule.saved {
            caller.set(*register, self.recover(*register, saved, frame_address));
        }
        let return_address = arch::strip_return_address(caller.register(return_register)?);
        // Only a leaf can share its caller's stack pointer, and only a signal can have changed stacks.
        let (below, above) = (self.registers[SP], caller.register(SP)?);
        let leaf_returns = self.interrupted && above == below && return_address != self.registers[PC];
        if !(above > below || leaf_returns || rule.is_signal_frame) {
            return None;
        }
        if return_address == 0 {
            // Thread and coroutine libraries end their stacks so. A signal at address 0 is a call that went astray.
            return (!rule.is_signal_frame).then_some(Step::EndOfStack);
        }
        caller.set(PC, Some(return_address));
        caller.interrupted = rule.is_signal_frame;
        *self = caller;
        Some(Step::Caller)
    }

    fn recover(&self, register: usize, saved: &Saved, frame_address: u64) -> Option<u64> {
        match saved {
            Saved::Nowhere => None,
            Saved::AtOffset(offset) => {
                let slot = frame_address.wrapping_add_signed(*offset);
                // Compilers leave a register's rule in force after the epilogue has popped it. The slot then lies
                // just below the copy, and the register has the caller's value again.
                let popped = register != PC && (1..=RED_ZONE).contains(&self.stack_start.wrapping_sub(slot));
                if popped { self.register(register) } else { self.read(slot, 8) }
            }
            Saved::IsOffset(offset) => Some(frame_address.wrapping_add_signed(*offset)),
            Saved::InRegister(other) => self.register(*other),
            Saved::AtComputed(expression) => self.read(self.evaluate(expression, Some(frame_address))?, 8),
            Saved::IsComputed(expression) => self.evaluate(expression, Some(frame_address)),
        }
    }

    fn register(&self, register: usize) -> Option<u64> {
        self.registers.get(register).copied().filter(|_| self.known >> register & 1 == 1)
    }

    fn set(&mut self, register: usize, value: Option<u64>) {
        self.registers[register] = value.unwrap_or(0);
        self.known = self.known & !(1 << register) | u64::from(value.is_some()) << register;
    }

    fn read(&self, address: u64, size: usize) -> Option<u64> {
        let bytes = self.stack.get(address.checked_sub(self.stack_start)? as usize..)?.get(..size)?;
        let mut word = [0; 8];
        word.get_mut(..size)?.copy_from_slice(bytes);
        Some(u64::from_le_bytes(word))
    }

    fn evaluate(&self, expression: &Expression, frame_address: Option<u64>) -> Option<u64> {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 };
        let mut evaluation = expression.parsed().evaluation(encoding);
        evaluation.set_max_iterations(256);
        if let Some(frame_address) = frame_address {
            evaluation.set_initial_value(frame_address);
        }
        let mut progress = evaluation.evaluate();
        loop {
            progress = match progress.ok()? {
                EvaluationResult::Complete => return evaluation.value_result()?.to_u64(u64::MAX).ok(),
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    evaluation.resume_with_memory(Value::Generic(self.read(address, size.into())?))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.register(register.0.into())?))
                }
                _ => return None,
            };
        }
    }
}
