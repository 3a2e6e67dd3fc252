//! GPU work in anonymous memory. The recorder has one state per process, so the tests take turns.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hodo_format::gpu::Totals;
use hodo_format::{Error, Part};
use hodo_record::clock::monotonic_ns;
use hodo_record::gpu::{self, Batch, Device, Kind, Launch, Occasion, Operation, Vendor};
use hodo_record::{Demand, begin_region, demand, end_region};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Also gives an operation on a device that no other turn has.
fn turn() -> (MutexGuard<'static, ()>, Operation<'static>) {
    static TURN: Mutex<()> = Mutex::new(());
    static DEVICES: AtomicU32 = AtomicU32::new(0);
    let device = Device { vendor: Vendor::Amd, index: DEVICES.fetch_add(1, Relaxed) };
    let operation =
        Operation { device, stream: 0, kind: Kind::Kernel, name: b"k", start_ns: 1, end_ns: 2, bytes: 0, launch: None };
    (TURN.lock().unwrap_or_else(PoisonError::into_inner), operation)
}

fn launch_in(region: &str) -> Option<Launch> {
    begin_region(region.as_bytes());
    let launch = gpu::launch();
    end_region(region.as_bytes());
    launch
}

fn read() -> Part {
    hodo_record::read().unwrap().unwrap()
}

/// By epoch, region and name.
fn totals(part: &Part, device: Device) -> BTreeMap<(u32, Option<String>, Vec<u8>), Totals> {
    let mut sums = BTreeMap::<_, Totals>::new();
    for (key, totals) in part.gpu.cells.iter().filter(|(key, _)| part.gpu.streams[key.stream as usize].device == device)
    {
        let region = key.site.map(|site| part.display(&part.nodes[site.node as usize].entry));
        sums.entry((key.epoch, region, part.gpu.names[key.name as usize].clone())).or_default().add(totals);
    }
    sums
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 16, ..Config::default() })]

    #[test]
    fn operations_in_any_order_and_after_their_epoch_are_exact(
        plan in prop::collection::vec((0..3usize, 0..3usize, 0..4u64, 1..2000u64, 0..40u64, 0..3u64), 1..300)
    ) {
        let (_turn, plain) = turn();
        let epoch = demand(Demand { trace: true, ..Demand::default() }).unwrap();
        let launches = NAMES.map(launch_in);
        demand(Demand::default());
        let (mut expected, mut covered, mut operations) = (BTreeMap::<_, Totals>::new(), [false; 2040], Vec::new());
        for (region, name, stream, start_ns, length, bytes) in plan {
            let (name, end_ns, launch) = (NAMES[name].as_bytes(), start_ns + length, launches[region]);
            operations.push(Operation { name, stream, start_ns, end_ns, bytes, launch, ..plain });
            covered[start_ns as usize..end_ns as usize].fill(true);
            let sized = u64::from(bytes > 0);
            expected.entry((epoch, Some(NAMES[region].into()), name.into())).or_default().add(&Totals {
                count: 1, total_ns: length, shortest_ns: length, longest_ns: length,
                bytes, smallest_bytes: bytes, largest_bytes: bytes, sized, sized_ns: sized * length,
            });
        }
        std::thread::scope(|scope| {
            for buffer in operations.chunks(100) {
                scope.spawn(move || buffer.iter().for_each(|operation| Batch::open().add(operation)));
            }
        });

        let (part, mut logged) = (read(), Vec::new());
        prop_assert_eq!(totals(&part, plain.device), expected);
        let busy = part.gpu.devices[&plain.device];
        prop_assert_eq!((busy.sure_ns, busy.doubt_ns), (covered.iter().filter(|&&it| it).count() as u64, 0));
        part.read_gpu_log(|key, it| {
            logged.extend((key.epoch == epoch).then_some((it.start_ns, it.end_ns, it.bytes, it.launched.is_some())));
            Ok::<_, Error>(())
        })?;
        let mut written: Vec<_> = operations.iter().map(|it| (it.start_ns, it.end_ns, it.bytes, true)).collect();
        [&mut logged, &mut written].into_iter().for_each(|list| list.sort_unstable());
        prop_assert_eq!(logged, written);
    }
}

#[test]
fn work_without_a_launch_counts_only_if_it_began_while_something_was_measured() {
    let (_turn, plain) = turn();
    let instant = || {
        let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
        pause();
        let now = monotonic_ns();
        pause();
        Operation { start_ns: now, end_ns: now + 5, ..plain }
    };
    demand(Demand::default());
    let (launch, before) = (launch_in("unmeasured"), instant());
    let (epoch, during) = (demand(Demand { statistics: true, ..Demand::default() }).unwrap(), instant());
    demand(Demand::default());
    [instant(), during, before].iter().for_each(|operation| Batch::open().add(operation));
    let counts: Vec<_> = totals(&read(), plain.device).into_iter().map(|(key, totals)| (key, totals.count)).collect();
    assert_eq!((launch, counts), (None, vec![((epoch, None, b"k".into()), 1)]));
}

#[test]
fn a_forked_child_inherits_no_lock_no_launch_and_no_drain() {
    static DRAINS: AtomicU32 = AtomicU32::new(0);
    let (_turn, plain) = turn();
    demand(Demand { statistics: true, ..Demand::default() });
    gpu::on_drain(|_| _ = DRAINS.fetch_add(1, Relaxed));
    let (inherited, batch) = (launch_in("parent"), Batch::open());
    let fork = || {
        // SAFETY: the child uses only the recorder and the allocator, which both survive a fork.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let regions = std::panic::catch_unwind(|| {
                let now = monotonic_ns() + 1_000_000_000;
                for launch in [inherited, launch_in("child")] {
                    Batch::open().add(&Operation { launch, start_ns: now, end_ns: now + 1, ..plain });
                }
                gpu::drain(Occasion::Exit);
                totals(&read(), plain.device).into_keys().map(|(_, region, _)| region).collect::<Vec<_>>()
            });
            let is_right = regions.is_ok_and(|it| it == [None, Some("child".into())]) && DRAINS.load(Relaxed) == 0;
            // SAFETY: it only ends the process.
            unsafe { libc::_exit(i32::from(!is_right)) };
        }
        let mut status = -1;
        // SAFETY: the pointer is writable.
        unsafe { libc::waitpid(child, &mut status, 0) };
        status
    };
    assert_eq!(std::thread::scope(|scope| scope.spawn(fork).join().unwrap()), 0);
    drop(batch);
    [Occasion::Flush, Occasion::Exit, Occasion::Flush].into_iter().for_each(gpu::drain);
    assert_eq!(DRAINS.load(Relaxed), 2);
}
