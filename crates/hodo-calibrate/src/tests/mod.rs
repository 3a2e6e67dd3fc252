//! Holds the kernels to their machine code, and the matching to counters that are simulated from it.

#[cfg(target_arch = "x86_64")]
mod machine_code;
mod matching;
mod results;
#[cfg(target_arch = "x86_64")]
mod stepper;

#[cfg(not(target_arch = "x86_64"))]
#[test]
#[ignore = "a program can single-step itself only on x86-64"]
fn machine_code() {}
