//! What the end-to-end tests share: an installed hodo, compilers, and a directory to work in.
#![allow(dead_code, reason = "each test program uses a part of it")]

pub mod exports;
pub mod reports;
pub mod trials;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

/// The prefix into which the command under test installed itself.
pub fn prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prefix");
        succeed(Command::new(env!("CARGO_BIN_EXE_hodo")).arg("install").arg("--prefix").arg(&prefix));
        prefix
    });
    &PREFIX
}

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The interpreter that has `tests/requirements.txt`.
pub fn python() -> PathBuf {
    std::env::var_os("HODO_TEST_PYTHON").unwrap_or("python3".into()).into()
}

/// A path such as `cuda-13/include` among the headers and libraries of `tests/vendors.txt`.
pub fn vendor(path: &str) -> PathBuf {
    let path = std::env::var_os("HODO_TEST_VENDORS").map_or(repository("target/vendors"), PathBuf::from).join(path);
    assert!(path.exists(), "{} is missing; `cargo xtask test` fetches it", path.display());
    path
}

/// Runs the command, whatever its exit status. A missing program fails the test.
pub fn run(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"))
}

/// Runs the command, which must succeed.
pub fn succeed(command: &mut Command) -> Output {
    let output = run(command);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}{}",
        output.status,
        text(&output.stdout),
        text(&output.stderr)
    );
    output
}

/// What the command prints on stdout. It must succeed.
pub fn stdout(command: &mut Command) -> String {
    text(&succeed(command).stdout)
}

/// The same for stderr.
pub fn stderr(command: &mut Command) -> String {
    text(&succeed(command).stderr)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Whether `found` has everything in `promised`: later releases may add keys.
pub fn keeps(found: &Value, promised: &Value) -> bool {
    match (found, promised) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(key, value)| found.get(key).is_some_and(|it| keeps(it, value)))
        }
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len() && found.iter().zip(items).all(|(a, b)| keeps(a, b))
        }
        (Value::Number(a), Value::Number(b)) => a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-9),
        _ => found == promised,
    }
}

/// A directory of one test's own, in which its commands run.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes the file's directories too.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        text(&fs::read(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}")))
    }

    /// The names in a directory that end in `suffix`, sorted.
    pub fn files(&self, directory: &str, suffix: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(directory)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name.ends_with(suffix));
        names.sort();
        names
    }

    /// A command that runs here, without the caller's settings for hodo and Caliper.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        // Cargo's search path would hide a missing run path.
        command.current_dir(self.0.path()).env_remove("LD_LIBRARY_PATH").env_remove("COLUMNS");
        let ours = |name: &String| name.starts_with("HODO_") || name.starts_with("CALI_");
        std::env::vars().map(|(name, _)| name).filter(ours).for_each(|name| _ = command.env_remove(name));
        command
    }

    /// The installed `hodo` with these arguments.
    pub fn hodo(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(prefix().join("bin/hodo"));
        command.args(arguments);
        command
    }

    /// Compiles a C, C++ or Fortran file against the installed prefix, with `flags` such as `-lhodo`.
    pub fn compile(&self, source: &Path, flags: &[&str]) -> PathBuf {
        self.compile_with(["cc", "c++", "gfortran"], source, flags)
    }

    /// The same with these compilers for C, C++ and Fortran.
    pub fn compile_with(&self, [c, cxx, fortran]: [impl AsRef<OsStr>; 3], source: &Path, flags: &[&str]) -> PathBuf {
        let compiler = match source.extension().and_then(OsStr::to_str) {
            Some("c") => c,
            Some("cpp") => cxx,
            _ => fortran,
        };
        let (program, lib) = (self.0.path().join(source.file_stem().unwrap()), prefix().join("lib"));
        let mut command = self.command(compiler);
        command.args(["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-I"]).arg(prefix().join("include"));
        command.arg(source).arg("-o").arg(&program).arg("-L").arg(&lib).arg(format!("-Wl,-rpath,{}", lib.display()));
        succeed(command.args(flags));
        program
    }

    /// The JSON report of a recording in this directory.
    pub fn report(&self, recording: &str) -> Value {
        serde_json::from_slice(&succeed(&mut self.hodo(&["report", recording, "--format", "json"])).stdout).unwrap()
    }
}

/// The MPI libraries that tests run under. Debian installs them side by side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mpi {
    OpenMpi,
    Mpich,
}

impl Mpi {
    pub const BOTH: [Self; 2] = [Self::OpenMpi, Self::Mpich];

    fn tool(self, name: &str) -> String {
        format!("{name}.{}", if self == Self::OpenMpi { "openmpi" } else { "mpich" })
    }

    /// The words that start this many ranks of the program that follows them.
    pub fn launcher(self, ranks: usize) -> Vec<String> {
        let flags = match self {
            Self::OpenMpi => "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 --timeout 240",
            Self::Mpich => "",
        };
        format!("{} {flags} -n {ranks}", self.tool("mpirun")).split_whitespace().map(Into::into).collect()
    }
}

impl Sandbox {
    /// [`Self::compile`] with that MPI's compiler.
    pub fn compile_for(&self, mpi: Mpi, source: &Path, flags: &[&str]) -> PathBuf {
        self.compile_with(["mpicc", "mpicxx", "mpifort"].map(|name| mpi.tool(name)), source, flags)
    }

    /// That MPI's launcher; the program comes next.
    pub fn mpirun(&self, mpi: Mpi, ranks: usize) -> Command {
        let words = mpi.launcher(ranks);
        let mut command = self.command(&words[0]);
        command.args(&words[1..]);
        command
    }
}
