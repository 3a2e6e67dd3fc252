//! Hooks C programs and libraries, which check their own results, through the library in `examples/probe.rs`.
//!
//! With `HODO_TEST_AARCH64` set, they are cross-compiled and run under qemu-user.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const AARCH64: &str = "aarch64-linux-gnu";

fn is_cross() -> bool {
    std::env::var_os("HODO_TEST_AARCH64").is_some()
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

static PROBE: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("probe");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--package=hodo-patch", "--example=probe", "--target-dir"]).arg(&target);
    if is_cross() {
        cargo.arg("--target=aarch64-unknown-linux-gnu");
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", format!("{AARCH64}-gcc"));
    }
    succeed(&mut cargo);
    target.join(if is_cross() { "aarch64-unknown-linux-gnu" } else { "" }).join("debug/examples/libprobe.so")
});

/// A directory in which everything is built in one way.
struct Build {
    directory: tempfile::TempDir,
    compiler: &'static str,
    flags: &'static str,
}

impl Build {
    fn new(compiler: &'static str, flags: &'static str) -> Self {
        let build = Self { directory: tempfile::tempdir().unwrap(), compiler, flags };
        std::fs::create_dir_all(build.directory.path().join("lib/plugins")).unwrap();
        for (from, to) in [(PROBE.clone(), "libprobe.so"), (source("answer.map"), "answer.map")] {
            std::os::unix::fs::symlink(from, build.directory.path().join(to)).unwrap();
        }
        build.library("answer.c", "libanswer.so", "-fsemantic-interposition -Wl,--version-script=answer.map");
        build
    }

    fn program(&self, file: &str, output: &str, flags: &str) {
        let mut command = match (is_cross(), self.compiler) {
            (true, "gcc") => Command::new(format!("{AARCH64}-gcc")),
            (_, compiler) => Command::new(compiler),
        };
        command.args((is_cross() && self.compiler == "clang").then(|| format!("--target={AARCH64}")));
        command.arg(source(file)).args(["-o", output, "-O2", "-Wall", "-Werror", "-fno-builtin", "-L.", "-Llib"]);
        command.arg(format!("-Wl,-rpath,{0}:{0}/lib", self.directory.path().display()));
        succeed(
            command.args(self.flags.split_whitespace()).args(flags.split_whitespace()).current_dir(&self.directory),
        );
    }

    fn library(&self, file: &str, output: &str, flags: &str) {
        self.program(file, output, &format!("-shared -fPIC {flags}"));
    }

    fn run(&self, preload: &str, arguments: &[&str]) {
        let mut command = Command::new(if is_cross() { "qemu-aarch64" } else { "env" });
        if is_cross() {
            command.args(["-L", &format!("/usr/{AARCH64}"), "-E"]);
        }
        succeed(command.arg(format!("LD_PRELOAD={preload}")).args(arguments).current_dir(&self.directory));
    }

    fn plugin_host(&self, opener_flags: &str) {
        self.library("opener.c", "lib/libopener.so", &format!("-Wl,-rpath,$ORIGIN/plugins -ldl {opener_flags}"));
        self.program("plugins.c", "plugins", "-rdynamic -pthread -lprobe -lopener -ldl");
    }

    fn rivals(&self) {
        for value in [5, 6] {
            self.library("private.c", &format!("libprivate{value}.so"), &format!("-DVALUE={value}"));
            self.library("private_client.c", &format!("libclient{value}.so"), &format!("-lprivate{value}"));
        }
        self.plugin_host("");
    }
}

fn source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(file)
}

/// With both compilers, with and without PIE, alone and under a preloaded wrapper.
fn calls_are_redirected(flags: &'static str) {
    for compiler in ["gcc", "clang"] {
        let build = Build::new(compiler, flags);
        build.library("client.c", "libclient.so", "-lanswer");
        build.library("wrapper.c", "wrapper.so", "-ldl");
        for position in ["-fPIE -pie", "-fno-pie -no-pie"] {
            build.program("calls.c", "calls", &format!("{position} -lprobe -lclient -lanswer"));
            build.run("", &["./calls"]);
            build.run("./wrapper.so", &["./calls", "100"]);
        }
    }
}

#[test]
fn lazy_binding() {
    calls_are_redirected("-Wl,-z,lazy");
}

#[test]
fn full_relro() {
    calls_are_redirected("-Wl,-z,now,-z,relro");
}

#[test]
fn no_plt() {
    calls_are_redirected("-fno-plt -Wl,-z,relro");
}

#[test]
fn classic_hash_tables_without_relro() {
    calls_are_redirected("-Wl,-z,lazy,-z,norelro,--hash-style=sysv");
}

#[test]
fn dlopen_keeps_its_callers_search_path_and_origin() {
    for (compiler, flags) in [("gcc", "-Wl,--enable-new-dtags"), ("clang", "-fno-plt -Wl,--disable-new-dtags,-z,now")] {
        let build = Build::new(compiler, flags);
        build.library("plugin.c", "lib/plugins/libplugin.so", "-lanswer");
        build.plugin_host("");
        build.run("", &["./plugins", "registering"]);
    }
}

#[test]
fn dlsym_catches_up_with_a_caller_that_has_no_fini() {
    let build = Build::new("gcc", "");
    build.library("plugin.c", "lib/plugins/libplugin.so", "-lanswer");
    build.plugin_host("-nostartfiles");
    build.run("", &["./plugins", "by-symbol"]);
}

#[test]
fn a_second_function_of_one_name_is_left_alone_until_the_first_is_unloaded() {
    let build = Build::new("gcc", "-Wl,-z,lazy");
    build.rivals();
    build.run("", &["./plugins", "rivals"]);
}

#[test]
fn a_deeply_bound_library_keeps_its_own_function() {
    let build = Build::new("gcc", "-Wl,-z,lazy");
    build.rivals();
    build.run("./libprivate5.so", &["./plugins", "deep"]);
}

#[test]
fn threads_may_load_install_and_fork_at_once() {
    let build = Build::new("gcc", "-Wl,-z,lazy,-z,relro");
    (0..3).for_each(|copy| build.library("client.c", &format!("copy{copy}.so"), "-lanswer"));
    build.plugin_host("");
    build.run("./libanswer.so", &["./plugins", "threads"]);
}
