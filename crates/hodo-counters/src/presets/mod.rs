//! PAPI's portable event names, and what each adds up on a given CPU.

mod derivation;
mod names;
mod processor;
mod table;
#[cfg(test)]
mod tests;

pub use derivation::Derivation;
pub use names::ALL;

use self::processor::Processor;
use self::table::Section;
use crate::{Sysroot, Term};

/// A portable name for something that most CPUs can count.
#[derive(Debug, PartialEq, Eq)]
pub struct Preset {
    /// Such as `PAPI_TOT_INS`.
    pub name: &'static str,
    /// What it counts, in under 64 bytes.
    pub short: &'static str,
    /// What it counts, in one line.
    pub long: &'static str,
    /// The [`Category::bit`] of each of its categories.
    pub categories: u32,
}

/// What a preset is about, in the order of PAPI's `PAPI_PRESET_ENUM_MSC` and the values after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Cycles, interrupts and whatever fits nowhere else.
    Misc,
    /// Instructions and fetching them.
    Instruction,
    /// Stalled or idle units.
    Idle,
    /// Branches.
    Branch,
    /// Conditional branches and stores.
    Conditional,
    /// Loads and stores.
    Memory,
    /// Any cache.
    Cache,
    /// The first level of cache.
    L1,
    /// The second.
    L2,
    /// The third.
    L3,
    /// Address translation.
    Tlb,
    /// Floating-point arithmetic.
    Float,
}

impl Category {
    /// Its bit in [`Preset::categories`]. PAPI's `event_type` has these bits, shifted left by `PAPI_PRESET_ENUM_MSC`.
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// One way to count a preset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The events to add up. Each encoding is `perf::NAME` or `PMU/field=value,.../`.
    pub terms: Vec<Term>,
    /// How the sum differs from what the preset's name promises. Often empty.
    pub note: String,
}

/// The preset of this name, in any letter case.
pub fn find(name: &str) -> Option<&'static Preset> {
    ALL.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
}

impl Preset {
    /// Its place in [`ALL`].
    pub fn index(&self) -> usize {
        ALL.iter().take_while(|preset| preset.name != self.name).count()
    }

    /// Its code in PAPI.
    pub fn code(&self) -> u32 {
        0x8000_0000 | self.index() as u32
    }

    /// The ways to count it on the core PMU of this sysfs name, best first. For many presets, keep a [`Table`].
    pub fn definitions(&self, root: &Sysroot, pmu: &str) -> Vec<Definition> {
        Table::detect(root, pmu).definitions(self)
    }
}

/// The definitions that hold for one core PMU.
pub struct Table {
    processor: Processor,
    sections: Vec<&'static Section>,
}

impl Table {
    /// Identifies the cores behind the PMU of this sysfs name, such as `cpu`, `cpu_atom` or `armv8_pmuv3_0`.
    pub fn detect(root: &Sysroot, pmu: &str) -> Self {
        let processor = Processor::detect(root, pmu);
        let sections = table::sections().iter().filter(|section| section.holds_for(&processor)).collect();
        Self { processor, sections }
    }

    /// The CPUs for which the best of its definitions were written.
    pub fn title(&self) -> &'static str {
        self.sections.first().map_or("", |section| section.title)
    }

    /// The ways to count a preset, best first; the kernel's generic events come last.
    pub fn definitions(&self, preset: &Preset) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for definition in self.sections.iter().filter_map(|section| section.define(preset.name, &self.processor)) {
            if !definitions.iter().any(|earlier: &Definition| earlier.terms == definition.terms) {
                definitions.push(definition);
            }
        }
        definitions
    }
}
