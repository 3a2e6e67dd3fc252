//! How many bytes a call has moved. These are asked at every message, so they check nothing.
#![allow(unsafe_code)]

use crate::{Abi, Handle, Library};

/// What an `MPI_Status` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// Negative if no message arrived.
    pub source: i32,
    /// The message's tag.
    pub tag: i32,
    /// Set only where a call returns `MPI_ERR_IN_STATUS`.
    pub error: i32,
    /// Whether the operation was cancelled. The rest then means nothing.
    pub is_cancelled: bool,
    /// What was received, read or written.
    pub bytes: u64,
}

impl Library {
    /// The bytes of data in so many items, without their gaps.
    ///
    /// # Safety
    /// MPI is active. The datatype is valid, unless there are no items.
    #[inline]
    pub unsafe fn bytes(&self, count: u64, datatype: Handle) -> Option<u64> {
        let mut size = 0;
        if count != 0 {
            // SAFETY: the caller's promise.
            unsafe { self.type_size(datatype, &mut size) }.ok()?;
        }
        count.checked_mul(size.try_into().ok()?)
    }

    /// Reads the status at this address.
    ///
    /// # Safety
    /// MPI is active, and has filled it in.
    #[inline]
    pub unsafe fn status(&self, address: usize) -> Option<Status> {
        // SAFETY: each arm reads within the size that its interface gives a status.
        let word = |index| unsafe { (address as *const i32).add(index).read() };
        let join = |high: i32, low: i32| u64::from(high as u32) << 32 | u64::from(low as u32);
        let (first, is_cancelled, bytes) = match self.abi {
            Abi::OpenMpi => (0, word(3) != 0, join(word(5), word(4))),
            Abi::Mpich => (2, word(1) & 1 != 0, join(word(1) >> 1, word(0))),
            // It leaves the rest of the layout to each library.
            Abi::Standard => {
                let (mut flag, mut count) = (0, 0);
                // SAFETY: the caller's promise.
                unsafe {
                    self.test_cancelled(address, &mut flag).ok()?;
                    self.get_elements(address, self.constants.byte, &mut count).ok()?;
                }
                (0, flag != 0, count.try_into().ok()?)
            }
        };
        Some(Status { source: word(first), tag: word(first + 1), error: word(first + 2), is_cancelled, bytes })
    }
}
