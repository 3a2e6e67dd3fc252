//! Finds an MPI library at run time, and calls it whatever its binary interface.
//!
//! All calls go to the library's `PMPI_` functions, so that no tool, hodo included, takes them for the program's.
//!
//! ```no_run
//! let mpi = hodo_mpi::Library::open()?;
//! mpi.init()?;
//! let ours = mpi.world().duplicate()?;
//! match ours.rank()? {
//!     0 => println!("{:?}", ours.receive(1, 0)?),
//!     1 => ours.send(0, 0, b"hello")?,
//!     _ => {}
//! }
//! ours.free()?;
//! mpi.finalize()?;
//! # Ok::<(), hodo_mpi::Error>(())
//! ```

mod abi;
mod communicator;
mod group;
mod library;
mod loading;
mod meeting;
mod sizes;

pub use abi::{Abi, Constants, Handle};
pub use communicator::Communicator;
pub use group::Group;
pub use library::Library;
pub use sizes::Status;

/// Why MPI cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The process has no shared library with MPI's profiling interface.
    #[error("the program has loaded no MPI library")]
    NotLoaded,
    /// What the loader said.
    #[error("cannot load an MPI library: {0}; set HODO_MPI_LIBRARY to the path of the launcher's own")]
    CannotLoad(String),
    /// The library's name.
    #[error("{0} has neither Open MPI's, nor MPICH's, nor the standard binary interface")]
    UnknownAbi(String),
    /// The symbol that it lacks.
    #[error("the MPI library has no {0}")]
    Lacks(&'static str),
    /// The function, and what it returned.
    #[error("{0} failed with error {1}")]
    Failed(&'static str, i32),
    /// The call came before `MPI_Init` or after `MPI_Finalize`.
    #[error("MPI is not initialized, or is finalized already")]
    Inactive,
    /// The handle is `MPI_COMM_NULL`.
    #[error("the communicator is MPI_COMM_NULL")]
    NullCommunicator,
    /// The length that the sender announced.
    #[error("there is no memory for a message of {0} bytes")]
    TooLong(u64),
}
