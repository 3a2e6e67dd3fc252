//! Loops of floating-point instructions.

use super::{Entry, Extension, Float, Kernel, Operation, Precision, Width, Work};

/// The loops of one precision and width. `family!` writes them.
pub struct Family {
    pub precision: Precision,
    pub width: Width,
    pub(super) needs: Extension,
    pub(super) fma_needs: Extension,
    pub(super) parallel: [Entry; 6],
    pub(super) serial: [Entry; 4],
    pub(super) mixed: [Entry; 3],
    pub(super) fused: [Entry; 3],
}

impl Family {
    /// 36 instructions on 12 registers.
    pub fn parallel(&self, operation: Operation) -> Kernel {
        self.kernel(&[operation], 36, self.parallel[operation as usize])
    }

    /// 40 additions, subtractions, multiplications or divisions on one register.
    pub fn serial(&self, operation: Operation) -> Kernel {
        self.kernel(&[operation], 40, self.serial[operation as usize])
    }

    /// 24, 48 and 96 instructions that add and multiply in turn.
    pub fn mixed(&self) -> [Kernel; 3] {
        [0, 1, 2].map(|size| self.kernel(&[Operation::Add, Operation::Mul], 12 << size, self.mixed[size]))
    }

    /// 12, 24 and 48 FMAs.
    pub fn fused(&self) -> [Kernel; 3] {
        [0, 1, 2].map(|size| self.kernel(&[Operation::Fma], 12 << size, self.fused[size]))
    }

    fn kernel(&self, operations: &[Operation], each: u32, entry: Entry) -> Kernel {
        let (precision, width, each) = (self.precision, self.width, f64::from(each));
        let floats = operations.iter().map(|&operation| (Float { operation, precision, width }, each)).collect();
        let register = match width {
            Width::Scalar => "scalar".into(),
            Width::Vector(bits) => format!("{bits}-bit"),
            Width::Scalable(_) => "SVE".into(),
        };
        let operation = format!("{:?}", operations[0]).to_lowercase();
        Kernel {
            name: format!("{register} {} {operation}", precision.name()),
            work: Work { floats, ..Work::looping(each * operations.len() as f64) },
            needs: if operations == [Operation::Fma] { self.fma_needs } else { self.needs },
            entry,
        }
    }
}
