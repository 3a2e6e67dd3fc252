//! Hooks the functions that the environment asks for, and those in the plans of rewritten binaries.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::record::Record;
use hodo_instrument::plan::{self, Plan};
use hodo_instrument::{Choice, Module, Search, Wish};
use hodo_patch::libraries::{self, Library, Listener};
use hodo_record::Shield;
use hodo_record::settings::{DEFAULT_OUTPUT, Settings};
use hodo_sample::symbols::Functions;

use super::calls::{self, Wanted};
use super::lock;

/// Locked only to copy from or to it.
static SEARCH: Mutex<Option<Search>> = Mutex::new(None);
/// The process that must itself say what it did not find, as no launcher will.
static REPORTER: AtomicU32 = AtomicU32::new(0);

/// What is asked for when the library loads.
pub struct Prepared {
    wish: Result<Option<Wish>, String>,
    is_asked: bool,
}

/// Runs before the recorder starts: a program that is to be instrumented records even without `HODO_OUTPUT`.
pub fn prepare() -> Prepared {
    let wish = Wish::from_environment();
    let is_asked = !matches!(wish, Ok(None)) || libraries::any_has_segment(plan::SEGMENT);
    if is_asked {
        let program = std::env::current_exe().unwrap_or_default();
        let name = Path::new(program.file_name().unwrap_or("program".as_ref()));
        _ = DEFAULT_OUTPUT.set(name.with_added_extension("hodo").into());
    }
    Prepared { wish, is_asked }
}

impl Prepared {
    pub fn start(self, settings: &Settings) {
        if self.is_asked && !settings.launched && settings.job.as_ref().is_none_or(|job| job.rank.rank == 0) {
            hodo_record::complain(&format!("recording in {:?}; `hodo report` shows it", settings.output));
            REPORTER.store(std::process::id(), Relaxed);
        }
        match self.wish {
            Ok(None) => {}
            Ok(Some(wish)) => {
                *lock(&SEARCH) = Some(Search::new(wish));
                libraries::follow();
            }
            Err(problem) => hodo_record::warn(format!("the variables choose no functions, as {problem}")),
        }
        libraries::listen(Listener { segment: plan::SEGMENT, loaded, unloaded: calls::forget });
    }
}

pub fn finish() {
    if REPORTER.load(Relaxed) == std::process::id() {
        let failures: Vec<_> = lock(&SEARCH).iter().flat_map(Search::failures).collect();
        failures.iter().for_each(|text| hodo_record::complain(&hodo_text::printable(text)));
    }
}

fn loaded(libraries: &[Library]) {
    let _shield = Shield::raise();
    let before = lock(&SEARCH).clone();
    let mut after = before.clone();
    for library in libraries.iter().filter(|library| before.is_some() || library.segment.is_some()) {
        let is_program = library.path.as_os_str().is_empty();
        let path = if is_program { std::env::current_exe().unwrap_or_default() } else { library.path.clone() };
        let module = Module { path: &path, is_central: library.is_central };
        // The program's file may have been replaced or removed by now.
        let file = if is_program { Path::new("/proc/self/exe") } else { &path };
        if let Err(reason) = instrument(library, module, file, after.as_mut()) {
            hodo_record::warn(format!("the functions of {path:?} are not instrumented: {reason}"));
        }
    }
    if let Some((before, after)) = before.zip(after) {
        let is_first = libraries.iter().any(|library| library.path.as_os_str().is_empty());
        let news = after.parts().iter().zip(before.parts()).filter(|(new, old)| is_first || new != old);
        hodo_record::append(news.map(|(new, _)| Record::Sought(new.clone())));
        lock(&SEARCH).iter_mut().for_each(|search| search.learn_from(&after));
    }
}

fn instrument(library: &Library, module: Module<'_>, file: &Path, search: Option<&mut Search>) -> Result<(), String> {
    let open = || Functions::open(file);
    let found = search.map(|search| search.visit(module, open)).transpose().map_err(|error| error.to_string())?;
    let (functions, mut choice) = match found.flatten() {
        Some(found) => found,
        None if library.segment.is_some() => (open().map_err(|error| error.to_string())?, Choice::default()),
        None => return Ok(()),
    };
    if let Some(bytes) = &library.segment {
        let plan = Plan::decode(bytes)?;
        plan.warnings.into_iter().for_each(hodo_record::warn);
        choice.add(plan.functions);
        libraries::follow();
    }
    if !choice.taken.is_empty() {
        let survey = choice.survey(&functions)?;
        let wanted =
            choice.taken.iter().map(|it| Wanted { address: it.address, name: &it.name, may_throttle: !it.is_exact });
        let results = calls::hook(library.base, &survey, &wanted.collect::<Vec<_>>());
        choice.settle(results);
    }
    choice.warnings(&module.name()).into_iter().for_each(hodo_record::warn);
    Ok(())
}
