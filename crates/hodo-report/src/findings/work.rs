//! Tells work from waiting. A rank that waits for another spends as long in a region, so only work shows who is slow.

use hodo_format::adapters::{IO, MPI, PTHREAD};
use hodo_query::profile::{ByPath, Path, Profile, ROOT};

use super::Run;
use crate::times::Times;

/// What a thread does in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Computing,
    Files,
    MpiLifeCycle,
    Communicating,
    Locking,
    /// At a barrier, for a condition, or for a thread's end.
    Waiting,
}

impl Activity {
    fn of(path: &Path) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|part| path.name.contains(part));
        if path.is_from(&IO) || path.is_from(&MPI) && has(&["MPI_File_"]) {
            Self::Files
        } else if path.is_from(&MPI) {
            if has(&["MPI_Init", "MPI_Finalize", "MPI_Abort"]) { Self::MpiLifeCycle } else { Self::Communicating }
        } else if path.is_from(&PTHREAD) || path.is_a("omp.sync") {
            if has(&["lock", "critical", "atomic"]) { Self::Locking } else { Self::Waiting }
        } else {
            Self::Computing
        }
    }

    pub fn is_work(self) -> bool {
        matches!(self, Self::Computing | Self::Files)
    }
}

/// All that goes on inside an MPI call is part of it. Tasks that run at a barrier are work.
pub fn activities(profile: &Profile) -> Vec<Activity> {
    let (mut activities, mut in_mpi) = (vec![Activity::Computing], vec![false]);
    for path in profile.paths.iter().skip(1) {
        activities.push(if in_mpi[path.parent] { activities[path.parent] } else { Activity::of(path) });
        in_mpi.push(in_mpi[path.parent] || path.is_from(&MPI));
    }
    activities
}

impl Run<'_> {
    /// Fills `work` with the lane's time in each of its paths and inside it, less its waits.
    pub(super) fn work_of(&self, lane: &Times, work: &mut ByPath<f64>) {
        work.clear();
        for &(path, time) in lane.items().iter().rev() {
            let seconds = work.at(path);
            *seconds += if self.activities[path].is_work() { time.exclusive_s } else { 0.0 };
            let seconds = *seconds;
            if path != ROOT {
                *work.at(self.parent(path)) += seconds;
            }
        }
    }
}
