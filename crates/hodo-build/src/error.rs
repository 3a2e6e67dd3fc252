//! Why a build could not be started or watched.

use std::io;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be met; the text says what to do instead.
    #[error("{0}")]
    Refused(String),
    #[error("cannot {doing}: {source}")]
    System { doing: String, source: io::Error },
}

pub fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(Error::Refused(why.into()))
}

/// For `map_err`: says what was being done to which file.
pub fn cannot<E: Into<io::Error>>(verb: &str, path: impl AsRef<Path>) -> impl FnOnce(E) -> Error {
    move |source| Error::System { doing: format!("{verb} {}", path.as_ref().display()), source: source.into() }
}
