//! What holds a run up. Each kind of finding is one module, and one line in [`KINDS`].

mod gpu;
mod io;
mod locks;
mod mpi;
mod oversubscription;
mod rank_imbalance;
mod serial;
mod short_regions;
mod thread_imbalance;
mod work;

use std::cell::OnceCell;

use hodo_query::profile::{Profile, ROOT};

use self::work::Activity;
use crate::Selection;
use crate::regions::RegionTotal;
use crate::terminal::tables::short_path;

const KINDS: &[fn(&Run<'_>) -> Vec<Finding>] = &[
    rank_imbalance::find,
    thread_imbalance::find,
    mpi::waiting,
    mpi::tiny_messages,
    serial::find,
    locks::find,
    io::find,
    gpu::idle,
    gpu::copies,
    gpu::tiny_kernels,
    oversubscription::find,
    short_regions::find,
];

const MOST_OF_A_KIND: usize = 3;
/// A busy machine delays a thread by this much, so shorter differences say nothing about the program.
const NOISE_S: f64 = 0.025;

/// Something that costs the run time.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// Its name for programs.
    pub kind: &'static str,
    /// The region, or the root.
    pub path: usize,
    /// The rank that causes it, if one does.
    pub rank: Option<u32>,
    /// Likewise the thread, by the kernel's number.
    pub thread: Option<u32>,
    /// The elapsed time that curing it could save at best. Findings overlap, so these do not add up.
    pub at_stake_s: f64,
    /// That as a share of the run.
    pub share: f64,
    /// What is wrong, in one sentence.
    pub headline: String,
    pub evidence: String,
    pub next_step: &'static str,
}

/// What every kind goes by.
struct Run<'a> {
    selection: &'a Selection<'a>,
    profile: &'a Profile,
    /// For each path.
    activities: Vec<Activity>,
    /// The elapsed time, without MPI's start and end.
    span_s: f64,
    rank_imbalances: OnceCell<Vec<Finding>>,
}

/// The findings, the most costly first.
pub fn find(selection: &Selection<'_>) -> Vec<Finding> {
    let ranks_alone = selection.without_helpers();
    let run = Run::new(ranks_alone.as_ref().unwrap_or(selection));
    let by_stake = |a: &Finding, b: &Finding| b.at_stake_s.total_cmp(&a.at_stake_s);
    let mut all = Vec::new();
    for kind in KINDS {
        let mut found = kind(&run);
        found.sort_by(by_stake);
        all.extend(found.into_iter().take(MOST_OF_A_KIND));
    }
    all.iter_mut().for_each(|finding| finding.share = (finding.at_stake_s / run.span_s).min(1.0));
    all.sort_by(by_stake);
    all
}

impl<'a> Run<'a> {
    fn new(selection: &'a Selection<'a>) -> Self {
        let profile = selection.profile;
        let mut run = Self {
            selection,
            profile,
            activities: work::activities(profile),
            span_s: profile.run.wall_s,
            rank_imbalances: OnceCell::new(),
        };
        let life_cycle_s: f64 = run.doing(Activity::MpiLifeCycle).map(|it| it.exclusive_s / run.ranks()).sum();
        if life_cycle_s > 0.0 {
            run.span_s = selection.root().wall_s - life_cycle_s;
        }
        run.span_s = run.span_s.max(f64::MIN_POSITIVE);
        run
    }

    /// How many ranks sums are taken over; at least 1.
    fn ranks(&self) -> f64 {
        self.selection.ranks.len().max(1) as f64
    }

    fn doing(&self, activity: Activity) -> impl Iterator<Item = &'a RegionTotal> {
        self.selection.regions().iter().filter(move |region| self.activities[region.path] == activity)
    }

    fn parent(&self, path: usize) -> usize {
        self.profile.paths[path].parent
    }

    /// Whether `seconds` is more than noise, and at least this share of the run.
    fn matters(&self, seconds: f64, share: f64) -> bool {
        seconds >= NOISE_S.max(share * self.span_s)
    }

    fn name(&self, path: usize) -> String {
        short_path(self.profile.path_names(path).into_iter().rev())
    }

    /// ` in main/solve`; nothing for the root.
    fn place(&self, path: usize) -> String {
        if path == ROOT { String::new() } else { format!(" in {}", self.name(path)) }
    }

    /// Drops each finding that those inside its region explain for the most part.
    fn innermost(&self, mut found: Vec<Finding>) -> Vec<Finding> {
        let mut explained_s = vec![0.0_f64; self.profile.paths.len()];
        found.sort_by_key(|finding| std::cmp::Reverse(finding.path));
        found.retain(|finding| {
            let is_news = explained_s[finding.path] < finding.at_stake_s / 2.0;
            let mut path = finding.path;
            while is_news && path != ROOT {
                path = self.parent(path);
                explained_s[path] += finding.at_stake_s;
            }
            is_news
        });
        found
    }
}
