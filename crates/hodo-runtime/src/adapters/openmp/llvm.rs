//! The functions with which clang's, flang's and Intel's code starts a parallel construct, or a league of teams.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};

use hodo_patch::{Hook, Original};

use super::team::{Outer, Place, Team};
use super::{code, variadic};
use crate::adapters::workers::is_runtime;

/// It takes a place in the source, a count, a body, and so many words for the body.
type Fork = unsafe extern "C-unwind" fn(*const Source, c_int, usize, ...);

static FORK: Original<Fork> = Original::new();
static FORK_LEAGUE: Original<Fork> = Original::new();

// SAFETY: the stub passes on whatever it gets.
pub static HOOKS: [Hook; 2] = unsafe {
    let stubs = [variadic::fork_stub::<false>, variadic::fork_stub::<true>];
    let [team, league] = std::mem::transmute::<[unsafe extern "C-unwind" fn(); 2], [Fork; 2]>(stubs);
    [
        Hook::new(c"__kmpc_fork_call", &FORK, team).sparing(is_runtime),
        Hook::new(c"__kmpc_fork_teams", &FORK_LEAGUE, league).sparing(is_runtime),
    ]
};

/// The runtime's `ident_t`.
#[repr(C)]
pub struct Source {
    _numbers: [i32; 4],
    /// `;FILE;FUNCTION;LINE;COLUMN;;`, with `unknown` unless the code has debug information.
    text: *const c_char,
}

/// The arguments that came in registers.
#[repr(C)]
pub struct Registers {
    source: *const Source,
    count: usize,
    body: usize,
    words: [usize; variadic::REGISTERS - 3],
}

struct Wrapper<'a> {
    team: Team,
    /// Each thread's number and its team's size, unless the runtime must be asked.
    place: Option<(i64, i64)>,
    body: usize,
    /// The words for the body: first those that came in registers, then those on the stack.
    words: [&'a [usize]; 2],
}

/// Runs the construct and returns nothing, or returns the function that the stub must jump to.
pub unsafe extern "C-unwind" fn fork<const IS_LEAGUE: bool>(
    registers: &Registers,
    stack: *const usize,
    caller: usize,
) -> Option<Fork> {
    let (&Registers { source, count, body, .. }, original) =
        (registers, if IS_LEAGUE { &FORK_LEAGUE } else { &FORK }.get());
    // The threads of a league are each the first of their own team, and have no barrier in common.
    let (entry, place) = if IS_LEAGUE { (None, Some((0, 1))) } else { (Some(original as usize), None) };
    // SAFETY: the compiler made the description.
    let function = || unsafe { function_in(source) }.or_else(|| code::function_at(caller - 1));
    let Some(team) = Team::gather(entry, Place::Body, || code::construct_name(body, function)) else {
        return Some(original);
    };
    let spilled = (count as u32 as usize).saturating_sub(registers.words.len());
    // SAFETY: the caller's frame holds the words that did not fit. The wrapper lasts until the team has ended.
    unsafe {
        let wrapper =
            Wrapper { team, place, body, words: [&registers.words, std::slice::from_raw_parts(stack, spilled)] };
        let outer = Outer::enter(Place::Forking, false);
        original(source, 1, run_body as unsafe extern "C-unwind" fn(_, _, _) as usize, &raw const wrapper);
        outer.leave();
    }
    None
}

unsafe fn function_in(source: *const Source) -> Option<String> {
    // SAFETY: each pointer is null or valid.
    let text = unsafe { CStr::from_ptr(source.as_ref()?.text.as_ref()?) }.to_str().ok()?;
    text.rsplit(';').nth(4).filter(|name| !["", "unknown"].contains(name)).map(Into::into)
}

/// A body takes two pointers to the thread's numbers, and then its words.
unsafe extern "C-unwind" fn run_body(global: usize, local: usize, wrapper: *const Wrapper<'_>) {
    // SAFETY: `fork` keeps the wrapper, and the body is the program's.
    unsafe {
        let Wrapper { team, place, body, words: [first, spilled] } = &*wrapper;
        // The body has one register more for its words than the fork had.
        let (last, spilled) = spilled.split_first().unwrap_or((&0, &[]));
        let mut registers = [*last; variadic::REGISTERS];
        registers[..2].copy_from_slice(&[global, local]);
        registers[2..][..first.len()].copy_from_slice(first);
        let member = team.join(*place);
        variadic::call(*body, &registers, spilled.as_ptr(), spilled.len());
        team.part(&member);
    }
}
