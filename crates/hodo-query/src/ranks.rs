//! Processes that work on one query, and the binomial tree along which their messages go.

use std::io;

use hodo_mpi::Communicator;

use crate::{Error, Result};

/// Carries messages between ranks. Those from one rank to another keep their order.
pub trait Post {
    /// May wait until the other rank receives.
    fn send(&self, to: u32, message: &[u8]) -> io::Result<()>;
    /// Waits for that rank's next message.
    fn receive(&self, from: u32) -> io::Result<Vec<u8>>;
}

/// This process's place among those of a query. All must call the collective methods in the same order.
pub struct Ranks {
    rank: u32,
    size: u32,
    post: Option<Box<dyn Post>>,
}

/// A duplicate, so that no message meets one of the program's.
struct Duplicate(Option<Communicator>);

impl Duplicate {
    fn with<R>(&self, call: impl FnOnce(&Communicator) -> Result<R, hodo_mpi::Error>) -> io::Result<R> {
        self.0.as_ref().map_or(Err(hodo_mpi::Error::Inactive), call).map_err(io::Error::other)
    }
}

impl Post for Duplicate {
    fn send(&self, to: u32, message: &[u8]) -> io::Result<()> {
        self.with(|communicator| communicator.send(to, 0, message))
    }

    fn receive(&self, from: u32) -> io::Result<Vec<u8>> {
        self.with(|communicator| communicator.receive(from, 0))
    }
}

impl Drop for Duplicate {
    fn drop(&mut self) {
        _ = self.0.take().map(Communicator::free);
    }
}

impl From<hodo_mpi::Error> for Error {
    fn from(error: hodo_mpi::Error) -> Self {
        Self::Ranks(error.to_string())
    }
}

impl Ranks {
    /// A process that works by itself.
    pub const ALONE: Self = Self { rank: 0, size: 1, post: None };

    /// Rank `rank` of `size`.
    pub fn new(rank: u32, size: u32, post: impl Post + 'static) -> Self {
        Self { rank, size, post: Some(Box::new(post)) }
    }

    /// The ranks of an MPI communicator. It is collective, and so is dropping the result.
    pub fn of(communicator: &Communicator) -> Result<Self> {
        Ok(Self::new(communicator.rank()?, communicator.size()?, Duplicate(Some(communicator.duplicate()?))))
    }

    /// This process's number.
    pub fn rank(&self) -> u32 {
        self.rank
    }

    /// How many there are.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// Whether this process gets the results.
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// Gives all ranks the root's bytes. It is collective.
    pub fn broadcast(&self, own: Vec<u8>) -> Result<Vec<u8>> {
        let bytes = self.parent().map_or(Ok(own), |parent| self.receive(parent))?;
        self.children().try_for_each(|child| self.send(child, &bytes)).map(|()| bytes)
    }

    /// Gives the root all ranks' bytes, joined in the order of the ranks. It is collective.
    pub fn combine(&self, mut own: Vec<u8>, join: impl Fn(&mut Vec<u8>, Vec<u8>)) -> Result<Vec<u8>> {
        for child in self.children() {
            join(&mut own, self.receive(child)?);
        }
        self.parent().map_or(Ok(()), |parent| self.send(parent, &own)).map(|()| own)
    }

    pub(crate) fn parent(&self) -> Option<u32> {
        self.rank.checked_sub(1).map(|before| self.rank & before)
    }

    /// Each child's subtree holds the ranks from it up to the next child.
    pub(crate) fn children(&self) -> impl Iterator<Item = u32> {
        (0..self.rank.trailing_zeros()).map(|bit| self.rank | 1 << bit).take_while(|&child| child < self.size)
    }

    pub(crate) fn send(&self, to: u32, message: &[u8]) -> Result<()> {
        self.with_post(to, |post| post.send(to, message))
    }

    pub(crate) fn receive(&self, from: u32) -> Result<Vec<u8>> {
        self.with_post(from, |post| post.receive(from))
    }

    fn with_post<R>(&self, peer: u32, call: impl FnOnce(&dyn Post) -> io::Result<R>) -> Result<R> {
        let outcome = self.post.as_deref().map_or(Err(io::ErrorKind::NotConnected.into()), call);
        outcome.map_err(|cause| Error::Ranks(format!("rank {} cannot reach rank {peer}: {cause}", self.rank)))
    }
}
