use super::super::perf_event::PerfEvent;
use super::super::perf_event::tests::trees::Tree;
use super::*;

/// Two sockets, each with two memory controllers.
fn server() -> Tree {
    let controller = [
        ("cpumask", "0,28"),
        ("format/event", "config:0-7"),
        ("format/umask", "config:8-15"),
        ("events/cas_count_read", "event=0x04,umask=0x03"),
        ("events/cas_count_read.scale", "6.103515625e-5"),
        ("events/cas_count_read.unit", "MiB"),
    ];
    let power = [
        ("cpumask", "0,28"),
        ("format/event", "config:0-7"),
        ("events/energy-pkg", "event=0x02"),
        ("events/energy-pkg.scale", "2.3283064365386962890625e-10"),
        ("events/energy-pkg.unit", "Joules"),
    ];
    let tree = Tree::sapphire_rapids().pmu("uncore_imc_0", 20, &controller).pmu("uncore_imc_1", 21, &controller);
    tree.pmu("uncore_imc_free_running_0", 22, &[("cpumask", "0,28")]).pmu("power", 30, &power)
}

/// The type, CPU and config of each counter.
fn counters(uncore: &Uncore, name: &str) -> Vec<(u32, u32, u64)> {
    let wish = uncore.wish(&uncore.find(name).unwrap().unwrap()).unwrap();
    wish.terms.iter().map(|(_, it)| (it.attributes.kind, it.lane.cpu.unwrap(), it.attributes.config)).collect()
}

#[test]
fn adds_all_boxes_and_sockets_unless_the_name_picks_one() {
    let tree = server();
    let uncore = Uncore::new(&tree.root());
    let all = [(20, 0, 0x304), (20, 28, 0x304), (21, 0, 0x304), (21, 28, 0x304)];
    assert_eq!(counters(&uncore, "IMC::CAS_COUNT_READ"), all);
    assert_eq!(counters(&uncore, "uncore_imc/event=4,umask=3/"), all);
    assert_eq!(counters(&uncore, "uncore_imc_1/cas_count_read/"), all[2..]);
    assert_eq!(counters(&uncore, "uncore_imc::cas_count_read:cpu=28"), [all[1], all[3]]);
    assert_eq!(counters(&uncore, "rapl::RAPL_ENERGY_PKG:cpu=0"), [(30, 0, 2)]);
    assert_eq!(PerfEvent::new(&tree.root()).find("uncore_imc_0/cas_count_read/"), Ok(None));
}

#[test]
fn lists_each_family_once_with_units() {
    let tree = server();
    let uncore = Uncore::new(&tree.root());
    let events = uncore.events().unwrap();
    let listed: Vec<_> = events[..3].iter().map(|event| (&*event.name, &*event.unit, 1.0 / event.scale)).collect();
    let joule = 2f64.powi(32);
    let expected = [
        ("power::energy-pkg", "Joules", joule),
        ("uncore_imc::cas_count_read", "MiB", 16384.0),
        ("rapl::RAPL_ENERGY_PKG", "Joules", joule),
    ];
    assert_eq!(listed, expected);
    assert!(events[..3].iter().all(|it| it.scope == Scope::Machine && uncore.find(&it.name) == Ok(Some(it.clone()))));
}

#[test]
fn says_what_is_missing_or_impossible() {
    let (server, bare) = (server(), Tree::zen());
    assert_eq!(Uncore::new(&bare.root()).check(), Err(no_pmu()));
    let uncore = Uncore::new(&server.root());
    assert_eq!(uncore.find("rapl::RAPL_ENERGY_DRAM").unwrap_err().kind, ErrorKind::Absent);
    let event = uncore.find("power::energy-pkg:u").unwrap().unwrap();
    assert_eq!(uncore.wish(&event).unwrap_err().kind, ErrorKind::Unsupported);
}

/// The kernel's software PMU stands in for two boxes; `config=0` is each CPU's clock.
#[test]
fn counts_through_the_real_kernel_or_is_forbidden() {
    let files = [("cpumask", "0"), ("events/clock", "config=0")];
    let tree = Tree::empty().pmu("box_0", 1, &files).pmu("box_1", 1, &files);
    let uncore = Uncore::new(&tree.root());
    let events = ["box::clock", "box_0::clock"].map(|name| uncore.find(name).unwrap().unwrap());
    match uncore.open(&events, &Options::default()) {
        Ok(mut reader) => {
            let mut readings = [crate::Reading::default(); 2];
            reader.read(&mut readings).unwrap();
            assert!(readings[1].count > 0 && readings[0].count == 2 * readings[1].count);
            assert_eq!(uncore.check(), Ok(()));
        }
        Err(error) => assert_eq!((error.kind, uncore.check().unwrap_err().kind), (ErrorKind::Forbidden, error.kind)),
    }
}
