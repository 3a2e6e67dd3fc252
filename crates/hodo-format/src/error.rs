//! Why a part cannot be read.

use std::io;

/// Why a part cannot be read. Each message completes a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// The file is something else.
    #[error("is not part of a hodo recording")]
    Foreign,
    /// The file comes from a later hodo.
    #[error("has format version {0}, and this hodo reads up to version {max}", max = crate::layout::VERSION)]
    Version(u64),
    /// The file ends before its data does.
    #[error("is cut short: it has {size} bytes, and needs {needed}")]
    Cut {
        /// The file's size.
        size: u64,
        /// The size that its header promises.
        needed: u64,
    },
    /// The file contradicts itself.
    #[error("is damaged: {0}")]
    Damaged(&'static str),
}

#[inline]
pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Damaged(otherwise)) }
}
