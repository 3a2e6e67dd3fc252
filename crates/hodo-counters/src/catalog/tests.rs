//! Tests of the catalog, and of reading its components as one.

use std::os::fd::RawFd;

use proptest::prelude::*;

use super::*;
use crate::components::perf_event::PerfEvent;
use crate::components::perf_event::tests::trees::Tree;
use crate::{Overflow, Reading, Scope};

/// Its events `n0` to `n9` read as the number plus its base. Without a base it is broken.
struct Numbers(&'static str, Option<u64>);

struct Fixed(Vec<u64>, Vec<Overflow>);

impl Component for Numbers {
    fn name(&self) -> &'static str {
        self.0
    }

    fn description(&self) -> &'static str {
        ""
    }

    fn events(&self) -> Result<Vec<Event>> {
        self.1.ok_or(Error::new(ErrorKind::Absent, "it is broken"))?;
        Ok((0..10).map(|number| Event::new(self.0, format!("{}:::n{number}", self.0), "", Scope::Machine)).collect())
    }

    fn open(&self, events: &[Event], options: &Options) -> Result<Box<dyn Reader>> {
        let count = |event: &Event| self.1.unwrap() + event.short_name()[1..].parse::<u64>().unwrap();
        Ok(Box::new(Fixed(events.iter().map(count).collect(), options.overflows.clone())))
    }
}

impl Reader for Fixed {
    fn read(&mut self, readings: &mut [Reading]) -> Result<()> {
        readings.iter_mut().zip(&self.0).for_each(|(reading, &count)| reading.count = count);
        Ok(())
    }

    fn overflow_sources(&self) -> Vec<(RawFd, usize)> {
        self.1.iter().map(|overflow| (self.0[overflow.event] as RawFd, overflow.event)).collect()
    }
}

fn catalog(tree: &Tree) -> Catalog {
    let numbers = [Numbers("broken", None), Numbers("c0", Some(0)), Numbers("c1", Some(10)), Numbers("c2", Some(20))];
    let mut components: Vec<Box<dyn Component>> = vec![Box::new(PerfEvent::new(&tree.root()))];
    components.extend(numbers.map(|numbers| Box::new(numbers) as _));
    Catalog { components }
}

#[test]
fn the_first_component_that_knows_a_name_has_it() {
    let tree = Tree::zen();
    let mut catalog = catalog(&tree);
    for (typed, whole) in [(" N3\r\n", "c0:::n3"), ("C2:::n3", "c2:::n3"), ("perf_event:::cs", "perf::CS")] {
        assert_eq!(catalog.find(typed).unwrap().name, whole);
    }
    assert_eq!(catalog.find("broken:::n3").unwrap_err().cause, "it is broken");
    assert_eq!(catalog.find("PAPI_CSR_FAL").unwrap_err().kind, ErrorKind::Absent);
    catalog.disable("perf_event", "it is off");
    assert_eq!(catalog.find("PAPI_TOT_INS").unwrap_err().cause, "it is off");
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let tree = Tree::zen();
    let catalog = catalog(&tree);
    for (typed, nearest) in [
        ("PAPI_TOT_INST", "PAPI_TOT_INS"),
        ("papi_tot_cyk:u=1:k=1", "PAPI_TOT_CYC:u=1:k=1"),
        ("pagefaults:u", "PAGE-FAULTS:u"),
        ("perf::TASK_CLOCK", "perf::TASK-CLOCK"),
        ("PERF_COUNT_SW_PAGE_FAULT", "PERF_COUNT_SW_PAGE_FAULTS"),
        ("cpu::mem-store", "cpu::mem-stores"),
        ("perf_event:::cylces", "perf_event:::CYCLES"),
        ("c1:::m4", "c1:::n4"),
        ("perf_evnet:::cycles", "perf_event"),
    ] {
        let error = catalog.find(typed).unwrap_err();
        assert_eq!((error.kind, error.cure), (ErrorKind::Unknown, Some(format!("did you mean `{nearest}`?"))));
    }
    for typed in ["", "\x1b[2J\0", &"x".repeat(1 << 20)] {
        let error = catalog.find(typed).unwrap_err();
        assert!(error.kind == ErrorKind::Unknown && error.cause.len() < 99 && !error.cause.contains('\x1b'));
    }
}

proptest! {
    #![proptest_config(crate::set::tests::seeded(64))]

    #[test]
    fn mixed_events_keep_their_order_and_their_overflows(numbers in prop::collection::vec(0..30u64, 0..12), event in 0..12usize) {
        let catalog = catalog(&Tree::empty());
        let find = |number: &u64| catalog.find(&format!("c{}:::n{}", number / 10, number % 10)).unwrap();
        let events: Vec<_> = numbers.iter().map(find).collect();
        let options = Options { overflows: vec![Overflow { event, period: 1, signal: 36 }], ..Options::default() };
        let opened = catalog.open(&events, &options);
        prop_assert_eq!(opened.is_ok(), event < events.len());
        if let Ok(mut reader) = opened {
            let mut readings = vec![Reading::default(); events.len()];
            reader.read(&mut readings).unwrap();
            prop_assert_eq!(reader.overflow_sources(), [(numbers[event] as RawFd, event)]);
            prop_assert_eq!(readings.iter().map(|reading| reading.count).collect::<Vec<_>>(), numbers);
        }
    }
}
