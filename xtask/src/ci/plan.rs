//! Maps changed paths to jobs.

use std::path::{Path, PathBuf};

use super::job::{self, Job};
use super::tree::Tree;

fn is_documentation(path: &Path) -> bool {
    let has = |extension: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    let is_licence = path.iter().count() == 1 && path.to_string_lossy().starts_with("LICENSE");
    let is_cmake = has("cmake") || path.ends_with("CMakeLists.txt");
    has("md") || is_licence || path.starts_with("docs") && !is_cmake
}

/// Each path selects the job that owns it, or else the full suite. Paths start at the root of the repository.
pub fn select(tree: &Tree, paths: &[PathBuf]) -> Vec<Job> {
    let mut jobs = job::all(tree);
    let code: Vec<_> = paths.iter().filter(|path| !is_documentation(path)).collect();
    let owns = |job: &Job, path: &Path| job.paths.iter().any(|own| path.starts_with(own));
    let needs_everything = code.iter().any(|path| !jobs.iter().any(|job| owns(job, path)));
    jobs.retain(|job| if job.paths.is_empty() { needs_everything } else { code.iter().any(|path| owns(job, path)) });
    jobs
}
