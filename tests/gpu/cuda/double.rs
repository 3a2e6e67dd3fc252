//! The doubles of NVIDIA's driver, runtime and CUPTI, built once for each release.
#![allow(dead_code, reason = "each test program uses a part of it")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::support::{Sandbox, repository, succeed, vendor};

/// The major releases whose headers `tests/vendors.txt` has.
pub const RELEASES: [u32; 3] = [11, 12, 13];

pub struct Double {
    pub include: PathBuf,
    directory: PathBuf,
}

impl Double {
    pub fn of(release: u32) -> &'static Self {
        static BUILT: [OnceLock<Double>; 3] = [const { OnceLock::new() }; 3];
        BUILT[(release - RELEASES[0]) as usize].get_or_init(|| {
            let name = format!("cuda-{release}-for-{}", env!("CARGO_CRATE_NAME"));
            let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
            let include = vendor(&format!("cuda-{release}/include"));
            succeed(Command::new("sh").arg(source("build.sh")).arg(release.to_string()).arg(&include).arg(&directory));
            Self { include, directory }
        })
    }

    /// The directory of `libcuda.so.1`.
    pub fn driver(&self) -> PathBuf {
        self.directory.join("driver")
    }

    /// A prefix with the runtime and CUPTI in their usual places.
    pub fn toolkit(&self) -> PathBuf {
        self.directory.join("toolkit")
    }

    /// Compiles a source against the driver, the runtime and libhodo. With `-lcupti` it gets that too.
    pub fn compile(&self, sandbox: &Sandbox, source: &Path, flags: &[&str]) -> PathBuf {
        let places = [self.driver(), self.toolkit().join("lib64"), self.toolkit().join("extras/CUPTI/lib64")];
        let places = places.iter().take(if flags.contains(&"-lcupti") { 3 } else { 2 });
        let mut all: Vec<_> = places.map(|place| format!("-Wl,-L{0},-rpath,{0}", place.display())).collect();
        all.push(format!("-isystem{}", self.include.display()));
        let usual = ["-O0", "-Wno-unused-parameter", "-Wl,--as-needed", "-lcudart", "-lcuda", "-lhodo", "-ldl"];
        let all: Vec<_> = all.iter().map(String::as_str).chain(flags.iter().copied()).chain(usual).collect();
        sandbox.compile(source, &all)
    }
}

/// One of the doubles' sources.
pub fn source(name: &str) -> PathBuf {
    repository("tests/gpu/programs/cuda").join(name)
}
