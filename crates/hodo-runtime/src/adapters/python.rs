//! The profile function of `python -m hodo`. The package starts it and names the functions; this runs at each call.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use hodo_record::{Attribute, Scope, calls};

type Object = *mut c_void;

/// CPython's events.
const CALL: c_int = 0;
const RETURN: c_int = 3;
const C_CALL: c_int = 4;
const C_EXCEPTION: c_int = 5;
const C_RETURN: c_int = 6;

/// The interpreter's functions, in the order in which `_calls.py` lists them.
#[repr(C)]
#[derive(Clone, Copy)]
struct Interpreter {
    new_extra_index: unsafe extern "C" fn(free: unsafe extern "C" fn(*mut Function)) -> isize,
    get_extra: unsafe extern "C" fn(code: Object, isize, *mut *mut Function) -> c_int,
    set_extra: unsafe extern "C" fn(code: Object, isize, *mut Function) -> c_int,
    code_of: unsafe extern "C" fn(frame: Object) -> Object,
    // The interpreter ends a daemon thread by unwinding it.
    call_method: unsafe extern "C-unwind" fn(Object, name: *const c_char, format: *const c_char, ...) -> Object,
    bytes_of: unsafe extern "C" fn(Object) -> *const c_char,
    release: unsafe extern "C" fn(Object),
}

struct Profiler {
    python: Interpreter,
    /// The slot in which each code object keeps its [`Function`], which so lives exactly as long.
    extra: isize,
    attribute: &'static Attribute,
}

static PROFILER: OnceLock<Profiler> = OnceLock::new();

/// What the package says of a function: a letter for its kind, then its name.
struct Function(Box<[u8]>);

impl Function {
    /// Its calls are recorded.
    const CHOSEN: u8 = b'c';
    /// Those are that come from a chosen function.
    const LIBRARY: u8 = b'l';

    fn kind(&self) -> Option<u8> {
        self.0.first().copied()
    }
}

struct Visit {
    /// The frame, and whether this is a built-in function that it called.
    call: (Object, bool),
    scope: Scope,
    is_chosen: bool,
}

thread_local!(static OPEN: RefCell<Vec<Visit>> = const { RefCell::new(Vec::new()) });

fn with_open(work: impl FnOnce(&mut Vec<Visit>)) {
    _ = OPEN.try_with(|open| open.try_borrow_mut().map(|mut open| work(&mut open)));
}

impl Profiler {
    fn enter(&self, call: (Object, bool), function: &Function) {
        with_open(|open| {
            let is_chosen = function.kind() == Some(Function::CHOSEN);
            if is_chosen || function.kind() == Some(Function::LIBRARY) && open.last().is_some_and(|it| it.is_chosen) {
                open.push(Visit { call, scope: calls::enter_named(self.attribute, &function.0[1..]), is_chosen });
            }
        });
    }

    /// Most returns without a visit are those of functions that are not recorded.
    fn leave(&self, call: (Object, bool)) {
        with_open(|open| {
            if let Some(visit) = open.pop_if(|visit| visit.call == call) {
                calls::leave_scope(self.attribute, visit.scope);
            }
        });
    }

    /// Calls a method of `namer`. Nothing, if that raised an exception.
    ///
    /// # Safety
    /// The thread holds the interpreter's lock, and the objects are alive.
    unsafe fn ask(&self, namer: Object, method: &CStr, subject: Object) -> Option<Function> {
        // SAFETY: the caller's promise. The method returns `bytes`, which are copied before they are released.
        unsafe {
            let answer = (self.python.call_method)(namer, method.as_ptr(), c"(O)".as_ptr(), subject).as_mut()?;
            let text = (self.python.bytes_of)(answer).as_ref();
            let function = text.map(|text| Function(CStr::from_ptr(text).to_bytes().into()));
            (self.python.release)(answer);
            function
        }
    }

    /// # Safety
    /// As for [`Self::ask`]. The result must not outlive the frame.
    unsafe fn function_of<'frame>(&self, namer: Object, frame: Object) -> Option<&'frame Function> {
        // SAFETY: the caller's promise. The frame keeps its code alive, and the code its slot, which is set only once.
        unsafe {
            let code = (self.python.code_of)(frame);
            (self.python.release)(code);
            let kept = || {
                let mut function = null_mut();
                (self.python.get_extra)(code, self.extra, &raw mut function);
                function.as_ref()
            };
            kept().or_else(|| {
                let function = self.ask(namer, c"describe_frame", frame)?;
                // Another thread may have run meanwhile.
                if kept().is_none() {
                    (self.python.set_extra)(code, self.extra, Box::into_raw(Box::new(function)));
                }
                kept()
            })
        }
    }
}

unsafe extern "C" fn free(function: *mut Function) {
    if !function.is_null() {
        // SAFETY: the slot holds nothing but the result of `Box::into_raw`, and is freed once.
        drop(unsafe { Box::from_raw(function) });
    }
}

/// Returns whether calls can be recorded. The thread must hold the interpreter's lock.
#[unsafe(no_mangle)]
unsafe extern "C" fn hodo_python_prepare(python: &Interpreter) -> bool {
    // SAFETY: the caller's promise.
    let extra = unsafe { (python.new_extra_index)(free) };
    let attribute = super::path_attribute("python.function").filter(|_| extra >= 0);
    attribute.map(|attribute| PROFILER.get_or_init(|| Profiler { python: *python, extra, attribute })).is_some()
}

/// A `Py_tracefunc` for Python's functions.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn hodo_python_event(namer: Object, frame: Object, event: c_int, _: Object) -> c_int {
    let Some(profiler) = PROFILER.get() else { return 0 };
    match event {
        // SAFETY: the interpreter calls with its lock held, and with objects that are alive.
        CALL => match unsafe { profiler.function_of(namer, frame) } {
            Some(function) => profiler.enter((frame, false), function),
            None => return -1,
        },
        RETURN => profiler.leave((frame, false)),
        _ => {}
    }
    0
}

/// The same for built-in functions too.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn hodo_python_any_event(namer: Object, frame: Object, event: c_int, callee: Object) -> c_int {
    let Some(profiler) = PROFILER.get() else { return 0 };
    match event {
        // SAFETY: as in `hodo_python_event`.
        C_CALL => match unsafe { profiler.ask(namer, c"describe_builtin", callee) } {
            Some(function) => profiler.enter((frame, true), &function),
            None => return -1,
        },
        C_RETURN | C_EXCEPTION => profiler.leave((frame, true)),
        // SAFETY: the same arguments.
        _ => return unsafe { hodo_python_event(namer, frame, event, callee) },
    }
    0
}
