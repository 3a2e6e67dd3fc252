//! The kernels do exactly what they declare.

use std::collections::HashSet;

use super::stepper::{count, iteration, per_unit, trace};
use crate::Result;
use crate::caches::Caches;
use crate::kernels::{
    Algorithm, Chain, Code, Dense, Float, Layout, Operation, Width, Work, branches, distinct_loops, families,
};
use crate::meter::{Counter, Meter};
use crate::suites::{Settings, Subject, Suite};

#[test]
fn every_loop_does_the_work_that_it_declares() {
    let mut kernels = distinct_loops();
    for family in families() {
        kernels.extend(family.mixed().into_iter().chain(family.fused()));
        kernels.extend(Operation::ALL[..4].iter().map(|&operation| family.serial(operation)));
    }
    assert_eq!(kernels.len(), 11 + 8 + 12 * 16);
    for kernel in kernels {
        assert_eq!(iteration(&kernel), Work { mispredicted: 0.0, ..kernel.work }, "{}", kernel.name);
    }
}

#[test]
fn a_random_branch_follows_no_short_pattern_and_changes_with_each_run() {
    let kernel = &branches()[6];
    let outcomes = || {
        let mut operands = kernel.operands();
        let addresses = trace(&mut || kernel.run(512, &mut operands));
        // An iteration is one instruction shorter if its branch is taken.
        let starts: Vec<_> = (0..addresses.len()).filter(|&step| addresses[step] == addresses[200]).collect();
        starts.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>()
    };
    let runs = [outcomes(), outcomes(), outcomes(), outcomes()];
    assert!(runs.iter().any(|run| *run != runs[0]));
    assert!(runs.iter().any(|run| run.windows(12).collect::<HashSet<_>>().len() > 100));
}

#[test]
fn linear_algebra_does_the_operations_of_its_formulas() {
    for dense in Dense::all() {
        for algorithm in Algorithm::ALL.into_iter().filter(|&algorithm| dense.can_run(algorithm)) {
            for order in [0, 1, 2, 3, 7] {
                let mut matrices = dense.matrices();
                let counted = count(&mut || dense.run(algorithm, order, &mut matrices)).floats;
                let kinds = Operation::ALL.map(|operation| Float {
                    operation,
                    precision: dense.precision,
                    width: Width::Scalar,
                });
                let expected = kinds.into_iter().zip(algorithm.operations(order).map(|number| number as f64));
                assert_eq!(
                    counted,
                    expected.filter(|(_, number)| *number > 0.0).collect::<Vec<_>>(),
                    "{algorithm:?} {order}"
                );
            }
        }
    }
}

#[test]
fn a_chain_loads_each_link_once_and_stores_it_if_asked() {
    let mut chain = Chain::new(1 << 16).unwrap();
    chain.lay(Layout { size: 1 << 16, stride: 64, block: Some(4096) });
    let links = Chain::UNROLLED as f64;
    assert_eq!(per_unit([1, 3], |size| chain.follow(size, false)), Work { loads: links, ..Work::looping(links) });
    assert_eq!(
        per_unit([1, 3], |size| chain.follow(size, true)),
        Work { loads: links, stores: links, ..Work::looping(3.0 * links) }
    );
}

#[test]
fn a_block_of_code_fills_one_line_and_is_run_or_skipped() {
    let code = Code::new(100).unwrap();
    let block = |skips| per_unit([4, 20], |blocks| code.run(blocks as usize, skips, 1));
    assert_eq!(block(false), Work { instructions: 17.0, conditional: 1.0, ..Work::default() });
    assert_eq!(block(true), Work { instructions: 2.0, conditional: 1.0, taken: 1.0, ..Work::default() });
    let lines = |blocks| {
        trace(&mut || code.run(blocks, false, 1)).iter().map(|address| address / 64).collect::<HashSet<_>>().len()
    };
    assert_eq!(lines(100) - lines(10), 90);
}

struct Stepped(fn(&Work) -> f64);

impl Counter for Stepped {
    fn count(&mut self, work: &mut dyn FnMut()) -> Result<u64> {
        Ok(self.0(&count(work)) as u64)
    }
}

fn file(suite: Suite, event: fn(&Work) -> f64) -> String {
    let open = || Ok(Meter { runs: 1, iterations: 4, ..Meter::new(Stepped(event)) });
    let settings = Settings { caches: Caches::new(&[]), quick: true, runs: 1, cpus: Vec::new() };
    suite.run(&Subject { open: &open, is_shared: false }, &settings).unwrap()
}

#[test]
fn a_branch_file_holds_the_known_signatures() {
    let line = |event| file(Suite::Branch, event).replace('\n', " ");
    assert_eq!(line(|work| work.conditional), "2.00 2.00 2.00 2.00 2.50 2.50 2.00 2.50 2.50 2.00 1.00 ");
    assert_eq!(line(|work| work.taken), "1.50 1.00 2.00 1.50 1.50 2.00 1.50 1.50 2.00 1.00 1.00 ");
    assert_eq!(line(|work| work.jumps), "0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 1.00 0.00 ");
}

#[test]
fn a_vec_file_has_each_count_in_its_section() {
    let file = file(Suite::Vector, |work| {
        let is_counted = |float: &Float| float.width == Width::Vector(128) && float.lanes() == 2;
        work.floats.iter().filter(|(float, _)| is_counted(float)).map(|(_, number)| number).sum()
    });
    assert!(
        file.contains("# DP Non-FMA Scalar\n24 0\n48 0\n96 0\n# DP Non-FMA Vector AVX128\n24 24\n48 48\n96 96\n"),
        "{file}"
    );
    assert_eq!(file.contains("# HP FMA Scalar\n12 nan\n24 nan\n48 nan\n"), !is_x86_feature_detected!("avx512fp16"));
}
