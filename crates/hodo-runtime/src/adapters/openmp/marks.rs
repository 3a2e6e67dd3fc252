//! Tells the recorder what a thread does inside a parallel construct.
//!
//! For the adapter, the marks are nodes on the call path. For Caliper's service alone they lie beside it, with Caliper's
//! values.

use std::cell::Cell;
use std::sync::OnceLock;

use hodo_format::adapters::OPENMP;
use hodo_format::record::{Kind, property};
use hodo_record::{Attribute, Scope};

use crate::adapters::{path_attribute, thread_attribute};

/// The value on the call path, and Caliper's. An empty one is not shown.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark(pub &'static str, pub &'static str);

/// Where the runtime reports no work, it is all that is not a wait.
pub const BODY: Mark = Mark("", "parallel");
pub const TASK: Mark = Mark("omp task", "task");
pub const CLOSING_BARRIER: Mark = Mark("omp barrier", "barrier_implicit");
pub const TASKWAIT: Mark = Mark("omp taskwait", "taskwait");
pub const TASKGROUP: Mark = Mark("omp taskgroup", "taskgroup");
pub const CRITICAL: Mark = Mark("omp critical", "");
pub const ORDERED: Mark = Mark("omp ordered", "");

struct Attributes {
    /// Nothing unless the marks are on the call path.
    region: Option<&'static Attribute>,
    work: &'static Attribute,
    sync: &'static Attribute,
}

/// What only Caliper's service has.
struct Labels {
    parallel: &'static Attribute,
    thread_type: &'static Attribute,
    thread_number: &'static Attribute,
    team_size: &'static Attribute,
}

static ATTRIBUTES: OnceLock<Attributes> = OnceLock::new();
static LABELS: OnceLock<Labels> = OnceLock::new();

thread_local! {
    static ACTIVITY: Activity = const { Activity { work: Cell::new(None), wait: Cell::new(None), waits: Cell::new(0), is_marked: Cell::new(false) } };
    static HAS_TYPE: Cell<bool> = const { Cell::new(false) };
}

/// What is open in the thread's innermost body.
pub struct Activity {
    is_marked: Cell<bool>,
    work: Cell<Option<(&'static Mark, Scope)>>,
    wait: Cell<Option<(&'static Mark, Scope)>>,
    /// A hook and the runtime may both report one wait. The outer report counts.
    waits: Cell<u32>,
}

pub fn start(on_path: bool) -> Option<()> {
    let &[region, work, sync] = OPENMP.attributes else { return None };
    let define = |name| if on_path { path_attribute(name) } else { thread_attribute(name, Kind::Text, 0) };
    let region = if on_path { Some(define(region)?) } else { None };
    ATTRIBUTES.set(Attributes { region, work: define(work)?, sync: define(sync)? }).ok()
}

pub fn are_wanted() -> bool {
    ATTRIBUTES.get().is_some()
}

pub fn are_on_path() -> bool {
    ATTRIBUTES.get().is_some_and(|attributes| attributes.region.is_some())
}

/// Adds Caliper's attributes of threads and teams from now on.
pub fn label_threads() {
    let define = || {
        Some(Labels {
            parallel: thread_attribute("omp.parallel", Kind::Uint, 0)?,
            thread_type: thread_attribute("omp.thread.type", Kind::Text, property::SKIP_EVENTS)?,
            thread_number: thread_attribute("omp.thread.id", Kind::Int, property::SKIP_EVENTS)?,
            team_size: thread_attribute("omp.num.threads", Kind::Int, property::SKIP_EVENTS)?,
        })
    };
    define().into_iter().for_each(|labels| LABELS.get_or_init(|| labels).give_type(false));
}

impl Labels {
    fn give_type(&self, is_worker: bool) {
        if !HAS_TYPE.replace(true) {
            hodo_record::set(self.thread_type, if is_worker { b"worker" } else { b"initial" });
        }
    }
}

/// A thread's visit to a parallel construct.
pub struct Visit {
    region: Scope,
    labels: Option<(&'static Labels, bool)>,
}

impl Visit {
    /// `place` gives the thread's number and the team's size.
    pub fn begin(name: &str, is_worker: bool, place: impl FnOnce() -> (i64, i64)) -> Self {
        if let Some(labels) = LABELS.get() {
            let (number, size) = place();
            labels.give_type(is_worker);
            if !is_worker {
                hodo_record::begin(labels.parallel, &size.to_le_bytes()[..]);
            }
            hodo_record::begin(labels.team_size, &size.to_le_bytes()[..]);
            hodo_record::begin(labels.thread_number, &number.to_le_bytes()[..]);
        }
        let region = ATTRIBUTES.get().and_then(|attributes| attributes.region);
        let region = region.map(|region| hodo_record::enter(region, name.as_bytes())).unwrap_or_default();
        Self { region, labels: LABELS.get().map(|labels| (labels, is_worker)) }
    }

    pub fn end(&self) {
        ATTRIBUTES.get().and_then(|attributes| attributes.region).inspect(|it| hodo_record::leave(it, self.region));
        if let Some((labels, is_worker)) = self.labels {
            let open =
                [labels.thread_number, labels.team_size].into_iter().chain((!is_worker).then_some(labels.parallel));
            open.for_each(|attribute| hodo_record::end(attribute, None::<&[u8]>));
        }
    }
}

impl Attributes {
    fn begin(&self, attribute: &'static Attribute, mark: &'static Mark) -> Option<(&'static Mark, Scope)> {
        match (self.region, *mark) {
            (Some(_), Mark("", _)) | (None, Mark(_, "")) => None,
            (Some(_), Mark(value, _)) => Some((mark, hodo_record::enter(attribute, value.as_bytes()))),
            (None, Mark(_, value)) => {
                hodo_record::begin(attribute, value.as_bytes());
                Some((mark, Scope::default()))
            }
        }
    }

    fn end(&self, attribute: &'static Attribute, open: Option<(&Mark, Scope)>) {
        match (self.region, open) {
            (_, None) => {}
            (Some(_), Some((_, scope))) => hodo_record::leave(attribute, scope),
            (None, Some(_)) => hodo_record::end(attribute, None::<&[u8]>),
        }
    }

    /// In Caliper's columns, a body or a task would count as work and as a wait at once.
    fn pauses(&self, work: &Mark) -> bool {
        self.region.is_none() && [BODY, TASK].contains(work)
    }
}

fn with_activity(act: impl FnOnce(&Attributes, &Activity)) {
    ACTIVITY.with(|activity| {
        if let Some(known) = ATTRIBUTES.get().filter(|_| activity.is_marked.get()) {
            act(known, activity);
        }
    });
}

pub fn are_made() -> bool {
    ACTIVITY.with(|activity| activity.is_marked.get())
}

/// Starts afresh, for a new body. The wait that the thread was in stops, because it has found something to do.
#[inline(always)]
pub fn enter_body(is_marked: bool) -> Activity {
    with_activity(|known, activity| known.end(known.sync, activity.wait.get()));
    ACTIVITY.with(|outer| Activity {
        is_marked: outer.is_marked.replace(is_marked).into(),
        work: outer.work.take().into(),
        wait: outer.wait.take().into(),
        waits: outer.waits.take().into(),
    })
}

pub fn leave_body(outer: &Activity) {
    with_activity(|known, activity| {
        known.end(known.sync, activity.wait.take());
        known.end(known.work, activity.work.take());
    });
    ACTIVITY.with(|activity| {
        activity.is_marked.set(outer.is_marked.get());
        activity.work.set(outer.work.get());
        activity.wait.set(outer.wait.get());
        activity.waits.set(outer.waits.get());
    });
    with_activity(|known, activity| {
        activity.wait.set(activity.wait.get().and_then(|it| known.begin(known.sync, it.0)))
    });
}

/// Work inside other work counts as that.
pub fn begin_work(mark: &'static Mark) {
    with_activity(|known, activity| activity.work.set(activity.work.get().or_else(|| known.begin(known.work, mark))));
}

pub fn end_work(mark: &Mark) {
    if ACTIVITY.with(|activity| activity.work.get().is_some_and(|(open, _)| open == mark)) {
        end_any_work();
    }
}

pub fn end_any_work() {
    with_activity(|known, activity| known.end(known.work, activity.work.take()));
}

pub fn begin_wait(mark: &'static Mark) {
    with_activity(|known, activity| {
        if activity.waits.replace(activity.waits.get() + 1) == 0 {
            known.end(known.work, activity.work.get().filter(|(work, _)| known.pauses(work)));
            activity.wait.set(known.begin(known.sync, mark));
        }
    });
}

pub fn end_wait() {
    with_activity(|known, activity| {
        if activity.waits.replace(activity.waits.get().saturating_sub(1)) == 1 {
            known.end(known.sync, activity.wait.take());
            let paused = activity.work.get().filter(|(work, _)| known.pauses(work));
            paused.inspect(|(work, _)| _ = known.begin(known.work, work));
        }
    });
}
