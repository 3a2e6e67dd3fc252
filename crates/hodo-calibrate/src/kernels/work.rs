//! What a kernel is known to do.

/// The instructions of one iteration, by kind. A branch that is taken every other time counts 0.5.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub instructions: f64,
    pub conditional: f64,
    /// Of the conditional branches.
    pub taken: f64,
    /// Unconditional and direct.
    pub jumps: f64,
    /// Half of the branches that go either way at random.
    pub mispredicted: f64,
    pub loads: f64,
    pub stores: f64,
    /// Of integers.
    pub multiplies: f64,
    /// Of integers.
    pub divides: f64,
    pub floats: Vec<(Float, f64)>,
}

impl Work {
    /// A body of so many instructions, with the decrement and the branch that close the loop.
    pub fn looping(body: f64) -> Self {
        Self { instructions: body + 2.0, conditional: 1.0, taken: 1.0, ..Self::default() }
    }
}

/// A kind of floating-point instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Float {
    pub operation: Operation,
    pub precision: Precision,
    pub width: Width,
}

impl Float {
    /// How many numbers it works on at once.
    pub fn lanes(self) -> u32 {
        self.width.bits().map_or(1, |bits| bits / self.precision.bits())
    }
}

/// In the order of the columns of a `.flops` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Fma,
}

impl Operation {
    pub const ALL: [Self; 6] = [Self::Add, Self::Sub, Self::Mul, Self::Div, Self::Sqrt, Self::Fma];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub const ALL: [Self; 3] = [Self::Half, Self::Single, Self::Double];

    pub fn bits(self) -> u32 {
        16 << self as u32
    }

    pub fn name(self) -> &'static str {
        ["half", "single", "double"][self as usize]
    }

    /// A word that holds 2 to this power in each lane.
    pub fn power_of_two(self, exponent: u64) -> u64 {
        match self {
            Self::Half => ((15 + exponent) << 10) * 0x0001_0001_0001_0001,
            Self::Single => ((127 + exponent) << 23) * 0x0000_0001_0000_0001,
            Self::Double => (1023 + exponent) << 52,
        }
    }
}

/// The register that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Scalar,
    Vector(u32),
    /// An SVE register, with its bits on this CPU.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    Scalable(u32),
}

impl Width {
    pub fn bits(self) -> Option<u32> {
        match self {
            Self::Scalar => None,
            Self::Vector(bits) | Self::Scalable(bits) => Some(bits),
        }
    }
}
