//! Runs code under the trap flag, and counts its instructions by decoding each.
#![allow(unsafe_code)]

use std::arch::asm;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Once;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess};

use crate::kernels::{Float, Kernel, Operation, Precision, Width, Work};

const MOST_STEPS: usize = 1 << 20;

thread_local! {
    static ADDRESSES: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn on_step(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes the context of the interrupted code.
    let address = unsafe { (*context).uc_mcontext.gregs[libc::REG_RIP as usize] };
    ADDRESSES.with_borrow_mut(|addresses| {
        if addresses.len() < addresses.capacity() {
            addresses.push(address as u64);
        }
    });
}

/// The address of each instruction that `run` executes.
pub fn trace(run: &mut dyn FnMut()) -> Vec<u64> {
    static HANDLER: Once = Once::new();
    // SAFETY: zeros are a valid `sigaction`, and the handler neither locks nor allocates.
    HANDLER.call_once(|| unsafe {
        let action = libc::sigaction {
            sa_sigaction: on_step as *const () as usize,
            sa_flags: libc::SA_SIGINFO,
            ..std::mem::zeroed()
        };
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()), 0);
    });
    ADDRESSES.set(Vec::with_capacity(MOST_STEPS));
    // SAFETY: it changes only the trap flag, whose signal has a handler.
    unsafe { asm!("pushfq", "or qword ptr [rsp], 0x100", "popfq") };
    run();
    // SAFETY: as above.
    unsafe { asm!("pushfq", "and qword ptr [rsp], -0x101", "popfq") };
    let addresses = ADDRESSES.take();
    assert!(addresses.len() < MOST_STEPS);
    addresses
}

fn decode(address: u64) -> Instruction {
    // SAFETY: an instruction starts there. Fewer bytes are tried first, as the mapping may end with it.
    let bytes = |length| unsafe { std::slice::from_raw_parts(address as *const u8, length) };
    let attempts = (1..=15).map(|length| Decoder::with_ip(64, bytes(length), address, DecoderOptions::NONE).decode());
    attempts.into_iter().find(|instruction| !instruction.is_invalid()).expect("it is an instruction")
}

/// What the traced instructions did, times `weight`, added to `work`.
fn tally(addresses: &[u64], weight: f64, work: &mut Work) {
    let mut visits = HashMap::<_, f64>::new();
    addresses.windows(2).for_each(|pair| *visits.entry((pair[0], pair[1])).or_default() += weight);
    let mut floats: BTreeMap<_, _> = work.floats.drain(..).collect();
    let mut factory = InstructionInfoFactory::new();
    for ((address, next), times) in visits {
        let instruction = decode(address);
        let memory = factory.info(&instruction).used_memory();
        let accesses =
            |kind| memory.iter().filter(|used| [kind, OpAccess::ReadWrite].contains(&used.access())).count() as f64;
        let when = |holds: bool| if holds { times } else { 0.0 };
        let is_conditional = instruction.flow_control() == FlowControl::ConditionalBranch;
        work.instructions += times;
        work.conditional += when(is_conditional);
        work.taken += when(is_conditional && next != instruction.next_ip());
        work.jumps += when(instruction.flow_control() == FlowControl::UnconditionalBranch);
        work.loads += times * accesses(OpAccess::Read);
        work.stores += times * accesses(OpAccess::Write);
        work.multiplies += when(matches!(instruction.mnemonic(), Mnemonic::Imul | Mnemonic::Mul));
        work.divides += when(matches!(instruction.mnemonic(), Mnemonic::Idiv | Mnemonic::Div));
        if let Some(float) = float(&instruction) {
            *floats.entry(float).or_default() += times;
        }
    }
    work.floats = floats.into_iter().filter(|(_, number)| *number != 0.0).collect();
}

fn float(instruction: &Instruction) -> Option<Float> {
    let name = format!("{:?}", instruction.mnemonic()).to_lowercase();
    let name = name.trim_start_matches('v');
    let (stem, suffix) = name.split_at(name.len().checked_sub(2)?);
    let operation = ["add", "sub", "mul", "div", "sqrt", "fmadd231"].iter().position(|known| *known == stem)?;
    let precision = Precision::ALL["hsd".find(&suffix[1..])?];
    let bits = 8 * instruction.op0_register().size() as u32;
    let width = if suffix.starts_with('s') { Width::Scalar } else { Width::Vector(bits) };
    Some(Float { operation: Operation::ALL[operation], precision, width })
}

/// What `run` does, the call included.
pub fn count(run: &mut dyn FnMut()) -> Work {
    let mut work = Work::default();
    tally(&trace(run), 1.0, &mut work);
    work
}

/// What `run(long)` does beyond `run(short)`, for each unit between the two. They must be a power of two apart.
pub fn per_unit([short, long]: [u64; 2], mut run: impl FnMut(u64)) -> Work {
    let (mut work, weight) = (Work::default(), 1.0 / (long - short) as f64);
    for (size, weight) in [(long, weight), (short, -weight)] {
        tally(&trace(&mut || run(size)), weight, &mut work);
    }
    work
}

/// One iteration of a kernel. If this CPU lacks it, its loop is decoded without being run, and must be straight.
pub fn iteration(kernel: &Kernel) -> Work {
    if kernel.can_run() {
        let mut operands = kernel.operands();
        return per_unit(if kernel.work.floats.is_empty() { [8, 16] } else { [1, 2] }, |size| {
            kernel.run(size, &mut operands)
        });
    }
    let from = |start| {
        std::iter::successors(Some(decode(start)), |last| {
            (last.flow_control() == FlowControl::Next).then(|| decode(last.next_ip()))
        })
    };
    let start = from(kernel.address() as u64).last().unwrap().near_branch_target();
    let addresses: Vec<_> = from(start).map(|instruction| instruction.ip()).chain([start]).collect();
    let mut work = Work::default();
    tally(&addresses, 1.0, &mut work);
    work
}
