//! Builds this checkout with the Spack recipe, in an environment of the job's own.

use std::fs;

use anyhow::Context;
use serde_json::json;

use super::Run;
use crate::shell::{command, repository, show};

const REPOSITORY: &str = "packaging/spack/spack_repo/hodo";
const SPEC: &str = "hodo@main";

pub fn check(run: &Run) {
    let spack = |words: &str| show(command("spack", "--env-dir").arg(&run.directory).args(words.split(' ')));
    let is_ready = run.steps.run("spack environment", || {
        show(&mut command("spack", "--version")).context("this job needs Spack on PATH")?;
        // JSON is YAML.
        let environment = json!({"spack": {
            "specs": [SPEC],
            "repos": {"hodo": repository(REPOSITORY)},
            "develop": {"hodo": {"spec": SPEC, "path": repository("")}},
            "view": false,
        }});
        fs::write(run.directory.join("spack.yaml"), environment.to_string())?;
        spack("compiler find")?;
        spack("external find --not-buildable cmake gmake ninja rust")
    });
    if is_ready && run.steps.run("spack install", || spack("install --fail-fast --test=root")) {
        run.steps.run("spack test run", || spack("test run hodo"));
    }
}
