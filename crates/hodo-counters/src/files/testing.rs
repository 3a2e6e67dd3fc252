//! Trees of files laid out as the kernel's, for the components' tests.

use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::{Catalog, Error, Event, Options, Result, Set, Sysroot, Target};

const NOBODY: u32 = 65534;

pub struct Tree(tempfile::TempDir);

impl Tree {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o755)).tempdir().unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Replaces the file in one step, as readers of the kernel's files never see half a value.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path("next"), content).unwrap();
        fs::rename(self.path("next"), self.path(path)).unwrap();
    }

    pub fn write_at(&self, path: &str, offset: u64, content: &[u8]) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        let file = fs::File::options().create(true).truncate(false).write(true).open(self.path(path));
        file.unwrap().write_all_at(content, offset).unwrap();
    }

    pub fn catalog(&self) -> Catalog {
        Catalog::new(&Sysroot::new(self.0.path()))
    }

    /// The component's events, without its prefix.
    pub fn names(&self, component: &str) -> Vec<String> {
        let events = self.catalog().component(component).unwrap().events().unwrap();
        events.iter().map(|event| event.short_name().into()).collect()
    }

    pub fn event(&self, name: &str) -> Event {
        self.catalog().find(name).unwrap()
    }

    pub fn open(&self, names: &[&str]) -> Result<Counting> {
        Counting::open(&self.catalog(), names, Target::Thread)
    }

    /// Why the component is not active.
    pub fn failure(&self, component: &str) -> Error {
        self.catalog().component(component).unwrap().check().unwrap_err()
    }

    /// Takes all rights to a path away, and runs `work` on a thread that is not root.
    pub fn without_rights_to<T: Send>(&self, path: &str, work: impl FnOnce() -> T + Send) -> T {
        let before = fs::metadata(self.path(path)).unwrap().permissions();
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o000)).unwrap();
        let as_user = || {
            if rustix::process::geteuid().is_root() {
                rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(NOBODY)).unwrap();
            }
            work()
        };
        let result = std::thread::scope(|scope| scope.spawn(as_user).join().unwrap());
        fs::set_permissions(self.path(path), before).unwrap();
        result
    }

    /// Waits until the poller has read this value of a wrapping counter.
    pub fn wait_for_poll(&self, path: &str, value: u64) {
        wait_until(|| super::poller::last_seen(&self.path(path)) == Some(value));
    }
}

/// Open events.
pub struct Counting(Set, usize);

impl Counting {
    pub fn open(catalog: &Catalog, names: &[&str], target: Target) -> Result<Self> {
        let events = names.iter().map(|name| catalog.find(name)).collect::<Result<Vec<_>>>()?;
        Ok(Self(Set::open(catalog, &events, &Options { target, ..Options::default() })?, names.len()))
    }

    pub fn on_this_machine(names: &[&str], target: Target) -> Result<Self> {
        Self::open(&Catalog::new(&Sysroot::new("/")), names, target)
    }

    pub fn try_read(&mut self) -> Result<Vec<u64>> {
        let mut values = vec![0; self.1];
        self.0.read(&mut values).map(|()| values)
    }

    #[track_caller]
    pub fn read(&mut self) -> Vec<u64> {
        self.try_read().unwrap()
    }
}

#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited for a minute");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Runs the calling test's body in a process that runs no other test.
pub fn alone(body: impl FnOnce()) {
    const MARK: &str = "HODO_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let mut test = Command::new(std::env::current_exe().unwrap());
    test.args(["--exact", std::thread::current().name().unwrap(), "--nocapture", "--test-threads=2"]).env(MARK, "1");
    let output = test.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{}\n{said}{}", output.status, String::from_utf8_lossy(&output.stderr));
}

/// Runs `body` in a forked child, and asserts that the child ends well. Call it from [`alone`].
#[allow(unsafe_code)]
pub fn in_forked_child(body: impl FnOnce()) {
    // SAFETY: the process's other threads wait, or hold only locks that a child makes anew.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let has_failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err();
        // SAFETY: ends the child without the parent's exit handlers.
        unsafe { libc::_exit(has_failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` is writable.
    wait_until(|| unsafe { libc::waitpid(child, &mut status, libc::WNOHANG) } == child);
    assert_eq!(status, 0, "the forked child failed");
}
