//! Runs the concurrent parts under ThreadSanitizer.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::setup;
use crate::shell::{capture, cargo, command, repository, show, target};

/// The ways in which the program runs. None counts allocations: that hook would also run while the sanitizer sets a
/// thread up, when it sees no locks, and after it has forgotten one.
const SETTINGS: [&str; 3] = [
    "",
    "HODO_OUTPUT=crowd.hodo HODO_WITH=io,pthread HODO_STAGE=stage",
    "HODO_OUTPUT=crowd.hodo HODO_TRACE=on HODO_COUNTERS=page-faults CALI_CONFIG=spot",
];

pub fn run() -> Result<()> {
    setup::packages("gcc libc6-dev")?;
    let rust = capture(&mut command("rustc", "--print sysroot"))?;
    let (host, rustlib) =
        (capture(&mut command("rustc", "--print host-tuple"))?, Path::new(rust.trim()).join("lib/rustlib"));
    let (host, directory) = (host.trim(), target("race"));
    if !rustlib.join("src").exists() {
        show(&mut command("rustup", "component add rust-src"))?;
    }
    // The standard library is built anew, or the sanitizer would not see its locks.
    let sanitized = |task: &str, words: &str| {
        let mut cargo = cargo(&format!("{task} --locked -Zbuild-std --target {host}"));
        cargo.arg("--target-dir").arg(&directory).args(words.split_whitespace());
        cargo.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Zsanitizer=thread");
        cargo
    };
    show(&mut sanitized("test", "--package hodo-record --lib --tests"))?;
    show(&mut sanitized("test", "--package hodo-query --test query thread"))?;
    let features = "--features hodo-counters/default,hodo-sample/default";
    show(&mut sanitized("rustc", &format!("--package hodo-runtime --crate-type cdylib {features}")))?;

    let (prefix, work) = (directory.join("prefix"), directory.join("work"));
    show(cargo("run --locked --package hodo -- install --prefix").arg(&prefix))?;
    fs::copy(directory.join(host).join("debug/libhodo_runtime.so"), prefix.join("lib/libhodo.so.1"))?;
    _ = fs::remove_dir_all(&work);
    fs::create_dir(&work)?;
    let in_work = |program: &str, words: &str| -> Command {
        let mut command = command(program, words);
        command.current_dir(&work).env("LD_LIBRARY_PATH", prefix.join("lib"));
        // Exit does not wait until the sampler's threads are joined.
        command.env("TSAN_OPTIONS", "report_thread_leaks=0");
        command
    };
    // The program carries the sanitizer's runtime, which must be the one that Rust's code expects.
    let runtime = rustlib.join(host).join("lib/librustc-stable_rt.tsan.a");
    let source = repository("tests/faults/programs/crowd.c");
    show(in_work("cc", "-g -O1 -fsanitize=thread -I../prefix/include -c").arg(source))?;
    let libraries = "-Wl,--no-whole-archive -L../prefix/lib -lcaliper -lpapi -lhodo -lm -pthread";
    show(in_work("cc", "-o crowd crowd.o -rdynamic -Wl,--whole-archive").arg(runtime).args(libraries.split(' ')))?;
    SETTINGS.iter().try_for_each(|settings| {
        show(&mut in_work("env", &format!("PAPI_EVENTS=perf::PAGE-FAULTS {settings} ./crowd region.count")))
    })
}
