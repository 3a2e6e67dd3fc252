//! What is known once MPI runs.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hodo_format::adapters::amount;
use hodo_format::record::{Rank, Record, Subject};
use hodo_mpi::{Error, Group, Library};
use hodo_record::{Attribute, KeepErrno};
use once_cell::race::OnceBox;

use crate::adapters::amount_attribute;

static JOB: OnceBox<Job> = OnceBox::new();
/// Whether a call has shown that the library is of no use.
static IS_HOPELESS: AtomicBool = AtomicBool::new(false);

pub struct Job {
    pub library: &'static Library,
    pub world: Group,
    pub is_first_rank: bool,
    pub is_concurrent: bool,
    /// The attribute of the amounts that arrive.
    pub received: &'static Attribute,
    pub sent_outside: Subject,
    pub collective: Subject,
    pub one_sided: Subject,
    pub read: Subject,
    pub written: Subject,
}

impl Job {
    #[inline(always)]
    pub fn known() -> Option<&'static Self> {
        JOB.get()
    }

    /// Nothing before `MPI_Init`, and nothing with a library whose arguments cannot be read.
    #[inline(always)]
    pub fn get() -> Option<&'static Self> {
        JOB.get().or_else(Self::discover)
    }

    #[cold]
    fn discover() -> Option<&'static Self> {
        (!IS_HOPELESS.load(Relaxed)).then_some(())?;
        let _errno = KeepErrno::new();
        let library = Library::loaded().inspect_err(give_up).ok()?;
        JOB.get_or_try_init(|| Self::new(library).map(Box::new).ok_or(())).ok()
    }

    fn new(library: &'static Library) -> Option<Self> {
        let (rank, world) = (library.world().rank().ok()?, library.world().peers().inspect_err(give_up).ok()?);
        hodo_record::append([Record::Rank(Rank { rank, size: Some(world.size) })]);
        let subject = |name| amount_attribute(name).map(|attribute| Subject::Amounts(attribute.id));
        Some(Self {
            library,
            world,
            is_first_rank: rank == 0,
            is_concurrent: library.is_concurrent(),
            received: amount_attribute(amount::MPI_RECEIVED)?,
            sent_outside: subject(amount::MPI_SENT_OUTSIDE)?,
            collective: subject(amount::MPI_COLLECTIVE)?,
            one_sided: subject(amount::MPI_ONE_SIDED)?,
            read: subject(amount::READ)?,
            written: subject(amount::WRITTEN)?,
        })
    }
}

fn give_up(error: &Error) {
    IS_HOPELESS.store(true, Relaxed);
    // A serial program may have stand-ins for MPI's functions.
    if *error != Error::NotLoaded {
        hodo_record::warn(format!("MPI's ranks and bytes are not known: {error}"));
    }
}

/// The program is calling `MPI_Init`, so it may have loaded a library since the last search.
pub fn search_again() {
    IS_HOPELESS.store(false, Relaxed);
}
