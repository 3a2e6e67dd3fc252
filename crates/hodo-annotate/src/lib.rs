//! Region annotations for Rust programs. They do nothing unless hodo measures the program.
//!
//! ```
//! hodo_annotate::set_metadata("solver", "cg");
//! let _solve = hodo_annotate::region("solve");
//! // The region ends when `_solve` is dropped.
//! ```

use std::ffi::CString;
use std::marker::PhantomData;

mod library;

/// A visit to a region, which ends when this is dropped. It stays on the thread that began it.
#[must_use = "the region ends as soon as this is dropped"]
pub struct Region<'a> {
    name: &'a str,
    same_thread: PhantomData<*const ()>,
}

/// Begins a visit to the region `name` on the calling thread.
#[inline]
pub fn region(name: &str) -> Region<'_> {
    begin(name);
    Region { name, same_thread: PhantomData }
}

impl Drop for Region<'_> {
    #[inline]
    fn drop(&mut self) {
        end(self.name);
    }
}

/// Begins a visit that does not follow a scope.
#[inline]
pub fn begin(name: &str) {
    if let Some(library) = library::get() {
        library.begin(name);
    }
}

/// Ends the innermost visit, which `name` must name.
#[inline]
pub fn end(name: &str) {
    if let Some(library) = library::get() {
        library.end(name);
    }
}

/// Records a fact about the run, such as its problem size. The latest value of a name stands.
pub fn set_metadata(name: &str, value: impl ToString) {
    if let Some(library) = library::get() {
        let terminated = |text: &str| CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default();
        library.set_metadata(&terminated(name), &terminated(&value.to_string()));
    }
}
