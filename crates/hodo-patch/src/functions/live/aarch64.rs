//! The gates, trampolines and return stubs of aarch64. Any call may change x16 and x17, so these do.

use std::arch::{asm, global_asm, naked_asm};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::memory::Edit;
use super::{Detour, Observer, run_general, stubs};
use crate::functions::Skip;
use crate::trampoline::{self, Place, STUB_SIZE};

pub const JUMP: usize = 4;
pub const REACH: usize = 1 << 27;

/// No traps, and rounding to nearest.
pub const PLAIN_FLOATS: [u64; 2] = [0; 2];

static HAS_SVE: AtomicBool = AtomicBool::new(false);

// One rule covers all stubs. x30 points into the stub after the call, and is the true return address before and after.
// libgcc tells frames apart by their CFA, so this one, which has no size, claims four bytes.
global_asm!(
    ".pushsection .bss.hodo_return_stubs, \"aw\", @nobits",
    ".globl hodo_return_stubs",
    ".hidden hodo_return_stubs",
    ".balign 4",
    "hodo_return_stubs:",
    ".cfi_startproc",
    ".cfi_def_cfa_offset 4",
    // sp = CFA - 4
    ".cfi_escape 0x16, 31, 2, 0x34, 0x1c",
    // x30 = x30 without a signature; if [x30 + 16] is the mark, then [x30 - 4 + [x30 + 20]]
    ".cfi_escape 0x16, 30, 28, 0x8e, 0, 0x40, 0x24, 0x40, 0x25, 0x12, 0x23, 16, 0x94, 4, 0x0c, 0x68, 0x6f, 0x64, 0x52",
    ".cfi_escape 0x2e, 0x28, 8, 0, 0x12, 0x23, 20, 0x06, 0x22, 0x34, 0x1c, 0x06",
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
        asm!("adrp {0}, hodo_return_stubs", "add {0}, {0}, :lo12:hodo_return_stubs", out(reg) address, options(pure, nomem, nostack, preserves_flags));
    }
    address
}

/// The address that the calling thread's variables are found from.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let address;
    // SAFETY: reading this register has no other effect.
    unsafe { asm!("mrs {}, tpidr_el0", out(reg) address, options(pure, nomem, nostack, preserves_flags)) };
    address
}

macro_rules! each {
    ($instruction:literal, $($number:literal)*) => { concat!(".irp n", $(", ", $number),*, "\n", $instruction, "\n.endr\n") };
}

macro_rules! each_vector {
    ($instruction:literal) => { each!($instruction, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31) };
}

macro_rules! each_low {
    ($instruction:literal) => { each!($instruction, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
}

/// Saves everything around the handlers. With x17 zero it is a return. Else x17 is where the trampoline goes on,
/// which a stub expects there too, and the context lies 12 bytes after that.
#[unsafe(naked)]
unsafe extern "C" fn gate() {
    naked_asm!(
        ".arch_extension sve",
        ".cfi_startproc",
        "hint 34",
        "stp x29, x30, [sp, -192]!",
        ".cfi_def_cfa_offset 192",
        ".cfi_offset x29, -192",
        ".cfi_offset x30, -184",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        each_low!("str x\\n, [x29, 16 + 8 * \\n]"),
        "stp x17, x18, [x29, 144]",
        "mrs x0, nzcv",
        "mrs x1, fpsr",
        "stp x0, x1, [x29, 160]",
        "adrp x0, {has_sve}",
        "ldrb w0, [x0, :lo12:{has_sve}]",
        "str x0, [x29, 176]",
        "cbnz w0, 2f",
        "sub sp, sp, 512",
        each_vector!("str q\\n, [sp, 16 * \\n]"),
        "b 3f",
        "2:",
        "addvl sp, sp, -32",
        each_vector!("str z\\n, [sp, \\n, mul vl]"),
        "addvl sp, sp, -2",
        each_low!("str p\\n, [sp, \\n, mul vl]"),
        "3:",
        "cbz x17, 8f",
        "ldur x0, [x17, 12]",
        "8:",
        "add x1, x29, 192",
        "mov x2, x30",
        "cmp x17, 0",
        "cset w3, eq",
        "bl {run}",
        "mov x16, x0",
        "ldr x0, [x29, 176]",
        "cbnz w0, 4f",
        each_vector!("ldr q\\n, [sp, 16 * \\n]"),
        "b 5f",
        "4:",
        each_low!("ldr p\\n, [sp, \\n, mul vl]"),
        "addvl sp, sp, 2",
        each_vector!("ldr z\\n, [sp, \\n, mul vl]"),
        "5:",
        "ldp x0, x1, [x29, 160]",
        "msr nzcv, x0",
        "msr fpsr, x1",
        each_low!("ldr x\\n, [x29, 16 + 8 * \\n]"),
        "ldp x17, x18, [x29, 144]",
        "mov sp, x29",
        "ldp x29, x30, [sp], 192",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "cbz x17, 7f",
        "cbz x16, 6f",
        "br x16",
        "6:",
        "br x17",
        "7:",
        "ret",
        ".cfi_endproc",
        has_sve = sym HAS_SVE,
        run = sym run_general,
    )
}

/// Returns whether the quick handlers are lean, which nothing checks here.
pub fn prepare(_: &Observer) -> bool {
    HAS_SVE.store(std::arch::is_aarch64_feature_detected!("sve"), Relaxed);
    false
}

fn branch(from: usize, to: usize) -> u32 {
    0x1400_0000 | (to.wrapping_sub(from) >> 2) as u32 & 0x03ff_ffff
}

fn write(room: &mut [u8], code: &[u32]) {
    room.as_chunks_mut().0.iter_mut().zip(code).for_each(|(room, word)| *room = word.to_le_bytes());
}

pub fn write_stub(stub: &mut [u8; STUB_SIZE], address: usize, word: usize) {
    let pages = (word >> 12).wrapping_sub(address >> 12) as u32;
    let page_to_x16 = 0x9000_0010 | (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5;
    let word_to_x30 = 0xf940_021e | ((word & 0xfff) as u32 / 8) << 10;
    let (call_x17, clear_x17) = (0xd63f_0220, 0xd280_0011);
    write(stub, &[call_x17, page_to_x16, word_to_x30, clear_x17, branch(address + 16, gate as *const () as usize)]);
}

pub(super) fn write_trampoline(
    room: &mut [u8; trampoline::SIZE],
    address: usize,
    site: usize,
    _: &[u8],
    context: usize,
) -> Result<Detour, Skip> {
    // ldr x16, gate; adr x17, 1f; br x16; 1: b past the jump; gate; context
    write(room, &[0x5800_0090, 0x1000_0051, 0xd61f_0200, branch(address + 12, site + JUMP)]);
    room[16..24].copy_from_slice(&(gate as *const () as usize).to_le_bytes());
    room[24..32].copy_from_slice(&context.to_le_bytes());
    trampoline::describe(room, site, [Place { offset: 0, original: 0, pushed: 0 }].into_iter());
    Ok(Detour { jump: Edit { address: site, bytes: branch(site, address).to_le_bytes() }, inner: Vec::new() })
}

/// # Safety
/// The word is writable.
pub unsafe fn store(edit: &Edit) {
    // SAFETY: the caller's promise. A `nop` and a branch may replace each other while other threads run them.
    unsafe { AtomicU32::from_ptr(edit.address as *mut u32) }.store(u32::from_le_bytes(edit.bytes), Relaxed);
    publish(&(edit.address..edit.address + JUMP));
}

/// Brings new code from the data caches to the instruction caches.
pub fn publish(range: &Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: usize, end: usize);
    }
    // SAFETY: the range is mapped.
    unsafe { __clear_cache(range.start, range.end) };
}

pub fn program_counter(context: &mut libc::ucontext_t) -> &mut u64 {
    &mut context.uc_mcontext.pc
}

/// Returns the modes and flags from before.
pub fn swap_float_settings([modes, flags]: [u64; 2]) -> [u64; 2] {
    let mut old = [0; 2];
    // SAFETY: the new values are the defaults, or ones that this has returned.
    unsafe {
        asm!("mrs {}, fpcr", "mrs {}, fpsr", "msr fpcr, {}", "msr fpsr, {}",
            out(reg) old[0], out(reg) old[1], in(reg) modes, in(reg) flags, options(nostack));
    }
    old
}

/// Returns the mask from before. The C library's function may be hooked, and spares its own signals.
pub fn mask_signals(how: libc::c_int, signals: u64) -> u64 {
    let mut before = 0;
    // SAFETY: both sets have the kernel's size.
    unsafe {
        asm!("svc 0", in("x8") libc::SYS_rt_sigprocmask, inout("x0") i64::from(how) => _, in("x1") &raw const signals,
            in("x2") &raw mut before, in("x3") 8_usize, options(nostack));
    }
    before
}

pub fn yield_processor() {
    std::thread::yield_now();
}
