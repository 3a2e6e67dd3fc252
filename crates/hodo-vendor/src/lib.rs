//! Finds and opens the vendors' libraries at run time, so that one build of hodo needs no SDK and serves any machine.
//!
//! ```no_run
//! hodo_vendor::functions! {
//!     struct Nvml {
//!         start = c"nvmlInit_v2": fn() -> i32;
//!     }
//! }
//! let library = hodo_vendor::Search::new("libnvidia-ml", ["libnvidia-ml.so.1"]).named_by("PAPI_NVML_MAIN").open()?;
//! // SAFETY: the type is that of `nvml.h`.
//! let nvml = unsafe { Nvml::bind(library) }?;
//! # Ok::<(), hodo_vendor::Missing>(())
//! ```

pub mod cuda;
mod library;
pub mod loader;
mod needs;
pub mod rocm;
mod search;

pub use library::Library;
use needs::has_pci_gpu;
pub use needs::{Need, Unusable};
pub use search::Search;

/// Why a library cannot be used. Text from outside is printable already.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Missing {
    /// It would get a second C library.
    #[error("a fully static program cannot load libraries")]
    StaticProgram,
    /// None of these files is anywhere.
    #[error("{} is not found", .0.join(" or "))]
    NotFound(Vec<String>),
    /// The loader's words about a file that exists.
    #[error("{0}")]
    DoesNotLoad(String),
    /// The user has named a place, and the library is not there.
    #[error("{variable} is `{value}`, where no {stem} loads")]
    Misnamed {
        /// The variable.
        variable: &'static str,
        /// Its value.
        value: String,
        /// The library.
        stem: &'static str,
    },
    /// hodo would misread this release.
    #[error("{library} has version {found}, which hodo does not know; it knows the releases {known}")]
    Version {
        /// Its path.
        library: String,
        /// What it says of itself.
        found: String,
        /// What hodo knows.
        known: &'static str,
    },
    /// The library is too old or too new.
    #[error("{library} has no function {name}")]
    Function {
        /// Its path.
        library: String,
        /// What it lacks.
        name: String,
    },
}

/// Declares a struct of C functions, and `unsafe fn bind(Library) -> Result<Self, Missing>`, which fills it.
///
/// Those after `@optional` become an `Option`. Attributes and the struct's visibility pass to the fields.
#[macro_export]
macro_rules! functions {
    (
        $(#[$about:meta])* $visibility:vis struct $table:ident {
            $($(#[$note:meta])* $field:ident = $name:literal: fn($($argument:ty),* $(,)?) $(-> $result:ty)?;)*
            $(@optional $(
                $(#[$extra_note:meta])*
                $extra:ident = $extra_name:literal: fn($($extra_argument:ty),* $(,)?) $(-> $extra_result:ty)?;
            )*)?
        }
    ) => {
        $(#[$about])*
        $visibility struct $table {
            $($(#[$note])* $visibility $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            $($(
                $(#[$extra_note])*
                $visibility $extra: Option<unsafe extern "C" fn($($extra_argument),*) $(-> $extra_result)?>,
            )*)?
        }

        impl $table {
            /// Looks the functions up.
            ///
            /// # Safety
            /// They have the declared types in this library.
            #[allow(clippy::macro_metavars_in_unsafe, reason = "they are literals")]
            $visibility unsafe fn bind(library: $crate::Library) -> ::std::result::Result<Self, $crate::Missing> {
                // SAFETY: the caller's promise.
                unsafe {
                    Ok(Self {
                        $($field: library.function($name)?,)*
                        $($($extra: library.function($extra_name).ok(),)*)?
                    })
                }
            }
        }
    };
}
