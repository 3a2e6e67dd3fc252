//! The instructions for x86-64. A kernel finds its count in `rdi` and its data in `rsi`.

use super::{Dense, Extension, Family, Precision, Width};

pub const NAME: &str = "X86";
/// The widths that a `.vec` file lists, with its names for them.
pub const LISTED_WIDTHS: &[(Width, &str)] = &[
    (Width::Scalar, "Scalar"),
    (Width::Vector(128), "Vector AVX128"),
    (Width::Vector(256), "Vector AVX256"),
    (Width::Vector(512), "Vector AVX512"),
];
/// `div` has fixed registers, which each division sets anew so that it need not wait for the one before.
pub const INSTRUCTIONS_PER_DIVIDE: f64 = 3.0;

const SSE2: Extension = Extension { name: "SSE2", is_present: || true };
const AVX: Extension = Extension { name: "AVX", is_present: || is_x86_feature_detected!("avx") };
const FMA: Extension = Extension { name: "FMA", is_present: || is_x86_feature_detected!("fma") };
const AVX512: Extension = Extension { name: "AVX-512", is_present: || is_x86_feature_detected!("avx512f") };
const FP16: Extension = Extension {
    name: "AVX512-FP16",
    is_present: || is_x86_feature_detected!("avx512fp16") && is_x86_feature_detected!("avx512vl"),
};
pub const EXTENSIONS: &[Extension] = &[SSE2, AVX, FMA, AVX512, FP16];
pub const BASELINE: Extension = SSE2;

#[rustfmt::skip]
macro_rules! step {
    (close_loop) => { "dec rdi; jnz 2b" };
    (jump $label:literal) => { concat!("jmp ", $label) };
    (never $label:literal) => { concat!("test rdi, rdi; jz ", $label) };
    (always $label:literal) => { concat!("test rdi, rdi; jnz ", $label) };
    (prepare_branches) => { "mov r8, rdi; shr r8, 1; mov r9, [rsi]; or r9, 1; mov rax, r9" };
    (second_half $label:literal) => { concat!("cmp rdi, r8; jbe ", $label) };
    (at_random $label:literal) => { concat!("imul rax, rax, 40501; add rax, r9; test rax, r8; jnz ", $label) };
    (add) => { "add rcx, rsi" };
    (integers) => { "rax, rcx, r9, r10, r11" };
    (one_more_integer) => { "rdx" };
    (prepare_integers) => { "mov r8d, 7" };
    (add_each) => { r"add \r, r8" };
    (multiply_each) => { r"imul \r, r8" };
    (divide) => { "mov eax, 1000003; xor edx, edx; div r8d" };
    (load) => { "mov rcx, [rsi]" };
    (store) => { "mov [rsi], rcx" };
    (point_at_itself) => { "mov [rsi], rsi" };
    (enter_chain) => { "mov rax, [rsi]" };
    (follow) => { "mov rax, [rax]" };
    (rewrite) => { "mov rcx, [rax]; mov [rax], rcx; mov rax, rcx" };
    (leave_chain) => { "mov [rsi], rax" };
    (enter_code) => { "mov r8, [rsi]; mov r9, [rsi + 8]" };
    (call_code) => { "call r8" };
    (leave_code) => { "" };
    (code_block) => { concat!("test r9, r9; jnz 3f\n", repeat!(14, "add rcx, 1"), "\nadd rcx, rsi\n3:") };
    (one) => { "0" };
    (twelve) => { "0,1,2,3,4,5,6,7,8,9,10,11" };
    (operand) => { "12" };
}

/// The encodings that every x86-64 CPU has, and the FMA of the same width.
macro_rules! sse {
    ($precision:ident, $width:expr, $suffix:literal) => {
        family!(
            $precision,
            $width,
            SSE2,
            FMA,
            r"movups xmm\r, [rsi]",
            "",
            concat!("add", $suffix, r" xmm\r, xmm12"),
            concat!("sub", $suffix, r" xmm\r, xmm12"),
            concat!("mul", $suffix, r" xmm\r, xmm12"),
            concat!("div", $suffix, r" xmm\r, xmm12"),
            concat!("sqrt", $suffix, r" xmm\r, xmm12"),
            concat!("vfmadd231", $suffix, r" xmm\r, xmm12, xmm12")
        )
    };
}

/// A scalar square root takes one operand more than a packed one: `$merged`.
macro_rules! avx {
    ($precision:ident, $width:expr, $needs:expr, $fma_needs:expr, $suffix:literal, $x:literal, $merged:literal) => {
        family!(
            $precision,
            $width,
            $needs,
            $fma_needs,
            concat!("vmovups ", $x, r"\r, [rsi]"),
            "vzeroupper",
            concat!("vadd", $suffix, " ", $x, r"\r, ", $x, r"\r, ", $x, "12"),
            concat!("vsub", $suffix, " ", $x, r"\r, ", $x, r"\r, ", $x, "12"),
            concat!("vmul", $suffix, " ", $x, r"\r, ", $x, r"\r, ", $x, "12"),
            concat!("vdiv", $suffix, " ", $x, r"\r, ", $x, r"\r, ", $x, "12"),
            concat!("vsqrt", $suffix, " ", $x, r"\r, ", $merged, $x, "12"),
            concat!("vfmadd231", $suffix, " ", $x, r"\r, ", $x, "12, ", $x, "12")
        )
    };
}

pub fn families() -> Vec<Family> {
    vec![
        avx!(Half, Width::Scalar, FP16, FP16, "sh", "xmm", "xmm12, "),
        avx!(Half, Width::Vector(128), FP16, FP16, "ph", "xmm", ""),
        avx!(Half, Width::Vector(256), FP16, FP16, "ph", "ymm", ""),
        avx!(Half, Width::Vector(512), FP16, FP16, "ph", "zmm", ""),
        sse!(Single, Width::Scalar, "ss"),
        sse!(Single, Width::Vector(128), "ps"),
        avx!(Single, Width::Vector(256), AVX, FMA, "ps", "ymm", ""),
        avx!(Single, Width::Vector(512), AVX512, AVX512, "ps", "zmm", ""),
        sse!(Double, Width::Scalar, "sd"),
        sse!(Double, Width::Vector(128), "pd"),
        avx!(Double, Width::Vector(256), AVX, FMA, "pd", "ymm", ""),
        avx!(Double, Width::Vector(512), AVX512, AVX512, "pd", "zmm", ""),
    ]
}

/// See [`Dense`] for the layout of the matrices.
#[rustfmt::skip]
macro_rules! dense {
    ($precision:ident, $s:literal) => {
        Dense {
            precision: Precision::$precision,
            needs: SSE2,
            fma_needs: FMA,
            normalize: assembly!(
                "test rdi, rdi; jz 9f; xorps xmm0, xmm0; xor ecx, ecx",
                concat!("2: mov", $s, " xmm1, [rsi + 8 * rcx]; mul", $s, " xmm1, xmm1; add", $s, " xmm0, xmm1"),
                "inc rcx; cmp rcx, rdi; jb 2b",
                concat!("sqrt", $s, " xmm0, xmm0; xor ecx, ecx"),
                concat!("3: mov", $s, " xmm1, [rsi + 8 * rcx]; div", $s, " xmm1, xmm0"),
                concat!("mov", $s, " [rsi + 8 * rcx], xmm1"),
                "inc rcx; cmp rcx, rdi; jb 3b",
                "9: ret",
            ),
            // The indices i, j and k are r8, r9 and rcx; rows i and j start at r10 and r11.
            cholesky: assembly!(
                "xor r8d, r8d; mov r10, rsi",
                "2: cmp r8, rdi; jae 9f; xor r9d, r9d; mov r11, rsi",
                "3: xorps xmm0, xmm0; xor ecx, ecx",
                "4: cmp rcx, r9; jae 5f",
                concat!("mov", $s, " xmm1, [r10 + 8 * rcx + 32768]; mul", $s, " xmm1, [r11 + 8 * rcx + 32768]"),
                concat!("add", $s, " xmm0, xmm1; inc rcx; jmp 4b"),
                concat!("5: mov", $s, " xmm1, [r10 + 8 * r9]; sub", $s, " xmm1, xmm0; cmp r9, r8; je 6f"),
                concat!("mov", $s, " xmm0, [rsi + 8]; div", $s, " xmm0, [r11 + 8 * r9 + 32768]"),
                concat!("mul", $s, " xmm0, xmm1; mov", $s, " [r10 + 8 * r9 + 32768], xmm0"),
                "inc r9; add r11, 512; jmp 3b",
                concat!("6: sqrt", $s, " xmm1, xmm1; mov", $s, " [r10 + 8 * r9 + 32768], xmm1"),
                "inc r8; add r10, 512; jmp 2b",
                "9: ret",
            ),
            // As above, but r11 walks down column j.
            multiply: assembly!(
                "test rdi, rdi; jz 9f; xor r8d, r8d; mov r10, rsi",
                "2: xor r9d, r9d",
                "3: xorps xmm0, xmm0; xor ecx, ecx; lea r11, [rsi + 8 * r9]",
                concat!("4: mov", $s, " xmm1, [r10 + 8 * rcx]; vfmadd231", $s, " xmm0, xmm1, [r11]"),
                "add r11, 512; inc rcx; cmp rcx, rdi; jb 4b",
                concat!("mov", $s, " [r10 + 8 * r9 + 32768], xmm0; inc r9; cmp r9, rdi; jb 3b"),
                "add r10, 512; inc r8; cmp r8, rdi; jb 2b",
                "9: ret",
            ),
        }
    };
}

pub fn dense() -> Vec<Dense> {
    vec![dense!(Single, "ss"), dense!(Double, "sd")]
}
