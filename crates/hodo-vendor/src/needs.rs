//! What a machine lacks for a vendor's back end.

use std::fs;
use std::path::Path;

/// The three things that a back end needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A device that this process may use.
    Gpu,
    /// The vendor's driver, in the kernel and as a library.
    Driver,
    /// The library that hodo calls.
    Library,
}

impl Need {
    /// Its word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Driver => "driver",
            Self::Library => "library",
        }
    }
}

/// One need that is not met.
#[derive(Clone, Debug)]
pub struct Unusable {
    /// Which.
    pub need: Need,
    /// Why.
    pub cause: String,
    /// What the user can do.
    pub cure: Option<&'static str>,
}

impl Unusable {
    /// The cure is a text or `None`.
    pub fn new(need: Need, cause: impl ToString, cure: impl Into<Option<&'static str>>) -> Self {
        Self { need, cause: cause.to_string(), cure: cure.into() }
    }
}

/// Whether the PCI bus under `root` has a display controller or an accelerator of this vendor, such as `0x10de`.
pub(crate) fn has_pci_gpu(root: &Path, vendor: &str) -> bool {
    fs::read_dir(root.join("sys/bus/pci/devices")).into_iter().flatten().flatten().any(|device| {
        let starts = |file, start| fs::read_to_string(device.path().join(file)).is_ok_and(|it| it.starts_with(start));
        starts("vendor", vendor) && (starts("class", "0x03") || starts("class", "0x12"))
    })
}
