#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_void};
use std::io::Write;
use std::process::Command;
use std::thread;

use crate::files::testing::{Counting, Tree, alone, in_forked_child};
use crate::{Catalog, ErrorKind, Options, Reading, Sysroot, Target};

/// Between them, these make the compiler use each spelling.
const BUILDS: [&str; 4] = [
    "gcc -U_FORTIFY_SOURCE",
    "gcc -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -Wl,-z,now,-z,relro",
    "gcc -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -fno-plt -fexceptions",
    "clang -U_FORTIFY_SOURCE -D_FILE_OFFSET_BITS=64",
];

/// `work.c`, loaded into this process.
struct Work(*mut c_void, Tree);

impl Work {
    fn load(build: &str) -> Self {
        let tree = Tree::new();
        std::env::set_current_dir(tree.path("")).unwrap();
        tree.write("work.c", include_str!("work.c"));
        let words: Vec<_> =
            build.split(' ').chain("-O2 -Wall -Werror -shared -fPIC -pthread work.c -o work.so".split(' ')).collect();
        let output = Command::new(words[0]).args(&words[1..]).output().expect("this test needs gcc and clang");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let path = CString::new(tree.path("work.so").to_str().unwrap()).unwrap();
        // SAFETY: the library has no constructors.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
        assert!(!library.is_null());
        Self(library, tree)
    }

    /// What the function adds to each event that it changes, with times left out.
    fn count(&self, function: &CStr, target: Target) -> (String, Vec<(String, u64)>) {
        let names = self.1.names("appio");
        let mut counting = open(&names.iter().map(String::as_str).collect::<Vec<_>>(), target);
        // SAFETY: each of the library's functions has this signature.
        let function: extern "C" fn() -> c_int = unsafe { std::mem::transmute(libc::dlsym(self.0, function.as_ptr())) };
        assert_eq!(function(), 0, "work.c failed at this line");
        let changed = names.into_iter().zip(counting.read()).filter(|&(_, value)| value > 0);
        let (times, counts): (Vec<_>, Vec<_>) = changed.partition(|(name, _)| name.ends_with("USEC"));
        (counts.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" "), times)
    }
}

fn open(names: &[&str], target: Target) -> Counting {
    Counting::on_this_machine(names, target).unwrap()
}

fn write_bytes(count: usize) {
    std::fs::File::create("/dev/null").unwrap().write_all(&vec![0; count]).unwrap();
}

#[test]
fn each_spelling_is_counted() {
    alone(|| {
        for build in BUILDS {
            let work = Work::load(build);
            let files = "READ_BYTES=70 READ_CALLS=9 READ_ERR=2 READ_SHORT=1 READ_EOF=1 READ_BLOCK_SIZE=20 \
                         WRITE_BYTES=100 WRITE_CALLS=6 WRITE_ERR=1 WRITE_BLOCK_SIZE=20 \
                         OPEN_CALLS=5 OPEN_ERR=1 OPEN_FDS=2 SEEK_CALLS=2 SEEK_ABS_STRIDE_SIZE=60";
            assert_eq!(work.count(c"files", Target::Thread).0, files, "{build}");
            let streams = "READ_BYTES=40 READ_CALLS=4 READ_ERR=1 READ_SHORT=1 READ_EOF=1 READ_BLOCK_SIZE=30 \
                           WRITE_BYTES=40 WRITE_CALLS=3 WRITE_ERR=1 WRITE_BLOCK_SIZE=20";
            assert_eq!(work.count(c"streams", Target::Process).0, streams, "{build}");
            let sockets = "READ_BYTES=10 READ_CALLS=2 READ_ERR=1 READ_WOULD_BLOCK=1 READ_BLOCK_SIZE=10 \
                           WRITE_BYTES=65571 WRITE_CALLS=3 WRITE_ERR=1 WRITE_SHORT=1 WRITE_WOULD_BLOCK=1 \
                           WRITE_BLOCK_SIZE=65553 RECV_BYTES=25 RECV_CALLS=5 RECV_ERR=1 RECV_WOULD_BLOCK=1 \
                           RECV_SHORT=1 RECV_EOF=1 RECV_BLOCK_SIZE=10 SOCK_READ_BYTES=10 SOCK_READ_CALLS=2 \
                           SOCK_READ_ERR=1 SOCK_READ_WOULD_BLOCK=1 SOCK_WRITE_BYTES=35 SOCK_WRITE_CALLS=1";
            assert_eq!(work.count(c"sockets", Target::Thread).0, sockets, "{build}");
            assert_eq!(work.count(c"cancels", Target::Process).0, "", "{build}");
        }
        assert_eq!(hodo_patch::misses(), []);
    });
}

#[test]
fn waits_are_timed_and_handlers_may_call_hooks() {
    alone(|| {
        let work = Work::load(BUILDS[0]);
        in_forked_child(|| {
            let (counts, times) = work.count(c"waits", Target::Thread);
            assert_eq!(counts, "READ_CALLS=1 READ_ERR=1 READ_INTERRUPTED=1 READ_WOULD_BLOCK=1");
            assert!(times.iter().any(|(name, value)| name == "SELECT_USEC" && *value >= 5000), "{times:?}");
            assert!(work.count(c"handlers", Target::Thread).0.starts_with("WRITE_BYTES=200 "));
        });
    });
}

#[test]
fn a_thread_counts_itself_and_a_process_all_its_threads() {
    alone(|| {
        let (mut own, mut all) = (open(&["WRITE_BYTES"], Target::Thread), open(&["WRITE_BYTES"], Target::Process));
        let mut ended = thread::spawn(|| (open(&["WRITE_BYTES"], Target::Thread), write_bytes(7)).0).join().unwrap();
        let workers: Vec<_> = (0..100).map(|_| thread::spawn(|| (0..10).for_each(|_| write_bytes(10)))).collect();
        workers.into_iter().for_each(|worker| worker.join().unwrap());
        write_bytes(300);
        assert_eq!([own.read(), ended.read(), all.read()], [[300], [7], [10_307]]);
        in_forked_child(|| {
            write_bytes(5);
            assert_eq!([own.read(), all.read()], [[305], [10_312]]);
        });
        assert_eq!([own.read(), all.read()], [[300], [10_307]]);
    });
}

#[test]
fn a_mean_starts_anew_with_each_start() {
    alone(|| {
        let catalog = Catalog::new(&Sysroot::new("/"));
        let mut reader = catalog.open(&[catalog.find("WRITE_BLOCK_SIZE").unwrap()], &Options::default()).unwrap();
        let mut readings = [Reading::default()];
        for size in [100, 8] {
            reader.set_enabled(true).unwrap();
            write_bytes(size);
            reader.read(&mut readings).unwrap();
            assert_eq!(readings[0].count, size as u64);
        }
    });
}

#[test]
fn listing_checking_and_refusing_hook_nothing() {
    alone(|| {
        #[inline(never)]
        fn address_of_write() -> usize {
            libc::write as *const () as usize
        }
        let address = || std::hint::black_box(address_of_write as fn() -> usize)();
        let (before, catalog) = (address(), Catalog::new(&Sysroot::new("/")));
        let appio = catalog.component("appio").unwrap();
        assert_eq!((appio.events().unwrap().len(), appio.check()), (45, Ok(())));
        for target in [Target::Children, Target::Attached(1), Target::Cpu(0)] {
            let error = Counting::on_this_machine(&["appio:::READ_BYTES"], target).err().unwrap();
            assert_eq!(error.kind, ErrorKind::Unsupported);
        }
        assert_eq!(address(), before);
        let _counting = open(&["appio:::READ_BYTES"], Target::Thread);
        assert_ne!(address(), before);
    });
}

#[test]
#[cfg(feature = "io")]
fn letter_case_tells_its_names_from_those_of_io() {
    let catalog = Catalog::new(&Sysroot::new("/"));
    let components =
        ["READ_BYTES", "read_bytes", "Read_Bytes", "read_calls"].map(|it| catalog.find(it).unwrap().component);
    assert_eq!(components, ["appio", "io", "io", "appio"]);
}
