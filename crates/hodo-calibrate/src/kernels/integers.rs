//! Loops of loads, stores and integer arithmetic.

use super::arch::INSTRUCTIONS_PER_DIVIDE;
use super::{Kernel, Work};

/// In a serial loop each instruction waits for the one before; in a parallel one they are independent.
pub struct Integers {
    pub serial_loads: Kernel,
    pub updates: Kernel,
    pub parallel_loads: Kernel,
    pub stores: Kernel,
    pub serial_adds: Kernel,
    pub parallel_adds: Kernel,
    pub multiplies: Kernel,
    pub divides: Kernel,
}

macro_rules! arithmetic {
    ($times:literal, $lines:expr) => {
        looping!([step!(prepare_integers)], [repeat!($times, $lines)], [])
    };
}

impl Integers {
    pub fn new() -> Self {
        let memory = |body, loads, stores| Work { loads, stores, ..Work::looping(body) };
        Self {
            serial_loads: Kernel::new(
                "serial loads",
                memory(1.0, 1.0, 0.0),
                looping!([step!(point_at_itself), step!(enter_chain)], [step!(follow)], []),
            ),
            updates: Kernel::new(
                "updates",
                memory(3.0, 1.0, 1.0),
                looping!([], [step!(load), step!(add), step!(store)], []),
            ),
            parallel_loads: Kernel::new("loads", memory(8.0, 8.0, 0.0), looping!([], [repeat!(8, step!(load))], [])),
            stores: Kernel::new("stores", memory(1.0, 0.0, 1.0), looping!([], [step!(store)], [])),
            serial_adds: Kernel::new("serial integer add", Work::looping(50.0), arithmetic!(50, step!(add))),
            parallel_adds: Kernel::new(
                "integer add",
                Work::looping(36.0),
                arithmetic!(6, for_each!(concat!(step!(integers), ",", step!(one_more_integer)), step!(add_each))),
            ),
            multiplies: Kernel::new(
                "integer mul",
                Work { multiplies: 50.0, ..Work::looping(50.0) },
                arithmetic!(10, for_each!(step!(integers), step!(multiply_each))),
            ),
            divides: Kernel::new(
                "integer div",
                Work { divides: 50.0, ..Work::looping(50.0 * INSTRUCTIONS_PER_DIVIDE) },
                arithmetic!(50, step!(divide)),
            ),
        }
    }

    pub fn into_all(self) -> [Kernel; 8] {
        let Self { serial_loads, updates, parallel_loads, stores, serial_adds, parallel_adds, multiplies, divides } =
            self;
        [serial_loads, updates, parallel_loads, stores, serial_adds, parallel_adds, multiplies, divides]
    }
}
