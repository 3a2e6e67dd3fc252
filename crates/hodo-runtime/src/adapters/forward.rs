//! Passes the program's regions on to the vendors' tools.

use std::env;
use std::ffi::{CStr, CString};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use hodo_config::Binding;
use hodo_format::adapters::{self, Adapter, CALLS, ITT, NVTX, ROCTX};
use hodo_format::record::{Kind, property};
use hodo_query::recording::Filter;
use hodo_record::{Attribute, Ending, Follower, settings};
use smallvec::SmallVec;

/// One interface's way to a tool.
pub trait Sender: Send + Sync {
    /// Returns what [`Self::end`] will get.
    fn begin(&self, range: &Range<'_>) -> u64;
    fn end(&self, attribute: &'static Attribute, id: u64);
}

pub struct Range<'a> {
    pub attribute: &'static Attribute,
    pub name: &'a CStr,
    pub colours_name: bool,
}

/// A longer name is copied to the heap.
const USUAL_NAME: usize = 128;

type Connect = fn() -> Result<Box<dyn Sender>, String>;

/// Only ROCTx needs its id back, so the other word of an [`Ending`] has a bit for each of these.
const TARGETS: [&Adapter; 3] = [&NVTX, &ROCTX, &ITT];
const BUILT: &[(&Adapter, Connect)] = &[
    #[cfg(feature = "nvtx")]
    (&NVTX, super::nvtx::sender::connect),
    #[cfg(feature = "roctx")]
    (&ROCTX, super::roctx::sender::connect),
    #[cfg(feature = "vtune")]
    (&ITT, super::itt::sender::connect),
];

static SENDERS: [OnceLock<Result<Box<dyn Sender>, String>>; 3] = [const { OnceLock::new() }; 3];
/// What `HODO_FORWARD` asks for.
static LASTING: OnceLock<Vec<Binding>> = OnceLock::new();

pub fn start_if_asked() {
    let Ok(list) = env::var(settings::FORWARD) else { return };
    if hodo_record::privileged() || crate::copies::has_stood_down() {
        return;
    }
    let targets =
        settings::choose_forwarding(&list, |text| hodo_record::warn(format!("{}: {text}", settings::FORWARD)));
    let annotations = adapters::ALL.iter().copied().filter(|adapter| adapter.ranges.is_some());
    let filter = Filter { adapters: Some(annotations.collect()), ..Filter::default() };
    let bind = |target| Binding { target, filter: filter.clone(), colours_names: true };
    _ = LASTING.set(targets.into_iter().map(bind).collect());
    choose(Vec::new());
}

/// Forwards by these bindings from now on, beside the environment's. The ranges that have begun still end.
pub fn choose(mut bindings: Vec<Binding>) {
    static WAS_ON: AtomicBool = AtomicBool::new(false);
    bindings.extend(LASTING.get().into_iter().flatten().cloned());
    bindings.retain(|binding| !matches!(SENDERS[place(binding.target)].get(), Some(Err(_))));
    let is_on = !bindings.is_empty();
    if WAS_ON.swap(is_on, Relaxed) || is_on {
        hodo_record::follow(is_on.then(|| Arc::new(Routes(bindings)) as _));
    }
}

fn place(target: &Adapter) -> usize {
    TARGETS.iter().position(|known| known.name == target.name).unwrap_or_default()
}

/// Finds the tool, unless that has been tried.
pub fn attach(target: &Adapter) -> Result<&'static dyn Sender, &'static str> {
    let connect = || {
        let built = BUILT.iter().find(|(built, _)| built.name == target.name);
        let sender = built.map_or(Err(super::NOT_BUILT.into()), |(_, connect)| connect());
        sender.map_err(|reason| format!("regions are not forwarded to {}: {reason}", target.name))
    };
    SENDERS[place(target)].get_or_init(connect).as_deref().map_err(String::as_str)
}

struct Routes(Vec<Binding>);

fn passes(binding: &Binding, attribute: &Attribute, value: &[u8]) -> bool {
    let (filter, definition) = (&binding.filter, &attribute.definition);
    // Caliper's programs use the attribute of instrumented functions too.
    let source = attribute.adapter.filter(|source| source.name != CALLS.name);
    let is_known = |source: &Adapter| filter.adapters.iter().flatten().any(|it| it.name == source.name);
    (definition.properties & property::NESTED != 0 || !filter.attributes.is_empty())
        && source.is_none_or(|source| source.name != binding.target.name && is_known(source))
        && filter.admits(definition, Some(value))
}

impl Follower for Routes {
    fn begin(&self, attribute: &'static Attribute, value: &[u8], warn: &mut dyn FnMut(String)) -> Option<Ending> {
        let (mut text, mut sent, mut id) = (SmallVec::<[u8; USUAL_NAME]>::new(), 0, 0);
        for binding in &self.0 {
            let place = place(binding.target);
            // Of several bindings to one tool, the first that passes it sends it.
            if sent & 1 << place != 0 || !passes(binding, attribute, value) {
                continue;
            }
            let is_first = SENDERS[place].get().is_none();
            let Ok(sender) = attach(binding.target).map_err(|problem| is_first.then(|| warn(problem.into()))) else {
                continue;
            };
            if text.is_empty() {
                match attribute.definition.kind {
                    Kind::Text => text.extend_from_slice(value),
                    _ => text.extend_from_slice(attribute.definition.display(value).as_bytes()),
                }
                text.push(0);
            }
            let name = CStr::from_bytes_until_nul(&text).unwrap_or_default();
            id |= sender.begin(&Range { attribute, name, colours_name: binding.colours_names });
            sent |= 1 << place;
        }
        (sent != 0).then_some((end, [sent, id]))
    }
}

fn end(attribute: &'static Attribute, [sent, id]: [u64; 2]) {
    let senders = SENDERS.iter().enumerate().rev().filter(|(place, _)| sent & 1 << place != 0);
    senders.filter_map(|(_, sender)| sender.get()?.as_ref().ok()).for_each(|sender| sender.end(attribute, id));
}

/// As much of the text as C can see.
pub fn terminated(text: &[u8]) -> CString {
    CString::new(text.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

/// Whether the attribute's values nest with regions, and so can share a stack with them.
pub fn nests(attribute: &Attribute) -> bool {
    attribute.definition.properties & property::NESTED != 0
        && attribute.adapter.is_none_or(|source| source.ranges.is_none())
}

/// Opens the tool that has put its library into the interface's variable. `tool` is an example for the user.
#[allow(unsafe_code)]
pub fn open_tool(target: &Adapter, tool: &str) -> Result<hodo_vendor::Library, String> {
    let variable = target.variables[0];
    let nobody = || format!("{variable} names no other tool; run the program under one, such as {tool}");
    // NVTX takes `./.` for "no tool".
    let path = env::var_os(variable).filter(|path| !path.is_empty() && path != "./." && !hodo_record::privileged());
    let library = hodo_vendor::Library::open(path.ok_or_else(nobody)?).map_err(|why| format!("{variable}: {why}"))?;
    // SAFETY: nothing is called.
    let is_hodo = unsafe { library.function::<usize>(c"hodo_version") }.is_ok();
    if is_hodo { Err(nobody()) } else { Ok(library) }
}
