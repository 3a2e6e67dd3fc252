//! One module for each component.

pub mod sysdetect;

use crate::{Component, Sysroot};

/// The components of this build. PAPI's clients expect the CPU first and the uncore second.
pub fn all(_root: &Sysroot) -> Vec<Box<dyn Component>> {
    vec![Box::new(sysdetect::Sysdetect)]
}
