//! What libFuzzer calls. It runs in a directory that is named after the target.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::LazyLock;
use std::{env, fs, slice};

use crate::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let here = env::current_dir().unwrap();
    TARGETS.iter().find(|target| here.ends_with(target.name)).expect("the directory names no target")
});

#[unsafe(no_mangle)]
extern "C" fn LLVMFuzzerInitialize() -> c_int {
    fs::create_dir_all("corpus").unwrap();
    for (number, seed) in (TARGET.seeds)().into_iter().enumerate() {
        fs::write(format!("corpus/seed-{number}"), seed).unwrap();
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerTestOneInput(bytes: *const u8, length: usize) -> c_int {
    // SAFETY: libFuzzer lends this many bytes, at an address that is never null.
    (TARGET.read)(unsafe { slice::from_raw_parts(bytes, length) });
    0
}
