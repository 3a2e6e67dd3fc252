//! Communicators: who their ranks are in `MPI_COMM_WORLD`, and a number for each on which its members agree.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};

use foldhash::HashMap;
use hodo_mpi::{Communicator, Group, Handle};
use once_cell::race::OnceBool;

use super::call::Call;
use super::job::Job;
use super::lock;

const WORLD: u32 = 0;
/// The number of a communicator whose members have no parent in common, or that was made unseen.
const UNRELATED: u32 = 1;
const RECENT_PLACES: usize = 32;

static KNOWN: LazyLock<Mutex<HashMap<Handle, Entry>>> = LazyLock::new(Mutex::default);
/// Changes when a handle may get another meaning. Never zero.
static GENERATION: AtomicU64 = AtomicU64::new(1);
/// They wait for a moment at which MPI may be called.
static UNUSED_GROUPS: Mutex<Vec<Group>> = Mutex::new(Vec::new());

/// A generation, a communicator, one of its ranks, and that in the world.
type Translation = (u64, Handle, i32, u32);

thread_local! {
    static RECENT: [Cell<Translation>; RECENT_PLACES] = const { [const { Cell::new((0, 0, 0, 0)) }; RECENT_PLACES] };
}

struct Entry {
    number: u32,
    children: u32,
    /// A communicator must not be looked at while it is being made.
    members: Option<Arc<Members>>,
}

/// What there is to know of a communicator. Requests may keep it after the program has freed that.
pub struct Members {
    pub number: u32,
    pub is_inter: bool,
    pub rank: u32,
    pub size: u32,
    /// Only dropping takes it.
    peers: Option<Group>,
    /// One more than each peer's rank in the world, or zero. Translating all at once takes MPI quadratic time.
    world_ranks: Box<[AtomicU32]>,
    is_like_world: OnceBool,
}

impl Members {
    /// Those of a communicator that a call has accepted.
    pub fn of(job: &Job, communicator: &Communicator) -> Option<Arc<Self>> {
        let handle = communicator.handle();
        let (number, known) = with_entry(job, handle, |entry| (entry.number, entry.members.clone()));
        known.or_else(|| {
            let (is_inter, rank) = (communicator.is_inter().ok()?, communicator.rank().ok()?);
            let (size, peers) = (communicator.size().ok()?, communicator.peers().ok()?);
            let world_ranks = (0..peers.size).map(|_| AtomicU32::new(0)).collect();
            let (peers, is_like_world) = (Some(peers), OnceBool::new());
            let members = Arc::new(Self { number, is_inter, rank, size, peers, world_ranks, is_like_world });
            with_entry(job, handle, |entry| entry.members = Some(members.clone()));
            Some(members)
        })
    }

    pub fn at(call: &Call<'_>, place: usize) -> Option<Arc<Self>> {
        Self::of(call.job, &call.communicator(place)?)
    }

    /// How many ranks can be destinations.
    pub fn peer_count(&self) -> usize {
        self.world_ranks.len()
    }

    /// Whether it has the world's ranks, in their order.
    pub fn is_like_world(&self, job: &Job) -> bool {
        let is_same = |rank| self.world_rank(job, rank as i32) == Some(rank);
        let compare = || !self.is_inter && self.size == job.world.size && (0..self.size).all(is_same);
        self.number == WORLD || self.is_like_world.get_or_init(compare)
    }

    pub fn world_rank(&self, job: &Job, peer: i32) -> Option<u32> {
        let known = self.world_ranks.get(usize::try_from(peer).ok()?)?;
        known.load(Relaxed).checked_sub(1).or_else(|| {
            self.peers.as_ref()?.translate(peer as u32, &job.world).inspect(|rank| known.store(rank + 1, Relaxed))
        })
    }
}

impl Drop for Members {
    fn drop(&mut self) {
        lock(&UNUSED_GROUPS).extend(self.peers.take());
    }
}

fn with_entry<R>(job: &Job, handle: Handle, work: impl FnOnce(&mut Entry) -> R) -> R {
    let number = if handle == job.library.constants.comm_world { WORLD } else { UNRELATED };
    work(lock(&KNOWN).entry(handle).or_insert(Entry { number, children: 0, members: None }))
}

/// The world's rank for `peer` of the communicator at this place, usually without a lock.
#[inline(always)]
pub fn world_rank(call: &Call<'_>, place: usize, peer: i32) -> Option<u32> {
    let handle = call.handle(place);
    if handle == call.constants().comm_world {
        return peer.try_into().ok();
    }
    let hash = (handle ^ (peer as usize).rotate_left(12)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (index, generation) = (hash >> (usize::BITS - RECENT_PLACES.ilog2()), GENERATION.load(Relaxed));
    let recent = RECENT.with(|recent| recent[index].get());
    if (recent.0, recent.1, recent.2) == (generation, handle, peer) {
        return Some(recent.3);
    }
    let rank = Members::at(call, place)?.world_rank(call.job, peer)?;
    RECENT.with(|recent| recent[index].set((generation, handle, peer, rank)));
    Some(rank)
}

/// All ranks of a parent make its children in one order, so they agree on their numbers without a message.
pub fn create(call: &Call<'_>, parent: Option<Handle>, place: usize) -> usize {
    call.run(|| {
        let next_child = |parent: &mut Entry| {
            parent.children = parent.children.wrapping_add(1);
            parent.number.wrapping_mul(0x9e37_79b1).wrapping_add(parent.children).wrapping_add(UNRELATED)
        };
        let number = parent.map_or(UNRELATED, |parent| with_entry(call.job, parent, next_child));
        let handle = call.handle_at(place, 0).filter(|&handle| handle != call.constants().comm_null)?;
        lock(&KNOWN).insert(handle, Entry { number, children: 0, members: None });
        GENERATION.fetch_add(1, Relaxed);
        Some(())
    })
}

/// It forgets first: once MPI has freed the handle, another thread may be given it.
pub fn free(call: &Call<'_>) -> usize {
    call.handle_at(0, 0).map(|handle| lock(&KNOWN).remove(&handle));
    GENERATION.fetch_add(1, Relaxed);
    free_unused_groups();
    call.forward.run()
}

/// Some libraries list the groups that are left at their end.
pub fn forget_all() {
    lock(&KNOWN).clear();
    free_unused_groups();
}

fn free_unused_groups() {
    let groups = std::mem::take(&mut *lock(&UNUSED_GROUPS));
    groups.into_iter().for_each(Group::free);
}
