//! Finding out whether all ranks will take part in something, without waiting for ever for one that will not.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::time::{Duration, Instant};

use crate::{Error, Handle, Library};

type Ibarrier = unsafe extern "C-unwind" fn(Handle, &mut Handle) -> c_int;
type Test = unsafe extern "C-unwind" fn(&mut Handle, &mut c_int, usize) -> c_int;

const LONGEST_NAP: Duration = Duration::from_millis(2);

impl Library {
    /// Whether all ranks call this within `patience` of each other. Those that call it get the same answer.
    ///
    /// After a no, a barrier stays pending on `MPI_COMM_WORLD`, so nothing but `MPI_Finalize` may follow.
    pub fn all_ranks_arrive(&self, patience: Duration) -> Result<bool, Error> {
        // A latecomer may complete a barrier that the others have given up, but they never enter the second.
        let second = patience.clamp(Duration::from_secs(5), Duration::from_secs(30));
        Ok(self.barrier_within(patience)? && self.barrier_within(second)?)
    }

    fn barrier_within(&self, patience: Duration) -> Result<bool, Error> {
        self.is_active().then_some(()).ok_or(Error::Inactive)?;
        let find = |name| self.symbols.find(name).ok_or(Error::Lacks(name));
        let check = |name, code| if code == 0 { Ok(()) } else { Err(Error::Failed(name, code)) };
        // SAFETY: the standard gives them these signatures.
        let (ibarrier, test) = unsafe {
            let ibarrier = std::mem::transmute::<usize, Ibarrier>(find("PMPI_Ibarrier")?);
            (ibarrier, std::mem::transmute::<usize, Test>(find("PMPI_Test")?))
        };
        let (start, mut request, mut is_done) = (Instant::now(), 0, 0);
        // SAFETY: MPI is active, and the request fills the low bytes of the word.
        check("MPI_Ibarrier", unsafe { ibarrier(self.constants.comm_world, &mut request) })?;
        loop {
            // SAFETY: the request is pending.
            check("MPI_Test", unsafe { test(&mut request, &mut is_done, self.constants.status_ignore) })?;
            if is_done != 0 || start.elapsed() > patience {
                return Ok(is_done != 0);
            }
            std::thread::sleep((start.elapsed() / 16).min(LONGEST_NAP));
        }
    }
}
