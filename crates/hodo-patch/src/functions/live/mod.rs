//! Hooks functions of the calling process.
//!
//! A jump at the entry leads to the function's trampoline, and that through a gate, which saves every register, to the
//! [`Observer`]. To hear of the return, the observer answers with the [return stub](stubs) of the call site. A stub
//! knows its true return address, and unwind tables say so, which keeps the program right whatever the observer
//! remembers or forgets.
#![allow(unsafe_code)]

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;
mod memory;
mod pause;
#[cfg(target_arch = "x86_64")]
mod proof;
pub mod stubs;
mod table;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use arch::thread_pointer;
use memory::{Block, Edit};
pub use table::Table;

use super::{Skip, Survey};
use crate::trampoline;

/// Hears of an event: the hook's context, the caller's stack pointer, and the return address. A return has no context.
///
/// It answers [`GO_ON`], [`DECLINED`], or at an entry the return stub to use. It must keep `errno`.
pub type Handler = unsafe extern "C-unwind" fn(context: usize, stack: usize, return_address: usize) -> usize;

/// The answer that changes nothing.
pub const GO_ON: usize = 0;
/// The answer of a quick handler that leaves the event to the general one.
pub const DECLINED: usize = 1;

/// Each event has a quick handler and a general one, in that order.
///
/// A quick handler is *lean* if its machine code touches only integer registers; then no others are saved around it.
/// A general one runs [`undisturbed`].
pub struct Observer {
    /// For entries.
    pub enter: [Handler; 2],
    /// For returns.
    pub leave: [Handler; 2],
}

/// Whether the gates call the quick handlers themselves.
static IS_LEAN: AtomicBool = AtomicBool::new(false);
static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// Runs `work` while signals wait, so that no handler can jump out of it, and no cancellation ends it.
///
/// Its arithmetic neither traps nor leaves exception flags.
pub fn undisturbed<R>(work: impl FnOnce() -> R) -> R {
    // A fault whose signal is blocked kills without its handler.
    const FAULTS: [libc::c_int; 6] =
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSYS, libc::SIGTRAP];
    let before =
        arch::mask_signals(libc::SIG_BLOCK, FAULTS.iter().fold(u64::MAX, |set, signal| set ^ 1 << (signal - 1)));
    let floats = arch::swap_float_settings(arch::PLAIN_FLOATS);
    let result = work();
    arch::swap_float_settings(floats);
    arch::mask_signals(libc::SIG_SETMASK, before);
    result
}

/// What a gate calls once it has saved all registers. It has no destructor, so that a cancellation can pass.
unsafe extern "C-unwind" fn run_general(context: usize, stack: usize, return_address: usize, is_return: bool) -> usize {
    let Some(observer) = OBSERVER.get() else { return GO_ON };
    let [quick, general] = if is_return { observer.leave } else { observer.enter };
    // SAFETY: the gate passes what the handlers expect.
    unsafe {
        match if IS_LEAN.load(Relaxed) { DECLINED } else { quick(context, stack, return_address) } {
            DECLINED => undisturbed(|| general(context, stack, return_address)),
            answer => answer,
        }
    }
}

/// Prepares the gates and the return stubs. The first observer stays. Returns whether its quick handlers are lean.
pub fn start(observer: Observer) -> Result<bool, Skip> {
    static STARTED: OnceLock<Result<bool, Skip>> = OnceLock::new();
    *STARTED.get_or_init(|| {
        if crate::arch::checks_returns() {
            return Err(Skip::ShadowStack);
        }
        stubs::prepare()?;
        let observer = OBSERVER.get_or_init(|| observer);
        IS_LEAN.store(arch::prepare(observer), Relaxed);
        Ok(IS_LEAN.load(Relaxed))
    })
}

/// The jump at the entry of one function.
#[derive(Clone, Copy)]
pub struct Patch {
    address: usize,
    original: [u8; arch::JUMP],
}

impl Patch {
    /// Takes the jump away, if that can be done with one store. Calls that are under way go on.
    ///
    /// # Safety
    /// The module is loaded, and no other thread changes its code.
    pub unsafe fn undo(&self) -> bool {
        let edit = Edit { address: self.address, bytes: self.original };
        // SAFETY: no thread can be inside the one instruction that is replaced.
        edit.is_atomic() && unsafe { memory::edit_code(&[edit], |write| write(&|_| true)) }.is_ok()
    }
}

/// The trampolines of one module.
pub struct Trampolines(Option<Block>);

impl Trampolines {
    /// Frees them.
    ///
    /// # Safety
    /// The module is unloaded.
    pub unsafe fn free(self) {
        // SAFETY: nothing leads into them any more.
        self.0.into_iter().for_each(|block| unsafe { block.free() });
    }
}

/// Hooks functions, each given by its address in the file and a context for the observer. Other threads may run.
///
/// # Safety
/// [`start`] has succeeded. The surveyed file is loaded with the bias `base`, and no other thread changes its code.
/// None of the functions has [compiled hooks](super::Method::CompiledHooks).
pub unsafe fn patch(
    base: usize,
    survey: &Survey,
    functions: &[(u64, usize)],
) -> (Trampolines, Vec<Result<Patch, Skip>>) {
    let loaded = |address: u64| base.wrapping_add(address as usize);
    let extent = loaded(survey.extent.start)..loaded(survey.extent.end);
    let Some(mut block) = Block::near(&extent, functions.len() * trampoline::SIZE, arch::REACH) else {
        return (Trampolines(None), vec![Err(Skip::NoRoom); functions.len()]);
    };
    let start = block.address();
    let rooms = block.bytes().as_chunks_mut().0.iter_mut().zip((start..).step_by(trampoline::SIZE));
    let prepare = |(&(function, context), (room, address))| {
        let plan = survey.plan(function)?;
        let site = loaded(plan.site);
        // SAFETY: the survey found these bytes in a segment of code.
        if unsafe { std::slice::from_raw_parts(site as *const u8, plan.moved.len()) } != &*plan.moved {
            return Err(Skip::Changed);
        }
        let patch = Patch { address: site, original: *plan.moved.first_chunk().ok_or(Skip::Unknown)? };
        Ok((patch, arch::write_trampoline(room, address, site, &plan.moved, context)?))
    };
    let mut detours: Vec<Result<(Patch, Detour), Skip>> = functions.iter().zip(rooms).map(prepare).collect();
    let ready: Vec<_> = detours.iter().flatten().map(|(_, detour)| detour).collect();
    // SAFETY: the caller's promise, and each jump leads to a finished trampoline.
    let all_paused = block.seal().and_then(|()| unsafe { divert(&ready, survey.is_c_library()) });
    for result in &mut detours {
        match (all_paused, &result) {
            (Err(skip), Ok(_)) => *result = Err(skip),
            (Ok(false), Ok((_, detour))) if detour.needs_pause() => *result = Err(Skip::ThreadRuns),
            _ => {}
        }
    }
    (Trampolines(Some(block)), detours.into_iter().map(|result| result.map(|(patch, _)| patch)).collect())
}

/// A jump to write.
struct Detour {
    jump: Edit,
    /// Where instructions begin inside it, and where their copies do.
    inner: Vec<(usize, usize)>,
}

impl Detour {
    fn needs_pause(&self) -> bool {
        !self.inner.is_empty() || !self.jump.is_atomic()
    }
}

/// Writes the jumps. If a thread cannot be paused, it writes only those that need no pause, and returns `false`.
unsafe fn divert(detours: &[&Detour], is_c_library: bool) -> Result<bool, Skip> {
    let jumps: Vec<_> = detours.iter().map(|detour| detour.jump).collect();
    let mut moves: Vec<_> = detours.iter().flat_map(|detour| detour.inner.iter().copied()).collect();
    moves.sort_unstable();
    // SAFETY: the caller's promise; threads that are inside the replaced instructions move to their copies.
    unsafe {
        memory::edit_code(&jumps, |write| {
            let paused = detours.iter().any(|detour| detour.needs_pause())
                && pause::while_paused(moves, is_c_library, || write(&|_| true));
            if !paused {
                write(&|index| !detours[index].needs_pause());
            }
            paused
        })
    }
}

/// The addresses of the module that holds this code.
pub fn own_module() -> Range<usize> {
    let extent = |objects: &[crate::object::Object], _| {
        objects.iter().find(|it| it.contains(start as *const () as usize)).map(|it| it.extent())
    };
    crate::loader::with_objects(extent).flatten().unwrap_or_default()
}
