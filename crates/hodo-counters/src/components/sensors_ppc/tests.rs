use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::files::testing::Tree;
use crate::{ErrorKind, Kind};

const FILE: &str = "sys/firmware/opal/exports/occ_inband_sensors";
const BLOCK: u64 = 0x25800;
const PING: u64 = 0xdc00;
const PONG: u64 = 0x18c00;

/// The header and table of a block with a power sensor, a current in hundredths, and a counter.
fn description() -> Vec<u8> {
    let offsets = [PING, PONG].map(|offset| (offset as u32).to_be_bytes()).concat();
    let mut block = [&[1, 1, 0, 3, 1, 0, 0, 0, 0, 0, 4, 0, 1, 48, 0, 0][..], &offsets].concat();
    block.resize(0x400, 0);
    let sensors =
        [("PWRSYS", "W", 0x100_u32, 1, 8_u32), ("CURVDD", "A", 0x1fe, 1, 56), ("PROCPWRTHROT", "#", 0x100, 2, 104)];
    for (name, unit, scale, kind, record) in sensors {
        block.extend(format!("{name:\0<16}{unit:\0<4}").bytes());
        // The sensor's id, 2 x 10^3 Hz, its scale, its type and place, then its record.
        block.extend(
            [&[0, 7, 0, 0, 2, 3][..], &scale.to_be_bytes(), &[0, 0x80, 0, 1, kind], &record.to_be_bytes(), &[0; 9]]
                .concat(),
        );
    }
    block
}

fn machine() -> Tree {
    let tree = Tree::new();
    for occ in 0..2 {
        tree.write_at(FILE, occ * BLOCK, &description());
        fill(&tree, occ * BLOCK + PING, 1, 100, 0);
    }
    tree.write_at(FILE, 2 * BLOCK - 1, &[0]);
    tree
}

/// Makes a buffer valid. The samples of a full record rise by one from `first`.
fn fill(tree: &Tree, buffer: u64, time: u64, first: u16, sum: u64) {
    let start = [&[0, 7][..], &time.to_be_bytes()].concat();
    let samples: Vec<_> = (first..first + 9).flat_map(u16::to_be_bytes).collect();
    let full = [&start[..], &samples, &sum.to_be_bytes(), &[0; 12]].concat();
    tree.write_at(FILE, buffer, &[&[1, 0, 0, 0, 0, 0, 0, 0][..], &full, &full, &start, &sum.to_be_bytes()].concat());
}

#[test]
fn each_qualifier_reads_its_field() {
    let tree = machine();
    let names = tree.names("sensors_ppc");
    let qualifiers =
        " :min :max :csm_min :csm_max :profiler_min :profiler_max :job_scheduler_min :job_scheduler_max :accumulator";
    assert_eq!(names[..10], qualifiers.split(' ').map(|it| format!("PWRSYS:occ=0{it}")).collect::<Vec<_>>());
    assert_eq!((names.len(), names[20].as_str()), (42, "PROCPWRTHROT:occ=0:accumulator"));
    let mut counting = tree.open(&names[..9].iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(counting.read(), (100..109).collect::<Vec<_>>());
    let (power, energy) = (tree.event("PWRSYS:occ=1"), tree.event("PWRSYS:occ=1:accumulator"));
    assert_eq!([(&*power.unit, power.kind), (&*energy.unit, energy.kind)], [("W", Kind::Level), ("J", Kind::Sum)]);
}

#[test]
fn the_newer_valid_buffer_is_read_and_scaled() {
    let tree = machine();
    let names =
        ["PWRSYS:occ=1", "CURVDD:occ=1", "PWRSYS:occ=1:accumulator", "PROCPWRTHROT:occ=1:accumulator", "PWRSYS:occ=0"];
    let mut counting = tree.open(&names).unwrap();
    assert_eq!(counting.read(), [100, 1, 0, 0, 100]);
    fill(&tree, BLOCK + PONG, 2, 1234, 6000);
    assert_eq!(counting.read(), [1234, 12, 3, 6000, 100]);
    fill(&tree, BLOCK + PING, 3, 700, 2000 << 32);
    assert_eq!(counting.read(), [700, 7, 1 << 32, 2000 << 32, 100]);
    fill(&tree, BLOCK + PONG, 4, 900, 0);
    tree.write_at(FILE, BLOCK + PONG, &[0]);
    assert_eq!(counting.read()[0], 700);
    tree.write_at(FILE, BLOCK + PING, &[0]);
    assert!(counting.try_read().unwrap_err().cause.contains("has no valid readings"));
}

#[test]
fn failures_have_their_causes() {
    assert_eq!(Tree::new().failure("sensors_ppc").kind, ErrorKind::Absent);
    for (offset, byte, fault) in [
        (1, 2, "has a layout other than version 1"),
        (20, 1, "has records outside their block"),
        (8, 1, "is cut short"),
    ] {
        let tree = machine();
        tree.write_at(FILE, offset, &[byte]);
        assert!(tree.failure("sensors_ppc").cause.ends_with(fault));
    }
    let tree = machine();
    tree.write_at(FILE, 0, &[0]);
    assert_eq!(tree.names("sensors_ppc")[0], "PWRSYS:occ=1");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_block_is_refused_or_stays_in_bounds(damage in prop::collection::vec((0..168_usize, any::<u8>()), 1..6)) {
        let mut block = description();
        damage.into_iter().for_each(|(at, byte)| block[if at < 24 { at } else { at - 24 + 0x400 }] = byte);
        if let Ok(Some((buffers, _))) = super::layout::block(&block) {
            prop_assert!(buffers.start + buffers.length <= BLOCK as usize);
        }
    }
}
