//! Sending bytes between ranks.
#![allow(unsafe_code)]

use std::ffi::c_int;

use crate::{Error, Handle, Library};

/// A count is an `int`, so a longer message goes in pieces.
const PIECE: usize = 1 << 30;

/// A communicator. Dropping it frees nothing, since freeing is collective.
pub struct Communicator {
    library: &'static Library,
    handle: Handle,
    is_ours: bool,
}

impl Library {
    /// `MPI_COMM_WORLD`.
    pub fn world(&'static self) -> Communicator {
        Communicator { library: self, handle: self.constants.comm_world, is_ours: false }
    }

    /// The communicator that a C program has passed in a register.
    ///
    /// # Safety
    /// It is one of this library's, and the program does not free it while the result is used.
    pub unsafe fn communicator(&'static self, word: usize) -> Result<Communicator, Error> {
        let handle = self.abi.handle(word);
        let communicator = Communicator { library: self, handle, is_ours: false };
        if handle == self.constants.comm_null { Err(Error::NullCommunicator) } else { Ok(communicator) }
    }
}

impl Communicator {
    /// Its C handle.
    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// Outside its life, MPI would end the process.
    pub(crate) fn library(&self) -> Result<&'static Library, Error> {
        if self.library.is_active() { Ok(self.library) } else { Err(Error::Inactive) }
    }

    /// This process's rank in it.
    pub fn rank(&self) -> Result<u32, Error> {
        let mut rank = 0;
        // SAFETY: the handle is valid.
        unsafe { self.library()?.comm_rank(self.handle, &mut rank) }.map(|()| rank as u32)
    }

    /// How many ranks it has.
    pub fn size(&self) -> Result<u32, Error> {
        let mut size = 0;
        // SAFETY: the handle is valid.
        unsafe { self.library()?.comm_size(self.handle, &mut size) }.map(|()| size as u32)
    }

    /// A copy whose messages cannot meet the program's. All ranks must call it.
    pub fn duplicate(&self) -> Result<Self, Error> {
        let mut handle = 0;
        // SAFETY: the handle is valid.
        unsafe { self.library()?.comm_dup(self.handle, &mut handle) }?;
        Ok(Self { library: self.library, handle, is_ours: true })
    }

    /// Frees what [`Self::duplicate`] made, and leaves any other as it is. All ranks must call it.
    pub fn free(mut self) -> Result<(), Error> {
        // SAFETY: nobody else has the handle.
        if self.is_ours { unsafe { self.library()?.comm_free(&mut self.handle) } } else { Ok(()) }
    }

    /// Sends any number of bytes to a rank that calls [`Self::receive`]. It may wait until that does.
    pub fn send(&self, to: u32, tag: u16, bytes: &[u8]) -> Result<(), Error> {
        let (library, length) = (self.library()?, (bytes.len() as u64).to_le_bytes());
        [&length[..]].into_iter().chain(bytes.chunks(PIECE)).try_for_each(|piece| {
            let (count, byte) = (piece.len() as c_int, library.constants.byte);
            // SAFETY: the handle is valid, and the piece has that many bytes.
            unsafe { library.send(piece.as_ptr(), count, byte, to as c_int, tag.into(), self.handle) }
        })
    }

    /// Waits for what that rank passes to [`Self::send`].
    pub fn receive(&self, from: u32, tag: u16) -> Result<Vec<u8>, Error> {
        let library = self.library()?;
        let fill = |piece: &mut [u8]| {
            let (count, byte, status) = (piece.len() as c_int, library.constants.byte, library.constants.status_ignore);
            // SAFETY: the handle is valid, and the piece has that many bytes.
            unsafe { library.recv(piece.as_mut_ptr(), count, byte, from as c_int, tag.into(), self.handle, status) }
        };
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        fill(&mut length)?;
        let length = u64::from_le_bytes(length);
        bytes.try_reserve_exact(length as usize).map_err(|_| Error::TooLong(length))?;
        bytes.resize(length as usize, 0);
        bytes.chunks_mut(PIECE).try_for_each(fill)?;
        Ok(bytes)
    }
}
