//! Notes when this rank meets all others, by which readers [align the hosts' clocks](hodo_format::timeline).

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::record::Record;
use hodo_format::timeline::Rendezvous;
use hodo_record::clock::monotonic_ns;

/// A barrier is noted if its number has at most this many significant bits, so the notes grow only slowly.
const DENSITY: u32 = 4;

static BARRIERS: AtomicU64 = AtomicU64::new(0);

/// A call that has been entered, and is to be noted.
pub struct Entered {
    number: u64,
    ns: u64,
}

pub fn init() -> Entered {
    Entered { number: 0, ns: monotonic_ns() }
}

/// For each barrier on `MPI_COMM_WORLD`. MPI lets only one thread at a time into them.
#[inline(always)]
pub fn barrier() -> Option<Entered> {
    let number = BARRIERS.load(Relaxed) + 1;
    BARRIERS.store(number, Relaxed);
    (number >> number.trailing_zeros() < 1 << DENSITY).then(|| Entered { number, ns: monotonic_ns() })
}

impl Entered {
    #[cold]
    pub fn leave(self) {
        let left_ns = monotonic_ns();
        if let Some(settings) = hodo_record::start() {
            let job = settings.job.map_or(0, |job| hodo_record::digest(job.id.as_bytes()));
            let rendezvous = Rendezvous { job, number: self.number, entered_ns: self.ns, left_ns };
            hodo_record::append([Record::Rendezvous(rendezvous)]);
        }
    }
}
