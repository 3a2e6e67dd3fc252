//! The adapters that need a vendor's library, and whether they would work.

use std::path::Path;

use hodo_counters::Sysroot;
use hodo_format::adapters::{self, Adapter};
use hodo_vendor::Unusable;
use serde::Serialize;

use crate::survey::Obstacle;

/// Gives the library that it would use on the machine under this root, or all that it lacks.
type Check = fn(&Path) -> Result<String, Vec<Unusable>>;

/// Each with whether this build has it.
const CHECKED: &[(&Adapter, bool, Check)] = &[
    (&adapters::CUDA, cfg!(feature = "cupti"), hodo_vendor::cuda::check),
    (&adapters::ROCM, cfg!(feature = "roctracer"), hodo_vendor::rocm::check),
];

#[derive(Serialize)]
pub struct Tracer {
    pub name: &'static str,
    pub description: &'static str,
    pub active: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    /// Of `gpu`, `driver`, `library` and `build`.
    pub missing: Vec<&'static str>,
    /// It has all the causes, and the cure of the first.
    #[serde(flatten)]
    pub obstacle: Option<Obstacle>,
}

/// Checks those that are wanted.
pub fn all(root: &Sysroot, is_wanted: impl Fn(&Adapter) -> bool) -> Vec<Tracer> {
    let check = |&(adapter, is_built, check): &(&'static Adapter, bool, Check)| {
        let Adapter { name, description, .. } = *adapter;
        let inactive = |missing, cause, cure| {
            let obstacle = Some(Obstacle::new(cause, cure));
            Tracer { name, description, active: false, library: None, missing, obstacle }
        };
        match is_built.then(|| check(&root.join(""))) {
            None => inactive(vec!["build"], "this hodo was built without it".into(), None),
            Some(Ok(library)) => {
                Tracer { name, description, active: true, library: Some(library), missing: Vec::new(), obstacle: None }
            }
            Some(Err(lacks)) => inactive(
                lacks.iter().map(|lack| lack.need.name()).collect(),
                lacks.iter().map(|lack| &*lack.cause).collect::<Vec<_>>().join("; "),
                lacks.first().and_then(|lack| lack.cure),
            ),
        }
    };
    CHECKED.iter().filter(|(adapter, ..)| is_wanted(adapter)).map(check).collect()
}
