//! Samples this process from inside, into a part of its own.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock};
use std::time::Duration;

use hodo_format::Part;
use hodo_format::record::{Role, Symbol};
use hodo_record::settings::{Sampled, Schedule, Settings};
use hodo_record::{Segments, Shield, Store, clock, describe_writer};
use hodo_sample::recording::{Collector, Regions, Resolver};
use hodo_sample::{Event, Sink, inside};

/// A forked child starts a new link instead of taking a lock that one of its parent's threads may have held.
#[derive(Default)]
struct Link {
    session: Mutex<Option<Session>>,
    /// What a child should start.
    order: OnceLock<Order>,
    child: OnceLock<Box<Link>>,
}

static FIRST: Link = Link { session: Mutex::new(None), order: OnceLock::new(), child: OnceLock::new() };

static REGIONS_ARE_SHARED: AtomicBool = AtomicBool::new(false);

#[derive(Clone)]
struct Order {
    schedule: Schedule,
    /// When the schedule's delay began.
    start_ns: u64,
    /// Whether the part goes into the recording, or stays in memory.
    recorded: bool,
}

struct Session {
    sampler: inside::Sampler,
    source: Arc<OnceLock<Segments>>,
}

/// Names instructions as they come, so that the part is whole whenever the process is killed.
struct Writer {
    collector: Collector,
    resolver: Resolver,
}

impl Sink for Writer {
    fn event(&mut self, event: Event<'_>) {
        self.collector.event(event);
    }

    fn tick(&mut self) {
        _ = self.collector.store_names(&mut self.resolver);
        hodo_record::heartbeat();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if self.collector.is_open()
            && let Ok(store) = self.collector.store()
        {
            _ = store.append(&Store::ending(clock::thread_cpu_ns()));
            store.trim();
        }
    }
}

fn link() -> &'static Link {
    std::iter::successors(Some(&FIRST), |link| link.child.get().map(Box::as_ref)).last().unwrap_or(&FIRST)
}

fn session() -> Option<MutexGuard<'static, Option<Session>>> {
    link().session.lock().ok()
}

/// Starts sampling if the environment asks for it.
pub fn start_if_asked(settings: &Settings) {
    let order = Order { schedule: settings.schedule, start_ns: settings.start_ns, recorded: true };
    if cfg!(feature = "sampler") && settings.sampled == Sampled::Inside {
        start(order).unwrap_or_else(|reason| hodo_record::warn(format!("a process was not sampled: {reason}")));
    }
}

/// Starts sampling in memory, unless the process is sampling itself already.
pub fn request(period: Duration) -> Result<(), String> {
    start(Order { schedule: Schedule { period, ..Schedule::default() }, start_ns: 0, recorded: false })
}

/// From now on, the samples of a thread outside all regions belong to the main thread's.
pub fn share_regions() {
    REGIONS_ARE_SHARED.store(true, Relaxed);
}

/// The samples so far, with their names.
pub fn read() -> Option<Part> {
    let session = session()?;
    let session = session.as_ref()?;
    session.sampler.flush();
    Part::read(Box::new(session.source.get()?.clone())).ok()
}

/// Adds files and lines to what [`read`] gave. That takes debug information, too slow to read while sampling.
pub fn add_source_lines(part: &mut Part) {
    let Part { symbols, modules, texts, .. } = part;
    let mut resolver = Resolver::new(true);
    for Symbol { code, locations } in symbols {
        let found = code.module.and_then(|module| resolver.resolve(&modules[module as usize], code.address).ok());
        if let Some((known, found)) = locations.first_mut().zip(found.into_iter().flatten().next()) {
            (known.file, known.line) = (found.file.is_some().then_some(texts.len() as u32), found.line);
            texts.extend(found.file);
        }
    }
}

/// Stores the last samples.
pub fn finish() {
    // A signal handler may call `exit` while this thread holds the lock.
    if let Ok(session) = link().session.try_lock() {
        session.iter().for_each(|session| _ = session.sampler.stop());
    }
}

fn start(order: Order) -> Result<(), String> {
    static HOOK: Once = Once::new();
    if !cfg!(feature = "sampler") {
        return Err("this hodo was built without a sampler (WITH_SAMPLER)".into());
    }
    let mut session = session().ok_or("an earlier start failed")?;
    let elapsed = Duration::from_nanos(clock::monotonic_ns().saturating_sub(order.start_ns));
    let Schedule { period, delay, duration } = order.schedule;
    let duration = duration.map(|duration| duration.saturating_sub(elapsed.saturating_sub(delay)));
    if session.is_some() || crate::copies::has_stood_down() || duration == Some(Duration::ZERO) {
        return Ok(());
    }
    HOOK.call_once(|| hodo_record::on_fork(nothing, nothing, in_child));

    let source = Arc::<OnceLock<_>>::default();
    let (order, published) = (link().order.get_or_init(|| order), Arc::clone(&source));
    let start_ns = clock::monotonic_ns();
    let opener = Box::new(move || {
        let store = open(order, start_ns)?;
        _ = published.set(store.source());
        Some(store)
    });
    let writer = Writer {
        collector: Collector::new(opener, start_ns, Regions::own(|| REGIONS_ARE_SHARED.load(Relaxed))),
        resolver: Resolver::new(false),
    };
    let settings = inside::Settings { period, delay: delay.saturating_sub(elapsed), duration, ..Default::default() };
    let sampler = inside::Sampler::start(&settings, Box::new(writer)).map_err(|error| error.to_string())?;
    *session = Some(Session { sampler, source });
    Ok(())
}

fn open(order: &Order, start_ns: u64) -> Option<Store> {
    let writer = describe_writer(Role::Samples, start_ns, std::env::args_os());
    let created = if order.recorded { hodo_record::create_part(writer)? } else { Store::in_memory(writer) };
    let complain =
        |error| hodo_record::complain(&format!("cannot record the samples of process {}: {error}", std::process::id()));
    let mut store = created.map_err(complain).ok()?;
    _ = store.append(&order.schedule.describe("timer"));
    Some(store)
}

extern "C" fn nothing() {}

extern "C" fn in_child() {
    let _shield = Shield::raise();
    let parent = link();
    parent.child.get_or_init(Box::default);
    if let Some(Err(reason)) = parent.order.get().cloned().map(start) {
        hodo_record::warn(format!("a forked process was not sampled: {reason}"));
    }
}
