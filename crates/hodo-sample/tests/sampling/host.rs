//! This test binary in its second role: a process that a test sets up and samples.
//!
//! For sampling from inside, the test program is built as a library, and its `main` is called from here.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, mem};

use hodo_sample::{Event, Sink, inside, outside};

use crate::profile::{Collector, Profile};
use crate::support::Workshop;

const ROLE: &str = "HODO_TEST_ROLE";
const OUTPUT: &str = "HODO_TEST_OUTPUT";
/// Flushing gives up after two seconds, which a busy or emulated machine may need more than.
const ATTEMPTS: usize = 30;
const NOBODY: u32 = 65534;

static SAMPLER: Mutex<Option<inside::Sampler>> = Mutex::new(None);

type Main = extern "C-unwind" fn(c_int, *const *const c_char) -> c_int;

/// Runs this binary in a role, behind the `wrapper` command. Returns its profile, if it left one, and its output.
pub fn run(workshop: &Workshop, role: &str, wrapper: Option<&Path>, command: &[&OsStr]) -> (Profile, String) {
    let host = env::current_exe().unwrap();
    let mut words = wrapper.into_iter().chain([&*host]).map(Path::as_os_str).chain(command.iter().copied());
    let saved = workshop.path("profile.json");
    let output = Command::new(words.next().unwrap()).args(words).env(ROLE, role).env(OUTPUT, &saved).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let profile = fs::read(saved).map(|json| serde_json::from_slice(&json).unwrap()).unwrap_or_default();
    (profile, String::from_utf8(output.stdout).unwrap())
}

/// Plays the role that the environment asks for, if any, and returns the exit code.
///
/// Nothing here needs dropping while the program's `main` runs, since `pthread_exit` unwinds through it.
pub fn play(count: c_int, arguments: *const *const c_char) -> Option<c_int> {
    let role = &*env::var(ROLE).ok()?.leak();
    if role == "outside_without_lockable_memory" {
        return Some(sample_without_lockable_memory());
    }
    // SAFETY: these are `main`'s arguments, of which the test has made the second a library with such a function.
    let (main, arguments) = unsafe {
        let library = libc::dlopen(*arguments.add(1), libc::RTLD_NOW);
        assert!(!library.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        (mem::transmute::<*mut libc::c_void, Main>(libc::dlsym(library, c"main".as_ptr())), arguments.add(1))
    };
    let mut settings = inside::Settings::default();
    match role {
        "inside_delayed" => settings.delay = Duration::from_secs(3600),
        "inside_briefly" => settings.duration = Some(Duration::ZERO),
        _ => {}
    }
    start(&settings);
    let second = || inside::Sampler::start(&settings, Box::<Collector>::default());
    assert!(settings.duration.is_some() || matches!(second(), Err(inside::Error::AlreadyRunning)));
    // SAFETY: `stop` may run on any thread.
    unsafe { libc::atexit(stop) };
    if role == "inside_after_fork" {
        go_on_in_a_child(&settings);
    }
    Some(main(count - 1, arguments))
}

fn start(settings: &inside::Settings) {
    let sink = Saver { collector: Collector::default(), path: env::var_os(OUTPUT).unwrap().into() };
    let sampler = inside::Sampler::start(settings, Box::new(sink)).unwrap();
    assert!((0..ATTEMPTS).any(|_| sampler.flush()));
    *SAMPLER.lock().unwrap() = Some(sampler);
}

extern "C" fn stop() {
    assert!((0..ATTEMPTS).any(|_| SAMPLER.lock().unwrap().as_ref().unwrap().stop()));
}

fn go_on_in_a_child(settings: &inside::Settings) {
    // SAFETY: the only other threads are the sampler's, which is made for this. The parent leaves no profile.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child != 0 {
            libc::waitpid(child, &mut status, 0);
            libc::_exit((status != 0).into());
        }
    }
    stop();
    start(settings);
}

/// Prints how the sampler coped with `ulimit -l 0`, or why it did not.
fn sample_without_lockable_memory() -> c_int {
    let saved = fs::File::create(env::var_os(OUTPUT).unwrap()).unwrap();
    // SAFETY: the limit is valid for the call. Root must become a user to be bound by it.
    unsafe {
        libc::setrlimit(libc::RLIMIT_MEMLOCK, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setuid(NOBODY);
    }
    let profile = match outside::Sampler::for_children(&outside::Settings::default()) {
        Ok(sampler) => crate::follow(sampler, &mut Command::new(env::args_os().nth(1).unwrap())),
        Err(error) => {
            println!("{error}");
            Profile::default()
        }
    };
    serde_json::to_writer(saved, &profile).unwrap();
    0
}

/// Writes its profile when the sampler drops it.
struct Saver {
    collector: Collector,
    path: PathBuf,
}

impl Sink for Saver {
    fn event(&mut self, event: Event<'_>) {
        self.collector.event(event);
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        let profile = mem::take(&mut self.collector).into_profile();
        fs::write(&self.path, serde_json::to_vec(&profile).unwrap()).unwrap();
    }
}
