//! Makes a hook for each MPI function that the program refers to, and runs them all.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::CString;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use hodo_format::adapters::MPI;
use hodo_patch::{Family, Hook, Original};
use hodo_query::recording::MpiFilter;
use hodo_record::{Attribute, Kept, Scope, Value};
use once_cell::race::{OnceBox, OnceRef};

use super::call::{Call, Forward};
use super::job::Job;
use super::stubs::{self, Frame};
use super::table::{Function, Kind};
use super::{collective, communicators, completion, life_cycle, lock, messages, one_sided, traffic};

static FAMILY: Family = Family { prefixes: &["MPI_", "PMPI_"], make };
static SITES: [OnceBox<Site>; stubs::COUNT] = [const { OnceBox::new() }; stubs::COUNT];
static SITES_MADE: AtomicUsize = AtomicUsize::new(0);
static IS_MEASURING: AtomicBool = AtomicBool::new(false);
/// What channels ask for. They may name functions beyond the table.
static WISHES: Mutex<Vec<MpiFilter>> = Mutex::new(Vec::new());
static FUNCTION: OnceRef<Attribute> = OnceRef::new();

thread_local! {
    /// Where on the stack the thread's outermost call lies, or zero. A flag would stay set after a `longjmp`.
    static OUTERMOST: Cell<usize> = const { Cell::new(0) };
}

/// What one hook stands in for.
struct Site {
    function: Function,
    original: Original<unsafe extern "C" fn()>,
    /// Without the `P` of `PMPI_`.
    name: &'static [u8],
    /// Its start, filled up with zeroes.
    head: [u8; Kept::SHORT],
}

impl Value for &Site {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self.name
    }

    #[inline(always)]
    fn equals(&self, kept: &Kept) -> bool {
        match kept.short() {
            Some(short) => *short == self.head,
            None => kept.bytes() == self.name,
        }
    }
}

/// Hooks what is wanted by now, and notices an MPI that is running already.
pub fn install() {
    hodo_patch::install_family(&FAMILY);
    if are_in_use() {
        Job::get();
    }
}

pub fn measure() -> Result<(), String> {
    IS_MEASURING.store(true, Relaxed);
    if hodo_record::start().is_some_and(|settings| settings.trace) {
        traffic::want(traffic::NOTES);
    }
    install();
    Ok(())
}

/// Also hooks the functions beyond the table that the filter takes.
pub fn measure_too(filter: &MpiFilter) {
    let mut wishes = lock(&WISHES);
    if !wishes.contains(filter) {
        wishes.push(filter.clone());
        drop(wishes);
        install();
    }
}

/// A mistyped name would otherwise only leave its rows out.
pub fn warn_of_unknown_wishes(job: &Job) {
    let wishes = lock(&WISHES).clone();
    for name in wishes.iter().flat_map(|filter| filter.only.iter().flatten().chain(&filter.except)) {
        if Function::named(name).is_none() && !job.library.has(name) {
            hodo_record::warn(format!("a channel names {name:?}, which is no function of MPI"));
        }
    }
}

pub fn is_measuring() -> bool {
    IS_MEASURING.load(Relaxed)
}

/// Whether any object refers to a function that is hooked.
pub fn are_in_use() -> bool {
    SITES_MADE.load(Relaxed) > 0
}

fn make(symbol: &[u8]) -> Option<Hook> {
    let symbol = str::from_utf8(symbol).ok()?;
    let name = symbol.strip_prefix('P').unwrap_or(symbol);
    let is_wished = || lock(&WISHES).iter().any(|filter| filter.takes(name.as_bytes()));
    // Bindings call the unlisted `PMPI_` functions for ends of their own.
    let function = Function::named(name).or_else(|| Function::unlisted(symbol).filter(|_| is_wished()))?;
    (is_measuring() || matches!(function.kind, Kind::Init | Kind::Finalize | Kind::Abort)).then_some(())?;

    let place = SITES_MADE.fetch_add(1, Relaxed);
    let (slot, skipped) = (SITES.get(place)?, symbol.len() - name.len());
    let symbol = &*Box::leak(CString::new(symbol).ok()?.into_boxed_c_str());
    let name = &symbol.to_bytes()[skipped..];
    let head = std::array::from_fn(|index| name.get(index).copied().unwrap_or(0));
    let site = slot.get_or_init(|| Box::new(Site { function, original: Original::new(), name, head }));
    // SAFETY: the stub passes on all arguments, which are integers and pointers, and the result.
    Some(unsafe { Hook::new(symbol, &site.original, stubs::stub(place)) })
}

/// The program's call. It also ends when an error handler throws.
struct Visit<'a> {
    outermost: &'a Cell<usize>,
    node: Option<(&'static Attribute, Scope)>,
}

impl Drop for Visit<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((attribute, scope)) = self.node {
            hodo_record::leave(attribute, scope);
        }
        self.outermost.set(0);
    }
}

#[cold]
fn define_attribute() -> Option<&'static Attribute> {
    FUNCTION.get_or_try_init(|| crate::adapters::path_attribute(MPI.attributes[0]).ok_or(())).ok()
}

/// Where every stub leads. Nothing below it may panic, since it must let the program's exceptions through.
pub unsafe extern "C-unwind" fn dispatch(stub: usize, frame: Frame) -> usize {
    // SAFETY: a stub is handed out only once its site is there.
    let site = unsafe { SITES.get_unchecked(stubs::place_of(stub)).get().unwrap_unchecked() };
    // SAFETY: the frame is that of a call of this function.
    let forward = unsafe { Forward::new(site.original.get(), site.function, frame) };
    // SAFETY: the variable has no destructor, and the reference stays on this thread.
    let outermost = unsafe { &*OUTERMOST.with(std::ptr::from_ref) };
    let here = (&raw const forward).addr();
    if here < outermost.get() {
        return nested(&forward);
    }
    outermost.set(here);
    let mut visit = Visit { outermost, node: None };
    if let Some(attribute) = is_measuring().then(|| FUNCTION.get().or_else(define_attribute)).flatten() {
        visit.node = Some((attribute, hodo_record::enter(attribute, site)));
    }
    match site.function.kind {
        Kind::Timed => forward.run(),
        Kind::Init | Kind::Finalize | Kind::Abort => life_cycle::run(&forward),
        _ => match Job::get() {
            Some(job) => account(&Call { forward: &forward, job }),
            None => forward.run(),
        },
    }
}

/// A call that the library, a tool or a callback makes inside the program's.
#[inline(never)]
fn nested(forward: &Forward) -> usize {
    match (forward.function.kind, Job::known()) {
        (Kind::FreeCommunicator, Some(job)) => communicators::free(&Call { forward, job }),
        _ => forward.run(),
    }
}

#[inline(always)]
fn account(call: &Call<'_>) -> usize {
    match call.forward.function.kind {
        Kind::Send => messages::send(call),
        Kind::Receive => messages::receive(call),
        Kind::Post => messages::post(call),
        Kind::PrepareSend { in_parts } => messages::prepare_send(call, in_parts),
        Kind::PrepareReceive { in_parts } => messages::prepare_receive(call, in_parts),
        Kind::Exchange { source, waits } => messages::exchange(call, source, waits),
        Kind::Match { has_flag } => messages::match_one(call, has_flag),
        Kind::ReceiveMatched { waits } => messages::receive_matched(call, waits),
        Kind::Start => completion::start(call, 1, 0),
        Kind::StartAll => completion::start(call, call.length(0), 1),
        Kind::FreeRequest => completion::free(call),
        Kind::Complete { which, has_flag } => completion::complete(call, which, has_flag),
        Kind::Collective(shape, form) => collective::run(call, shape, form),
        Kind::OneSided(access) => one_sided::run(call, access),
        Kind::File { writes, waits } => completion::use_file(call, writes, waits),
        Kind::Derive(place) => communicators::create(call, Some(call.handle(0)), place),
        Kind::Join(place) => communicators::create(call, None, place),
        Kind::FreeCommunicator => communicators::free(call),
        Kind::Timed | Kind::Init | Kind::Finalize | Kind::Abort => call.forward.run(),
    }
}
