//! What a run has done up to one instant, under keys by which two instants can be subtracted.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::fast::FixedState;
use hodo_format::directory::{Choice, Run, Unreadable};
use hodo_format::record::{Module, Usage};
use hodo_query::profile::{Ending, Location, Overview, Profile, ROOT, ancestry};
use hodo_sample::recording::Resolver;

use crate::terminal::overview::{cpu_s, job};
use crate::terminal::tables::short_path;
use crate::terminal::units::share;
use crate::{Filter, Selection};

/// A region or a function.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub name: String,
    pub note: String,
    pub own: f64,
    pub total: f64,
    pub calls: u64,
}

/// Items by a digest of what they are, and what their shares refer to.
#[derive(Default)]
pub(super) struct Items {
    pub by_key: HashMap<u64, Item>,
    pub whole: f64,
}

pub(super) struct Worker {
    pub key: u64,
    pub rank: Option<u32>,
    pub tid: u32,
    pub name: String,
    /// The region that it is in.
    pub region: Option<String>,
    /// The weight of its samples, by the keys of functions.
    pub functions: HashMap<u64, f64>,
}

/// See the module.
pub struct Snapshot {
    id: String,
    pub(super) run: Overview,
    pub(super) job: Option<String>,
    /// How many processors it kept busy between the last two readings of its usage.
    pub(super) load: Option<f64>,
    pub(super) regions: Items,
    pub(super) functions: Items,
    pub(super) workers: Vec<Worker>,
    pub(super) warnings: Vec<String>,
}

impl Snapshot {
    /// Whether the run goes on.
    pub fn is_running(&self) -> bool {
        self.run.ending == Ending::Running
    }

    pub(super) fn follows(&self, earlier: &Self) -> bool {
        self.id == earlier.id && self.run.wall_s > earlier.run.wall_s
    }
}

/// Takes snapshots of a recording's newest run. It only reads, and names each instruction once. It does so
/// from symbol tables: debug information may take seconds and gigabytes, on a node that the job needs.
pub struct Watcher {
    recording: PathBuf,
    resolver: Resolver,
    names: HashMap<Module, HashMap<u64, Result<Vec<Location>, String>>>,
    /// The run of the previous snapshot, its usage, and its load.
    previous: (String, Usage, Option<f64>),
}

fn key(what: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(what)
}

fn path_name(profile: &Profile, path: usize) -> String {
    short_path(ancestry(path, |path| profile.paths[path].parent).map(|path| &*profile.paths[path].name))
}

impl Watcher {
    /// The recording need not exist yet.
    pub fn new(recording: PathBuf) -> Self {
        Self { recording, resolver: Resolver::new(false), names: HashMap::new(), previous: Default::default() }
    }

    /// The run as it stands now.
    pub fn snapshot(&mut self) -> Result<Snapshot, Unreadable> {
        let run = Run::find(&self.recording, Choice::Newest)?;
        let id = run.parts[0].run.clone();
        if id != self.previous.0 {
            // Its program may have been rebuilt.
            *self = Self { previous: (id.clone(), Usage::default(), None), ..Self::new(self.recording.clone()) };
        }
        let mut profile = Profile::read(&run, &mut |module, address| {
            let known = self.names.entry(module.clone()).or_default().entry(address);
            known.or_insert_with(|| crate::resolve(&mut self.resolver, module, address)).clone()
        })?;
        let (_, before, load) = &mut self.previous;
        if let Some(now) = profile.run.usage.filter(|now| now.ns > before.ns) {
            *load = Some(share((cpu_s(&now) - cpu_s(before)).max(0.0), (now.ns - before.ns) as f64 / 1e9));
            *before = now;
        }
        let selection = Selection::new(&profile, &Filter::default());
        Ok(Snapshot {
            id,
            job: job(&profile),
            load: *load,
            regions: regions(&selection),
            functions: functions(&selection),
            workers: workers(&selection),
            warnings: std::mem::take(&mut profile.warnings),
            run: profile.run,
        })
    }
}

fn regions(selection: &Selection<'_>) -> Items {
    let profile = selection.profile;
    let (mut keys, mut by_key) = (vec![0; profile.paths.len()], HashMap::new());
    for total in selection.regions() {
        let path = &profile.paths[total.path];
        keys[total.path] = key((keys[path.parent], &path.name, path.origin.map(|origin| origin.attribute)));
        let (name, own, calls) = (path_name(profile, total.path), total.exclusive_s, total.calls);
        by_key.insert(keys[total.path], Item { name, note: String::new(), own, total: total.inclusive_s, calls });
    }
    Items { by_key, whole: selection.root().inclusive_s }
}

fn functions(selection: &Selection<'_>) -> Items {
    let items = selection.functions().into_iter().map(|it| {
        let (name, note) = (it.function.name.clone(), it.function.module.clone());
        (key(it.function), Item { name, note, own: it.own, total: it.total, calls: 0 })
    });
    Items { by_key: items.collect(), whole: selection.sampled() }
}

fn workers(selection: &Selection<'_>) -> Vec<Worker> {
    let profile = selection.profile;
    let workers = selection.per_thread().map(|(thread, own)| {
        // A path has a higher number than those around it.
        let innermost = thread.visits().filter(|visits| visits.open).map(|visits| visits.path).max();
        let functions = own.functions().into_iter().filter(|it| it.own > 0.0).map(|it| (key(it.function), it.own));
        Worker {
            key: key((&thread.observer.host, thread.pid, thread.tid)),
            rank: thread.rank,
            tid: thread.tid,
            name: thread.name.clone(),
            region: innermost.filter(|&path| path != ROOT).map(|path| path_name(profile, path)),
            functions: functions.collect(),
        }
    });
    workers.collect()
}
