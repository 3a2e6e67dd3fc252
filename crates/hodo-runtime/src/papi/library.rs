//! The state that threads share, from loading through `fork` to `PAPI_shutdown`.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};

use hodo_counters::{Catalog, Sysroot};
use hodo_record::Shield;

use super::components::Components;
use super::entry::{self, call};
use super::error::{self, Code, Result};
use super::events::Natives;
use super::sets::table::{self, Handles};
use super::system::System;
use super::threads::Threads;
use super::version::Version;
use super::{clocks, high_level, rates, threads};

pub const LOW_LEVEL: c_int = 1;
pub const THREAD_LEVEL: c_int = 4;

const IGNORED_VARIABLES: [&str; 2] = ["PAPI_USER_EVENTS_FILE", "PAPI_CSV_EVENT_FILE"];

static LEVELS: AtomicI32 = AtomicI32::new(0);
static LIBRARY: LazyLock<Mutex<Library>> = LazyLock::new(Mutex::default);

type Guard = MutexGuard<'static, Library>;

thread_local! {
    /// What the forking thread holds from just before the fork until just after it.
    static FORKING: ManuallyDrop<RefCell<Option<Guard>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Components are asked only under its lock, so a forked child never finds one half initialised.
pub struct Library {
    pub catalog: Catalog,
    pub components: Components,
    pub natives: Natives,
    pub handles: Handles,
    pub threads: Threads,
    pub system: System,
    pub high_level: high_level::Process,
    /// What this process gave to `PAPI_library_init`.
    declared: Option<Version>,
    /// Whether the event sets are those of a parent process.
    is_inherited: bool,
}

impl Default for Library {
    fn default() -> Self {
        let catalog = Catalog::for_papi(&Sysroot::from_environment());
        Self {
            components: Components::new(&catalog),
            catalog,
            natives: Natives::default(),
            handles: Handles::default(),
            threads: Threads::default(),
            system: System::default(),
            high_level: high_level::Process::default(),
            declared: None,
            is_inherited: false,
        }
    }
}

pub fn lock() -> Guard {
    LIBRARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The library, for a call that needs `PAPI_library_init` first.
pub fn initialised() -> Result<Guard> {
    Code::NoInit.unless(is_initialized() != 0).map(|()| lock())
}

pub fn reach(level: c_int) {
    LEVELS.fetch_or(level, Relaxed);
}

/// The library, for the calls that need neither `PAPI_library_init` nor `PAPI_thread_init`.
pub fn initialised_now() -> Guard {
    let library = initialise();
    reach(THREAD_LEVEL);
    library
}

fn initialise() -> Guard {
    let mut library = lock();
    if is_initialized() == 0 {
        library.read_environment();
        reach(LOW_LEVEL);
    }
    library
}

impl Library {
    fn read_environment(&mut self) {
        self.catalog = Catalog::for_papi(&Sysroot::from_environment());
        self.components.start_anew(&mut self.catalog);
        self.catalog.components().iter().for_each(|component| component.prepare());
        self.natives.forget_lists();
        if std::env::var_os("PAPI_VERBOSE").is_some() {
            error::be_verbose();
        }
        for name in IGNORED_VARIABLES.iter().filter(|name| std::env::var_os(name).is_some_and(|file| !file.is_empty()))
        {
            hodo_record::complain(&format!("{name} is ignored: hodo reads no event definitions from files"));
        }
    }
}

/// Each `libpapi` calls it when it is loaded.
#[unsafe(no_mangle)]
extern "C" fn hodo_papi_loaded(version: c_int) {
    static FIRST: Once = Once::new();
    let _shield = Shield::raise();
    FIRST.call_once(|| {
        Version::of(version).into_iter().for_each(Version::choose);
        clocks::note_loading();
        hodo_record::on_fork(before_fork, in_parent, in_child);
    });
}

#[unsafe(export_name = "hodo_PAPI_library_init")]
pub extern "C" fn library_init(number: c_int) -> c_int {
    call(|| {
        let version = Version::of(number)?;
        if lock().is_inherited {
            forget_everything();
        }
        let mut library = initialise();
        match *library.declared.get_or_insert(version) {
            first if first == version => version.choose(),
            first => return Err(Code::Invalid.because(format!("this process already uses PAPI {}", first.text()))),
        }
        Ok(number)
    })
}

#[unsafe(export_name = "hodo_PAPI_is_initialized")]
pub extern "C" fn is_initialized() -> c_int {
    LEVELS.load(Relaxed)
}

#[unsafe(export_name = "hodo_PAPI_shutdown")]
pub extern "C" fn shutdown() {
    call(|| {
        forget_everything();
        Ok(())
    });
}

/// Event codes and high-level regions stay.
fn forget_everything() {
    let handles = lock().handles.in_use(None);
    handles.into_iter().for_each(table::discard);
    rates::stop_this_thread();
    let mut library = lock();
    library.threads.clear();
    (library.declared, library.is_inherited) = (None, false);
    LEVELS.store(0, Relaxed);
}

extern "C" fn before_fork() {
    if !entry::is_inside() {
        FORKING.with(|held| held.replace(Some(lock())));
    }
}

extern "C" fn in_parent() {
    FORKING.with(|held| held.take());
}

/// The open counters are the parent's. The child closes its copies at once, while their numbers still mean them.
extern "C" fn in_child() {
    let _shield = Shield::raise();
    let Some(mut library) = FORKING.with(|held| held.take()) else { return };
    library.is_inherited = is_initialized() != 0;
    library.handles.in_use(None).into_iter().for_each(table::inherit);
    rates::stop_this_thread();
    high_level::start_anew(&mut library.high_level);
    threads::start_anew(&mut library.threads);
    super::system::image::forget_touching();
}
