//! The hooks.
#![allow(unsafe_code)]

use std::ffi::c_int;

use hodo_patch::{Hook, Original};

use super::life_cycle;

type Function = unsafe extern "C-unwind" fn(usize, usize, usize, usize) -> c_int;

static ORIGINALS: [Original<Function>; 6] = [const { Original::new() }; 6];

unsafe extern "C-unwind" fn init<const SLOT: usize>(a: usize, b: usize, c: usize, d: usize) -> c_int {
    // SAFETY: the arguments are the program's.
    let code = unsafe { ORIGINALS[SLOT].get()(a, b, c, d) };
    life_cycle::note_rank();
    code
}

unsafe extern "C-unwind" fn finalize<const SLOT: usize>(a: usize, b: usize, c: usize, d: usize) -> c_int {
    life_cycle::before_finalize();
    // SAFETY: the arguments are the program's.
    unsafe { ORIGINALS[SLOT].get()(a, b, c, d) }
}

// SAFETY: each function takes at most four arguments, all in registers.
pub static HOOKS: [Hook; 6] = unsafe {
    [
        Hook::new(c"MPI_Init", &ORIGINALS[0], init::<0>),
        Hook::new(c"PMPI_Init", &ORIGINALS[1], init::<1>),
        Hook::new(c"MPI_Init_thread", &ORIGINALS[2], init::<2>),
        Hook::new(c"PMPI_Init_thread", &ORIGINALS[3], init::<3>),
        Hook::new(c"MPI_Finalize", &ORIGINALS[4], finalize::<4>),
        Hook::new(c"PMPI_Finalize", &ORIGINALS[5], finalize::<5>),
    ]
};
