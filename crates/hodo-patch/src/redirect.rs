//! Points references at hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::binding::{Binding, Order, Scope};
use crate::dynamic::{Dynamic, Reference, Use};
use crate::loader::{self, History};
use crate::object::{Object, Rewrite};
use crate::{Family, Hook};

/// An object's calls of a function that pass its hook by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Miss {
    /// The library's path; empty for the program.
    pub object: String,
    /// The function's name.
    pub function: String,
    /// Why they were left alone.
    pub cause: Cause,
}

/// See [`Miss::cause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// The hook stands in for another function of this name.
    OtherFunction,
    /// The reference is not bound yet, and it is not certain what it will be bound to.
    Unbound,
    /// The kernel refused to make the reference writable.
    Protected,
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::OtherFunction => "it calls another function of this name",
            Self::Unbound => "it is not known yet which library's function it calls",
            Self::Protected => "its table of functions cannot be made writable",
        })
    }
}

struct State {
    tables: Vec<&'static [Hook]>,
    /// Each with the names for which it has made a hook.
    families: Vec<(&'static Family, BTreeSet<&'static [u8]>)>,
    /// Each name's hooks, grouped by table, the innermost first.
    layers: BTreeMap<&'static [u8], Vec<Vec<&'static Hook>>>,
    /// Whether any hook's name starts with each byte. Most references need no closer look.
    initials: [bool; 256],
    /// How many objects came with the program.
    initial_objects: usize,
    /// Up to when all is done.
    history: History,
    /// The bases of the objects that need no second look.
    finished: BTreeSet<usize>,
    misses: BTreeSet<Miss>,
}

static STATE: Mutex<State> = Mutex::new(State {
    tables: Vec::new(),
    families: Vec::new(),
    layers: BTreeMap::new(),
    initials: [false; 256],
    initial_objects: 0,
    history: History { loads: 0, unloads: 0 },
    finished: BTreeSet::new(),
    misses: BTreeSet::new(),
});

static IS_USED: AtomicBool = AtomicBool::new(false);

/// The hooks that `dlsym` gives. There is room for two tables.
static RARE: [OnceLock<&'static [Hook]>; 2] = [const { OnceLock::new() }; 2];

fn rare(name: &CStr) -> impl Iterator<Item = &'static Hook> {
    RARE.iter().filter_map(OnceLock::get).copied().flatten().filter(move |hook| hook.name == name)
}

fn with_state<T>(work: impl FnOnce(&mut State, &[Object], History) -> T) -> Option<T> {
    loader::with_objects(|objects, now| work(&mut STATE.lock().unwrap_or_else(PoisonError::into_inner), objects, now))
}

pub fn add_tables(tables: &[&'static [Hook]]) {
    IS_USED.store(true, Relaxed);
    with_state(|state, _, _| tables.iter().for_each(|table| _ = state.add(table).then(|| state.start_over())));
}

pub fn add_rare(table: &'static [Hook], are_present: bool) {
    _ = RARE.iter().any(|place| std::ptr::eq(*place.get_or_init(|| table), table));
    with_state(|state, _, _| (state.add(table) && are_present).then(|| state.start_over()));
}

pub fn is_rare(name: &CStr) -> bool {
    rare(name).next().is_some()
}

/// What `dlsym` should give for this function of a rare name.
pub fn stand_in(name: &CStr, function: usize) -> Option<usize> {
    let hooks: Vec<_> = rare(name).collect();
    with_state(|_, objects, _| hook_for(objects, function, &hooks))?
}

pub fn add_family(family: &'static Family) {
    with_state(|state, _, _| {
        if !state.families.iter().any(|&(known, _)| std::ptr::eq(known, family)) {
            state.families.push((family, BTreeSet::new()));
        }
        family.prefixes.iter().for_each(|prefix| state.note_initial(prefix.as_bytes()));
        state.start_over();
    });
}

pub fn misses() -> Vec<Miss> {
    // Every program asks at its exit, and most must not wait for the loader's lock.
    if !IS_USED.load(Relaxed) {
        return Vec::new();
    }
    with_state(|state, _, _| state.misses.iter().cloned().collect()).unwrap_or_default()
}

/// Redirects the references of the objects that are new since the last time.
pub fn catch_up(order: Order) {
    // What was listed before a wait is relocated after it.
    let mut relocated = None;
    loop {
        let is_behind = with_state(|state, objects, now| {
            if state.history != now && relocated.replace(now) == Some(now) {
                state.redirect(objects, now, order);
            }
            state.history != now
        });
        if is_behind != Some(true) {
            return;
        }
        loader::wait_for_loads();
    }
}

impl State {
    /// Returns whether the table is new.
    fn add(&mut self, table: &'static [Hook]) -> bool {
        if table.is_empty() || self.tables.iter().any(|&known| std::ptr::eq(known, table)) {
            return false;
        }
        self.tables.push(table);
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        table.iter().for_each(|hook| by_name.entry(hook.name.to_bytes()).or_default().push(hook));
        by_name.into_iter().for_each(|(name, hooks)| self.layers.entry(name).or_default().push(hooks));
        table.iter().for_each(|hook| self.note_initial(hook.name.to_bytes()));
        true
    }

    fn note_initial(&mut self, name: &[u8]) {
        name.first().into_iter().for_each(|&byte| self.initials[usize::from(byte)] = true);
    }

    fn start_over(&mut self) {
        self.finished.clear();
        self.history.loads = 0;
    }

    fn ask_families(&mut self, name: &[u8]) {
        for (family, made) in &mut self.families {
            if family.prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
                && !made.contains(name)
                && let Some(hook) = (family.make)(name)
            {
                let hook: &Hook = Box::leak(Box::new(hook));
                made.insert(hook.name.to_bytes());
                self.layers.entry(hook.name.to_bytes()).or_default().push(vec![hook]);
            }
        }
    }

    fn redirect(&mut self, objects: &[Object], now: History, order: Order) {
        let dynamics = objects.iter().filter(|it| !it.is_vdso()).filter_map(Dynamic::of).collect();
        let scope = Scope::new(dynamics, self.initial_objects);
        self.initial_objects = scope.initial;
        // Another object may have taken the place of one that is gone. Those that came with the program never go.
        if now.unloads != self.history.unloads {
            let lasting = scope.objects.iter().take(scope.initial).map(|dynamic| dynamic.object.base);
            self.finished = lasting.filter(|base| self.finished.contains(base)).collect();
        }
        let round = Round { objects, scope: &scope, order };
        for (index, dynamic) in scope.objects.iter().enumerate() {
            if self.finished.contains(&dynamic.object.base) || loader::is_loader(dynamic.object.base) {
                continue;
            }
            let (mut rewrites, mut rewritten, mut misses) = (Vec::new(), Vec::new(), Vec::new());
            let mut is_finished = true;
            for reference in dynamic.references() {
                if !dynamic.symbol_initial(reference.symbol).is_some_and(|byte| self.initials[usize::from(byte)]) {
                    continue;
                }
                let Some(name) = dynamic.symbol_name(reference.symbol) else { continue };
                self.ask_families(name);
                let Some(layers) = self.layers.get(name) else { continue };
                if layers.iter().flatten().all(|hook| (hook.spares)(dynamic.object.path())) {
                    continue;
                }
                match round.plan(index, reference, name, layers) {
                    Plan::Keep => {}
                    Plan::Wait => is_finished = false,
                    Plan::Miss(cause) => misses.push((name, cause)),
                    Plan::Rewrite(rewrite) => {
                        rewrites.push(rewrite);
                        rewritten.push(name);
                    }
                }
            }
            if !dynamic.object.rewrite(&rewrites) {
                misses.extend(rewritten.into_iter().map(|name| (name, Cause::Protected)));
            }
            if is_finished && misses.iter().all(|&(_, cause)| cause != Cause::Unbound) {
                self.finished.insert(dynamic.object.base);
            }
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            let miss = |(name, cause)| Miss { object: text(dynamic.object.path()), function: text(name), cause };
            self.misses.extend(misses.into_iter().map(miss));
        }
        self.history = now;
    }
}

enum Plan {
    Keep,
    /// A library that is yet to come may define the function.
    Wait,
    Miss(Cause),
    Rewrite(Rewrite),
}

struct Round<'a> {
    objects: &'a [Object],
    scope: &'a Scope<'a>,
    order: Order,
}

impl Round<'_> {
    fn plan(&self, caller: usize, reference: Reference, name: &[u8], layers: &[Vec<&Hook>]) -> Plan {
        let (program, dynamic) = (&self.scope.objects[0], &self.scope.objects[caller]);
        let value = dynamic.object.load(reference.address).filter(|_| dynamic.may_be_function(reference.symbol));
        // A weak reference to a function that is missing must stay null.
        let Some(value) = value.filter(|&value| value != 0) else { return Plan::Keep };
        let version = dynamic.version(reference.symbol);
        let bind = || self.scope.bind(caller, name, version, self.order);
        let rewrite = |bound, to| Plan::Rewrite(Rewrite { address: reference.address, from: [value, bound], to });

        // Calls of the stub pass the program's own reference, and so its hook. Only ours must go round it.
        let is_stub = reference.purpose != Use::Call && program.is_canonical_stub(name, value);
        let is_ours = caller != 0 && dynamic.object.contains(catch_up as fn(_) as usize);
        if is_stub || is_ours {
            return match (is_stub && is_ours).then(bind) {
                Some(Binding::To(function)) => rewrite(value, function),
                _ => Plan::Keep,
            };
        }

        let entered = layers.iter().rposition(|hooks| hooks.iter().any(|hook| hook.replacement() == value));
        let is_lazy = || dynamic.object.contains(value) && dynamic.function(name, version) != Some(value);
        let bound = match reference.purpose {
            _ if entered.is_some() => value,
            Use::Call if is_lazy() => match bind() {
                Binding::To(function) => function,
                Binding::Undefined => return Plan::Wait,
                Binding::Uncertain => return Plan::Miss(Cause::Unbound),
            },
            // The program may have stored something else.
            Use::Variable if !matches!(bind(), Binding::To(function) if function == value) => return Plan::Keep,
            _ => value,
        };
        let outer = &layers[entered.map_or(0, |layer| layer + 1)..];
        match outer.iter().try_fold(bound, |function, hooks| hook_for(self.objects, function, hooks)) {
            Some(hook) if hook == value => Plan::Keep,
            Some(hook) => rewrite(bound, hook),
            None => Plan::Miss(Cause::OtherFunction),
        }
    }
}

/// The replacement that stands in for this function. A hook is free if its original has been unloaded.
fn hook_for(objects: &[Object], function: usize, hooks: &[&Hook]) -> Option<usize> {
    let is_loaded = |address| objects.iter().any(|object| object.contains(address));
    let is_free = |hook: &&&Hook| is_loaded(function) && !is_loaded(hook.original());
    let hook = hooks.iter().find(|hook| hook.original() == function).or_else(|| hooks.iter().find(is_free))?;
    hook.stand_in_for(function);
    Some(hook.replacement())
}
