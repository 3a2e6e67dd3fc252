//! The functions in which a thread waits for its team.
#![allow(unsafe_code)]

use hodo_patch::Hook;

use super::marks::{self, Mark};

const BARRIER: Mark = Mark("omp barrier", "barrier");
const LOCK: Mark = Mark("omp lock", "");

pub static BARRIERS: &[Hook] = hooks! {
    GOMP_barrier(), GOMP_barrier_cancel(), GOMP_loop_end(), GOMP_loop_end_cancel(), GOMP_sections_end(),
    GOMP_sections_end_cancel(), GOMP_single_copy_start(), GOMP_single_copy_end(data)
    => |_, arguments, call| wait(&BARRIER, arguments, call)
};

pub static TASKS: &[Hook] = hooks! {
    GOMP_taskwait(), GOMP_taskwait_depend(depend) => |_, arguments, call| wait(&marks::TASKWAIT, arguments, call)
};

pub static GROUPS: &[Hook] = hooks! {
    GOMP_taskgroup_end() => |_, arguments, call| wait(&marks::TASKGROUP, arguments, call)
};

pub static CRITICAL: &[Hook] = hooks! {
    GOMP_critical_start(), GOMP_critical_name_start(name) => |_, arguments, call| wait(&marks::CRITICAL, arguments, call)
};

pub static ORDERED: &[Hook] = hooks! {
    GOMP_ordered_start() => |_, arguments, call| wait(&marks::ORDERED, arguments, call)
};

/// For both runtimes: LLVM 14 reports a failed `omp_test_lock` like a wait that never ends.
pub static LOCKS: &[Hook] = hooks! {
    omp_set_lock(lock), omp_set_lock_(lock), omp_set_nest_lock(lock), omp_set_nest_lock_(lock)
    => |_, arguments, call| wait(&LOCK, arguments, call)
};

#[inline]
fn wait<const N: usize>(mark: &'static Mark, arguments: [usize; N], call: impl FnOnce([usize; N]) -> usize) -> usize {
    marks::begin_wait(mark);
    let result = call(arguments);
    marks::end_wait();
    result
}
