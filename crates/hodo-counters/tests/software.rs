//! Counts the real kernel's software events, whose right answers are known.
#![allow(unsafe_code)]

mod kernel_support;

use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::AsRawFd;
use std::process::{Command, ExitCode};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use hodo_counters::{Catalog, Domain, ErrorKind, Options, Sysroot, Target};
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous, munmap};
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::kernel_support::{Outcome, SIGNAL_SOURCE, SIGNALS, cases, in_forked_child, needs, open, overflowing, read};

/// Makes this program touch so many pages and end.
const TOUCH: &str = "HODO_TEST_TOUCH";
/// A new thread or process faults in its stack and code too.
const START_UP: u64 = 500;

/// Takes exactly so many page faults, once its own code is in memory.
fn touch(pages: usize) {
    let (size, access) = (rustix::param::page_size(), ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: the mapping is new, and the writes stay inside it.
    unsafe {
        let start = mmap_anonymous(std::ptr::null_mut(), size, access, MapFlags::PRIVATE).unwrap();
        for _ in 0..pages {
            start.cast::<u8>().write_volatile(1);
            madvise(start, size, Advice::LinuxDontNeed).unwrap();
        }
        munmap(start, size).unwrap();
    }
}

fn target(target: Target) -> Options {
    Options { target, ..Options::default() }
}

fn touch_in_a_program(pages: usize) {
    assert!(Command::new("/proc/self/exe").env(TOUCH, pages.to_string()).status().unwrap().success());
}

fn paranoid() -> i32 {
    std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap().trim().parse().unwrap()
}

fn as_ordinary_user(body: impl FnOnce()) -> Outcome {
    if paranoid() != 2 {
        return Err("kernel.perf_event_paranoid is not 2".into());
    }
    in_forked_child(|| {
        // SAFETY: plain system calls, in a child with one thread.
        assert!(unsafe { libc::geteuid() != 0 || libc::setuid(65534) == 0 });
        body();
    });
    Ok(())
}

fn counts_page_faults_exactly() -> Outcome {
    let names = ["perf::PAGE-FAULTS", "minor-faults:u", "MAJOR-FAULTS", "faults", "task-clock"];
    for multiplex in [false, true] {
        let mut set = open(&names, &Options { multiplex, ..Options::default() }).unwrap();
        touch(1);
        read::<5>(&mut set);
        set.reset().unwrap();
        touch(1234);
        let [counts @ .., nanoseconds] = read::<5>(&mut set);
        assert_eq!(counts, [1234, 1234, 0, 1234]);
        assert!(nanoseconds > 0 && set.coverage(0) == 1.0);
    }
    Ok(())
}

fn tells_the_modes_apart() -> Outcome {
    needs("page-faults:k")?;
    let kernel = Options { domain: Domain { user: false, kernel: true, hypervisor: false }, ..Options::default() };
    let mut set = open(&["page-faults", "page-faults:u", "page-faults:u=1"], &kernel).unwrap();
    touch(1000);
    let [kernel, user, both] = read(&mut set);
    assert!(kernel < 100 && user >= 1000 && both == kernel + user, "{kernel} {user} {both}");
    Ok(())
}

fn each_target_counts_its_own() -> Outcome {
    let inherit = Options { inherit: true, ..Options::default() };
    for (options, expected) in
        [(Options::default(), 1000), (target(Target::Process), 3000), (inherit, 7000), (target(Target::Children), 4000)]
    {
        let mut set = open(&["task-clock", "page-faults"], &options).unwrap();
        touch(1000);
        thread::spawn(|| touch(2000)).join().unwrap();
        touch_in_a_program(4000);
        let [_, faults] = read(&mut set);
        assert!((expected..expected + START_UP).contains(&faults), "{faults} for {options:?}");
    }
    Ok(())
}

fn reads_while_threads_come_and_go() -> Outcome {
    let mut set = open(&["page-faults", "minor-faults", "task-clock", "cpu-clock"], &target(Target::Process)).unwrap();
    thread::scope(|scope| {
        let starter = scope.spawn(|| (0..500).for_each(|_| thread::spawn(|| touch(10)).join().unwrap()));
        while !starter.is_finished() {
            read::<4>(&mut set);
        }
    });
    assert!(read::<4>(&mut set)[0] >= 5000);
    Ok(())
}

fn attaches_to_a_thread() -> Outcome {
    let ((tell, told), (go, wait)) = (channel(), channel());
    let worker = thread::spawn(move || {
        tell.send(rustix::thread::gettid().as_raw_nonzero().get().cast_unsigned()).unwrap();
        touch(wait.recv().unwrap());
    });
    let mut set = open(&["page-faults"], &target(Target::Attached(told.recv().unwrap()))).unwrap();
    touch(5000);
    go.send(1000).unwrap();
    worker.join().unwrap();
    assert!((1000..1000 + START_UP).contains(&read::<1>(&mut set)[0]));
    let error = open(&["page-faults"], &target(Target::Attached(u32::MAX))).err().unwrap();
    assert_eq!((error.kind, &*error.cause), (ErrorKind::Absent, "there is no thread 4294967295"));
    Ok(())
}

fn counts_on_one_cpu() -> Outcome {
    let allowed = rustix::thread::sched_getaffinity(None).unwrap();
    let cpus: Vec<_> = (0..rustix::thread::CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect();
    let [first, second, ..] = cpus[..] else { return Err("there is only one CPU".into()) };
    let everybody = open(&["page-faults"], &target(Target::Cpu(first as u32)));
    let mut set = open(&[first, second].map(|cpu| format!("page-faults:cpu={cpu}")), &Options::default()).unwrap();
    for (cpu, pages) in [(first, 1000), (second, 3000)] {
        let mut one = rustix::thread::CpuSet::new();
        one.set(cpu);
        rustix::thread::sched_setaffinity(None, &one).unwrap();
        touch(pages);
    }
    rustix::thread::sched_setaffinity(None, &allowed).unwrap();
    assert_eq!(read::<2>(&mut set).map(|faults| faults / 100), [10, 30], "neither is scaled up");
    match everybody {
        Ok(mut set) => assert!(read::<1>(&mut set)[0] >= 1000),
        Err(error) => assert_eq!(error.kind, ErrorKind::Forbidden),
    }
    assert!(open(&["faults:cpu=99999"], &Options::default()).err().unwrap().cause.contains("CPU 99999 does not exist"));
    Ok(())
}

fn signals_each_overflow() -> Outcome {
    let mut set = open(&["task-clock", "minor-faults", "minor-faults"], &overflowing(2, 100)).unwrap();
    touch(2550);
    assert_eq!(SIGNALS.load(Relaxed), 25);
    assert_eq!(set.reader().overflow_sources(), [(SIGNAL_SOURCE.load(Relaxed), 2)]);
    // Neither a child's switch nor its drop reaches the parent.
    let mut set = Some(set);
    in_forked_child(|| set.take().unwrap().reader().set_enabled(false).unwrap());
    touch(1000);
    assert!(SIGNALS.load(Relaxed) >= 35);
    set.as_mut().unwrap().reader().set_enabled(false).unwrap();
    let before = SIGNALS.load(Relaxed);
    touch(1000);
    assert_eq!(SIGNALS.load(Relaxed), before);
    Ok(())
}

fn assert_context_switches_are_counted() {
    let mut set = open(&["page-faults", "perf::CONTEXT-SWITCHES"], &Options::default()).unwrap();
    (0..20).for_each(|_| thread::sleep(Duration::from_millis(2)));
    // On a busy host, a short sleep may be over before the thread has left its CPU.
    assert!((10..1000).contains(&read::<2>(&mut set)[1]));
}

fn context_switches_are_never_a_false_zero() -> Outcome {
    assert_context_switches_are_counted();
    assert_eq!(open(&["cs:u"], &Options::default()).err().unwrap().kind, ErrorKind::Unsupported);
    as_ordinary_user(assert_context_switches_are_counted)
}

fn an_ordinary_user_is_told_the_setting() -> Outcome {
    as_ordinary_user(|| {
        let cases = [
            ("migrations", Target::Thread, "only in the kernel: kernel.perf_event_paranoid is 2, and must be 1"),
            ("cs", Target::Process, "sysctl kernel.perf_event_paranoid=1"),
            ("faults:k", Target::Thread, "counts the kernel too"),
            ("faults", Target::Cpu(0), "is 2, and must be 0 or less"),
        ];
        for (name, whom, words) in cases {
            let error = open(&[name], &target(whom)).err().unwrap();
            assert!(error.kind == ErrorKind::Forbidden && error.to_string().contains(words), "{error}");
        }
    })
}

fn counts_writes_with_breakpoints() -> Outcome {
    static WATCHED: [AtomicU64; 20] = [const { AtomicU64::new(0) }; 20];
    let names: Vec<_> = WATCHED.iter().map(|word| format!("mem:{word:p}/8:w")).collect();
    needs(&names[0])?;
    let mut set = open(&names[..1], &Options::default()).unwrap();
    // SAFETY: no other thread uses the word.
    (0..77).for_each(|value| unsafe { WATCHED[0].as_ptr().write_volatile(value) });
    assert_eq!(read(&mut set), [77]);
    assert_eq!(open(&names, &Options::default()).err().unwrap().kind, ErrorKind::Conflict);
    Ok(())
}

fn counts_a_pmu_from_sysfs() -> Outcome {
    needs("msr::tsc")?;
    let mut set = open(&["MSR/TSC/", "msr/event=0/", "task-clock"], &Options::default()).unwrap();
    touch(1000);
    let [named, raw, nanoseconds] = read(&mut set);
    assert!(named == raw && (nanoseconds / 2..nanoseconds * 10).contains(&named), "{named} in {nanoseconds} ns");
    Ok(())
}

fn spares_the_files_of_a_program_that_closes_everything() -> Outcome {
    in_forked_child(|| {
        setrlimit(Resource::Nofile, Rlimit { current: Some(200), maximum: Some(200) }).unwrap();
        let mut set = open(&["page-faults", "task-clock"], &Options::default()).unwrap();
        let mut file = tempfile::tempfile().unwrap();
        assert!(file.as_raw_fd() < 10, "low numbers stay free");
        file.write_all(&[7; 1000]).and_then(|()| file.rewind()).unwrap();
        // SAFETY: nothing in this child uses these numbers but the set.
        (10..200).for_each(|number| assert_eq!(unsafe { libc::dup2(file.as_raw_fd(), number) }, number));
        for _ in 0..2 {
            assert!(set.read(&mut [0; 2]).unwrap_err().cause.contains("closed the descriptors"));
        }
        drop(set);
        assert_eq!(file.stream_position().unwrap(), 0);
        // SAFETY: as above.
        (10..200).for_each(|number| assert_eq!(unsafe { libc::close(number) }, 0));
    });
    Ok(())
}

fn does_not_mistake_a_newer_event_for_its_own() -> Outcome {
    in_forked_child(|| {
        let mut old = open(&["page-faults"], &Options::default()).unwrap();
        // SAFETY: nothing in this child uses these numbers but the set.
        (3..4096).for_each(|number| _ = unsafe { libc::close(number) });
        let mut new = open(&["task-clock"], &Options::default()).unwrap();
        assert!(old.read(&mut [0]).is_err());
        drop(old);
        assert!(read::<1>(&mut new)[0] > 0);
    });
    Ok(())
}

fn says_when_descriptors_run_out() -> Outcome {
    in_forked_child(|| {
        setrlimit(Resource::Nofile, Rlimit { current: Some(20), maximum: Some(20) }).unwrap();
        let _files: Vec<_> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
        assert!(open(&["page-faults"], &Options::default()).err().unwrap().cause.contains("ulimit -n"));
    });
    Ok(())
}

fn knows_the_names_of_libpfm() -> Outcome {
    if !cfg!(all(feature = "libpfm", target_arch = "x86_64")) {
        return Err("it needs the `libpfm` feature, and uses Intel's tables".into());
    }
    in_forked_child(|| {
        // SAFETY: the child has one thread.
        unsafe { std::env::set_var("LIBPFM_FORCE_PMU", "skl") };
        let is_loaded = || std::fs::read_to_string("/proc/self/maps").unwrap().contains("libpfm");
        let catalog = Catalog::new(&Sysroot::new("/"));
        catalog.find("perf::CYCLES").unwrap();
        assert!(!is_loaded());
        let event = catalog.find("br_inst_retired:u:conditional").unwrap();
        assert_eq!(event.name, "skl::BR_INST_RETIRED:CONDITIONAL:u");
        assert_eq!(catalog.find(&event.name).unwrap(), event);
        let error = catalog.find("BR_INST_RETIRED:CONDITONAL").unwrap_err();
        assert!(error.to_string().contains("did you mean `BR_INST_RETIRED:CONDITIONAL`?"), "{error}");
    });
    in_forked_child(|| {
        // SAFETY: the child has one thread.
        unsafe { std::env::set_var("HODO_LIBPFM", "/nonexistent") };
        let error = Catalog::new(&Sysroot::new("/")).find("skl::INST_RETIRED").unwrap_err();
        assert!(error.cause.contains("HODO_LIBPFM is `/nonexistent`"), "{error}");
    });
    Ok(())
}

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

struct Watchful;

// SAFETY: the system's allocator does the work.
unsafe impl std::alloc::GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promises carry over.
        unsafe { std::alloc::System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: std::alloc::Layout) {
        // SAFETY: as above.
        unsafe { std::alloc::System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

fn reading_allocates_nothing() -> Outcome {
    for names in [["faults", "task-clock", "cs"], ["faults", "faults", "faults:cpu=0"]] {
        let mut set = open(&names, &Options::default()).unwrap();
        let before = ALLOCATIONS.load(Relaxed);
        read::<3>(&mut set);
        set.reset().unwrap();
        assert_eq!(ALLOCATIONS.load(Relaxed), before);
    }
    Ok(())
}

fn main() -> ExitCode {
    if let Ok(pages) = std::env::var(TOUCH) {
        touch(pages.parse().unwrap());
        return ExitCode::SUCCESS;
    }
    let cases: &[kernel_support::Case] = cases![
        counts_page_faults_exactly,
        tells_the_modes_apart,
        each_target_counts_its_own,
        reads_while_threads_come_and_go,
        attaches_to_a_thread,
        counts_on_one_cpu,
        signals_each_overflow,
        context_switches_are_never_a_false_zero,
        an_ordinary_user_is_told_the_setting,
        counts_writes_with_breakpoints,
        counts_a_pmu_from_sysfs,
        spares_the_files_of_a_program_that_closes_everything,
        does_not_mistake_a_newer_event_for_its_own,
        says_when_descriptors_run_out,
        knows_the_names_of_libpfm,
        reading_allocates_nothing,
    ];
    kernel_support::run(cases, "task-clock")
}
