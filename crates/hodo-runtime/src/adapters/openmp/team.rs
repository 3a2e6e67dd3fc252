//! One run of a parallel construct, as each of its threads goes through it.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_record::Spawner;

use super::code::Runtime;
use super::marks::{self, Activity, Visit};
use super::tasks;

/// Whether LLVM's runtime has accepted hodo as its tool.
pub static HAS_OMPT: AtomicBool = AtomicBool::new(false);

/// Whether the adapter `workers` runs.
pub static HAS_SPAWNERS: AtomicBool = AtomicBool::new(false);

/// The innermost thing that a thread is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Outside,
    /// The runtime, on behalf of a construct whose body hodo has wrapped.
    Forking,
    /// The body of a construct that was compiled for GCC's interface.
    GnuBody,
    Body,
    Task,
}

thread_local! {
    static PLACE: Cell<Place> = const { Cell::new(Place::Outside) };
    /// The region of the team that the thread has joined last as a worker.
    static SERVED: Cell<Option<Spawner>> = const { Cell::new(None) };
}

pub fn place() -> Place {
    PLACE.get()
}

fn this_thread() -> usize {
    PLACE.with(|place| place.as_ptr().addr())
}

/// What a thread goes back to after a body.
pub struct Outer(Place, Option<Activity>);

impl Outer {
    #[inline(always)]
    pub fn enter(place: Place, is_marked: bool) -> Self {
        Self(PLACE.replace(place), if marks::are_wanted() { Some(marks::enter_body(is_marked)) } else { None })
    }

    #[inline(always)]
    pub fn leave(&self) {
        if let Some(outer) = &self.1 {
            marks::leave_body(outer);
        }
        PLACE.set(self.0);
    }
}

pub struct Team {
    spawner: Option<Spawner>,
    master: usize,
    body: Place,
    /// Nothing unless the construct is marked.
    name: Option<&'static str>,
    /// Nothing unless hodo also wraps its body.
    runtime: Option<&'static Runtime>,
}

/// A thread's part in a team.
pub struct Member {
    pub is_worker: bool,
    visit: Option<Visit>,
    outer: Outer,
}

impl Team {
    /// For a construct that the calling thread is about to start through the function `entry`. Nothing if there is
    /// nothing to tell about it.
    #[inline(always)]
    pub fn gather(entry: Option<usize>, body: Place, name: impl FnOnce() -> &'static str) -> Option<Self> {
        let spawner = HAS_SPAWNERS.load(Relaxed).then(hodo_record::spawner).flatten();
        let is_marked = marks::are_wanted() && !hodo_record::busy();
        (spawner.is_some() || is_marked).then_some(())?;
        Some(Self {
            spawner,
            master: this_thread(),
            body,
            name: is_marked.then(|| if marks::are_on_path() { name() } else { "" }),
            runtime: entry.filter(|_| is_marked).and_then(Runtime::of),
        })
    }

    /// `place` is the thread's number and the team's size, where the runtime has said so.
    #[inline(always)]
    pub fn join(&self, place: Option<(i64, i64)>) -> Member {
        let is_worker = this_thread() != self.master;
        if is_worker {
            SERVED.set(self.spawner);
            self.spawner.into_iter().for_each(hodo_record::work_for);
        }
        let outer = Outer::enter(self.body, self.name.is_some());
        let ask = || self.runtime.map(|it| ((it.thread_number)().into(), (it.team_size)().into()));
        let visit = self.name.map(|name| Visit::begin(name, is_worker, || place.or_else(ask).unwrap_or_default()));
        if let Some(runtime) = self.runtime.filter(|runtime| !runtime.is_llvm || !HAS_OMPT.load(Relaxed)) {
            marks::begin_work(&marks::BODY);
            if runtime.is_llvm {
                warn_of_missing_ompt();
            }
        }
        Member { is_worker, visit, outer }
    }

    /// Ends a wrapped body.
    ///
    /// A worker does not come back from the runtime's closing barrier before its next construct, so the wait cannot be
    /// timed there. The team meets once more just before it, and then passes it at once.
    pub fn part(&self, member: &Member) {
        if let Some(&Runtime { barrier: Some(barrier), team_size, .. }) = self.runtime {
            marks::end_any_work();
            marks::begin_wait(&marks::CLOSING_BARRIER);
            // Alone, a thread waits only for tasks, but GCC's barrier would make a system call all the same.
            if team_size() > 1 || tasks::have_been_made() {
                barrier();
            }
            marks::end_wait();
        }
        member.leave();
    }
}

impl Member {
    pub fn leave(&self) {
        self.outer.leave();
        self.visit.iter().for_each(Visit::end);
        if self.is_worker {
            hodo_record::stop_working();
        }
    }
}

/// Runs a task of a team. A worker may take it up in the closing barrier, when it has left the team's body.
pub fn run_task(task: impl FnOnce() -> usize) -> usize {
    let served = SERVED.get().filter(|_| place() == Place::Outside);
    served.into_iter().for_each(hodo_record::work_for);
    // Recursive tasks would give a path for each depth.
    let is_shown = place() != Place::Task || !marks::are_on_path();
    let outer = Outer::enter(Place::Task, marks::are_made());
    if is_shown {
        marks::begin_work(&marks::TASK);
    }
    let result = task();
    outer.leave();
    if served.is_some() {
        hodo_record::stop_working();
    }
    result
}

fn warn_of_missing_ompt() {
    warn_once!(
        "OpenMP's loops and inner barriers may be missing: its runtime has another tool, has OMP_TOOL=disabled, \
         or started before hodo was asked (CALI_USE_OMPT=1 prevents that)"
    );
}
