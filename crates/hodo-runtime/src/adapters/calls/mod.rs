//! Exact counts and times of the calls of chosen functions.
#![allow(unsafe_code)]

mod compiled;
mod function;
mod handlers;
mod jumps;
mod local;
mod stack;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, OnceLock};

use function::Function;
pub use handlers::finish;
use hodo_format::adapters::CALLS;
use hodo_patch::functions::live::{self, Trampolines};
use hodo_patch::functions::{Method, Skip, Survey};
use hodo_record::Attribute;

/// A function to measure.
pub struct Wanted<'a> {
    /// Its address in the file.
    pub address: u64,
    /// What the report calls it.
    pub name: &'a str,
    /// Whether to let it go if it proves tiny and hot.
    pub may_throttle: bool,
}

#[derive(Default)]
struct Module {
    /// By address in the file.
    functions: BTreeMap<u64, &'static Function>,
    trampolines: Vec<Trampolines>,
}

type Modules = BTreeMap<usize, Module>;

/// By load bias. Whoever changes code holds the lock.
static MODULES: Mutex<Modules> = Mutex::new(BTreeMap::new());

/// Hooks functions of the module that is loaded with the bias `base` (`dlpi_addr`), and gives a result for each.
///
/// Other threads may run meanwhile. The module must stay loaded until this returns. Hooking a function again is harmless.
pub fn hook(base: usize, survey: &Survey, wanted: &[Wanted<'_>]) -> Vec<Result<(), Skip>> {
    let Some(attribute) = start() else { return vec![Err(Skip::NeededByHodo); wanted.len()] };
    if wanted.iter().any(|wanted| survey.method(wanted.address) == Ok(Method::CompiledHooks)) {
        hodo_patch::install(&compiled::HOOKS);
    }
    // The calls of the C library that a program makes could not be told from those of a hodo inside it.
    let is_needed = survey.is_c_library() && handlers::is_part_of_program();
    let gates = live::start(handlers::observer());
    local::muted(|| {
        let mut modules = super::lock(&MODULES);
        let module = modules.entry(base).or_default();
        let (mut outcomes, mut to_patch) = (BTreeMap::new(), Vec::new());
        for wanted in wanted {
            let loaded = base.wrapping_add(wanted.address as usize);
            outcomes.entry(wanted.address).or_insert_with(|| {
                if let Some(&function) = module.functions.get(&wanted.address) {
                    return Ok(function);
                }
                let method = if is_needed { Err(Skip::NeededByHodo) } else { survey.method(wanted.address) }?;
                let function = Function::new(attribute, wanted, survey.is_c_library());
                match method {
                    Method::CompiledHooks => compiled::watch(loaded, function)?,
                    _ => gates.map(|_| to_patch.push((wanted.address, function.key())))?,
                }
                Ok(function)
            });
        }
        if !to_patch.is_empty() {
            // SAFETY: the caller names a loaded module, whose code is compared with the file's; the lock is held.
            let (trampolines, patches) = unsafe { live::patch(base, survey, &to_patch) };
            module.trampolines.push(trampolines);
            for ((address, _), patch) in to_patch.into_iter().zip(patches) {
                let keep = |function: &'static Function| patch.map(|patch| function.keep(patch));
                outcomes.entry(address).and_modify(|outcome| *outcome = outcome.and_then(keep));
            }
        }
        module.functions.extend(outcomes.iter().filter_map(|(&address, outcome)| Some((address, outcome.ok()?))));
        wanted.iter().map(|wanted| outcomes[&wanted.address].map(drop)).collect()
    })
}

/// Forgets the module that was loaded with the bias `base`. It must come before another is hooked there.
pub fn forget(base: usize) {
    let Some(module) = local::muted(|| super::lock(&MODULES).remove(&base)) else { return };
    for address in module.functions.into_keys() {
        compiled::unwatch(base.wrapping_add(address as usize));
    }
    // SAFETY: the module is gone.
    module.trampolines.into_iter().for_each(|trampolines| unsafe { trampolines.free() });
}

/// Returns the attribute of functions.
fn start() -> Option<&'static Attribute> {
    thread_local! {
        static FORKING: ManuallyDrop<RefCell<Option<MutexGuard<'static, Modules>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    }
    extern "C" fn before_fork() {
        FORKING.with(|held| held.replace(Some(super::lock(&MODULES))));
    }
    extern "C" fn after_fork() {
        FORKING.with(|held| held.take());
    }
    extern "C" fn in_child() {
        // The parent counts them.
        Function::take_postponed(|_| {});
        after_fork();
    }
    static ATTRIBUTE: OnceLock<Option<&'static Attribute>> = OnceLock::new();
    *ATTRIBUTE.get_or_init(|| {
        local::prepare();
        handlers::prepare();
        hodo_record::on_fork(before_fork, after_fork, in_child);
        hodo_patch::install(jumps::HOOKS);
        super::path_attribute(CALLS.attributes[0])
    })
}
