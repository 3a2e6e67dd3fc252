//! The recorder against a model. It has one state per process, so the tests take turns, each on a thread of its own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use hodo_format::Part;
use hodo_format::counter::{Count, Counter};
use hodo_format::log::{Event, Note};
use hodo_format::record::{self, Kind, property};
use hodo_record::{Attribute, CounterReader, Counters, Demand, begin_region, demand, end_region};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Runs `work` in an epoch of its own. Returns the part and that epoch.
fn measure(wanted: Demand, work: impl FnOnce() + Send) -> (Part, u32) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let epoch = demand(wanted).unwrap();
    std::thread::scope(|scope| scope.spawn(work).join().unwrap());
    demand(Demand::default());
    (hodo_record::read().unwrap().unwrap(), epoch)
}

fn statistics() -> Demand {
    Demand { statistics: true, ..Demand::default() }
}

fn names(part: &Part, node: u32) -> String {
    let mut names: Vec<_> = part.ancestry(node).map(|node| part.display(&part.nodes[node as usize].entry)).collect();
    names.reverse();
    names.join("/")
}

/// The visits that began in an epoch, by path and tags.
fn begun(part: &Part, epoch: u32) -> BTreeMap<String, u64> {
    let cells = part.statistics.iter().filter(|cell| cell.key.epoch == epoch && cell.begun > 0);
    cells.map(|cell| (format!("{}#{}", names(part, cell.key.node), names(part, cell.key.tags)), cell.begun)).collect()
}

fn visit(name: &str) {
    begin_region(name.as_bytes());
    end_region(name.as_bytes());
}

fn integer(name: &str, properties: u32) -> &'static Attribute {
    hodo_record::define(record::Attribute::new(name, Kind::Int, properties)).unwrap()
}

fn counts<const N: usize>(pairs: [(&str, u64); N]) -> BTreeMap<String, u64> {
    pairs.into_iter().map(|(key, count)| (key.into(), count)).collect()
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn cells_and_trace_agree_with_the_calls(steps in prop::collection::vec(0..8u8, 20..1500)) {
        let (mut expected_counts, mut expected_events) = (BTreeMap::new(), Vec::new());
        let (part, epoch) = measure(Demand { trace: true, ..Demand::default() }, || {
            let mut open = Vec::new();
            for step in steps {
                if step < 4 {
                    open.push("abcd"[..=step as usize].to_string());
                    begin_region(open.last().unwrap().as_bytes());
                    *expected_counts.entry(open.join("/") + "#").or_default() += 1;
                    expected_events.push(Some(open.join("/")));
                } else if let Some(name) = open.pop() {
                    end_region(name.as_bytes());
                    expected_events.push(None);
                }
            }
        });
        prop_assert_eq!(begun(&part, epoch), expected_counts);

        let worker = part.threads.len() as u32 - 1;
        let (mut events, mut starts, mut total) = (Vec::new(), Vec::new(), 0);
        part.read_log(|thread, time, event| {
            match event {
                Event::Enter(node) if thread == worker => {
                    events.push(Some(names(&part, node)));
                    starts.push(time);
                }
                Event::Leave if thread == worker => {
                    events.push(None);
                    total += time - starts.pop().unwrap();
                }
                _ => {}
            }
            Ok::<_, hodo_format::Error>(())
        })?;
        prop_assert_eq!(events, expected_events);
        let cells = || part.statistics.iter().filter(|cell| cell.key.thread == worker);
        prop_assert_eq!(cells().filter_map(|cell| cell.visits).map(|visits| visits.sum).sum::<u64>(), total);
        let history = &part.threads[worker as usize];
        prop_assert_eq!(cells().map(|cell| cell.exclusive).sum::<u64>(), history.position.time - history.thread.start);
    }
}

#[test]
fn only_chosen_attributes_keep_statistics_apart() {
    let (step, other) = (integer("step", property::AS_VALUE), integer("other", property::AS_VALUE));
    let shared = integer("shared", property::SCOPE_PROCESS);
    let wanted = Demand { tags: Some(Arc::new(|attribute| attribute.name != "other")), ..Demand::default() };
    let (part, epoch) = measure(wanted, || {
        for value in [7i64, 8, 7] {
            hodo_record::set(step, &value.to_le_bytes());
            hodo_record::set(other, &value.to_le_bytes());
            visit("work");
        }
        hodo_record::end(step, None::<&[u8]>);
        std::thread::spawn(|| hodo_record::begin(shared, &5i64.to_le_bytes()[..])).join().unwrap();
        visit("work");
        hodo_record::end(shared, None::<&[u8]>);
    });
    assert_eq!(begun(&part, epoch), counts([("work#7", 2), ("work#8", 1), ("work#5", 1)]));
}

#[test]
fn a_sleeping_thread_splits_its_visit_between_epochs() {
    let mut later = 0;
    let (part, first) = measure(statistics(), || {
        let ((entered, has_entered), (wake, woken)) = (mpsc::channel(), mpsc::channel());
        let sleeper = std::thread::spawn(move || {
            begin_region(&b"sleep"[..]);
            entered.send(()).unwrap();
            woken.recv().unwrap();
            end_region(&b"sleep"[..]);
        });
        has_entered.recv().unwrap();
        later = demand(statistics()).unwrap();
        demand(Demand::default());
        demand(Demand { trace: true, ..Demand::default() });
        wake.send(()).unwrap();
        sleeper.join().unwrap();
    });
    let cells: Vec<_> = part.statistics.iter().filter(|cell| names(&part, cell.key.node) == "sleep").collect();
    let summary: Vec<_> =
        cells.iter().map(|cell| (cell.key.epoch - first, cell.begun, cell.ended, cell.visits)).collect();
    assert_eq!(summary, [(0, 1, 0, None), (1, 0, 0, None), (3, 0, 1, None)]);
    assert_eq!(cells[1].exclusive, part.epochs[later as usize + 1].start - part.epochs[later as usize].start);

    let mut events = Vec::new();
    part.read_log(|thread, _, event| {
        events.extend((thread == cells[0].key.thread).then(|| format!("{event:?}")));
        Ok::<_, hodo_format::Error>(())
    })
    .unwrap();
    let expected = [Event::Note(Note::Resume(cells[0].key.node)), Event::Note(Note::Context(Vec::new())), Event::Leave];
    assert_eq!(events, expected.map(|event| format!("{event:?}")));
}

thread_local!(static WIDGETS: std::cell::Cell<u64> = const { std::cell::Cell::new(1000) });

struct Widgets([Counter; 2]);

impl Counters for Widgets {
    fn describe(&self) -> &[Counter] {
        &self.0
    }

    fn open(&self) -> Result<CounterReader, String> {
        Ok(Box::new(|counts| {
            counts.fill(Count { count: WIDGETS.get(), enabled_ns: 4 * WIDGETS.get(), running_ns: WIDGETS.get() });
            Ok(())
        }))
    }
}

#[test]
fn counters_are_attributed_like_time() {
    let widgets = Widgets([Counter::plain("made"), Counter { is_level: true, ..Counter::plain("in stock") }]);
    let (part, epoch) = measure(Demand { counters: vec![Arc::new(widgets)], ..Demand::default() }, || {
        begin_region(&b"outer"[..]);
        for amount in [3, 40] {
            WIDGETS.set(WIDGETS.get() + 1);
            begin_region(&b"inner"[..]);
            WIDGETS.set(WIDGETS.get() + amount);
            end_region(&b"inner"[..]);
        }
        end_region(&b"outer"[..]);
    });
    let cells = part.statistics.iter().filter(|cell| cell.key.epoch == epoch && cell.begun > 0);
    let counts = |cell: &hodo_format::Statistics| {
        let [(made, count), (_, stock)] = [0, 1].map(|counter| cell.counts[counter]);
        let made = made.unwrap();
        (made.min, made.max, count.count, count.estimate(), stock.count)
    };
    assert_eq!(cells.map(counts).collect::<Vec<_>>(), [(0, 1, 2, Some(8), 1045), (3, 40, 43, Some(172), 1045)]);
}
