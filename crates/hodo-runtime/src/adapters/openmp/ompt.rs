//! hodo as a tool of the OpenMP runtime: work, waits, and the parallel constructs that no hook has seen.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_uint};
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;

use hodo_patch::{Hook, Original};

use super::code;
use super::marks::{self, Mark};
use super::team::{self, HAS_OMPT, Member, Place, Team};

/// The numbers of the OpenMP standard.
mod event {
    pub const PARALLEL_BEGIN: u32 = 3;
    pub const PARALLEL_END: u32 = 4;
    pub const IMPLICIT_TASK: u32 = 7;
    pub const SYNC_REGION_WAIT: u32 = 16;
    pub const WORK: u32 = 20;
    pub const MUTEX_ACQUIRE: u32 = 26;
    pub const MUTEX_ACQUIRED: u32 = 27;
}
const SCOPE_BEGIN: u32 = 1;
const SCOPE_END: u32 = 2;
const PARALLEL_LEAGUE: u32 = 0x4000_0000;
const WORK_SINGLE_EXECUTOR: u32 = 3;
const BARRIER_IMPLICIT: u32 = 2;
const BARRIER_IMPLICIT_PARALLEL: u32 = 9;

fn work_mark(kind: u32) -> Option<&'static Mark> {
    Some(match kind {
        // OpenMP 5.2 tells the schedules apart.
        1 | 10..=13 => &Mark("omp loop", "loop"),
        2 => &Mark("omp sections", "sections"),
        WORK_SINGLE_EXECUTOR => &Mark("omp single", "single_executor"),
        4 => &Mark("", "single_other"),
        5 => &Mark("omp workshare", "workshare"),
        6 => &Mark("omp distribute", "distribute"),
        7 => &Mark("omp taskloop", "taskloop"),
        _ => return None,
    })
}

fn sync_mark(kind: u32) -> &'static Mark {
    match kind {
        BARRIER_IMPLICIT => &marks::CLOSING_BARRIER,
        3 => &Mark("omp barrier", "barrier_explicit"),
        4 => &Mark("omp barrier", "barrier_implementation"),
        5 => &marks::TASKWAIT,
        6 => &marks::TASKGROUP,
        7 => &Mark("omp reduction", "reduction"),
        8 => &Mark("omp barrier", "barrier_implicit_workshare"),
        BARRIER_IMPLICIT_PARALLEL => &Mark("omp barrier", "barrier_implicit_parallel"),
        10 => &Mark("omp barrier", "barrier_teams"),
        _ => &Mark("omp barrier", "barrier"),
    }
}

fn mutex_mark(kind: u32) -> Option<&'static Mark> {
    match kind {
        5 => Some(&marks::CRITICAL),
        7 => Some(&marks::ORDERED),
        _ => None,
    }
}

type Lookup = unsafe extern "C" fn(*const c_char) -> Option<unsafe extern "C" fn(u32, *const ()) -> c_int>;
type StartTool = unsafe extern "C" fn(c_uint, *const c_char) -> *mut Tool;

/// `ompt_start_tool_result_t`. The runtime may write to it.
#[repr(C)]
struct Tool {
    initialize: unsafe extern "C" fn(Lookup) -> c_int,
    finalize: extern "C" fn(),
    data: u64,
}

static mut TOOL: Tool = Tool { initialize, finalize, data: 0 };
static START_TOOL: Original<StartTool> = Original::new();

/// The runtime finds no `ompt_start_tool` in libhodo, and the environment is the program's.
// SAFETY: the type is the standard's.
pub static HOOKS: [Hook; 1] = [unsafe { Hook::new(c"ompt_start_tool", &START_TOOL, start_tool) }];

thread_local! {
    /// For each open implicit task of a construct that is not wrapped; nothing once the thread has left it.
    static MEMBERS: ManuallyDrop<RefCell<Vec<Option<Member>>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// A tool that is part of the program comes first.
unsafe extern "C" fn start_tool(version: c_uint, runtime: *const c_char) -> *mut Tool {
    // SAFETY: the arguments are the runtime's.
    let other = unsafe { START_TOOL.get()(version, runtime) };
    if other.is_null() { hodo_ompt_start_tool(version, runtime) } else { other }
}

/// The runtime asks once, perhaps before the program's first annotation has read Caliper's configuration.
#[unsafe(no_mangle)]
extern "C" fn hodo_ompt_start_tool(_version: c_uint, _runtime: *const c_char) -> *mut Tool {
    let _shield = hodo_record::Shield::raise();
    let variable = |name| std::env::var(name).unwrap_or_default();
    let is_configured = variable("CALI_CONFIG").contains("openmp") || variable("CALI_SERVICES_ENABLE").contains("ompt");
    let is_wanted = hodo_config::truth(&variable("CALI_USE_OMPT")).unwrap_or(is_configured || marks::are_wanted());
    if is_wanted { &raw mut TOOL } else { std::ptr::null_mut() }
}

unsafe extern "C" fn initialize(lookup: Lookup) -> c_int {
    // SAFETY: each callback takes the first arguments of its event.
    unsafe {
        let Some(set_callback) = lookup(c"ompt_set_callback".as_ptr()) else { return 0 };
        for (event, callback) in [
            (event::PARALLEL_BEGIN, parallel_begin as *const ()),
            (event::PARALLEL_END, parallel_end as _),
            (event::IMPLICIT_TASK, implicit_task as _),
            (event::SYNC_REGION_WAIT, sync_region_wait as _),
            (event::WORK, work as _),
            (event::MUTEX_ACQUIRE, mutex_acquire as _),
            (event::MUTEX_ACQUIRED, mutex_acquired as _),
        ] {
            set_callback(event, callback);
        }
    }
    HAS_OMPT.store(true, Relaxed);
    1
}

extern "C" fn finalize() {}

/// A serialised construct of clang's passes no hook, nor does any in a runtime that is linked statically.
extern "C" fn parallel_begin(_: usize, _: usize, data: &mut Option<Box<Team>>, _: c_uint, flags: u32, caller: usize) {
    // The runtime starts each team of a league with a construct of its own, which has no caller.
    let is_the_programs = flags & PARALLEL_LEAGUE == 0 && caller != 0;
    let is_unseen = is_the_programs && marks::are_wanted() && team::place() != Place::Forking;
    let name = || code::construct_name(caller, || code::function_at(caller - 1));
    *data = is_unseen.then(|| Team::gather(None, Place::Body, name)).flatten().map(Box::new);
}

extern "C" fn parallel_end(data: Option<&mut Option<Box<Team>>>) {
    data.into_iter().for_each(|data| *data = None);
}

extern "C" fn implicit_task(
    end: u32,
    parallel: Option<&Option<&Team>>,
    task: Option<&mut u64>,
    size: u32,
    number: u32,
) {
    let Some(is_joined) = task else { return };
    if end == SCOPE_BEGIN {
        let member = parallel.copied().flatten().map(|team| team.join(Some((number.into(), size.into()))));
        *is_joined = member.is_some().into();
        MEMBERS.with(|members| members.borrow_mut().extend(member.map(Some)));
    } else if std::mem::take(is_joined) != 0 {
        MEMBERS.with(|members| members.borrow_mut().pop()).flatten().iter().for_each(Member::leave);
    }
}

extern "C" fn sync_region_wait(kind: u32, end: u32, _: usize, task: Option<&u64>, caller: usize) {
    let is_closing = kind == BARRIER_IMPLICIT_PARALLEL || (kind == BARRIER_IMPLICIT && caller == 0);
    if end == SCOPE_BEGIN && is_closing && task.is_some_and(|&is_joined| is_joined != 0) {
        // A worker hears of this barrier's end only at its next construct, and the time until then is no wait.
        let worker = MEMBERS.with(|members| members.borrow_mut().last_mut()?.take_if(|member| member.is_worker));
        worker.iter().for_each(Member::leave);
    }
    match end {
        SCOPE_BEGIN => marks::begin_wait(sync_mark(kind)),
        SCOPE_END => marks::end_wait(),
        _ => {}
    }
}

extern "C" fn work(kind: u32, end: u32) {
    // GCC's code does not tell the runtime where a `single` ends.
    let mark = work_mark(kind).filter(|_| kind != WORK_SINGLE_EXECUTOR || team::place() != Place::GnuBody);
    match (mark, end) {
        (Some(mark), SCOPE_BEGIN) => marks::begin_work(mark),
        (Some(mark), SCOPE_END) => marks::end_work(mark),
        _ => {}
    }
}

extern "C" fn mutex_acquire(kind: u32) {
    mutex_mark(kind).into_iter().for_each(marks::begin_wait);
}

extern "C" fn mutex_acquired(kind: u32) {
    mutex_mark(kind).into_iter().for_each(|_| marks::end_wait());
}
