//! Tells the recorder of messages and collectives. Usually that is one tally; a trace and Caliper's options want more.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::log::Message;
use hodo_format::record::Subject;
use hodo_mpi::Status;

use super::call::Call;
use super::communicators::{self, Members};
use super::job::Job;
use super::snapshots;

/// A note in the trace for each message.
pub const NOTES: u8 = 1;
/// A snapshot for each message and collective.
pub const SNAPSHOTS: u8 = 2;
/// A snapshot for each communication region.
pub const PATTERNS: u8 = 4;

static WANTED: AtomicU8 = AtomicU8::new(0);

pub fn want(detail: u8) {
    WANTED.fetch_or(detail, Relaxed);
}

#[inline(always)]
pub fn is_wanted(details: u8) -> bool {
    WANTED.load(Relaxed) & details != 0
}

/// The members of the communicator at this place, if any detail is wanted.
#[inline(always)]
pub fn members_for_details(call: &Call<'_>, place: usize) -> Option<Arc<Members>> {
    is_wanted(NOTES | SNAPSHOTS | PATTERNS).then(|| Members::at(call, place))?
}

#[derive(Clone)]
pub struct Outgoing {
    subject: Subject,
    bytes: Option<u64>,
    to: i32,
    tag: i32,
    members: Option<Arc<Members>>,
}

impl Outgoing {
    /// The tag follows the destination. There is no message to `MPI_PROC_NULL`.
    #[inline(always)]
    pub fn of(call: &Call<'_>, to: usize, communicator: usize, bytes: impl FnOnce() -> Option<u64>) -> Option<Self> {
        let (to, tag) = (Some(call.int(to)).filter(|&rank| rank >= 0)?, call.int(to + 1));
        let subject = communicators::world_rank(call, communicator, to).map_or(call.job.sent_outside, Subject::SentTo);
        Some(Self { subject, bytes: bytes(), to, tag, members: members_for_details(call, communicator) })
    }

    #[inline(always)]
    pub fn record(&self, job: &Job) {
        hodo_record::tally(self.subject, self.bytes);
        if let Some((members, bytes)) = self.members.as_ref().zip(self.bytes) {
            add_details(job, members, true, (self.to, self.tag), bytes);
        }
    }
}

/// A receive from `MPI_PROC_NULL` and one that was cancelled bring no message.
#[inline(always)]
pub fn record_arrival(job: &Job, status: Status, members: Option<&Members>) {
    if status.source >= 0 && !status.is_cancelled {
        hodo_record::observe(job.received, status.bytes);
        if let Some(members) = members {
            add_details(job, members, false, (status.source, status.tag), status.bytes);
        }
    }
}

#[inline(never)]
fn add_details(job: &Job, members: &Members, is_sent: bool, (rank, tag): (i32, i32), bytes: u64) {
    let message = Message { is_sent, peer: members.world_rank(job, rank), tag, communicator: members.number, bytes };
    if is_wanted(NOTES) {
        hodo_record::note_message(message);
    }
    snapshots::add_message(job, members, rank, &message);
}

/// Caliper's numbers for the kinds of collectives.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Barrier = 1,
    AllToAll,
    FromRoot,
    ToRoot,
    Init,
    Finalize,
}

#[derive(Clone)]
pub struct Collective {
    pub pattern: Pattern,
    pub root: Option<i32>,
    /// All that this rank gave.
    pub bytes: Option<u64>,
    /// What Caliper calls its size.
    pub size: Option<u64>,
    pub members: Option<Arc<Members>>,
}

impl Collective {
    pub fn record(&self, job: &Job) {
        if self.pattern != Pattern::Barrier {
            hodo_record::tally(job.collective, self.bytes);
        }
        snapshots::add_collective(job, self);
    }
}

/// To Caliper, the start and the end are collectives.
pub fn note_phase(job: &Job, pattern: Pattern) {
    let members = is_wanted(SNAPSHOTS).then(|| Members::of(job, &job.library.world())).flatten();
    snapshots::add_collective(job, &Collective { pattern, root: None, bytes: None, size: None, members });
}
