//! What an event may count, among the things that the loops vary.

use std::fmt;

use crate::kernels::{Float, Operation, Precision, Width, Work};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Instructions,
    Branches,
    Conditional,
    Jumps,
    TakenConditional,
    Taken,
    NotTaken,
    Mispredicted,
    Predicted,
    Loads,
    Stores,
    Accesses,
    Multiplies,
    Divides,
    Floats(Floats),
}

/// Some of the floating-point instructions, and what each is worth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floats {
    pub operations: Operations,
    pub precision: Option<Precision>,
    pub registers: Registers,
    pub worth: Worth,
}

/// A name, and the operations that it covers.
pub type Operations = (&'static str, &'static [Operation]);

pub const ANY: Operations = ("floating-point instruction", &Operation::ALL);
pub const FMA: Operations = ("FMA", &[Operation::Fma]);
pub const ADD_SUB: Operations = ("addition or subtraction", &[Operation::Add, Operation::Sub]);
pub const MUL: Operations = ("multiplication", &[Operation::Mul]);
pub const DIV: Operations = ("division", &[Operation::Div]);
pub const SQRT: Operations = ("square root", &[Operation::Sqrt]);
const OPERATIONS: [Operations; 10] = [
    ANY,
    FMA,
    ADD_SUB,
    MUL,
    DIV,
    SQRT,
    ("addition", &[Operation::Add]),
    ("subtraction", &[Operation::Sub]),
    ("division or square root", &[Operation::Div, Operation::Sqrt]),
    ("non-FMA instruction", &[Operation::Add, Operation::Sub, Operation::Mul, Operation::Div, Operation::Sqrt]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Registers {
    Any,
    Vectors,
    /// All but SVE's.
    Fixed,
    Only(Width),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Worth {
    One,
    FmaTwice,
    Lanes,
    /// One for each lane, and two in an FMA.
    Flops,
}

impl Floats {
    pub const ALL: Self = Self { operations: ANY, precision: None, registers: Registers::Any, worth: Worth::One };

    fn worth_of(self, float: Float) -> f64 {
        let has_register = match self.registers {
            Registers::Any => true,
            Registers::Vectors => float.width != Width::Scalar,
            Registers::Fixed => !matches!(float.width, Width::Scalable(_)),
            Registers::Only(width) => float.width == width,
        };
        let has_precision = self.precision.is_none_or(|precision| precision == float.precision);
        if !(has_register && has_precision && self.operations.1.contains(&float.operation)) {
            return 0.0;
        }
        let fused = if float.operation == Operation::Fma { 2 } else { 1 };
        f64::from(match self.worth {
            Worth::One => 1,
            Worth::FmaTwice => fused,
            Worth::Lanes => float.lanes(),
            Worth::Flops => fused * float.lanes(),
        })
    }
}

impl Meaning {
    /// Every meaning for a CPU with these registers. Of two that the kernels cannot tell apart, the plainer is first.
    pub fn all(widths: &[Width]) -> Vec<Self> {
        use Meaning::*;
        let mut all = vec![Instructions, Branches, Conditional, Jumps, TakenConditional, Taken, NotTaken];
        all.extend([Mispredicted, Predicted, Loads, Stores, Accesses, Multiplies, Divides]);
        let registers = [Registers::Any, Registers::Vectors, Registers::Fixed].into_iter();
        let registers: Vec<_> = registers.chain(widths.iter().copied().map(Registers::Only)).collect();
        for worth in [Worth::One, Worth::FmaTwice, Worth::Flops, Worth::Lanes] {
            for operations in OPERATIONS {
                for precision in [None].into_iter().chain(Precision::ALL.map(Some)) {
                    let floats = |&registers| Floats(self::Floats { operations, precision, registers, worth });
                    all.extend(registers.iter().map(floats));
                }
            }
        }
        all
    }

    /// How much of it the work holds.
    pub fn amount(self, work: &Work) -> f64 {
        match self {
            Self::Instructions => work.instructions,
            Self::Branches => work.conditional + work.jumps,
            Self::Conditional => work.conditional,
            Self::Jumps => work.jumps,
            Self::TakenConditional => work.taken,
            Self::Taken => work.taken + work.jumps,
            Self::NotTaken => work.conditional - work.taken,
            Self::Mispredicted => work.mispredicted,
            Self::Predicted => work.conditional - work.mispredicted,
            Self::Loads => work.loads,
            Self::Stores => work.stores,
            Self::Accesses => work.loads + work.stores,
            Self::Multiplies => work.multiplies,
            Self::Divides => work.divides,
            Self::Floats(floats) => work.floats.iter().map(|&(float, number)| number * floats.worth_of(float)).sum(),
        }
    }

    /// The relative error up to which an event matches. A predictor's luck is known less well than the code.
    pub fn tolerance(self) -> f64 {
        if matches!(self, Self::Mispredicted | Self::Predicted) { 0.15 } else { 0.03 }
    }

    /// Its name, with `|` where the plural differs: `branch|es`.
    fn pattern(self) -> String {
        let name = match self {
            Self::Instructions => "retired instruction|s",
            Self::Branches => "retired branch|es",
            Self::Conditional => "retired conditional branch|es",
            Self::Jumps => "retired unconditional jump|s",
            Self::TakenConditional => "taken conditional branch|es",
            Self::Taken => "taken branch|es (jumps included)",
            Self::NotTaken => "conditional branch|es not taken",
            Self::Mispredicted => "mispredicted branch|es",
            Self::Predicted => "correctly predicted conditional branch|es",
            Self::Loads => "load|s",
            Self::Stores => "store|s",
            Self::Accesses => "load|s or store|s",
            Self::Multiplies => "integer multiplication|s",
            Self::Divides => "integer division|s",
            Self::Floats(floats) => return floats.pattern(),
        };
        name.into()
    }

    /// Such as `retired branch`.
    pub fn singular(self) -> String {
        self.pattern().replace("|es", "").replace("|s", "")
    }
}

impl Floats {
    fn pattern(self) -> String {
        let registers = match self.registers {
            Registers::Any => String::new(),
            Registers::Vectors => "vector ".into(),
            Registers::Fixed => "non-SVE ".into(),
            Registers::Only(Width::Scalar) => "scalar ".into(),
            Registers::Only(Width::Vector(bits)) => format!("{bits}-bit "),
            Registers::Only(Width::Scalable(_)) => "SVE ".into(),
        };
        let precision = self.precision.map_or(String::new(), |precision| format!("{}-precision ", precision.name()));
        let chosen = format!("{registers}{precision}{}|s", self.operations.0.replace(" or ", "|s or "));
        match self.worth {
            Worth::One => chosen,
            Worth::FmaTwice => format!("{chosen} (an FMA counts twice)"),
            Worth::Flops if self.operations == ANY => format!("{registers}{precision}FLOP|s"),
            Worth::Flops => format!("FLOP|s in {}", chosen.replace('|', "")),
            Worth::Lanes => format!("lane|s of {}", chosen.replace('|', "")),
        }
    }
}

impl fmt::Display for Meaning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.pattern().replace('|', ""))
    }
}
