//! Scalar linear algebra, whose operations grow with the order of a matrix.

use super::{Entry, Extension, Precision, arch};

const ORDER: usize = 64;

/// The algorithms in one precision.
///
/// They take the order, and the input matrix followed by the result at byte 32768. Whatever the precision, an element
/// takes 8 bytes and a row 512.
pub struct Dense {
    pub precision: Precision,
    pub(super) needs: Extension,
    pub(super) fma_needs: Extension,
    pub(super) normalize: Entry,
    pub(super) cholesky: Entry,
    pub(super) multiply: Entry,
}

#[derive(Clone, Copy, Debug)]
pub enum Algorithm {
    /// Divides the first row by its length.
    Normalize,
    Cholesky,
    /// Squares the matrix.
    Multiply,
}

impl Algorithm {
    pub const ALL: [Self; 3] = [Self::Normalize, Self::Cholesky, Self::Multiply];

    /// How many instructions of each [`super::Operation`] it takes for order `n`.
    pub fn operations(self, n: u64) -> [u64; 6] {
        let below = n.saturating_sub(1);
        match self {
            Self::Normalize => [n, 0, n, n, n.min(1), 0],
            Self::Cholesky => [below * n * (n + 1) / 6, n * (n + 1) / 2, below * n * (n + 4) / 6, below * n / 2, n, 0],
            Self::Multiply => [0, 0, 0, 0, 0, n * n * n],
        }
    }
}

/// The input and the result.
pub struct Matrices(pub Box<[u64; 2 * ORDER * ORDER]>);

impl Dense {
    pub fn all() -> Vec<Self> {
        arch::dense()
    }

    /// Ones, with 64 on the diagonal: positive definite at every order. Cholesky takes its constant 1 from here.
    pub fn matrices(&self) -> Matrices {
        let element = |index| self.precision.power_of_two(if index / ORDER == index % ORDER { 6 } else { 0 });
        Matrices(Box::new(std::array::from_fn(element)))
    }

    pub fn can_run(&self, algorithm: Algorithm) -> bool {
        (self.code(algorithm).0.is_present)()
    }

    pub fn run(&self, algorithm: Algorithm, order: u64, matrices: &mut Matrices) {
        assert!(order <= ORDER as u64 && self.can_run(algorithm));
        // SAFETY: the CPU has the instructions, and both matrices hold this order.
        unsafe { self.code(algorithm).1(order, matrices.0.as_mut_ptr()) }
    }

    fn code(&self, algorithm: Algorithm) -> (Extension, Entry) {
        match algorithm {
            Algorithm::Normalize => (self.needs, self.normalize),
            Algorithm::Cholesky => (self.needs, self.cholesky),
            Algorithm::Multiply => (self.fma_needs, self.multiply),
        }
    }
}
