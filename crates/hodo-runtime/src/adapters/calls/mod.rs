//! Exact counts and times of the calls of chosen functions.
#![allow(dead_code)]

use hodo_patch::functions::{Skip, Survey};

/// A function to measure.
pub struct Wanted<'a> {
    /// Its address in the file.
    pub address: u64,
    /// What the report calls it.
    pub name: &'a str,
    /// Whether to let it go if it proves tiny and hot.
    pub may_throttle: bool,
}

/// Hooks functions of the module that is loaded with the bias `base` (`dlpi_addr`), and gives a result for each.
///
/// Other threads may run meanwhile. The module must stay loaded until this returns. Hooking a function again is harmless.
pub fn hook(_base: usize, survey: &Survey, wanted: &[Wanted<'_>]) -> Vec<Result<(), Skip>> {
    wanted.iter().map(|wanted| survey.method(wanted.address).and(Err(Skip::Refused))).collect()
}

/// Forgets the module that was loaded with the bias `base`. It must come before another is hooked there.
pub fn forget(_base: usize) {}
