//! Wraps the bodies of tasks, which threads run while they wait.
//!
//! The runtime copies a task's data and writes into it, so hodo cannot add its own. Instead each body gets a function
//! that knows it.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use hodo_patch::Hook;

use super::team::{self, Place};

/// GCC's take one argument and return nothing; LLVM's take two and return a number.
type Body = unsafe extern "C-unwind" fn(usize, usize) -> usize;

const SIDE: usize = 16;
const MOST_BODIES: usize = SIDE * SIDE;

pub static GNU: &[Hook] = hooks! {
    GOMP_task(body, data, copy, size, alignment, is_deferred, flags, depend, priority, detach),
    GOMP_taskloop(body, data, copy, size, alignment, flags, count, priority, start, end, step),
    GOMP_taskloop_ull(body, data, copy, size, alignment, flags, count, priority, start, end, step)
    => |_, arguments, call| create(arguments, 0, call)
};

pub static LLVM: &[Hook] = hooks! {
    __kmpc_omp_task_alloc(source, thread, flags, size, shared_size, body) => |_, arguments, call| create(arguments, 5, call)
};

static BODIES: [AtomicUsize; MOST_BODIES] = [const { AtomicUsize::new(0) }; MOST_BODIES];
static HAVE_BEEN_MADE: AtomicBool = AtomicBool::new(false);

macro_rules! wrappers {
    ($($number:literal)*) => { wrappers!(@rows [$($number)*] $($number)*) };
    (@rows $columns:tt $($row:literal)*) => { [$(wrappers!(@row $row $columns)),*] };
    (@row $row:literal [$($column:literal)*]) => { [$(wrapper::<{ SIDE * $row + $column }>),*] };
}

static WRAPPERS: [[Body; SIDE]; SIDE] = wrappers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

unsafe extern "C-unwind" fn wrapper<const INDEX: usize>(first: usize, second: usize) -> usize {
    run(first, second, INDEX)
}

#[inline(never)]
fn run(first: usize, second: usize, index: usize) -> usize {
    // SAFETY: a wrapper is handed out only when its body is in place, and gets the arguments for that.
    team::run_task(|| unsafe { std::mem::transmute::<usize, Body>(BODIES[index].load(Acquire))(first, second) })
}

#[inline]
fn create<const N: usize>(mut arguments: [usize; N], body: usize, call: impl FnOnce([usize; N]) -> usize) -> usize {
    if team::place() != Place::Outside {
        if !have_been_made() {
            HAVE_BEEN_MADE.store(true, Relaxed);
        }
        arguments[body] = wrapper_of(arguments[body]).map_or(arguments[body], |wrapper| wrapper as usize);
    }
    call(arguments)
}

/// Whether any construct has had a task.
pub fn have_been_made() -> bool {
    HAVE_BEEN_MADE.load(Relaxed)
}

fn wrapper_of(body: usize) -> Option<Body> {
    let is_its = |&index: &usize| match BODIES[index].load(Acquire) {
        0 => BODIES[index].compare_exchange(0, body, AcqRel, Acquire).err().is_none_or(|other| other == body),
        known => known == body,
    };
    let index = (0..MOST_BODIES).map(|step| (body / 16 + step) % MOST_BODIES).find(is_its);
    if index.is_none() {
        warn_once!(
            "there are more than {MOST_BODIES} OpenMP task constructs; the others count as the wait in which they run"
        );
    }
    index.map(|index| WRAPPERS.as_flattened()[index])
}
