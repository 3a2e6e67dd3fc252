//! GPUs and the vendors' tools: real clients where they need no GPU, and doubles on the real headers elsewhere.

mod components;
mod cuda;
mod marks;
mod rocm;
#[path = "../support/mod.rs"]
mod support;

mod model;
mod recipes;

use hodo_format::directory::{Choice, Run};
use hodo_query::profile::Profile;

use crate::support::Sandbox;

/// The newest run of the recording `r`.
fn profile(sandbox: &Sandbox) -> Profile {
    let run = Run::find(&sandbox.path("r"), Choice::Newest).unwrap();
    Profile::read(&run, &mut |_, _| Ok(Vec::new())).unwrap()
}

#[track_caller]
fn assert_warns(profile: &Profile, part: &str) {
    assert!(profile.warnings.iter().any(|it| it.contains(part)), "no {part:?} in {:?}", profile.warnings);
}
