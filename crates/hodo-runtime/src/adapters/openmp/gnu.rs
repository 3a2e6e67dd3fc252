//! The functions with which GCC's code starts a parallel construct. LLVM's runtime has them too.
#![allow(unsafe_code)]

use std::cell::Cell;

use hodo_patch::Hook;

use super::code;
use super::team::{Member, Outer, Place, Team};

/// The first two arguments of each function.
const BODY: usize = 0;
const DATA: usize = 1;

pub static WHOLE: &[Hook] = hooks! {
    GOMP_parallel(body, data, threads, flags),
    GOMP_parallel_sections(body, data, threads, count, flags),
    GOMP_parallel_loop_static(body, data, threads, start, end, step, chunk, flags),
    GOMP_parallel_loop_dynamic(body, data, threads, start, end, step, chunk, flags),
    GOMP_parallel_loop_guided(body, data, threads, start, end, step, chunk, flags),
    GOMP_parallel_loop_nonmonotonic_dynamic(body, data, threads, start, end, step, chunk, flags),
    GOMP_parallel_loop_nonmonotonic_guided(body, data, threads, start, end, step, chunk, flags),
    GOMP_parallel_loop_runtime(body, data, threads, start, end, step, flags),
    GOMP_parallel_loop_nonmonotonic_runtime(body, data, threads, start, end, step, flags),
    GOMP_parallel_loop_maybe_nonmonotonic_runtime(body, data, threads, start, end, step, flags)
    => |entry, arguments, call| run_whole(entry, arguments, call, 0)
};

pub static WITH_REDUCTIONS: &[Hook] = hooks! {
    GOMP_parallel_reductions(body, data, threads, flags) => run_with_reductions
};

/// Before GCC 4.9, the program ran the first thread's body itself, between one of these and [`END`].
pub static STARTS: &[Hook] = hooks! {
    GOMP_parallel_start(body, data, threads),
    GOMP_parallel_sections_start(body, data, threads, count),
    GOMP_parallel_loop_static_start(body, data, threads, start, end, step, chunk),
    GOMP_parallel_loop_dynamic_start(body, data, threads, start, end, step, chunk),
    GOMP_parallel_loop_guided_start(body, data, threads, start, end, step, chunk),
    GOMP_parallel_loop_runtime_start(body, data, threads, start, end, step)
    => start_construct
};

pub static END: &[Hook] = hooks! { GOMP_parallel_end() => end_construct };

/// Stands in for a body's data.
#[repr(C)]
struct Wrapper {
    /// The runtime looks for the task reductions at the start of the data.
    reductions: usize,
    body: usize,
    data: usize,
    team: Team,
}

impl Wrapper {
    #[inline(always)]
    fn of(entry: usize, arguments: &[usize], reductions: usize) -> Option<Self> {
        let (body, data) = (arguments[BODY], arguments[DATA]);
        let team =
            Team::gather(Some(entry), Place::GnuBody, || code::construct_name(body, || code::function_at(body)))?;
        Some(Self { reductions, body, data, team })
    }

    fn put_in<const N: usize>(&self, mut arguments: [usize; N]) -> [usize; N] {
        arguments[BODY] = run_body as unsafe extern "C-unwind" fn(_) as usize;
        arguments[DATA] = std::ptr::from_ref(self).expose_provenance();
        arguments
    }
}

/// The wrapper lasts until all threads have passed the closing barrier.
unsafe extern "C-unwind" fn run_body(wrapper: *const Wrapper) {
    // SAFETY: see above. The body and its data are the program's.
    unsafe {
        let Wrapper { body, data, team, .. } = &*wrapper;
        let member = team.join(None);
        std::mem::transmute::<usize, unsafe extern "C-unwind" fn(usize)>(*body)(*data);
        team.part(&member);
    }
}

#[inline]
fn run_whole<const N: usize>(
    entry: usize,
    arguments: [usize; N],
    call: impl FnOnce([usize; N]) -> usize,
    reductions: usize,
) -> usize {
    let Some(wrapper) = Wrapper::of(entry, &arguments, reductions) else { return call(arguments) };
    let outer = Outer::enter(Place::Forking, false);
    let result = call(wrapper.put_in(arguments));
    outer.leave();
    result
}

fn run_with_reductions(entry: usize, arguments: [usize; 4], call: impl FnOnce([usize; 4]) -> usize) -> usize {
    // SAFETY: the runtime would read the same word.
    run_whole(entry, arguments, call, unsafe { *(arguments[DATA] as *const usize) })
}

/// A construct between its start and its end.
struct Started {
    wrapped: Option<(Box<Wrapper>, Outer, Member)>,
    around: Option<Box<Started>>,
}

thread_local! {
    static STARTED: std::mem::ManuallyDrop<Cell<Option<Box<Started>>>> = const { std::mem::ManuallyDrop::new(Cell::new(None)) };
}

fn start_construct<const N: usize>(entry: usize, arguments: [usize; N], call: impl Fn([usize; N]) -> usize) -> usize {
    let wrapped = Wrapper::of(entry, &arguments, 0).map(Box::new).map(|wrapper| {
        let outer = Outer::enter(Place::Forking, false);
        call(wrapper.put_in(arguments));
        let member = wrapper.team.join(None);
        (wrapper, outer, member)
    });
    if wrapped.is_none() {
        call(arguments);
    }
    STARTED.with(|started| started.set(Some(Box::new(Started { wrapped, around: started.take() }))));
    0
}

fn end_construct(_: usize, arguments: [usize; 0], call: impl FnOnce([usize; 0]) -> usize) -> usize {
    let Some(started) = STARTED.with(|started| started.take()) else { return call(arguments) };
    let Started { wrapped, around } = *started;
    STARTED.with(|innermost| innermost.set(around));
    let Some((wrapper, outer, member)) = wrapped else { return call(arguments) };
    wrapper.team.part(&member);
    call(arguments);
    outer.leave();
    0
}
