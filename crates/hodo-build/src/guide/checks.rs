//! What to look at when a build keeps failing.

use std::path::Path;
use std::process::Command;

use serde::Serialize;

use crate::project::model::Compiler;
use crate::text::size;

const LITTLE_SPACE: u64 = 1 << 30;
const FEW_FILES: u64 = 1000;
/// The first releases with all of C++17.
const OLDEST: [(&str, u32); 2] = [("GNU", 9), ("Clang", 9)];

#[derive(Serialize)]
pub struct Check {
    /// `disk` or `compiler`.
    pub kind: &'static str,
    pub ok: bool,
    pub text: String,
}

pub fn run(folder: &Path, compilers: &[Compiler]) -> Vec<Check> {
    [disk(folder), disk(&std::env::temp_dir())].into_iter().chain(compilers.iter().map(compiler)).collect()
}

fn disk(path: &Path) -> Check {
    let (ok, state) = match rustix::fs::statvfs(path) {
        Err(error) => (false, error.to_string()),
        Ok(disk) if disk.f_files > 0 && disk.f_favail < FEW_FILES => {
            (false, format!("room for {} more files", disk.f_favail))
        }
        Ok(disk) => {
            let free = disk.f_bavail.saturating_mul(disk.f_frsize);
            (free >= LITTLE_SPACE, format!("{} free", size(free)))
        }
    };
    Check { kind: "disk", ok, text: format!("{}: {state}", path.display()) }
}

/// Loading another module changes the compiler behind a wrapper's name, and CMake does not notice.
fn compiler(compiler: &Compiler) -> Check {
    let Compiler { path, id, version, .. } = compiler;
    let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
    let is_old = OLDEST.iter().any(|&(known, oldest)| known == id && major.is_some_and(|major| major < oldest));
    let answer = Command::new(path).arg("--version").output();
    let (ok, state) = match answer.map(|answer| String::from_utf8_lossy(&answer.stdout).into_owned()) {
        Err(error) => (false, format!("{error}; load its module, or configure a new directory")),
        Ok(now) if OLDEST.iter().any(|(known, _)| known == id) && !now.contains(version) => {
            let now = now.lines().next().unwrap_or_default();
            (false, format!("configured as {id} {version}, but now `{now}`; configure a new directory"))
        }
        Ok(_) if is_old => (false, format!("{id} {version}, too old for C++17")),
        Ok(_) => (true, format!("{id} {version}")),
    };
    Check { kind: "compiler", ok, text: format!("{path}: {state}") }
}
