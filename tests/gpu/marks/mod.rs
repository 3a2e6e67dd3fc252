//! NVTX, ROCTx and ITT, in and out.

mod forwarded;
mod received;

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::reports::{region, regions};
use crate::support::{Sandbox, repository, succeed, vendor};

const NVTX_TOOL: &str = "NVTX_INJECTION64_PATH";
const ITT_COLLECTOR: &str = "INTEL_LIBITTNOTIFY64";

/// A sandbox with the vendors' headers.
struct Bench(Sandbox);

impl Deref for Bench {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Bench {
    fn new() -> Self {
        Self(Sandbox::new())
    }

    fn build(&self, source: &str, flags: &[&str]) -> PathBuf {
        let headers = ["cuda-13", "rocm", "itt"].map(|name| format!("-isystem{}/include", vendor(name).display()));
        let flags: Vec<_> = headers.iter().map(String::as_str).chain(flags.iter().copied()).chain(["-ldl"]).collect();
        self.compile(&repository("tests/gpu/programs/marks").join(source), &flags)
    }

    fn library(&self, source: &str, name: &str) -> PathBuf {
        let built = self.build(source, &["-shared", "-fPIC"]);
        std::fs::rename(built, self.path(name)).unwrap();
        self.path(name)
    }

    /// Compiles a source of Intel's, which is not held to our warnings.
    fn intel(&self, source: &str, flags: &[&str], name: &str) -> String {
        let mut cc = self.command("cc");
        cc.args(["-fPIC", "-I"]).arg(vendor("itt/include")).arg("-I").arg(vendor("itt/ittnotify"));
        succeed(cc.arg(vendor(source)).args(flags).args(["-o", name]));
        self.path(name).to_str().unwrap().into()
    }

    /// `hodo run`, with nobody else listening.
    fn run(&self, options: &[&str]) -> Command {
        let mut command = self.hodo(&["run", "-o", "out.hodo"]);
        command.args(options).arg("--").env_remove(NVTX_TOOL).env_remove(ITT_COLLECTOR);
        command
    }

    /// The report of that run.
    fn found(&self) -> Value {
        self.report("out.hodo")
    }
}

/// Each path with its calls, such as `main/solve:3`, sorted.
fn calls(report: &Value) -> String {
    let mut all: Vec<_> = regions(report).map(|(path, region)| format!("{path}:{}", region["calls"])).collect();
    all.sort();
    all.join(" ")
}

fn warnings(report: &Value) -> Vec<&str> {
    let all = report["warnings"].as_array().unwrap().iter().map(|text| text.as_str().unwrap());
    all.filter(|text| !text.contains("sampl")).collect()
}
