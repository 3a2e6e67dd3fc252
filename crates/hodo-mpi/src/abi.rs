//! What differs between the binary interfaces.

use crate::Error;
use crate::loading::Symbols;

/// A communicator, datatype, request or the like, as C passes it.
pub type Handle = usize;

/// A family of libraries that share the sizes of their types and the values of their constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// Also Spectrum MPI, HPC-X and Fujitsu's.
    OpenMpi,
    /// Also Intel MPI, MVAPICH and Cray's.
    Mpich,
    /// That of MPI 5.
    Standard,
}

/// The values of one library's constants, by their names in `mpi.h`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the standard describes them")]
pub struct Constants {
    pub comm_world: Handle,
    pub comm_null: Handle,
    pub byte: Handle,
    pub request_null: Handle,
    pub no_op: Handle,
    pub in_place: usize,
    /// Also `MPI_STATUSES_IGNORE`.
    pub status_ignore: usize,
    pub proc_null: i32,
    pub root: i32,
    pub err_in_status: i32,
    pub cart: i32,
    pub graph: i32,
    pub dist_graph: i32,
}

impl Abi {
    /// The bits of a register that hold a handle.
    #[inline(always)]
    pub fn handle(self, word: usize) -> Handle {
        if self == Self::Mpich { word & 0xffff_ffff } else { word }
    }

    /// The size of `MPI_Status`.
    #[inline(always)]
    pub fn status_size(self) -> usize {
        match self {
            Self::OpenMpi => 24,
            Self::Mpich => 20,
            Self::Standard => 32,
        }
    }

    pub(crate) fn constants(self, symbols: &Symbols) -> Result<Constants, Error> {
        let address = |name| symbols.variable(name).ok_or(Error::Lacks(name));
        Ok(match self {
            Self::OpenMpi => Constants {
                comm_world: address("ompi_mpi_comm_world")?,
                comm_null: address("ompi_mpi_comm_null")?,
                byte: address("ompi_mpi_byte")?,
                request_null: address("ompi_request_null")?,
                no_op: address("ompi_mpi_op_no_op")?,
                in_place: 1,
                status_ignore: 0,
                proc_null: -2,
                root: -4,
                err_in_status: 18,
                cart: 1,
                graph: 2,
                dist_graph: 3,
            },
            Self::Mpich => Constants {
                comm_world: 0x4400_0000,
                comm_null: 0x0400_0000,
                byte: 0x4c00_010d,
                request_null: 0x2c00_0000,
                no_op: 0x5800_000e,
                in_place: usize::MAX,
                status_ignore: 1,
                proc_null: -1,
                root: -3,
                err_in_status: 17,
                cart: 2,
                graph: 1,
                dist_graph: 3,
            },
            Self::Standard => Constants {
                comm_world: 0x101,
                comm_null: 0x100,
                byte: 0x247,
                request_null: 0x180,
                no_op: 0x3d,
                in_place: 1,
                status_ignore: 0,
                proc_null: -3,
                root: -4,
                err_in_status: 19,
                cart: 211,
                graph: 212,
                dist_graph: 213,
            },
        })
    }
}
