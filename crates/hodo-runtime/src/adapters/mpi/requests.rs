//! What is left to count when a request starts or completes, by its handle. Most sends leave nothing.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};

use foldhash::HashMap;
use hodo_mpi::Handle;

use super::call::Call;
use super::communicators::Members;
use super::lock;
use super::traffic::{Collective, Outgoing};

pub type Requests = HashMap<Handle, Pending>;

static REQUESTS: LazyLock<Mutex<Requests>> = LazyLock::new(Mutex::default);
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// It fits into two registers: copying anything larger through memory stalls the processor.
pub enum Pending {
    /// A receive of which only the bytes count.
    Arrival,
    /// Any other.
    Receive(Box<Receive>),
    FileRead,
    FileWrite,
    /// A persistent send.
    Send(Box<Outgoing>),
    /// A persistent collective.
    Collective(Box<Collective>),
}

pub struct Receive {
    pub is_persistent: bool,
    pub is_active: bool,
    pub members: Option<Arc<Members>>,
    /// When it was posted, if anybody asks.
    pub posted_ns: Option<u64>,
}

/// `work` must not call MPI.
#[inline(always)]
pub fn with<R>(work: impl FnOnce(&mut Requests) -> R) -> R {
    let mut requests = lock(&REQUESTS);
    let result = work(&mut requests);
    COUNT.store(requests.len(), Relaxed);
    result
}

#[inline(always)]
pub fn are_none() -> bool {
    COUNT.load(Relaxed) == 0
}

/// Keeps it for the request that is the call's last argument.
#[inline(always)]
pub fn keep(call: &Call<'_>, pending: Pending) -> Option<()> {
    let handle = call.handle_at(call.last(), 0).filter(|&handle| handle != call.constants().request_null)?;
    with(|requests| requests.insert(handle, pending));
    Some(())
}
