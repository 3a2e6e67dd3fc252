//! What the receivers of NVTX, ROCTx and ITT share.

use hodo_format::adapters::Adapter;
use hodo_record::Attribute;

/// The kinds of detached ranges. Each is the first word of their keys.
pub enum Kind {
    Nvtx,
    #[cfg(all(feature = "roctx", feature = "intercept"))]
    Roctx,
    IttTask,
    IttRegion,
    IttFrame,
    IttEvent,
}

/// The attribute of a domain's ranges. The default domain has no name.
pub fn attribute(adapter: &Adapter, domain: &str) -> Option<&'static Attribute> {
    super::path_attribute(&[adapter.ranges?, domain].join(if domain.is_empty() { "" } else { "." }))
}
