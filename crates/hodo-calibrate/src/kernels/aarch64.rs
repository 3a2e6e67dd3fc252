//! The instructions for aarch64. A kernel finds its count in `x0` and its data in `x1`.

use std::arch::is_aarch64_feature_detected;

use super::{Dense, Extension, Family, Precision, Width};

pub const NAME: &str = "ARM";
/// The widths that a `.vec` file lists, with its names for them.
pub const LISTED_WIDTHS: &[(Width, &str)] = &[(Width::Scalar, "Scalar"), (Width::Vector(128), "Vector")];
pub const INSTRUCTIONS_PER_DIVIDE: f64 = 1.0;

const NEON: Extension = Extension { name: "NEON", is_present: || true };
const FP16: Extension = Extension { name: "FP16", is_present: || is_aarch64_feature_detected!("fp16") };
const SVE: Extension = Extension { name: "SVE", is_present: || is_aarch64_feature_detected!("sve") };
pub const EXTENSIONS: &[Extension] = &[NEON, FP16, SVE];
pub const BASELINE: Extension = NEON;

#[rustfmt::skip]
macro_rules! step {
    (close_loop) => { "subs x0, x0, 1; b.ne 2b" };
    (jump $label:literal) => { concat!("b ", $label) };
    (never $label:literal) => { concat!("cmp x0, 0; b.eq ", $label) };
    (always $label:literal) => { concat!("cmp x0, 0; b.ne ", $label) };
    (prepare_branches) => { "lsr x8, x0, 1; ldr x9, [x1]; orr x9, x9, 1; mov x2, x9; mov x10, 40501" };
    (second_half $label:literal) => { concat!("cmp x0, x8; b.ls ", $label) };
    (at_random $label:literal) => { concat!("mul x2, x2, x10; add x2, x2, x9; tst x2, x8; b.ne ", $label) };
    (add) => { "add x3, x3, x1" };
    (integers) => { "x2, x3, x4, x5, x6" };
    (one_more_integer) => { "x7" };
    (prepare_integers) => { "mov x8, 7; mov x9, 65521" };
    (add_each) => { r"add \r, \r, x8" };
    (multiply_each) => { r"mul \r, \r, x8" };
    (divide) => { "udiv w2, w9, w8" };
    (load) => { "ldr x3, [x1]" };
    (store) => { "str x3, [x1]" };
    (point_at_itself) => { "str x1, [x1]" };
    (enter_chain) => { "ldr x2, [x1]" };
    (follow) => { "ldr x2, [x2]" };
    (rewrite) => { "ldr x3, [x2]; str x3, [x2]; mov x2, x3" };
    (leave_chain) => { "str x2, [x1]" };
    (enter_code) => { "ldp x8, x9, [x1]; mov x10, x30" };
    (call_code) => { "blr x8" };
    (leave_code) => { "mov x30, x10" };
    (code_block) => { concat!("cbnz x9, 3f\n", repeat!(15, "add x3, x3, 1"), "\n3:") };
    (one) => { "16" };
    (twelve) => { "16,17,18,19,20,21,22,23,24,25,26,27" };
    (operand) => { "28" };
}

macro_rules! scalar {
    ($precision:ident, $needs:expr, $x:literal) => {
        family!(
            $precision,
            Width::Scalar,
            $needs,
            $needs,
            r".arch_extension fp16; ldr q\r, [x1]",
            "",
            concat!("fadd ", $x, r"\r, ", $x, r"\r, ", $x, "28"),
            concat!("fsub ", $x, r"\r, ", $x, r"\r, ", $x, "28"),
            concat!("fmul ", $x, r"\r, ", $x, r"\r, ", $x, "28"),
            concat!("fdiv ", $x, r"\r, ", $x, r"\r, ", $x, "28"),
            concat!("fsqrt ", $x, r"\r, ", $x, "28"),
            concat!("fmadd ", $x, r"\r, ", $x, "28, ", $x, "28, ", $x, r"\r")
        )
    };
}

macro_rules! neon {
    ($precision:ident, $needs:expr, $t:literal) => {
        family!(
            $precision,
            Width::Vector(128),
            $needs,
            $needs,
            r".arch_extension fp16; ldr q\r, [x1]",
            "",
            concat!(r"fadd v\r\()", $t, r", v\r\()", $t, ", v28", $t),
            concat!(r"fsub v\r\()", $t, r", v\r\()", $t, ", v28", $t),
            concat!(r"fmul v\r\()", $t, r", v\r\()", $t, ", v28", $t),
            concat!(r"fdiv v\r\()", $t, r", v\r\()", $t, ", v28", $t),
            concat!(r"fsqrt v\r\()", $t, ", v28", $t),
            concat!(r"fmla v\r\()", $t, ", v28", $t, ", v28", $t)
        )
    };
}

macro_rules! sve {
    ($precision:ident, $width:expr, $t:literal) => {
        family!(
            $precision,
            $width,
            SVE,
            SVE,
            r".arch_extension sve; ptrue p0.b; ldr z\r, [x1]",
            "",
            concat!(r"fadd z\r\()", $t, r", z\r\()", $t, ", z28", $t),
            concat!(r"fsub z\r\()", $t, r", z\r\()", $t, ", z28", $t),
            concat!(r"fmul z\r\()", $t, r", z\r\()", $t, ", z28", $t),
            concat!(r"fdiv z\r\()", $t, r", p0/m, z\r\()", $t, ", z28", $t),
            concat!(r"fsqrt z\r\()", $t, ", p0/m, z28", $t),
            concat!(r"fmla z\r\()", $t, ", p0/m, z28", $t, ", z28", $t)
        )
    };
}

pub fn families() -> Vec<Family> {
    let mut families = vec![
        scalar!(Half, FP16, "h"),
        neon!(Half, FP16, ".8h"),
        scalar!(Single, NEON, "s"),
        neon!(Single, NEON, ".4s"),
        scalar!(Double, NEON, "d"),
        neon!(Double, NEON, ".2d"),
    ];
    if (SVE.is_present)() {
        let store_length = assembly!(".arch_extension sve; rdvl x0, 8; str x0, [x1]; ret");
        let mut bits = 0;
        // SAFETY: the CPU has SVE, and the function writes one word.
        unsafe { store_length(0, &raw mut bits) };
        let width = Width::Scalable(bits as u32);
        families.extend([sve!(Half, width, ".h"), sve!(Single, width, ".s"), sve!(Double, width, ".d")]);
    }
    families
}

/// See [`Dense`] for the layout of the matrices.
#[rustfmt::skip]
macro_rules! dense {
    ($precision:ident, $needs:expr, $x:literal) => {
        Dense {
            precision: Precision::$precision,
            needs: $needs,
            fma_needs: $needs,
            normalize: assembly!(
                ".arch_extension fp16; cbz x0, 9f; movi d0, 0; mov x2, x1; mov x3, x0",
                concat!("2: ldr ", $x, "1, [x2], 8; fmul ", $x, "1, ", $x, "1, ", $x, "1"),
                concat!("fadd ", $x, "0, ", $x, "0, ", $x, "1; subs x3, x3, 1; b.ne 2b"),
                concat!("fsqrt ", $x, "0, ", $x, "0"),
                concat!("3: ldr ", $x, "1, [x1]; fdiv ", $x, "1, ", $x, "1, ", $x, "0; str ", $x, "1, [x1], 8"),
                "subs x0, x0, 1; b.ne 3b",
                "9: ret",
            ),
            // The indices i, j and k are x2, x3 and x4, in bytes. Row i of the input starts at x5, and rows i and j
            // of the result at x6 and x7.
            cholesky: assembly!(
                ".arch_extension fp16; lsl x0, x0, 3; mov x2, 0; mov x5, x1",
                "2: cmp x2, x0; b.hs 9f; mov x3, 0; add x6, x5, 32768; add x7, x1, 32768",
                "3: movi d0, 0; mov x4, 0",
                "4: cmp x4, x3; b.hs 5f",
                concat!("ldr ", $x, "1, [x6, x4]; ldr ", $x, "2, [x7, x4]; fmul ", $x, "1, ", $x, "1, ", $x, "2"),
                concat!("fadd ", $x, "0, ", $x, "0, ", $x, "1; add x4, x4, 8; b 4b"),
                concat!("5: ldr ", $x, "1, [x5, x3]; fsub ", $x, "1, ", $x, "1, ", $x, "0; cmp x3, x2; b.eq 6f"),
                concat!("ldr ", $x, "0, [x1, 8]; ldr ", $x, "2, [x7, x3]; fdiv ", $x, "0, ", $x, "0, ", $x, "2"),
                concat!("fmul ", $x, "0, ", $x, "0, ", $x, "1; str ", $x, "0, [x6, x3]"),
                "add x3, x3, 8; add x7, x7, 512; b 3b",
                concat!("6: fsqrt ", $x, "1, ", $x, "1; str ", $x, "1, [x6, x3]"),
                "add x2, x2, 8; add x5, x5, 512; b 2b",
                "9: ret",
            ),
            // As above, but x7 walks down column j of the input.
            multiply: assembly!(
                ".arch_extension fp16; cbz x0, 9f; lsl x0, x0, 3; mov x2, 0; mov x5, x1",
                "2: mov x3, 0; add x6, x5, 32768",
                "3: movi d0, 0; mov x4, 0; add x7, x1, x3",
                concat!("4: ldr ", $x, "1, [x5, x4]; ldr ", $x, "2, [x7]"),
                concat!("fmadd ", $x, "0, ", $x, "1, ", $x, "2, ", $x, "0"),
                "add x7, x7, 512; add x4, x4, 8; cmp x4, x0; b.lo 4b",
                concat!("str ", $x, "0, [x6, x3]; add x3, x3, 8; cmp x3, x0; b.lo 3b"),
                "add x5, x5, 512; add x2, x2, 8; cmp x2, x0; b.lo 2b",
                "9: ret",
            ),
        }
    };
}

pub fn dense() -> Vec<Dense> {
    vec![dense!(Half, FP16, "h"), dense!(Single, NEON, "s"), dense!(Double, NEON, "d")]
}
