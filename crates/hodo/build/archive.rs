//! Makes static libraries that link beside any others, Rust's included.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Result, run};

fn compiler() -> Command {
    Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()))
}

/// One of the binary utilities that go with the target's compiler.
fn utility(name: &str) -> Result<Command> {
    let path = compiler().arg(format!("-print-prog-name={name}")).output()?.stdout;
    Ok(Command::new(String::from_utf8(path)?.trim()))
}

/// Joins a Rust static library into one object, in which only `exports` are global.
///
/// Being one, it comes into a program with its constructor, whichever function that calls.
pub fn seal(library: &Path, exports: &[String], object: &Path) -> Result<()> {
    let mut link = compiler();
    link.args(["-r", "-nostdlib", "-Wl,--gc-sections,--force-group-allocation,--strip-debug,--whole-archive"]);
    run(link.arg(library).args(exports.iter().map(|name| format!("-Wl,-u,{name}"))).arg("-o").arg(object))?;
    let mut hide = utility("objcopy")?;
    hide.args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd"]);
    run(hide.args(exports.iter().map(|name| format!("--keep-global-symbol={name}"))).arg(object))
}

/// Hides what the Rust compiler adds to an object that uses no library.
pub fn hide_rust_symbols(object: &Path) -> Result<()> {
    run(utility("objcopy")?.args(["--wildcard", "--localize-symbol=*rust_*"]).arg(object))
}

/// Puts the objects into the archive `name`, beside the first of them.
pub fn pack(name: &str, objects: &[&Path]) -> Result<PathBuf> {
    let archive = objects[0].with_file_name(name);
    _ = fs::remove_file(&archive);
    run(utility("ar")?.arg("crsD").arg(&archive).args(objects.iter().map(OsStr::new)))?;
    Ok(archive)
}
