//! `.instr`: the events of loops of one kind of instruction, at eight sizes, beside the number of those instructions.

use super::cell;
use crate::Result;
use crate::kernels::{Family, Integers, Kernel, Operation, Precision, Width, families};
use crate::meter::Meter;

#[expect(clippy::approx_constant, reason = "CAT's sizes come from these rounded numbers")]
const QUARTER_OCTAVES: [f64; 4] = [1.0, 1.1892, 1.4142, 1.6818];

struct Section {
    title: String,
    /// `None` if the architecture has no such instruction.
    kernel: Option<Kernel>,
    /// The instructions of the section's kind in one iteration.
    each: u64,
    /// The size is the square of a multiple of this.
    side: f64,
    /// What one iteration adds to the size: 1, or for vectors the elements that it works on.
    elements: u64,
}

impl Section {
    fn new(title: impl Into<String>, kernel: Kernel, each: u64, side: f64) -> Self {
        Self { title: title.into(), kernel: Some(kernel), each, side, elements: 1 }
    }
}

pub fn run(meter: &mut Meter, quick: bool) -> Result<Vec<String>> {
    // The long loops leave no noise to remove.
    meter.runs = if quick { meter.runs } else { 1 };
    let mut lines = Vec::new();
    for Section { title, kernel, each, side, elements } in sections() {
        lines.push(format!("# {title}"));
        for factor in [16.0, 32.0].into_iter().flat_map(|octave| QUARTER_OCTAVES.map(|step| octave * step)) {
            let size = ((factor * side / if quick { 32.0 } else { 1.0 }) as u64).pow(2);
            let iterations = size / elements;
            let count = kernel.as_ref().map_or(Ok(None), |kernel| meter.total(kernel, iterations))?;
            let expected = iterations * each;
            let ratio = count.map(|count| format!("{:.3}", count as f64 / expected as f64));
            lines.push(format!("{size} {} {expected} {}", cell(count), cell(ratio)));
        }
        lines.push(String::new());
    }
    Ok(lines)
}

fn sections() -> Vec<Section> {
    let integers = Integers::new();
    let mut sections = vec![
        Section::new("Mem_RO", integers.serial_loads, 1, 64.0),
        Section::new("Mem_RW", integers.updates, 2, 64.0),
        Section::new("Mem_RO(ILP)", integers.parallel_loads, 8, 64.0),
        Section::new("Mem_WO(ILP)", integers.stores, 1, 64.0),
        Section::new("Int_ADD", integers.serial_adds, 50, 64.0),
        Section::new("Int_ADD(ILP)", integers.parallel_adds, 36, 64.0),
        Section::new("Int_MUL(ILP)", integers.multiplies, 50, 64.0),
        Section::new("Int_DIV(ILP)", integers.divides, 50, 64.0),
    ];
    let families = families();
    let scalars =
        || families.iter().filter(|family| family.width == Width::Scalar && family.precision != Precision::Half);
    let title = |family: &Family, name: &str| format!("FP{}_{name}", family.precision.bits());
    for family in scalars() {
        // CAT calls the serial subtractions ILP too, and scripts go by its titles.
        for (operation, serial, parallel, side) in [
            (Operation::Add, "ADD", "ADD(ILP)", 64.0),
            (Operation::Sub, "SUB(ILP)", "SUB(ILP)", 64.0),
            (Operation::Mul, "MUL", "MUL(ILP)", 64.0),
            (Operation::Div, "DIV", "DIV(ILP)", 16.0),
        ] {
            sections.push(Section::new(title(family, serial), family.serial(operation), 40, side));
            sections.push(Section::new(title(family, parallel), family.parallel(operation), 36, side));
        }
    }
    sections.extend(
        scalars().map(|family| Section::new(title(family, "FMA(ILP)"), family.parallel(Operation::Fma), 36, 16.0)),
    );
    for (precision, letter) in [(Precision::Single, 'S'), (Precision::Double, 'D')] {
        for bits in [128, 256, 512] {
            let family =
                families.iter().find(|family| family.precision == precision && family.width.bits() == Some(bits));
            sections.push(Section {
                title: format!("{letter}VEC{bits}"),
                kernel: family.map(|family| family.parallel(Operation::Add)),
                each: 36,
                side: 128.0,
                elements: (36 * bits / precision.bits()).into(),
            });
        }
    }
    sections
}
