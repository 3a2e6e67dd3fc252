//! Tells each new thread, and each of OpenMP's at each construct, which region it works for.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use hodo_patch::{Hook, Original};
use hodo_record::Spawner;
use libc::pthread_attr_t;

/// Also stands for C11's, whose `int` comes back in the same register.
type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

static PTHREAD_CREATE: Original<
    unsafe extern "C" fn(*mut c_void, *const pthread_attr_t, Routine, *mut c_void) -> c_int,
> = Original::new();
static THRD_CREATE: Original<unsafe extern "C" fn(*mut c_void, Routine, *mut c_void) -> c_int> = Original::new();

// SAFETY: the types are those of the C library's functions.
static HOOKS: [Hook; 2] = unsafe {
    [
        Hook::new(c"pthread_create", &PTHREAD_CREATE, pthread_create).sparing(is_runtime),
        Hook::new(c"thrd_create", &THRD_CREATE, thrd_create).sparing(is_runtime),
    ]
};

/// How the files of OpenMP, MPI, GPU and allocator libraries start.
const RUNTIMES: &str = "libgomp libomp. libomp- libomptarget libiomp5 libnvomp \
    libmpi. libmpi_ libmpich libopen-pal libopen-rte libpmi libmca_ mca_ libevent_pthreads libucp. libucs. libuct libucm. \
    libfabric libpsm libcuda libcupti libhsa-runtime libamdhip librocprofiler libroctracer \
    libze_ libjemalloc libtcmalloc";

/// What hodo may need of a thread's stack, and the size from which a stack is taken to have that to spare.
const STACK_ROOM: usize = 32 << 10;
const AMPLE_STACK: usize = 128 << 10;

pub fn start() -> Result<(), String> {
    super::can_intercept()?;
    hodo_patch::install(&HOOKS);
    super::openmp::follow_teams();
    Ok(())
}

/// Whether a library's threads and locks are its own business. Its helpers outlive the call that made them, and mostly
/// sleep; its waits are part of a call that has a better name, such as a barrier.
pub fn is_runtime(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    RUNTIMES.split(' ').any(|start| name.starts_with(start.as_bytes()))
}

struct Order {
    spawner: Spawner,
    routine: Routine,
    argument: *mut c_void,
}

unsafe extern "C" fn pthread_create(
    thread: *mut c_void,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: the program passes attributes or null. The copy shares their memory, and so is not destroyed.
    let mut copy = unsafe { attributes.as_ref() }.copied();
    let has_room = copy.as_mut().is_none_or(make_room);
    let attributes = copy.as_ref().map_or(attributes, std::ptr::from_ref);
    // SAFETY: the arguments are the program's, or a routine with the argument that it expects.
    let create = |routine, argument| unsafe { PTHREAD_CREATE.get()(thread, attributes, routine, argument) };
    if has_room { spawn(routine, argument, create) } else { create(routine, argument) }
}

/// Enlarges a small stack, unless the program brings the memory itself. Returns whether hodo can run on it.
fn make_room(attributes: &mut pthread_attr_t) -> bool {
    let (mut bottom, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the calls only read and write their arguments.
    unsafe {
        libc::pthread_attr_getstack(attributes, &mut bottom, &mut size);
        // glibc keeps the top of the program's memory, or null.
        let is_the_programs = bottom.addr().wrapping_add(size) != 0;
        if !is_the_programs && (1..AMPLE_STACK).contains(&size) {
            libc::pthread_attr_setstacksize(attributes, size + STACK_ROOM);
        }
        !is_the_programs || size >= STACK_ROOM
    }
}

unsafe extern "C" fn thrd_create(thread: *mut c_void, routine: Routine, argument: *mut c_void) -> c_int {
    // SAFETY: as above.
    spawn(routine, argument, |routine, argument| unsafe { THRD_CREATE.get()(thread, routine, argument) })
}

fn spawn(routine: Routine, argument: *mut c_void, create: impl FnOnce(Routine, *mut c_void) -> c_int) -> c_int {
    let Some(spawner) = hodo_record::spawner() else { return create(routine, argument) };
    let order = Box::into_raw(Box::new(Order { spawner, routine, argument }));
    let error = create(run, order.cast());
    if error != 0 {
        // SAFETY: no thread has got it.
        drop(unsafe { Box::from_raw(order) });
    }
    error
}

/// The recorder ends the work with the thread, however that ends, so nothing is left to do after the routine.
unsafe extern "C-unwind" fn run(order: *mut c_void) -> *mut c_void {
    // SAFETY: `spawn` made the box for this thread alone.
    let Order { spawner, routine, argument } = *unsafe { Box::from_raw(order.cast::<Order>()) };
    hodo_record::work_for(spawner);
    // SAFETY: the program asked for this call.
    unsafe { routine(argument) }
}

#[cfg(test)]
mod tests {
    use super::is_runtime;

    #[test]
    fn runtimes_are_known_by_their_files() {
        for path in ["/lib/libgomp.so.1", "torch/libgomp-a34b3233.so.1", "libomp.so.5", "/opt/lib/libmpi.so.40"] {
            assert!(is_runtime(path.as_bytes()), "{path}");
        }
        for path in ["", "/libgomp/libsolver.so", "libstdc++.so.6", "libompl.so", "libmpir.so"] {
            assert!(!is_runtime(path.as_bytes()), "{path}");
        }
    }
}
