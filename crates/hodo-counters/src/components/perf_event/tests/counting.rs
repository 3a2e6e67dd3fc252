use hodo_perf::kind;
use proptest::prelude::*;

use super::simulator::{Simulator, rate};
use super::trees::{BIG, SMALL, Tree};
use super::*;
use crate::{ErrorKind, Overflow, Set, Target, Term};

const PLAIN: Options = Options {
    target: Target::Thread,
    inherit: false,
    domain: crate::Domain { user: true, kernel: false, hypervisor: false },
    multiplex: false,
    overflows: Vec::new(),
};

fn multiplexed() -> Options {
    Options { multiplex: true, ..PLAIN }
}

struct Bench {
    component: PerfEvent<Simulator>,
    kernel: Simulator,
    _tree: Tree,
}

impl Bench {
    /// One counter fewer is free.
    fn new(tree: Tree, counters: usize) -> Self {
        let kernel = Simulator::new(counters);
        Self { component: component(&tree, &kernel), kernel, _tree: tree }
    }

    /// `r1+r2+~r3` stands for a preset that subtracts its last term.
    fn find(&self, name: &str) -> Event {
        let term = |text: &str| Term {
            weight: if text.starts_with('~') { -1 } else { 1 },
            name: String::new(),
            encoding: text.trim_start_matches('~').into(),
        };
        match name.contains('+') {
            true => {
                Event { definition: name.split('+').map(term).collect(), ..Event::new(NAME, name, "", Scope::Thread) }
            }
            false => self.component.find(name).unwrap().unwrap(),
        }
    }

    fn open(&self, names: &[impl AsRef<str>], options: &Options) -> Result<Set> {
        let events: Vec<_> = names.iter().map(|name| self.find(name.as_ref())).collect();
        Set::of(self.component.open(&events, options)?, &events)
    }

    fn configs(&self) -> Vec<Vec<u64>> {
        self.kernel.groups().iter().map(|group| group.iter().map(|member| member.config).collect()).collect()
    }
}

fn read<const N: usize>(set: &mut Set) -> [u64; N] {
    let mut values = [0; N];
    set.read(&mut values).map(|()| values).unwrap()
}

#[test]
fn one_group_and_one_read_serve_all_and_shared_terms_take_one_counter() {
    let bench = Bench::new(Tree::zen(), 4);
    let mut set = bench.open(&["faults", "r30+~r10", "r10+r20", "r20"], &PLAIN).unwrap();
    assert_eq!(bench.configs(), [[0x30, 0x10, 0x20, 2]]);
    bench.kernel.run(BIG, 10);
    let before = bench.kernel.world().reads;
    assert_eq!(read(&mut set), [10 * rate(2), 10 * 0x20, 10 * (rate(0x10) + rate(0x20)), 10 * rate(0x20)]);
    assert_eq!(bench.kernel.world().reads, before + 1);
}

#[test]
fn a_group_that_the_watchdog_would_starve_is_a_conflict() {
    let bench = Bench::new(Tree::zen(), 3);
    let error = bench.open(&["r1", "faults", "r2", "r3", "r4"], &PLAIN).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Conflict);
    assert_eq!(error.cause, "`r3` does not fit on the hardware counters beside `r1`, `r2`");
    let error = bench.open(&["r1+r2+r3"], &multiplexed()).err().unwrap();
    assert!(error.kind == ErrorKind::Conflict && error.to_string().contains("nmi_watchdog"), "{error}");
    assert!(bench.configs().is_empty(), "nothing stays open");
}

#[test]
fn an_event_that_the_cpu_lacks_is_named_and_is_no_conflict() {
    let bench = Bench::new(Tree::zen(), 6);
    bench.kernel.world().lacks.push(0x77);
    let error = bench.open(&["cycles", "r77"], &multiplexed()).err().unwrap();
    assert_eq!((error.kind, &*error.cause), (ErrorKind::Absent, "this CPU does not offer `r77`"));
}

#[test]
fn cycles_and_instructions_take_their_turns_together_and_software_takes_none() {
    let bench = Bench::new(Tree::zen(), 3);
    let mut set =
        bench.open(&["r21", "cycles", "task-clock", "r22+r23", "r24", "instructions"], &multiplexed()).unwrap();
    assert_eq!(bench.configs(), [vec![0, 1], vec![0x22, 0x23], vec![0x21, 0x24], vec![1]]);
    bench.kernel.run(BIG, 30);
    let rates = [rate(0x21), rate(0), rate(1), rate(0x22) + rate(0x23), rate(0x24), rate(1)];
    assert_eq!(read(&mut set), rates.map(|rate| 30 * rate));
    assert_eq!([set.coverage(0), set.coverage(2)], [1.0 / 3.0, 1.0]);
}

#[test]
fn core_types_are_added_and_one_alone_is_not_scaled_up() {
    let bench = Bench::new(Tree::alder_lake(), 6);
    let mut set = bench.open(&["cycles", "cpu_atom::cycles", "cpu_core/event=0x21/", "faults"], &PLAIN).unwrap();
    bench.kernel.run(BIG, 30);
    assert_eq!((read::<4>(&mut set)[1], set.coverage(1)), (0, 1.0), "a true zero");
    bench.kernel.run(SMALL, 10);
    assert_eq!(read(&mut set), [40 * rate(0), 10 * rate(0), 30 * rate(0x21), 40 * rate(2)]);
    assert!((0..4).all(|event| set.coverage(event) == 1.0));
}

#[test]
fn one_core_type_is_scaled_only_by_the_turns_that_it_missed() {
    let bench = Bench::new(Tree::alder_lake(), 4);
    let names = ["r21", "cpu_atom/event=0x22/", "cpu_atom/event=0x23/", "cpu_atom/event=0x24/"];
    let mut set = bench.open(&names, &multiplexed()).unwrap();
    bench.kernel.run(BIG, 60);
    bench.kernel.run(SMALL, 20);
    assert_eq!(read(&mut set), [80 * rate(0x21), 20 * rate(0x22), 20 * rate(0x23), 20 * rate(0x24)]);
    assert_eq!([set.coverage(0), set.coverage(3)], [70.0 / 80.0, 0.5]);
}

#[test]
fn leaves_room_for_the_watchdog_on_the_cores_that_it_cannot_try() {
    let bench = Bench::new(Tree::alder_lake(), 3);
    let names = ["cpu_atom/event=1/", "cpu_atom/event=2/", "cpu_atom/event=3/"];
    assert_eq!(bench.open(&names, &PLAIN).err().unwrap().kind, ErrorKind::Conflict);
}

#[test]
fn a_cpu_gets_only_the_events_of_its_own_type() {
    let (bench, options) = (Bench::new(Tree::alder_lake(), 6), Options { target: Target::Cpu(5), ..PLAIN });
    let _set = bench.open(&["instructions"], &options).unwrap();
    assert_eq!(bench.configs(), [[u64::from(SMALL) << 32 | 1]]);
    assert_eq!(bench.open(&["cpu_core::cycles"], &options).err().unwrap().kind, ErrorKind::Unsupported);
}

#[test]
fn slots_lead_the_topdown_metrics_which_only_the_kernel_reads() {
    let bench = Bench::new(Tree::sapphire_rapids(), 8);
    let mut set = bench.open(&["cycles", "topdown-retiring"], &PLAIN).unwrap();
    assert_eq!(bench.configs(), [[0x400, 0x8000, 0]]);
    assert!(!bench.kernel.world().groups.last().unwrap().reads_in_user_space);
    bench.kernel.run(BIG, 1);
    assert_eq!(read(&mut set), [rate(0), rate(0x8000)]);
}

#[test]
fn asks_arm_for_user_access_only_for_the_own_thread() {
    let bench = Bench::new(Tree::arm(), 7);
    for (options, config1) in
        [(PLAIN, 2), (Options { inherit: true, ..PLAIN }, 0), (Options { target: Target::Cpu(0), ..PLAIN }, 0)]
    {
        let _set = bench.open(&["INST_RETIRED"], &options).unwrap();
        assert_eq!(bench.kernel.groups()[0][0].config1, config1);
        assert_eq!(bench.kernel.world().groups.last().unwrap().reads_in_user_space, config1 != 0);
    }
}

#[test]
fn only_a_single_counter_overflows() {
    let bench = Bench::new(Tree::alder_lake(), 6);
    let options = |period| Options { overflows: vec![Overflow { event: 1, period, signal: 36 }], ..PLAIN };
    let mut set = bench.open(&["cycles", "cycles"], &options(5)).unwrap();
    assert_eq!(set.reader().overflow_sources().iter().map(|&(_, event)| event).collect::<Vec<_>>(), [1, 1]);
    assert!(bench.kernel.groups().iter().all(|group| (group[0].sample_period, group[1].sample_period) == (0, 5)));
    for (name, period) in [("r1+r2", 5), ("cycles", 0)] {
        assert_eq!(bench.open(&["faults", name], &options(period)).err().unwrap().kind, ErrorKind::Unsupported);
    }
}

#[test]
fn presets_count_on_every_type_of_core() {
    let bench = Bench::new(Tree::alder_lake(), 6);
    let event = bench.find("papi_tot_ins:u");
    assert_eq!((&*event.name, event.definition.len()), ("PAPI_TOT_INS:u", 2));
    let mut set = bench.open(&[event.name], &PLAIN).unwrap();
    bench.kernel.run(BIG, 3);
    bench.kernel.run(SMALL, 4);
    assert_eq!((read(&mut set), set.coverage(0)), ([7 * rate(0xc0)], 1.0));
}

#[test]
fn a_preset_falls_back_to_the_generic_event_or_is_absent() {
    let bench = Bench::new(Tree::sapphire_rapids(), 8);
    let best = bench.open(&["PAPI_BR_MSP"], &PLAIN).map(|_set| bench.kernel.groups()[0][0]).unwrap();
    assert_eq!(best.kind, kind::RAW);
    bench.kernel.world().lacks.push(best.config);
    assert_eq!(bench.find("PAPI_BR_MSP").definition[0].encoding, "perf::BRANCH-MISSES");
    let error = bench.component.find("PAPI_CSR_FAL").unwrap_err();
    assert_eq!((error.kind, &*error.cause), (ErrorKind::Absent, "`PAPI_CSR_FAL` has no definition for this CPU"));
    let virtual_machine = Bench::new(Tree::empty().file("proc/cpuinfo", "flags\t: fpu hypervisor"), 1);
    assert!(virtual_machine.component.find("PAPI_CSR_FAL").unwrap_err().cause.contains("virtual machine"));
}

proptest! {
    #![proptest_config(crate::set::tests::seeded(48))]

    #[test]
    fn every_packing_runs_and_estimates_steady_rates(
        free in 3..7usize,
        presets in prop::collection::vec(prop::collection::vec(0x20..0x34u64, 1..4), 1..14),
    ) {
        let bench = Bench::new(Tree::zen(), free + 1);
        let name = |terms: &Vec<u64>| terms.iter().map(|config| format!("r{config:x}")).collect::<Vec<_>>().join("+");
        let mut set = bench.open(&presets.iter().map(name).collect::<Vec<_>>(), &multiplexed()).unwrap();
        let groups = bench.configs();
        bench.kernel.run(BIG, 100);
        let mut values = vec![0; presets.len()];
        set.read(&mut values).unwrap();
        for (terms, value) in presets.iter().zip(values) {
            prop_assert!(groups.iter().any(|group| terms.iter().all(|term| group.contains(term))));
            prop_assert!(value.abs_diff(100 * terms.iter().map(|&term| rate(term)).sum::<u64>()) <= 1);
        }
        prop_assert!(groups.iter().filter(|group| group.len() * 2 <= free).count() <= 1, "two groups could be one");
    }
}
