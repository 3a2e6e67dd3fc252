//! The components `nvml`, `rocm_smi` and `cuda`, and the timelines of `hodo run`.

mod counting;
mod sensors;
mod timelines;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use crate::support::{Sandbox, prefix, repository, succeed, text, vendor};

/// Named like a wheel's copy, so that it counts as the one that the process has loaded.
const PERFWORKS: &str = "libnvperf_host-0.so";

fn source(name: &str) -> PathBuf {
    repository("tests/gpu/programs/components").join(name)
}

/// An empty folder that outlives the test that makes it.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("components").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn compile_double(name: &str, library: PathBuf) -> Command {
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(library).arg(source(name));
    command
}

/// A directory with doubles of both vendors' management libraries.
fn monitors() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = folder("monitors");
        succeed(
            compile_double("nvml.c", folder.join("libnvidia-ml.so.1")).arg("-isystem").arg(vendor("cuda-13/include")),
        );
        succeed(&mut compile_double("rocm_smi.c", folder.join("librocm_smi64.so")));
        folder
    });
    &BUILT
}

/// A directory with the double on this release's headers: as the driver and CUPTI, and in front of the real PerfWorks.
fn profiler(release: usize) -> &'static Path {
    static BUILT: [OnceLock<PathBuf>; 3] = [const { OnceLock::new() }; 3];
    BUILT[release - 11].get_or_init(|| {
        let (folder, cuda) = (folder(&format!("cuda-{release}")), vendor(&format!("cuda-{release}")));
        let (headers, lib) = (format!("-isystem{}", cuda.join("include").display()), cuda.join("lib"));
        succeed(compile_double("profiler.c", folder.join("libcuda.so.1")).arg(&headers));
        let real = [format!("-Wl,--no-as-needed,-rpath,{0},-L,{0}", lib.display()), "-lnvperf_host".into()];
        succeed(compile_double("profiler.c", folder.join(PERFWORKS)).arg(headers).args(real));
        folder
    })
}

fn client() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let (sandbox, kept) = (Sandbox::new(), folder("client").join("client"));
        fs::copy(sandbox.compile(&source("client.c"), &["-lpapi", "-lhodo", "-ldl"]), &kept).unwrap();
        kept
    });
    &BUILT
}

/// A machine with no GPU of its own, whatever this one has.
struct Machine {
    sandbox: Sandbox,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Machine {
    fn bare() -> Self {
        let sandbox = Sandbox::new();
        let nowhere = ["PAPI_NVML_MAIN", "HODO_CUPTI"].map(|name| (name, "/nowhere".into()));
        Self { variables: [("HODO_SYSROOT", sandbox.path(""))].into_iter().chain(nowhere).collect(), sandbox }
    }

    fn with(mut self, variable: &'static str, value: impl Into<PathBuf>) -> Self {
        self.variables.push((variable, value.into()));
        self
    }

    fn with_nvml() -> Self {
        Self::bare().with("PAPI_NVML_MAIN", monitors().join("libnvidia-ml.so.1"))
    }

    fn with_cuda(release: usize) -> Self {
        let double = profiler(release).join("libcuda.so.1");
        let machine = Self::with_nvml().with("LD_LIBRARY_PATH", profiler(release));
        machine.with("HODO_CUPTI", &double).with("PAPI_CUDA_PERFWORKS", profiler(release).join(PERFWORKS))
    }

    /// A program of hodo's, or one at an absolute path.
    fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = self.sandbox.command(prefix().join("bin").join(program));
        let is_setting = |name: &String| name.starts_with("PAPI_") || name.ends_with("_VISIBLE_DEVICES");
        std::env::vars().map(|(name, _)| name).filter(is_setting).for_each(|name| _ = command.env_remove(name));
        command.args(words.split_whitespace()).envs(self.variables.iter().cloned());
        command
    }

    /// What the command prints. It must have nothing to complain of.
    fn output(&self, program: impl AsRef<Path>, words: &str) -> String {
        let output = succeed(&mut self.command(program, words));
        assert_eq!(text(&output.stderr), "");
        text(&output.stdout)
    }

    /// Why the component is not active.
    fn reason(&self, component: &str) -> String {
        let listing = self.output("hodo", &format!("avail components -c {component} --format json"));
        serde_json::from_str::<Value>(&listing).unwrap()["components"][0]["reason"].as_str().unwrap_or("active").into()
    }

    fn put(&self, path: &str, content: &str) {
        self.sandbox.write(path, content);
    }

    /// A line for each time that a double was started.
    fn starts(&self) -> String {
        fs::read_to_string(self.sandbox.path("starts")).unwrap_or_default()
    }
}
