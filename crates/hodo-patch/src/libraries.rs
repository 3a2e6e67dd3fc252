//! Tells one listener of the libraries that come and go.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::catch_unwind;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::dynamic::Dynamic;
use crate::loader::{self, History};
use crate::object::Object;
use crate::{Hook, Original};

/// A thread that waits for its turn may hold the loader's lock, which the other needs. So it gives up after this.
const PATIENCE: Duration = Duration::from_secs(1);

/// The program or a library, relocated.
#[derive(Debug)]
pub struct Library {
    /// What is added to the addresses in its file.
    pub base: usize,
    /// Empty for the program.
    pub path: PathBuf,
    /// Whether it is the program, or a library that the program itself links.
    pub is_central: bool,
    /// The bytes of its segment of the type [`Listener::segment`].
    pub segment: Option<Vec<u8>>,
}

/// See the module.
#[derive(Debug)]
pub struct Listener {
    /// The type of a program header whose content it wants.
    pub segment: u32,
    /// Runs before `dlopen` returns. Rarely, two threads tell it of the same library.
    pub loaded: fn(&[Library]),
    /// Gets the base of a library that is gone, before any is loaded there.
    pub unloaded: fn(usize),
}

static LISTENER: OnceLock<Listener> = OnceLock::new();
/// Up to when the listener is informed, and of which path at each base. Locked only inside the loader's lock.
static KNOWN: Mutex<(Option<History>, BTreeMap<usize, PathBuf>)> = Mutex::new((None, BTreeMap::new()));
/// The process and thread that may inform the listener or unload a library, or zero.
static TURN: AtomicU64 = AtomicU64::new(0);

static AFTER_LOAD: OnceLock<fn()> = OnceLock::new();

static DLCLOSE: Original<unsafe extern "C-unwind" fn(*mut c_void) -> c_int> = Original::new();
// SAFETY: the type is that of the C library's function.
static HOOKS: [Hook; 1] = unsafe { [Hook::new(c"dlclose", &DLCLOSE, dlclose)] };

/// Whether the program or a library has a program header of this type.
pub fn any_has_segment(kind: u32) -> bool {
    loader::with_objects(|objects, _| objects.iter().any(|it| it.segments(kind, 0).next().is_some())) == Some(true)
}

/// Tells the listener of all that is loaded. It hears of later libraries if any hook is installed, or after [`follow`].
pub fn listen(listener: Listener) {
    _ = LISTENER.set(listener);
    catch_up();
}

/// Installs the hooks by which the listener hears of each change, and which keep a library loaded while it does.
pub fn follow() {
    crate::install(&HOOKS);
}

/// Has `look` run before each successful `dlopen` returns, with no lock of hodo's held. It must keep `errno`.
pub fn after_each_load(look: fn()) {
    _ = AFTER_LOAD.set(look);
    crate::install(&[]);
}

pub(crate) fn have_loaded() {
    catch_up();
    _ = AFTER_LOAD.get().map(|&look| catch_unwind(look));
}

unsafe extern "C-unwind" fn dlclose(handle: *mut c_void) -> c_int {
    let turn = Turn::take();
    // SAFETY: the argument is the program's.
    let result = unsafe { DLCLOSE.get()(handle) };
    if result == 0 {
        catch_up();
    }
    drop(turn);
    result
}

fn catch_up() {
    let Some(listener) = LISTENER.get() else { return };
    // SAFETY: the address is that of this thread's `errno`.
    let errno = unsafe { libc::__errno_location().read() };
    _ = catch_unwind(|| inform(listener));
    // SAFETY: as above.
    unsafe { libc::__errno_location().write(errno) };
}

fn with_known<T>(
    work: impl FnOnce(&mut (Option<History>, BTreeMap<usize, PathBuf>), &[Object], History) -> T,
) -> Option<T> {
    loader::with_objects(|objects, now| work(&mut KNOWN.lock().unwrap_or_else(PoisonError::into_inner), objects, now))
}

fn inform(listener: &Listener) -> Option<()> {
    loop {
        let listed = with_known(|(informed, _), _, now| (*informed != Some(now)).then_some(now))??;
        // What was listed before the wait is relocated after it.
        loader::wait_for_loads();
        let _turn = Turn::take();
        let changes =
            with_known(|(_, known), objects, now| (now == listed).then(|| compare(known, objects, listener)))?;
        let Some((gone, new)) = changes else { continue };
        gone.into_iter().for_each(listener.unloaded);
        (listener.loaded)(&new);
        return with_known(|(informed, known), _, _| {
            known.extend(new.into_iter().map(|library| (library.base, library.path)));
            *informed = Some(listed);
        });
    }
}

/// The bases that are gone, which it forgets, and the libraries that are new.
fn compare(
    known: &mut BTreeMap<usize, PathBuf>,
    objects: &[Object],
    listener: &Listener,
) -> (Vec<usize>, Vec<Library>) {
    let present: BTreeMap<_, _> = objects.iter().map(|it| (it.base, OsStr::from_bytes(it.path()))).collect();
    let gone = known.extract_if(.., |base, path| present.get(base) != Some(&path.as_os_str())).map(|it| it.0).collect();
    let program = objects.first().and_then(Dynamic::of);
    let describe = |object: &Object| {
        let name = object.path().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let is_needed = |program: &Dynamic<'_>| program.needed().any(|it| it == name || it == object.path());
        let segment = object.segments(listener.segment, 0).next();
        Library {
            base: object.base,
            path: OsStr::from_bytes(object.path()).into(),
            is_central: name.is_empty() || program.as_ref().is_some_and(is_needed),
            segment: segment.map(|range| object.table::<u8>(range.start, range.len()).unwrap_or_default().into()),
        }
    };
    (gone, objects.iter().filter(|it| !known.contains_key(&it.base) && !it.is_vdso()).map(describe).collect())
}

/// A lock that its holder may take again, and that a forked child finds free.
struct Turn {
    is_outermost: bool,
}

impl Turn {
    fn take() -> Self {
        // SAFETY: takes no pointer.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) } as u64;
        let (me, start) = (u64::from(std::process::id()) << 32 | thread, Instant::now());
        loop {
            match TURN.fetch_update(SeqCst, SeqCst, |holder| (holder >> 32 != me >> 32).then_some(me)) {
                Err(holder) if holder != me && start.elapsed() < PATIENCE => std::thread::sleep(PATIENCE / 1000),
                taken => return Self { is_outermost: taken.is_ok() },
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.is_outermost {
            TURN.store(0, SeqCst);
        }
    }
}
