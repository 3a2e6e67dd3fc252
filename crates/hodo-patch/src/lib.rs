//! Redirects a running program's calls to shared libraries, by rewriting the addresses that the loader gave it.
//!
//! ```
//! use hodo_patch::{Hook, Original};
//!
//! static GETPPID: Original<unsafe extern "C-unwind" fn() -> i32> = Original::new();
//!
//! unsafe extern "C-unwind" fn getppid() -> i32 {
//!     // SAFETY: takes no argument.
//!     -unsafe { GETPPID.get()() }
//! }
//!
//! // SAFETY: the type is that of the C library's function.
//! static HOOKS: [Hook; 1] = [unsafe { Hook::new(c"getppid", &GETPPID, getppid) }];
//!
//! let parent = std::os::unix::process::parent_id();
//! hodo_patch::install(&HOOKS);
//! assert_eq!(std::os::unix::process::parent_id(), parent.wrapping_neg());
//! ```

mod arch;
mod binding;
mod dynamic;
#[cfg(feature = "functions")]
pub mod functions;
mod hook;
pub mod libraries;
mod loader;
mod loading;
mod object;
mod redirect;
mod symbols;
mod table;
pub mod trampoline;

pub use hook::{Family, Hook, Original};
pub use redirect::{Cause, Miss};

/// Sends the calls of all libraries, present and future, and of the program through these hooks, for good.
///
/// A table that is installed already stays as it is. Of two tables with a hook for one function, the later runs first.
/// If this crate is part of a shared library, that library's own calls stay as they are.
pub fn install(hooks: &'static [Hook]) {
    install_all(&[hooks]);
}

/// [`install`] for several tables, with one pass over the libraries.
pub fn install_all(tables: &[&'static [Hook]]) {
    redirect::add_tables(&[&[&loading::HOOKS[..]], tables].concat());
    redirect::catch_up(binding::Order::ProgramFirst);
}

/// Like [`install`]. If the family is installed already, it is asked again for the names that it has declined.
pub fn install_family(family: &'static Family) {
    redirect::add_family(family);
    install(&[]);
}

/// Like [`install`], for functions that few programs have: the libraries that are loaded now are looked at only if
/// `are_present`. `dlsym` gives these hooks too, in place of their functions.
pub fn install_rare(hooks: &'static [Hook], are_present: bool) {
    redirect::add_rare(hooks, are_present);
    install(&[]);
}

/// The calls that should go through a hook and do not.
pub fn misses() -> Vec<Miss> {
    redirect::misses()
}

/// Whether the C library is a shared one. In a fully static program no call can be redirected.
pub fn is_possible() -> bool {
    let is_c_library = |object: &object::Object| {
        let name = object.path().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        name.starts_with(b"libc.so")
    };
    loader::with_objects(|objects, _| objects.iter().any(is_c_library)).unwrap_or(true)
}
