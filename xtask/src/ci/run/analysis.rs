//! Static analysis: clippy and rustdoc on the Rust, and clang's analyser on the C and C++. A finding fails the job.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Run;
use super::steps::Outcome;
use crate::shell::{capture, cargo, command, show, target};
use crate::{setup, test};

const HEADERS: &str = "crates/hodo-runtime/prefix/include";
/// Sources that compile only with a flag from their test.
const DEFINITIONS: [(&str, &str); 2] = [
    ("tests/parallel/programs/kernels.cpp", "-isystem/usr/include/trilinos"),
    ("crates/hodo-patch/tests/programs/private.c", "-DVALUE=1"),
];

pub fn check(run: &Run) {
    run.steps.run("clang's analyser", analyse);
    run.steps.run("clippy", || setup::rust_tools().and_then(|()| test::clippy()));
    run.steps.run("rustdoc", document);
}

fn document() -> Result<()> {
    let mut doc = cargo("doc --locked --workspace --no-deps --all-features --document-private-items");
    show(doc.env("RUSTDOCFLAGS", "--deny warnings"))
}

fn clang(file: &Path) -> Command {
    let mut clang = command("clang", "--analyze --analyzer-output text -Xclang -analyzer-werror -o /dev/null -I");
    // The analyser passes over functions in included files, so each header is a source too. The public ones all suit C++.
    let is_c = file.extension().is_some_and(|it| it == "c" || it == "h") && !file.starts_with(HEADERS);
    let language = if is_c { "c" } else { "c++" };
    clang.args([HEADERS, "-x", language]).args((language == "c++").then_some("-std=c++17")).arg(file);
    // The build script puts a number in this word's place.
    clang.arg("-DHODO_BUILT_WITH_MPI=1");
    // Debian's alternatives put one MPI's headers there.
    clang.arg(format!("-isystem/usr/include/{}-linux-gnu/mpi", std::env::consts::ARCH));
    clang.args(
        ["cuda-13", "itt", "rocm"].map(|vendor| format!("-isystem{}/{vendor}/include", target("vendors").display())),
    );
    clang.args(DEFINITIONS.iter().filter(|(name, _)| file == Path::new(name)).map(|(_, definition)| definition));
    clang
}

fn analyse() -> Result<Outcome> {
    test::packages()?;
    setup::vendors()?;
    let names = capture(&mut command("git", "ls-files -z --cached --others --exclude-standard *.c *.cpp *.h *.hpp"))?;
    let files: Vec<_> = names.split_terminator('\0').filter(|name| crate::shell::repository(name).exists()).collect();
    ensure!(!files.is_empty(), "git lists no C or C++");
    let faulty: Vec<_> = files.iter().copied().filter(|file| show(&mut clang(file.as_ref())).is_err()).collect();
    ensure!(faulty.is_empty(), "findings in {}", faulty.join(", "));
    Ok(Outcome::Passed(format!("{} files", files.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_fails_in_a_source_and_in_a_header() {
        let directory = tempfile::tempdir().unwrap();
        for name in ["a.c", "a.cpp", "a.h"] {
            let analyse = |pointer: &str| {
                let (path, body) = (directory.path().join(name), format!("int x = 1, *p = {pointer}; return *p + x;"));
                std::fs::write(&path, format!("#include <hodo.h>\nstatic inline int f(void) {{ {body} }}\n")).unwrap();
                capture(&mut clang(&path))
            };
            analyse("&x").unwrap();
            assert!(analyse("0").unwrap_err().to_string().contains("core.NullDereference"), "{name}");
        }
    }
}
