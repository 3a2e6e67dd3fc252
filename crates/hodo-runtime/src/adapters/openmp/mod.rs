//! OpenMP's constructs, for the adapters `workers` and `openmp` and for Caliper's service `ompt`.
//!
//! hodo wraps the body of each parallel construct and task, in GCC's runtime and in LLVM's alike. What happens inside a
//! body, LLVM's runtime reports through OMPT; for GCC's, more hooks see the waits.
#![cfg_attr(not(feature = "ompt"), allow(dead_code, reason = "only `workers` is left"))]

/// Hooks for functions whose arguments and result are all integers or pointers. The body gets the original's address
/// and a closure that calls it, and may change the arguments.
macro_rules! hooks {
    ($($name:ident $arguments:tt),+ => $body:expr) => {
        &[$(hooks!(@one $name $arguments $body)),+]
    };
    (@one $name:ident ($($argument:ident),*) $body:expr) => {{
        static ORIGINAL: hodo_patch::Original<unsafe extern "C-unwind" fn($($argument: usize),*) -> usize> =
            hodo_patch::Original::new();
        unsafe extern "C-unwind" fn hook($($argument: usize),*) -> usize {
            let original = ORIGINAL.get();
            // SAFETY: the body passes the program's arguments, or others that mean the same to the runtime.
            let call = |[$($argument),*]: [usize; _]| unsafe { original($($argument),*) };
            ($body)(original as usize, [$($argument),*], call)
        }
        // SAFETY: each argument and the result fill one register or stack slot, whatever their width.
        unsafe { hodo_patch::Hook::new($crate::adapters::symbols::symbol!($name), &ORIGINAL, hook) }
    }};
}

mod code;
mod gnu;
mod llvm;
mod marks;
#[cfg(feature = "ompt")]
mod ompt;
mod tasks;
mod team;
mod variadic;
mod waits;

#[cfg(feature = "ompt")]
pub use marks::label_threads;

/// Tells the threads of each team which region they work for.
pub fn follow_teams() {
    team::HAS_SPAWNERS.store(true, std::sync::atomic::Ordering::Relaxed);
    wrap_bodies();
}

fn wrap_bodies() {
    hodo_patch::install_all(&[
        gnu::WHOLE,
        gnu::WITH_REDUCTIONS,
        gnu::STARTS,
        gnu::END,
        &llvm::HOOKS,
        tasks::GNU,
        tasks::LLVM,
    ]);
}

#[cfg(feature = "ompt")]
pub fn start() -> Result<(), String> {
    super::can_intercept()?;
    let is_chosen =
        hodo_record::start().is_some_and(|settings| settings.adapters.contains(&&hodo_format::adapters::OPENMP));
    marks::start(is_chosen).ok_or(super::NO_ATTRIBUTES)?;
    hodo_patch::install_all(&[
        waits::BARRIERS,
        waits::TASKS,
        waits::GROUPS,
        waits::CRITICAL,
        waits::ORDERED,
        waits::LOCKS,
        &ompt::HOOKS,
    ]);
    wrap_bodies();
    Ok(())
}
