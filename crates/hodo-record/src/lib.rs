//! hodo's recorder: the part that runs inside the measured program.
//!
//! Sources report [`begin`], [`end`] and [`set`]; each thread keeps its own tree, cells and log in a [`Store`].
//! No function here panics into its caller, changes `errno`, or runs twice at once on one thread.

mod attribute;
pub mod background;
pub mod calls;
mod changing;
pub mod clock;
mod current;
mod demand;
pub mod gpu;
mod job;
mod journal;
mod locate;
mod mapping;
pub mod meeting;
pub mod private;
mod process;
pub mod ranges;
pub mod settings;
pub mod stage;
mod store;
mod sys;
mod thread;

use std::sync::Arc;

pub use attribute::Attribute;
pub use current::busy;
pub use demand::{CounterReader, Counters, Demand, Tags};
use hodo_format::record::{self, Entry};
use hodo_format::{Part, Source};
pub use job::{Job, digest};
pub use journal::Journal;
pub use locate::Locator;
pub use process::complain;
pub use store::{Full, Segments, Store, describe_writer};
pub use sys::{KeepErrno, Shield, ThreadExitHook, on_fork, privileged, usage_from};
pub use thread::{Ending, Follower, Kept, Scope, Spawner, Value};

use crate::attribute::REGION;
use crate::current::{with_known_thread, with_process, with_thread, with_thread_quickly};
use crate::thread::Thread;

/// Begins a visit to the region `name`. A guard passes the result to [`end_scope`]; others ignore it.
#[inline(always)]
pub fn begin_region(name: impl Value + Copy) -> Scope {
    with_thread_quickly(
        name,
        #[inline(always)]
        |thread, name| thread.enter_quickly::<false>(REGION, &name),
        |thread, name| thread.enter(REGION, &name),
    )
    .unwrap_or_default()
}

/// Ends the visit to the region `name`.
#[inline(always)]
pub fn end_region(name: impl Value + Copy) {
    with_thread_quickly(
        name,
        #[inline(always)]
        |thread, name| thread.leave_quickly(REGION, Some(&name)),
        |thread, name| thread.leave(REGION, Some(&name)),
    );
}

/// Ends the visit that gave `scope`, and any that were left open inside it.
#[inline(always)]
pub fn end_scope(scope: Scope) {
    with_thread_quickly(scope, Thread::leave_scope_quickly::<false>, |thread, scope| thread.leave_scope(REGION, scope));
}

/// [`begin_region`] for any attribute on the call path. Pass the result to [`leave`].
///
/// Adapters time calls that are mostly long enough to hold a sample, so the quick path of both takes those too.
#[inline(always)]
pub fn enter(attribute: &Attribute, value: impl Value + Copy) -> Scope {
    debug_assert!(attribute.role() == attribute::Role::Path);
    with_thread_quickly(
        (attribute.id, value),
        #[inline(always)]
        |thread, (attribute, value)| thread.enter_quickly::<true>(attribute, &value),
        |thread, (attribute, value)| thread.enter(attribute, &value),
    )
    .unwrap_or_default()
}

/// [`end_scope`] for a visit that [`enter`] began.
#[inline(always)]
pub fn leave(attribute: &Attribute, scope: Scope) {
    with_thread_quickly(
        scope,
        #[inline(always)]
        |thread, scope| thread.leave_scope_quickly::<true>(scope),
        |thread, scope| thread.leave_scope(attribute.id, scope),
    );
}

/// Ends the visit to the innermost region, whatever its name.
#[inline(always)]
pub fn end_innermost_region() {
    with_thread_quickly(
        None::<&[u8]>,
        #[inline(always)]
        |thread, name| thread.leave_quickly(REGION, name),
        |thread, name| thread.leave(REGION, name),
    );
}

/// Where the calling thread is, for [`work_for`]. Nothing if it is in no region that is measured.
#[inline]
pub fn spawner() -> Option<Spawner> {
    with_known_thread(Thread::spawner)?
}

/// Says that the calling thread works for `spawner` until [`stop_working`] or its end, unless it is in a region.
pub fn work_for(spawner: Spawner) {
    with_thread(|thread| thread.work_for(spawner));
}

/// See [`work_for`].
pub fn stop_working() {
    with_known_thread(Thread::stop_working);
}

/// Gives `attribute` a value on top of those that it has.
#[inline]
pub fn begin(attribute: &'static Attribute, value: &(impl Value + ?Sized)) {
    match attribute.role() {
        attribute::Role::Path => with_thread(|thread| _ = thread.enter(attribute.id, value)),
        _ => with_thread(|thread| thread.change(attribute, thread::Change::Push(value.bytes()))),
    };
}

/// Removes the top value of `attribute`. On the call path, it should be the innermost one, and equal `expected`.
#[inline]
pub fn end(attribute: &'static Attribute, expected: Option<&(impl Value + ?Sized)>) {
    match attribute.role() {
        attribute::Role::Path => with_thread(|thread| thread.leave(attribute.id, expected)),
        _ => with_thread(|thread| thread.change(attribute, thread::Change::Pop)),
    };
}

/// Replaces the top value of `attribute`, or gives it its first.
pub fn set(attribute: &'static Attribute, value: &[u8]) {
    match attribute.role() {
        attribute::Role::Path => with_thread(|thread| thread.replace(attribute.id, value)),
        _ => with_thread(|thread| thread.change(attribute, thread::Change::Set(value))),
    };
}

/// Ends the calling thread's interval, and counts it with `extra` among its tags.
pub fn mark(extra: &[Entry]) {
    with_thread(|thread| thread.mark(extra));
}

/// Tallies `amount` for `attribute` where the calling thread is.
#[inline(always)]
pub fn observe(attribute: &'static Attribute, amount: u64) {
    tally(record::Subject::Amounts(attribute.id), Some(amount));
}

/// Counts one more for `subject` where the calling thread is, with its amount if that is known.
#[inline(always)]
pub fn tally(subject: record::Subject, amount: Option<u64>) {
    with_thread_quickly(
        (subject, amount),
        #[inline(always)]
        |thread, (subject, amount)| thread.tally_quickly(subject, amount),
        |thread, (subject, amount)| thread.tally(subject, amount),
    );
}

/// Adds one end of a message to the calling thread's trace, if it has one.
pub fn note_message(message: hodo_format::log::Message) {
    with_thread(|thread| thread.note_message(message));
}

/// The calling thread's open values: the call path, outermost first, then the others, oldest first.
pub fn context() -> Vec<Entry> {
    with_thread(Thread::context).unwrap_or_default()
}

/// Lends the calling thread's innermost value of `attribute` to `read`, which must not call the recorder.
pub fn top_value<R>(attribute: &'static Attribute, read: impl FnOnce(&[u8]) -> R) -> Option<R> {
    with_thread(|thread| thread.top_value(attribute, read))?
}

/// Lends the innermost attribute and value of the calling thread's call path to `read`, likewise.
#[inline(always)]
pub fn innermost<R>(read: impl FnOnce(&'static Attribute, &[u8]) -> R) -> Option<R> {
    with_thread(|thread| thread.innermost(read))?
}

/// The run's metadata: the latest value of each global attribute.
pub fn metadata() -> Vec<Entry> {
    with_process(|process| process.metadata().to_vec()).unwrap_or_default()
}

/// The attribute of this name. If it is new, `definition` describes it; if not, the first description stands.
///
/// Returns nothing when the table is full, or when the recorder is already at work on this thread.
pub fn define(definition: record::Attribute) -> Option<&'static Attribute> {
    with_process(|process| process.define(definition))?
}

/// Like [`define`], for another library's metadata. It leaves the name free for the program's own annotations.
pub fn define_apart(definition: record::Attribute) -> Option<&'static Attribute> {
    // No name from C starts with a zero byte.
    with_process(|process| process.define_as(format!("\0{:?} {}", definition.kind, definition.name), definition))?
}

/// The attribute of this name, if there is one.
pub fn find(name: &str) -> Option<&'static Attribute> {
    with_process(|process| process.find(name))?
}

/// Says what must be measured from now on, beyond what the environment asks for. Returns the epoch that this opens.
pub fn demand(demand: Demand) -> Option<u32> {
    let epoch = with_process(|process| process.open_epoch(demand));
    with_thread(Thread::catch_up);
    epoch
}

/// Adds `counters` to every demand. It replaces the present one, so it must come before the others.
pub fn always_count(counters: Arc<dyn Counters>) {
    with_process(|process| {
        process.always_counted.push(counters);
        process.open_epoch(Demand::default())
    });
}

/// Lets `follower` hear of every thread's begins from now on, instead of the previous one.
pub fn follow(follower: Option<Arc<dyn Follower>>) {
    with_process(|process| {
        process.follower = follower;
        process::GENERATION.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    });
}

/// Names the thread with this number of the kernel's, or else the calling one. The kernel's name for it stays.
pub fn name_thread(tid: Option<u32>, name: String) {
    with_process(|process| process.name_thread(tid.unwrap_or_else(process::own_tid), name));
}

/// Adds records to this process's part.
pub fn append(records: impl IntoIterator<Item = record::Record>) {
    with_process(|process| records.into_iter().try_for_each(|record| process.append(&record)));
}

/// Reads the environment now, before the program can change it or its directory. Returns what it asks for.
pub fn start() -> Option<settings::Settings> {
    with_process(process::Process::start)?
}

/// Tells the recording's reader, or else stderr, something that the user should know. Each text is told once.
pub fn warn(text: String) {
    with_process(|process| process.warn(text));
}

/// Like [`warn`], for a wrong annotation: a program that nobody measures is told nothing.
pub fn warn_if_measuring(text: impl FnOnce() -> String) {
    with_thread(|_| thread::complain(text));
}

/// What this process has recorded so far; nothing if it never measured.
pub fn read() -> Option<Result<Part, hodo_format::Error>> {
    with_process(process::Process::calibrate);
    source().map(|(_, source)| Part::read(source))
}

/// The serial number and the bytes of this process's own part, which goes on growing.
pub fn source() -> Option<(u32, Box<dyn Source>)> {
    with_process(|process| process.source())?
}

/// Notes that the process still runs, so that its open visits last at least until now if it is killed.
pub fn heartbeat() {
    with_process(|process| process.heartbeat());
}

/// Gives the calling thread's innermost region what the counters have counted since its latest event.
pub fn settle_counts() {
    with_thread(Thread::settle_counts);
}

/// Notes that the process exits with `code`. No count depends on it, and later events still count.
pub fn finish(code: i32) {
    with_process(|process| process.finish(code));
}

/// Starts a further part of this process in the recording, if there is one.
pub fn create_part(writer: record::Writer) -> Option<std::io::Result<Store>> {
    with_process(|process| process.create_part(writer))?
}

/// Copies this process's staged parts to the recording, for the last time.
pub fn unstage() {
    with_process(|process| process.stage()).flatten().iter().for_each(stage::Staged::finish);
}
