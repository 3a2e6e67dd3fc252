//! ROCTx. It has no way to plug a tool in, so hodo hooks the program's calls of the library, and calls it itself.

#[cfg(feature = "intercept")]
pub mod receiver;
pub mod sender;

use hodo_vendor::Library;

/// That of rocprofiler-sdk, and the older one of roctracer.
const STEMS: [&str; 2] = ["librocprofiler-sdk-roctx", "libroctx64"];

fn loaded() -> Option<Library> {
    STEMS.into_iter().find_map(Library::loaded)
}
