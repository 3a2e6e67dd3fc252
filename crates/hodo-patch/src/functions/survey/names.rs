//! What names tell, and machine code does not.

use crate::functions::Skip;

/// A function of another module whose callers need care.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Import {
    /// What `-finstrument-functions` makes every function call.
    EntryHook,
    /// It acts for the module that it returns to.
    AsksWhoCalls,
}

impl Import {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "__cyg_profile_func_enter" => Some(Self::EntryHook),
            "dlopen" | "dlmopen" | "dlsym" | "dlvsym" => Some(Self::AsksWhoCalls),
            _ => None,
        }
    }
}

/// The function that this one was split from.
pub fn split_from(symbol: &str) -> Option<&str> {
    symbol.split_once(".cold").or_else(|| symbol.split_once(".__part.")).map(|(whole, _)| whole)
}

pub fn objection(symbol: &str) -> Option<Skip> {
    let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| symbol.starts_with(prefix));
    Some(match symbol.split('@').next()?.trim_start_matches('_') {
        _ if split_from(symbol).is_some() => Skip::Fragment,
        _ if symbol == "_start" || begins(&["__restore_rt", "__start_context", "__x86_", "__llvm_retpoline"]) => {
            Skip::NotCalled
        }
        _ if begins(&["_Unwind_", "__morestack", "__rust_probestack"]) => Skip::ReadsReturnAddress,
        _ if begins(&["__cyg_profile_func_"]) => Skip::NeededByHodo,
        "setjmp" | "sigsetjmp" | "getcontext" | "vfork" => Skip::ReturnsTwice,
        "longjmp" | "siglongjmp" | "setcontext" | "swapcontext" | "clone" => Skip::SwitchesStacks,
        "dlopen" | "dlmopen" | "dlsym" | "dlvsym" => Skip::ReadsReturnAddress,
        "memcpy" | "memmove" | "memset" | "errno_location" => Skip::NeededByHodo,
        _ => return None,
    })
}

/// What a module is, as far as that limits hooks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Ordinary,
    HoldsHodo,
    /// Its private functions run under its locks, and while threads are half made.
    CLibrary,
    Loader,
    /// Go's and OCaml's collectors look up every return address on a stack.
    Collected,
}

impl Role {
    /// What the presence of this function shows.
    pub fn shown_by(symbol: &str, is_exported: bool) -> Self {
        match symbol {
            "hodo_begin" => Self::HoldsHodo,
            "__libc_start_main" | "__pthread_register_cancel" if is_exported => Self::CLibrary,
            "_dl_get_tls_static_info" if is_exported => Self::Loader,
            "runtime.morestack.abi0" | "runtime.morestack" | "caml_start_program" => Self::Collected,
            _ => Self::Ordinary,
        }
    }

    /// `names` are all that one function has, each with whether it is exported.
    pub fn objection<'a>(self, mut names: impl Iterator<Item = (&'a str, bool)>) -> Option<Skip> {
        let is_rust = |name: &str| {
            name.starts_with("_R") || name.len() > 20 && name.as_bytes()[name.len() - 20..].starts_with(b"17h")
        };
        let is_needed = match self {
            Self::Collected => return Some(Skip::ForeignRuntime),
            Self::Ordinary => false,
            Self::HoldsHodo => names.any(|(name, _)| name.starts_with("hodo_") || name.split(".llvm.").any(is_rust)),
            Self::CLibrary => !names.any(|(name, is_exported)| is_exported && !name.starts_with('_')),
            Self::Loader => true,
        };
        is_needed.then_some(Skip::NeededByHodo)
    }
}
