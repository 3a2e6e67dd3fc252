//! Makes a node of each outermost call to the runtime or the driver, and remembers where work was launched.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use hodo_record::gpu::{self, Launch, Vendor};
use hodo_record::{Scope, Shield};
use once_cell::race::OnceBox;

use super::abi::*;
use super::cupti::Cupti;
use super::function::{Function, Role};
use super::session::Session;

const DOMAINS: [u32; 2] = [CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API];

/// By domain and id.
static FUNCTIONS: [[OnceBox<Function>; CALLBACK_IDS as usize]; 2] =
    [const { [const { OnceBox::new() }; CALLBACK_IDS as usize] }; 2];

/// How many threads are inside a call's node.
static INSIDE: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
struct Visit {
    /// The domain and the id.
    function: (u32, u32),
    role: Role,
    correlation: u32,
    scope: Scope,
    launch: Option<Launch>,
}

thread_local! {
    static OPEN: Cell<Option<Visit>> = const { Cell::new(None) };
}

/// Asks for the calls. CUPTI is spared the trivial ones too.
pub fn follow(cupti: &Cupti) -> Result<(), String> {
    for domain in DOMAINS {
        cupti.follow_domain(domain)?;
        let is_trivial = |&id: &u32| cupti.function_name(domain, id).is_some_and(|it| named(it).role == Role::Trivial);
        (1..CALLBACK_IDS).filter(is_trivial).for_each(|id| cupti.follow(domain, id, false));
    }
    cupti.follow(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, true);
    Ok(())
}

fn named(name: &'static CStr) -> Function {
    Function::named(name.to_str().unwrap_or_default())
}

/// Whether any thread waits for a call's exit.
pub fn are_open() -> bool {
    INSIDE.load(SeqCst) > 0
}

pub unsafe extern "C" fn on_callback(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    // The calls of hodo's own, such as those of the `cuda` component, are not the program's.
    let Some(session) = Session::get().filter(|_| !Shield::is_up() && !hodo_record::busy()) else { return };
    match domain {
        CUPTI_CB_DOMAIN_DRIVER_API | CUPTI_CB_DOMAIN_RUNTIME_API => {
            // SAFETY: that is what these domains pass.
            let call = unsafe { &*data.cast::<Call>() };
            if call.site == CUPTI_API_ENTER {
                enter(session, domain, id, call)
            } else {
                exit(session, domain, id, call)
            }
        }
        CUPTI_CB_DOMAIN_STATE if id == CUPTI_CBID_STATE_FATAL_ERROR => {
            // SAFETY: that is what this domain passes; the message may be null.
            let (result, message) = unsafe {
                let notice = &*data.cast::<Notice>();
                (notice.result, notice.message.as_ref().map(|text| CStr::from_ptr(text).to_string_lossy()))
            };
            // CUPTI detaches itself, so the call's exit will not come.
            close(session);
            session.give_up(result, message.as_deref());
        }
        _ => {}
    }
}

fn function(domain: u32, id: u32, call: &Call) -> Option<Function> {
    let slot = FUNCTIONS[usize::from(domain == DOMAINS[1])].get(id as usize).filter(|_| !call.function.is_null())?;
    Some(*slot.get_or_init(|| {
        let _shield = Shield::raise();
        // SAFETY: CUPTI's names are constants.
        Box::new(named(unsafe { CStr::from_ptr(call.function) }))
    }))
}

fn enter(session: &'static Session, domain: u32, id: u32, call: &Call) {
    if let Some(outer) = OPEN.get() {
        // The driver's call usually shares the runtime's id. If not, an operation may carry either.
        if let Some(launch) = outer.launch.filter(|_| call.correlation != outer.correlation) {
            gpu::remember(Vendor::Nvidia, call.correlation.into(), launch);
        }
        return;
    }
    let Some(Function { name, role }) = function(domain, id, call).filter(|it| it.role != Role::Trivial) else {
        return;
    };
    // Counting comes first, so that whoever ends the session either sees this call or stops it.
    INSIDE.fetch_add(1, SeqCst);
    if !session.takes_calls() {
        INSIDE.fetch_sub(1, SeqCst);
        return;
    }
    match role {
        Role::TearsDown if session.is_tracing() => session.flush_in_call(),
        Role::TearsDown => {}
        _ => session.keep_flushing(),
    }
    let scope = hodo_record::enter(session.attribute, name.as_bytes());
    let launch = if matches!(role, Role::Launches | Role::Works) { gpu::launch() } else { None };
    launch.inspect(|&launch| gpu::remember(Vendor::Nvidia, call.correlation.into(), launch));
    OPEN.set(Some(Visit { function: (domain, id), role, correlation: call.correlation, scope, launch }));
}

/// The call that started the driver has an exit and had no entry.
fn exit(session: &Session, domain: u32, id: u32, call: &Call) {
    let Some(visit) = OPEN.get().filter(|visit| visit.function == (domain, id)) else { return };
    close(session);
    // SAFETY: at an exit, the pointer is null or leads to the function's status.
    if !session.is_tracing() && unsafe { call.result.as_ref() } == Some(&0) {
        session.after_late_call(visit.role);
    }
}

fn close(session: &Session) {
    if let Some(visit) = OPEN.take() {
        hodo_record::leave(session.attribute, visit.scope);
        INSIDE.fetch_sub(1, SeqCst);
    }
}
