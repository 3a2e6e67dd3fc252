use hodo_perf::flag::{EXCLUDE_GUEST, EXCLUDE_HYPERVISOR as NO_H, EXCLUDE_KERNEL as NO_K, EXCLUDE_USER as NO_U};
use hodo_perf::{Attributes, kind};
use proptest::prelude::*;

use super::simulator::Simulator;
use super::trees::Tree;
use super::*;

/// The event's whole name, and its first counter.
fn encode(tree: &Tree, name: &str) -> Result<(String, Attributes)> {
    let component = component(tree, &Simulator::new(6));
    let event = component.find(name)?.unwrap_or_else(|| panic!("no `{name}`"));
    assert_eq!(component.find(&event.name)?.as_ref(), Some(&event), "its whole name finds it again");
    Ok((event.name.clone(), component.machine.wish(&event, &Options::default())?.terms[0].1.attributes))
}

#[test]
fn names_give_the_numbers_of_the_kernel() {
    let tree = Tree::zen().file("sys/kernel/tracing/events/sched/sched_switch/id", "321");
    for (typed, whole, kind, config) in [
        ("page-faults", "perf::PAGE-FAULTS", kind::SOFTWARE, 2),
        ("PERF::perf_count_sw_task_clock", "perf::PERF_COUNT_SW_TASK_CLOCK", kind::SOFTWARE, 1),
        ("cgroup-switches", "perf::CGROUP-SWITCHES", kind::SOFTWARE, 11),
        ("ref-cycles:U", "perf::REF-CYCLES:u", kind::HARDWARE, 9),
        ("L1-dcache-load-misses", "perf::L1-DCACHE-LOAD-MISSES", kind::CACHE, 0x1_0000),
        ("branch-loads", "perf::BRANCH-LOADS", kind::CACHE, 5),
        ("PERF_COUNT_HW_CACHE_DTLB:u=1:WRITE:ACCESS", "perf::DTLB-STORES:u=1", kind::CACHE, 0x103),
        ("R01C2", "r1c2", kind::RAW, 0x1c2),
        ("MEM-STORES", "cpu::mem-stores", kind::RAW, 0x82d0),
        ("cpu/mem-stores/k", "cpu::mem-stores:k", kind::RAW, 0x82d0),
        ("cpu/umask=1,mem-stores/", "cpu/umask=1,mem-stores/", kind::RAW, 0x01d0),
        ("CPU/Event=0x28f, umask=3,inv,cmask=2/", "cpu/Event=0x28f, umask=3,inv,cmask=2/", kind::RAW, 0x2_0280_038f),
        ("sched:sched_switch", "sched:sched_switch", kind::TRACEPOINT, 321),
    ] {
        let (name, attributes) = encode(&tree, typed).unwrap();
        assert_eq!((&*name, attributes.kind, attributes.config), (whole, kind, config));
    }
    let (_, attributes) = encode(&tree, "cpu/offcore_rsp=0xffffffffffffffff,config2=7/").unwrap();
    assert_eq!((attributes.config1, attributes.config2), (u64::MAX, 7));
    let (_, attributes) = encode(&Tree::arm(), "cpu/event=0x4004/").unwrap();
    assert_eq!((attributes.kind, attributes.config), (8, 0x4004));
}

#[test]
fn a_bare_mode_replaces_the_domain_and_a_valued_one_changes_it() {
    let tree = Tree::zen().pmu("msr", 9, &[("format/event", "config:0-63"), ("events/tsc", "event=0x00")]);
    for (name, flags) in [
        ("cycles", NO_K | NO_H),
        ("cycles:k", NO_U | NO_H),
        ("cycles:uk", NO_H),
        ("cycles:u:h", NO_K),
        ("cycles:k=1", NO_H),
        ("cycles:u=0:k=1", NO_U | NO_H),
        ("cycles:u=1:k=0:period=0:mg=0:mh=1", NO_K | NO_H | EXCLUDE_GUEST),
        ("cycles:pinned=1:excl=1:period=100:freq=0x10", NO_K | NO_H),
        ("cs", 0),
        ("msr::tsc", 0),
    ] {
        assert_eq!(encode(&tree, name).unwrap().1.flags, flags, "{name}");
    }
}

#[test]
fn a_faulty_name_is_told_its_fault() {
    let tree = Tree::zen().pmu("hv", 12, &[("format/core", "config:0-7"), ("events/busy", "config1=1,core=?")]);
    assert_eq!(encode(&tree, "hv/busy,core=3/").unwrap().1.config, 3);
    for (name, words) in [
        ("cpu/event=0x1000/", "`event` has 12 bits, too few for 0x1000"),
        ("cpu/unmask=1/", "did you mean `umask`?"),
        ("cpu/mem-store/", "did you mean `mem-stores`?"),
        ("cpu/event=c0/", "`event=c0` needs a number"),
        ("cpu/event=1", "lacks its closing `/`"),
        ("cpu//", "names no event"),
        ("cpu/event=1/z", "`z` is not a modifier"),
        ("cycles:cpu=x", "`cpu=x` is not a modifier"),
        ("PAPI_TOT_INS:\x1b", "`\\u{1b}` is not a modifier"),
        ("cycles:pinned=2", "`pinned=2` is not a modifier"),
        ("cycles:precise=1", "`precise=1` is not a modifier"),
        ("cycles:u=0", "would count in no mode"),
        ("mem:here", "is not a breakpoint"),
        ("hv::busy", "write `core=N`"),
    ] {
        let error = encode(&tree, name).unwrap_err().to_string();
        assert!(error.contains(words), "{name}: {error}");
    }
}

#[test]
fn every_listed_event_is_found_again() {
    let tree = Tree::alder_lake();
    let component = component(&tree, &Simulator::new(6));
    for event in
        component.events().unwrap().iter().filter(|it| it.name.starts_with("perf::") || it.name.starts_with("cpu_"))
    {
        assert_eq!(component.find(&event.name).unwrap().as_ref(), Some(event));
    }
}

#[test]
fn a_list_is_split_outside_slashes() {
    let names = ["cycles", "cpu/event=1,umask=2/u", "mem:0x10/8", "perf_event:::cpu/a,b/", "io:::a/b", "net:::c/d"];
    assert_eq!(split_names(&format!(" {},,\r\n", names.join(" ,\t"))), names);
    assert_eq!(split_names("cpu/event=1,faults"), ["cpu/event=1", "faults"]);
}

proptest! {
    #![proptest_config(crate::set::tests::seeded(64))]

    #[test]
    fn no_text_panics(texts in prop::collection::vec("(cpu|perf|mem|r|cycles|event|u|k|0x|[0-9]|é|[:/,= ]|\\PC){0,9}", 30)) {
        let tree = Tree::alder_lake();
        let component = component(&tree, &Simulator::new(6));
        for text in &texts {
            prop_assert!(text.is_char_boundary(modifiers_start(text)));
            prop_assert!(split_names(text).iter().all(|name| !name.is_empty()));
            if let Ok(Some(event)) = component.find(text) {
                prop_assert_eq!(component.find(&event.name).unwrap().unwrap().name, event.name);
            }
        }
    }
}
