//! Machine code whose counts are known. All of the crate's `unsafe` is in here.
#![allow(unsafe_code)]

#[macro_use]
mod templates;
#[macro_use]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;
mod branches;
mod chain;
mod code;
mod dense;
mod floats;
mod integers;
mod work;

pub use arch::{LISTED_WIDTHS, families};
pub use branches::branches;
pub use chain::{Chain, Layout, map};
pub use code::Code;
pub use dense::{Algorithm, Dense};
pub use floats::Family;
pub use integers::Integers;
pub use work::{Float, Operation, Precision, Width, Work};

/// A kernel's code. It takes a count, and memory whose layout depends on the kernel.
type Entry = unsafe extern "C" fn(count: u64, data: *mut u64);

/// A part of the instruction set that a CPU may lack.
#[derive(Clone, Copy)]
pub struct Extension {
    name: &'static str,
    is_present: fn() -> bool,
}

/// The architecture as CAT's build names it, and the extensions that the kernels find and miss on this CPU.
pub fn architecture() -> (&'static str, Vec<&'static str>, Vec<&'static str>) {
    let names = |present| {
        let chosen = arch::EXTENSIONS.iter().filter(|extension| (extension.is_present)() == present);
        chosen.map(|extension| extension.name).collect()
    };
    (arch::NAME, names(true), names(false))
}

/// A loop that stays within registers and one block of memory.
#[derive(Clone)]
pub struct Kernel {
    pub name: String,
    /// What one iteration does.
    pub work: Work,
    needs: Extension,
    entry: Entry,
}

/// What a [`Kernel`] reads and writes: as much as the longest SVE register holds.
#[repr(align(256))]
pub struct Operands([u64; 32]);

impl Kernel {
    fn new(name: impl Into<String>, work: Work, entry: Entry) -> Self {
        Self { name: name.into(), work, needs: arch::BASELINE, entry }
    }

    pub fn can_run(&self) -> bool {
        (self.needs.is_present)()
    }

    /// Ones for floating-point work, which so never meets a slow subnormal; else a new seed for random branches.
    pub fn operands(&self) -> Operands {
        let ones = self.work.floats.first().map(|(float, _)| float.precision.power_of_two(0));
        Operands([ones.unwrap_or_else(|| fastrand::u64(..)); 32])
    }

    /// Branches that go either way do so exactly half of the time if `iterations` is a power of two.
    pub fn run(&self, iterations: u64, operands: &mut Operands) {
        assert!(iterations > 0 && self.can_run());
        // SAFETY: the CPU has the instructions, the loop ends, and it touches no memory but the operands.
        unsafe { (self.entry)(iterations, operands.0.as_mut_ptr()) }
    }

    #[cfg(all(test, target_arch = "x86_64"))]
    pub fn address(&self) -> usize {
        self.entry as usize
    }
}

/// The loops that between them tell each kind of instruction from every other, whether or not this CPU can run them.
pub fn distinct_loops() -> Vec<Kernel> {
    let floats = families().into_iter().flat_map(|family| Operation::ALL.map(|operation| family.parallel(operation)));
    branches().into_iter().chain(Integers::new().into_all()).chain(floats).collect()
}
