//! `printf`, `scanf` and their kin. Rust cannot pass their arguments on, so a stub gathers them into a `va_list` for
//! the function's twin, such as `vfprintf`.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::sync::LazyLock;

use hodo_patch::{Hook, Original};

use super::Access::Write;
use super::hooks::{Stream, count, direct, output, scan, standard_input, standard_output};

/// It takes up to three fixed arguments, and then the list. On both processors a list is passed by its address.
type Twin = unsafe extern "C-unwind" fn(usize, usize, usize, usize) -> c_int;
/// Stands for all the variadic signatures.
type Stub = unsafe extern "C-unwind" fn();

/// A `va_list`, as the System V ABI lays it out.
#[cfg(target_arch = "x86_64")]
#[repr(C)]
struct List {
    integer_offset: u32,
    vector_offset: u32,
    stack: *const usize,
    registers: *const usize,
}

#[cfg(target_arch = "x86_64")]
impl List {
    /// `saved` holds 6 integer and 8 vector registers.
    fn new(fixed: usize, saved: *const usize, stack: *const usize) -> Self {
        Self { integer_offset: 8 * fixed as u32, vector_offset: 48, stack, registers: saved }
    }
}

/// A `va_list`, as the AAPCS64 lays it out.
#[cfg(target_arch = "aarch64")]
#[repr(C)]
struct List {
    stack: *const usize,
    integers_end: *const usize,
    vectors_end: *const usize,
    integer_offset: i32,
    vector_offset: i32,
}

#[cfg(target_arch = "aarch64")]
impl List {
    /// `saved` holds 8 integer and 8 vector registers.
    fn new(fixed: usize, saved: *const usize, stack: *const usize) -> Self {
        let (integers_end, vectors_end) = (saved.wrapping_add(8), saved.wrapping_add(24));
        Self { stack, integers_end, vectors_end, integer_offset: 8 * fixed as i32 - 64, vector_offset: -128 }
    }
}

/// Saves the registers that may hold arguments, and calls `$handler` with their address and that of the others.
macro_rules! stub {
    ($handler:ident) => {
        #[unsafe(naked)]
        unsafe extern "C-unwind" fn stub() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                ".cfi_startproc",
                "endbr64",
                "sub rsp, 184",
                ".cfi_adjust_cfa_offset 184",
                "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
                "movups [rsp + 48], xmm0; movups [rsp + 64], xmm1; movups [rsp + 80], xmm2; movups [rsp + 96], xmm3",
                "movups [rsp + 112], xmm4; movups [rsp + 128], xmm5; movups [rsp + 144], xmm6; movups [rsp + 160], xmm7",
                "mov rdi, rsp",
                "lea rsi, [rsp + 192]",
                "call {}",
                "add rsp, 184",
                ".cfi_adjust_cfa_offset -184",
                "ret",
                ".cfi_endproc",
                sym $handler,
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                ".cfi_startproc",
                "hint #34", // bti c
                "stp x29, x30, [sp, #-208]!",
                ".cfi_def_cfa_offset 208; .cfi_offset 29, -208; .cfi_offset 30, -200",
                "mov x29, sp",
                "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
                "stp q0, q1, [sp, #80]; stp q2, q3, [sp, #112]; stp q4, q5, [sp, #144]; stp q6, q7, [sp, #176]",
                "add x0, sp, #16",
                "add x1, sp, #208",
                "bl {}",
                "ldp x29, x30, [sp], #208",
                ".cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30",
                "ret",
                ".cfi_endproc",
                sym $handler,
            );
        }
    };
}

/// Each row gives a function, its twin, how many fixed arguments it has, its name as a node, and what it works on.
macro_rules! functions {
    ($($row:ident: $name:literal $twin:literal $fixed:literal => $node:literal $target:ident,)+) => {
        enum Row { $($row),+ }
        const TWIN_NAMES: &[&CStr] = &[$($twin),+];
        static HOOKS: &[Hook] = &[$({
            static ORIGINAL: Original<Stub> = Original::new();
            extern "C-unwind" fn handler(saved: *const usize, stack: *const usize) -> c_int {
                forward(Row::$row as usize, $fixed, $node, Target::$target, saved, stack)
            }
            stub!(handler);
            // SAFETY: the stub takes whatever arguments the function does, and leaves its result.
            unsafe { Hook::new($name, &ORIGINAL, stub) }
        },)+];
    };
}

#[derive(Clone, Copy)]
enum Target {
    Output,
    StandardOutput,
    Descriptor,
    Input,
    StandardInput,
}

functions! {
    Fprintf: c"fprintf" c"vfprintf" 2 => c"fprintf" Output,
    CheckedFprintf: c"__fprintf_chk" c"__vfprintf_chk" 3 => c"fprintf" Output,
    Printf: c"printf" c"vprintf" 1 => c"printf" StandardOutput,
    CheckedPrintf: c"__printf_chk" c"__vprintf_chk" 2 => c"printf" StandardOutput,
    Dprintf: c"dprintf" c"vdprintf" 2 => c"dprintf" Descriptor,
    CheckedDprintf: c"__dprintf_chk" c"__vdprintf_chk" 3 => c"dprintf" Descriptor,
    Fscanf: c"fscanf" c"vfscanf" 2 => c"fscanf" Input,
    Fscanf99: c"__isoc99_fscanf" c"__isoc99_vfscanf" 2 => c"fscanf" Input,
    Fscanf23: c"__isoc23_fscanf" c"__isoc23_vfscanf" 2 => c"fscanf" Input,
    Scanf: c"scanf" c"vscanf" 1 => c"scanf" StandardInput,
    Scanf99: c"__isoc99_scanf" c"__isoc99_vscanf" 1 => c"scanf" StandardInput,
    Scanf23: c"__isoc23_scanf" c"__isoc23_vscanf" 1 => c"scanf" StandardInput,
}

#[inline(always)]
fn forward(
    row: usize,
    fixed: usize,
    name: &'static CStr,
    target: Target,
    saved: *const usize,
    stack: *const usize,
) -> c_int {
    let mut list = List::new(fixed, saved, stack);
    // SAFETY: the stub has saved more registers than these.
    let mut arguments = unsafe { saved.cast::<[usize; 4]>().read() };
    arguments[fixed] = (&raw mut list).expose_provenance();
    let [first, second, third, fourth] = arguments;
    // SAFETY: the arguments are the program's, in the form that the twin takes. A C library has both or neither.
    let call = || TWINS[row].map_or(-1, |twin| unsafe { twin(first, second, third, fourth) });
    let stream: Stream = std::ptr::with_exposed_provenance_mut(first);
    match target {
        Target::Output => output(name, stream, call, count),
        Target::StandardOutput => output(name, standard_output(), call, count),
        Target::Descriptor => direct(name, Write, first as c_int, call),
        Target::Input => scan(name, stream, call),
        Target::StandardInput => scan(name, standard_input(), call),
    }
}

/// By address, since a call by name would pass a hook where the runtime is a part of the program.
static TWINS: LazyLock<Vec<Option<Twin>>> = LazyLock::new(|| {
    // SAFETY: the type is each twin's signature, or has more arguments in registers.
    TWIN_NAMES.iter().map(|name| unsafe { crate::adapters::symbols::find(name) }).collect()
});

pub fn hooks() -> &'static [Hook] {
    LazyLock::force(&TWINS);
    HOOKS
}
