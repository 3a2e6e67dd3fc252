//! Takes libhodo's frames out of stacks. A hook that passes a call on vanishes; the rest of its work is one function.

use super::Function;

/// The name of that function.
pub const OWN_WORK: &str = "[hodo]";

const LIBRARY: &str = "libhodo.so";
/// What libhodo calls for its own purposes.
const SYSTEM: [&str; 5] = ["libc.so", "libc-2", "libgcc_s.so", "ld-linux", "[vdso]"];
/// Parts of the names of the functions that may call those on the program's behalf. A stripped library has only addresses.
const HOOKS: [&str; 4] = ["::adapters::", "::appio::", "::loading::", "+0x"];
/// How the names start of the loader's functions through which a hook finds its own thread-local variables.
const THREAD_LOCALS: [&str; 2] = ["__tls_get_addr", "_dl_tlsdesc_"];

/// Whose work a frame does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Program,
    /// hodo's, though what it calls may be the program's.
    Hook,
    Hodo,
}

impl Owner {
    /// That of a function which a frame of this owner calls.
    pub fn of_callee(self, Function { name, module }: &Function) -> Self {
        if module.starts_with(LIBRARY) {
            if HOOKS.iter().any(|part| name.contains(part)) { Self::Hook } else { Self::Hodo }
        } else if self == Self::Hodo && SYSTEM.iter().any(|start| module.starts_with(start))
            || self == Self::Hook && THREAD_LOCALS.iter().any(|start| name.starts_with(start))
        {
            Self::Hodo
        } else {
            Self::Program
        }
    }
}

pub(super) fn own_work() -> Function {
    Function { name: OWN_WORK.into(), module: format!("{LIBRARY}.1") }
}

#[cfg(test)]
mod tests {
    use super::Owner::{Hodo, Hook, Program};
    use super::*;

    #[test]
    fn the_c_library_works_for_its_caller_and_a_hook_for_the_program() {
        let stack = [
            ("main", "app", Program),
            ("hodo_runtime::adapters::io::write", "libhodo.so.1", Hook),
            ("fwrite", "libc.so.6", Program),
            ("hodo_runtime::adapters::malloc::malloc", "libhodo.so.1", Hook),
            ("hodo_record::tally", "libhodo.so.1", Hodo),
            ("clock_gettime", "libc.so.6", Hodo),
            ("__restore_rt", "libc.so.6", Hodo),
            ("on_signal", "app", Program),
            ("hodo_counters::components::appio::hooks::HOOKS::replacement", "libhodo.so.1", Hook),
            ("memcpy", "libc.so.6", Program),
            ("hodo_runtime::adapters::malloc::free", "libhodo.so.1", Hook),
            ("__tls_get_addr", "ld-linux-x86-64.so.2", Hodo),
        ];
        stack.into_iter().fold(Program, |caller, (name, module, owner)| {
            assert_eq!(caller.of_callee(&Function { name: name.into(), module: module.into() }), owner, "{name}");
            owner
        });
    }
}
