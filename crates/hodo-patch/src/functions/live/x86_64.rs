//! The gates, trampolines and return stubs of x86-64.
//!
//! Every `ret` meets the `call` that the processor expects: the stub calls the function, and the gate of returns
//! returns to the true caller.

use std::arch::{asm, global_asm, naked_asm};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::memory::Edit;
use super::{DECLINED, Detour, Observer, proof, run_general, stubs};
use crate::functions::{Skip, relocate};
use crate::trampoline::{self, Place, STUB_SIZE};

pub const JUMP: usize = 5;
pub const REACH: usize = 1 << 31;

/// Where a trampoline holds the moved instructions, its context, and the address of the gate.
const BODY: usize = 16;
const CONTEXT: usize = 72;
const GATE: usize = 80;

/// What the gates call first, for an entry and for a return.
static QUICK: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// x87, SSE, AVX, AVX-512 and APX. Nothing that a handler calls uses matrix tiles or protection keys.
const STATE_TO_SAVE: u32 = 0b1110_0111 | 1 << 19;
/// Which of those this processor has; zero if it has only `fxsave`.
static STATE_MASK: AtomicU32 = AtomicU32::new(0);
static STATE_SIZE: AtomicUsize = AtomicUsize::new(576);
/// No traps, and rounding to nearest.
pub const PLAIN_FLOATS: u32 = 0x1f80;

// One rule covers all stubs, with the program counter telling which it is and where in it.
// libgcc tells frames apart by their CFA, so this one, which has no size, claims four bytes.
global_asm!(
    ".pushsection .bss.hodo_return_stubs, \"aw\", @nobits",
    ".globl hodo_return_stubs",
    ".hidden hodo_return_stubs",
    "hodo_return_stubs:",
    ".cfi_startproc",
    // CFA = rsp + 4 + ((0x8001 >> (rip & 31) & 1) << 3)
    ".cfi_escape 0x0f, 15, 0x77, 4, 0x0a, 0x01, 0x80, 0x80, 0, 0x4f, 0x1a, 0x25, 0x31, 0x1a, 0x33, 0x24, 0x22",
    // rsp = CFA - 4
    ".cfi_escape 0x16, 7, 2, 0x34, 0x1c",
    // rip is at stub + [stub + 24], where stub = rip & -32
    ".cfi_escape 0x10, 16, 10, 0x80, 0, 0x09, 0xe0, 0x1a, 0x12, 0x23, 24, 0x06, 0x22",
    ".zero {size}",
    ".cfi_endproc",
    ".popsection",
    size = const stubs::ARENA_SIZE,
);

#[inline(always)]
pub fn arena() -> usize {
    let address;
    // SAFETY: it only takes an address.
    unsafe {
        asm!("lea {}, [rip + hodo_return_stubs]", out(reg) address, options(pure, nomem, nostack, preserves_flags))
    };
    address
}

/// The address that the calling thread's variables are found from.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let address;
    // SAFETY: the ABI keeps the pointer there.
    unsafe { asm!("mov {}, fs:[0]", out(reg) address, options(pure, readonly, nostack, preserves_flags)) };
    address
}

macro_rules! push {
    ($($register:ident)*) => { concat!($("push ", stringify!($register), "\n.cfi_adjust_cfa_offset 8\n"),*) };
}

macro_rules! pop {
    ($($register:ident)*) => { concat!($("pop ", stringify!($register), "\n.cfi_adjust_cfa_offset -8\n"),*) };
}

/// Pushes 80 bytes: the flags, and all that a C function may change. Optimisers keep values in any of them.
macro_rules! save {
    () => { concat!(push!(rax), "lahf\nseto al\n", push!(rax rdi rsi rdx rcx r8 r9 r10 r11)) };
}

macro_rules! restore {
    () => { concat!(pop!(r11 r10 r9 r8 rcx rdx rsi rdi rax), "add al, 127\nsahf\n", pop!(rax)) };
}

/// A trampoline calls it with its context above the return address. It leaves, below the stack pointer, where to go on
/// and, for a stub, the moved instructions. Unwinders step from here to the function's caller.
#[unsafe(naked)]
unsafe extern "C" fn entry_gate() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_def_cfa_offset 24",
        "endbr64",
        push!(rax),
        save!(),
        "mov rdi, [rsp + 96]",
        "lea rsi, [rsp + 112]",
        "mov rdx, [rsp + 104]",
        "call [rip + {handlers}]",
        "cmp rax, {declined}",
        "je 3f",
        ".cfi_remember_state",
        "2:",
        "mov rcx, [rsp + 88]",
        "add rcx, 4",
        "mov [rsp + 80], rcx",
        "test rax, rax",
        "cmovz rax, rcx",
        "mov [rsp + 96], rax",
        restore!(),
        "lea rsp, [rsp + 8]",
        ".cfi_adjust_cfa_offset -8",
        "ret 8",
        "3:",
        ".cfi_restore_state",
        "mov rdi, [rsp + 96]",
        "lea rsi, [rsp + 112]",
        "mov rdx, [rsp + 104]",
        "xor ecx, ecx",
        "call {preserving}",
        "jmp 2b",
        ".cfi_endproc",
        handlers = sym QUICK,
        declined = const DECLINED,
        preserving = sym preserving,
    )
}

/// A stub jumps here with the true return address on the stack.
#[unsafe(naked)]
unsafe extern "C" fn return_gate() {
    naked_asm!(
        ".cfi_startproc",
        save!(),
        "lea rsi, [rsp + 88]",
        "call [rip + {handlers} + 8]",
        "test rax, rax",
        "jnz 3f",
        ".cfi_remember_state",
        "2:",
        restore!(),
        "ret",
        "3:",
        ".cfi_restore_state",
        "lea rsi, [rsp + 88]",
        "mov ecx, 1",
        "call {preserving}",
        "jmp 2b",
        ".cfi_endproc",
        handlers = sym QUICK,
        preserving = sym preserving,
    )
}

/// Calls [`run_general`] on an aligned stack, and restores all floating-point and vector state after it.
#[unsafe(naked)]
unsafe extern "C" fn preserving() {
    naked_asm!(
        ".cfi_startproc",
        push!(rbp),
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, [rip + {size}]",
        "and rsp, -64",
        "mov r8, rdx",
        "xor edx, edx",
        ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568",
        "mov [rsp + \\offset], rdx",
        ".endr",
        "mov eax, [rip + {mask}]",
        "test eax, eax",
        "jz 3f",
        "xsave64 [rsp]",
        "mov rdx, r8",
        "call {run}",
        "mov r8, rax",
        "mov eax, [rip + {mask}]",
        "xor edx, edx",
        "xrstor64 [rsp]",
        "mov rax, r8",
        "jmp 4f",
        "3:",
        "fxsave64 [rsp]",
        "mov rdx, r8",
        "call {run}",
        "fxrstor64 [rsp]",
        "4:",
        "leave",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "ret",
        ".cfi_endproc",
        size = sym STATE_SIZE,
        mask = sym STATE_MASK,
        run = sym run_general,
    )
}

/// Stands in for a quick handler that is not lean.
#[unsafe(naked)]
unsafe extern "C-unwind" fn decline(_: usize, _: usize, _: usize) -> usize {
    naked_asm!(".cfi_startproc", "endbr64", "mov eax, {}", "ret", ".cfi_endproc", const DECLINED)
}

/// Returns whether the quick handlers are lean.
pub fn prepare(observer: &Observer) -> bool {
    use std::arch::x86_64::__cpuid_count as cpuid;
    if is_x86_feature_detected!("xsave") {
        let mask = cpuid(0xd, 0).eax & STATE_TO_SAVE;
        let ends = (2..32).filter(|part| mask >> part & 1 == 1).map(|part| cpuid(0xd, part)).map(|it| it.ebx + it.eax);
        STATE_SIZE.fetch_max(ends.max().unwrap_or(0) as usize, Relaxed);
        STATE_MASK.store(mask, Relaxed);
    }
    let quick = [observer.enter[0] as usize, observer.leave[0] as usize];
    let is_lean = quick.into_iter().all(proof::is_lean);
    for (word, handler) in QUICK.iter().zip(quick) {
        word.store(if is_lean { handler } else { decline as *const () as usize }, Relaxed);
    }
    is_lean
}

fn distance(from: usize, to: usize) -> [u8; 4] {
    (to.wrapping_sub(from) as u32).to_le_bytes()
}

pub fn write_stub(stub: &mut [u8; STUB_SIZE], address: usize, word: usize) {
    // lea rsp, [rsp + 8]; call [rsp - 32]; push [word]; jmp return_gate
    stub[..11].copy_from_slice(&[0x48, 0x8d, 0x64, 0x24, 0x08, 0xff, 0x54, 0x24, 0xe0, 0xff, 0x35]);
    stub[11..15].copy_from_slice(&distance(address + 15, word));
    stub[15] = 0xe9;
    stub[16..20].copy_from_slice(&distance(address + 20, return_gate as *const () as usize));
}

pub(super) fn write_trampoline(
    room: &mut [u8; trampoline::SIZE],
    address: usize,
    site: usize,
    moved: &[u8],
    context: usize,
) -> Result<Detour, Skip> {
    // push [context]; call [gate]; jmp [rsp - 8]
    const HEAD: [u8; BODY] =
        [0xff, 0x35, CONTEXT as u8 - 6, 0, 0, 0, 0xff, 0x15, GATE as u8 - 12, 0, 0, 0, 0xff, 0x64, 0x24, 0xf8];
    let body = relocate::relocate(moved, site as u64, (address + BODY) as u64)?;
    room[..BODY].copy_from_slice(&HEAD);
    room[BODY..CONTEXT].get_mut(..body.code.len()).ok_or(Skip::CannotMove)?.copy_from_slice(&body.code);
    room[CONTEXT..GATE].copy_from_slice(&context.to_le_bytes());
    room[GATE..][..8].copy_from_slice(&(entry_gate as *const () as usize).to_le_bytes());
    let head = [(0, 0), (6, 8), (12, 0)].map(|(offset, pushed)| Place { offset, original: 0, pushed });
    let places = body.places.iter().map(|&place| Place { offset: place.offset + BODY as u8, ..place });
    trampoline::describe(room, site, head.into_iter().chain(places.clone()));

    let inner = places.filter(|place| place.pushed == 0 && (1..JUMP).contains(&place.original.into()));
    let inner = inner.map(|place| (site + usize::from(place.original), address + usize::from(place.offset))).collect();
    let [first, second, third, fourth] = distance(site + JUMP, address);
    Ok(Detour { jump: Edit { address: site, bytes: [0xe9, first, second, third, fourth] }, inner })
}

/// # Safety
/// The bytes are writable, and nobody else writes to their cache line.
pub unsafe fn store(edit: &Edit) {
    // Eight bytes around the five, from the same cache line if that holds the five.
    let offset = if edit.is_atomic() { (edit.address % 64).saturating_sub(56) } else { 0 };
    let window = (edit.address - offset) as *mut [u8; 8];
    // SAFETY: the caller's promise; a window that leaves the line ends in the next one, which the edit reaches.
    unsafe {
        let mut bytes = window.read();
        bytes[offset..][..JUMP].copy_from_slice(&edit.bytes);
        asm!("mov [{}], {}", in(reg) window, in(reg) u64::from_le_bytes(bytes), options(nostack, preserves_flags));
    }
}

/// The processor notices new code by itself.
pub fn publish(_: &Range<usize>) {}

pub fn program_counter(context: &mut libc::ucontext_t) -> &mut i64 {
    &mut context.uc_mcontext.gregs[libc::REG_RIP as usize]
}

/// Returns the modes and flags from before.
pub fn swap_float_settings(new: u32) -> u32 {
    let mut old = 0;
    // SAFETY: the new value is the default, or one that this has returned.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new, options(nostack)) };
    old
}

/// Returns the mask from before. The C library's function may be hooked, and spares its own signals.
pub fn mask_signals(how: libc::c_int, signals: u64) -> u64 {
    let mut before = 0;
    // SAFETY: both sets have the kernel's size.
    unsafe {
        asm!("syscall", inout("rax") libc::SYS_rt_sigprocmask => _, in("rdi") how, in("rsi") &raw const signals,
            in("rdx") &raw mut before, in("r10") 8_usize, out("rcx") _, out("r11") _, options(nostack));
    }
    before
}

/// Without the C library, whose code may be changing.
pub fn yield_processor() {
    // SAFETY: the call takes no argument.
    unsafe { asm!("syscall", inout("rax") libc::SYS_sched_yield => _, out("rcx") _, out("r11") _, options(nostack)) };
}
