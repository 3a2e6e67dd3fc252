//! The eleven branch kernels.
//!
//! A random branch tests the top bit of a congruential generator whose period is the number of iterations. So it is
//! taken exactly half of the time, in an order that never repeats within a run.

use super::{Kernel, Work};

/// Work that keeps a mispredicted path from reaching the next branch. It tells executed branches from retired ones.
macro_rules! padding {
    () => {
        repeat!(64, step!(add))
    };
}
const PADDING: f64 = 64.0;

macro_rules! body {
    ($($line:expr),*) => { looping!([step!(prepare_branches)], [$($line),*], []) };
}

/// In the order of the lines of a `.branch` file.
#[rustfmt::skip]
pub fn branches() -> Vec<Kernel> {
    let steady = |body, conditional, taken| Work { conditional, taken, ..Work::looping(body) };
    let random = |always: f64, every_other: f64, conditional, taken| Work {
        mispredicted: 0.5,
        multiplies: 1.0,
        ..steady(4.0 + always + every_other / 2.0, conditional, taken)
    };
    let kernels = [
        ("1", steady(2.5, 2.0, 1.5), body!(step!(second_half "3f"), step!(add), "3:")),
        ("2", steady(3.0, 2.0, 1.0), body!(step!(never "3f"), step!(add), "3:")),
        ("3", steady(2.0, 2.0, 2.0), body!(step!(always "3f"), step!(add), "3:")),
        ("4", random(2.0 * PADDING, 1.0, 2.0, 1.5),
            body!(padding!(), step!(at_random "3f"), step!(add), "3:", padding!())),
        ("4a", random(2.0 * PADDING, PADDING + 3.0, 2.5, 1.5),
            body!(padding!(), step!(at_random "3f"), padding!(), step!(never "3f"), step!(add), "3:", padding!())),
        ("4b", random(2.0 * PADDING, PADDING + 2.0, 2.5, 2.0),
            body!(padding!(), step!(at_random "3f"), padding!(), step!(always "3f"), step!(add), "3:", padding!())),
        ("5", random(PADDING, 1.0, 2.0, 1.5),
            body!(padding!(), step!(at_random "3f"), step!(add), "3:")),
        ("5a", random(PADDING, PADDING + 3.0, 2.5, 1.5),
            body!(padding!(), step!(at_random "3f"), step!(never "4f"), step!(add), "4:", padding!(), "3:")),
        ("5b", random(PADDING, PADDING + 2.0, 2.5, 2.0),
            body!(padding!(), step!(at_random "3f"), step!(always "4f"), step!(add), "4:", padding!(), "3:")),
        ("6", Work { jumps: 1.0, ..steady(4.0, 2.0, 1.0) },
            body!(step!(never "3f"), step!(add), step!(jump "4f"), "3:", step!(add), "4:")),
        ("7", steady(1.0, 1.0, 1.0), body!(step!(add))),
    ];
    kernels.map(|(name, work, entry)| Kernel::new(format!("branch {name}"), work, entry)).into()
}
