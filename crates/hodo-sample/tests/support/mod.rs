//! Builds the programs in `tests/programs`.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A temporary directory for one test's programs.
pub struct Workshop(tempfile::TempDir);

impl Workshop {
    pub fn new() -> Self {
        // Some tests go on as another user.
        Self(tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Compiles with optimisation and without frame pointers.
    pub fn compile(&self, source: &str, output: &str, flags: &[&str]) -> PathBuf {
        let compiler = match source.rsplit('.').next() {
            Some("cpp") => "g++",
            Some("f90") => "gfortran",
            _ => "gcc",
        };
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(source);
        let usual =
            [source.to_str().unwrap(), "-o", output, "-O2", "-fomit-frame-pointer", "-pthread", "-Wl,--build-id"];
        self.run(compiler, &[&usual, flags].concat());
        self.path(output)
    }

    /// Runs a tool in the directory, and returns what it printed.
    pub fn run(&self, tool: &str, arguments: &[&str]) -> String {
        let output = Command::new(tool).args(arguments).current_dir(self.0.path()).output();
        let output = output.unwrap_or_else(|error| panic!("this test needs {tool}: {error}"));
        assert!(output.status.success(), "{tool} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
