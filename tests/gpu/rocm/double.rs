//! The doubles of ROCm's libraries, and the programs that use them, built once.
#![allow(dead_code, reason = "each test program uses a part of it")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Sandbox, repository, succeed, vendor};

/// Which libraries a program finds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rocm {
    /// Both tracers.
    Full,
    /// roctracer only.
    Wheel,
    /// Neither.
    Bare,
}

impl Rocm {
    /// One for each tracer.
    pub const BOTH: [Self; 2] = [Self::Full, Self::Wheel];

    pub fn libraries(self) -> PathBuf {
        built(&format!("{self:?}").to_lowercase())
    }

    /// A command on a machine with this ROCm and its two GPUs.
    pub fn command(self, sandbox: &Sandbox, program: impl AsRef<Path>) -> Command {
        let mut command = sandbox.command(program.as_ref());
        for name in ["ROCM_PATH", "PAPI_ROCM_ROOT", "PAPI_ROCP_SDK_ROOT", "ROCP_TOOL_LIBRARIES"] {
            command.env_remove(name);
        }
        command.env("LD_LIBRARY_PATH", self.libraries()).env("HODO_SYSROOT", built("root"));
        command
    }
}

/// A directory of `build.sh`'s, or one of the programs below.
pub fn built(name: &str) -> PathBuf {
    static DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("rocm-for-{}", env!("CARGO_CRATE_NAME")));
        let (include, sandbox) = (vendor("rocm/include"), Sandbox::new());
        succeed(Command::new("sh").arg(source("build.sh")).arg(&include).arg(&directory));
        let place = format!("-Wl,-L{0},-rpath-link,{0}/full,-L{0}/full,-rpath,{0}", directory.display());
        let usual = ["-O0", "-isystem", include.to_str().unwrap(), &place, "-Wl,--no-as-needed"];
        for (name, file, flags) in [
            ("workload", "workload.c", "-lhodo -l:libamdhip64.so.6"),
            ("libworkload.so", "workload.c", "-shared -fPIC -lhodo -l:libamdhip64.so.6"),
            (
                "caliper",
                "workload.c",
                "-Dhodo_begin=cali_begin_region -Dhodo_end=cali_end_region -lcaliper -l:libamdhip64.so.6",
            ),
            ("loader", "loader.c", "-ldl"),
            ("libearly.so", "early.c", "-shared -fPIC -l:libamdhip64.so.6"),
            ("early", "workload.c", "-lhodo -learly -l:libamdhip64.so.6"),
            ("papi", "papi.c", "-lpapi -l:libamdhip64.so.6"),
        ] {
            let flags: Vec<_> = usual.into_iter().chain(flags.split(' ')).collect();
            std::fs::copy(sandbox.compile(&source(file), &flags), directory.join(name)).unwrap();
        }
        directory
    });
    DIRECTORY.join(name)
}

fn source(name: &str) -> PathBuf {
    repository("tests/gpu/programs/rocm").join(name)
}
