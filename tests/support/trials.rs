//! Tests that may skip with a reason, for a program that has a harness of its own.

use libtest_mimic::{Completion, Trial};

/// The reason why a test cannot run here, if there is one.
pub type Skip = Result<(), String>;

pub fn trial(name: &str, test: fn() -> Skip) -> Trial {
    Trial::ignorable_test(name, move || Ok(test().map_or_else(Completion::ignored_with, |()| Completion::Completed)))
}

/// These functions, each under its own name.
#[macro_export]
macro_rules! trials {
    ($($test:path),* $(,)?) => { vec![$($crate::support::trials::trial(stringify!($test), $test)),*] };
}
