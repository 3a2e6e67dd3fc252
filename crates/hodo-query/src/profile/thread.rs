//! A thread, and all that it did in regions. A large run has millions of rows, so they are kept tight.

use std::sync::Arc;

use hodo_format::adapters::amount;

use super::{ByPath, Counted, Observer};

/// A thread.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    /// Its process.
    pub pid: u32,
    /// Where it ran, and from when to its last event. The times are known only if it has regions.
    pub observer: Observer,
    /// The kernel's number for it.
    pub tid: u32,
    /// Its latest name.
    pub name: String,
    /// The rank that its process belongs to.
    pub rank: Option<u32>,
    /// Threads of a rank that ran one after the other share a lane, so a lane's times add up to elapsed time. A rank's
    /// lanes are numbered from 0, as are those of the threads without a rank. Only threads with regions take one up.
    pub lane: usize,
    /// The time between its regions, if it is the first thread of its process. Other threads are idle then.
    pub outside_s: f64,
    /// What it allocated, read, received and so on. A path and quantity may come more than once.
    pub amounts: Vec<Amounts>,
    /// The messages that it sent. A path and receiver may come more than once.
    pub messages: Vec<Messages>,
    /// The ranges outside the call path that it started. A path may come more than once.
    pub detached: Vec<Detached>,
    pub(super) rows: Rows,
}

/// One thread's visits to one path.
#[derive(Clone, Copy, Debug)]
pub struct Visits<'a> {
    /// The region; never the root.
    pub path: usize,
    /// How many began.
    pub calls: u64,
    /// The time in the region itself, outside those that it encloses.
    pub exclusive_s: f64,
    /// The shortest and the longest of those that ended.
    pub range_s: Option<(f64, f64)>,
    /// Whether the last one did not end.
    pub open: bool,
    /// The counts that go with the exclusive time.
    pub counts: &'a [Counted],
}

/// What some bytes were for. See [`amount`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the attributes carry the descriptions")]
pub enum Quantity {
    /// A path's [`Messages`], and those to processes that have no rank.
    Sent,
    Received,
    Collective,
    OneSided,
    Read,
    Written,
    Allocated,
    InUse,
    KokkosCopied,
    KokkosAllocated,
}

/// A summary of some sizes in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many there were.
    pub count: u64,
    /// Their sum.
    pub sum: u64,
    /// The smallest.
    pub min: u64,
    /// The largest.
    pub max: u64,
}

/// What a thread observed of one quantity in one path, outside the regions that this encloses.
#[derive(Clone, Copy, Debug)]
pub struct Amounts {
    /// The region, or the root.
    pub path: usize,
    /// What was observed.
    pub quantity: Quantity,
    /// How much.
    pub tally: Tally,
}

/// What a thread sent to one rank from one path.
#[derive(Clone, Copy, Debug)]
pub struct Messages {
    /// The region, or the root.
    pub path: usize,
    /// The receiver.
    pub to: u32,
    /// The sizes.
    pub tally: Tally,
}

/// Ranges that count as calls where they started, and whose time is no thread's: any thread may end them, in any order.
#[derive(Clone, Copy, Debug)]
pub struct Detached {
    /// Their region.
    pub path: usize,
    /// How many never ended. A row has either only such ranges, or none.
    pub unended: u64,
    /// The sum of their lengths. One without an end lasts as long as its process.
    pub total_s: f64,
    /// The shortest and the longest of those that ended.
    pub range_s: Option<(f64, f64)>,
}

impl Quantity {
    /// Its name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Received => "received",
            Self::Collective => "collective",
            Self::OneSided => "one_sided",
            Self::Read => "read",
            Self::Written => "written",
            Self::Allocated => "allocated",
            Self::InUse => "in_use",
            Self::KokkosCopied => "kokkos_copied",
            Self::KokkosAllocated => "kokkos_allocated",
        }
    }

    pub(super) fn of_attribute(name: &str) -> Option<Self> {
        Some(match name {
            amount::MPI_SENT_OUTSIDE => Self::Sent,
            amount::MPI_RECEIVED => Self::Received,
            amount::MPI_COLLECTIVE => Self::Collective,
            amount::MPI_ONE_SIDED => Self::OneSided,
            amount::READ => Self::Read,
            amount::WRITTEN => Self::Written,
            amount::ALLOCATED => Self::Allocated,
            amount::IN_USE => Self::InUse,
            amount::KOKKOS_COPIED => Self::KokkosCopied,
            amount::KOKKOS_ALLOCATED => Self::KokkosAllocated,
            _ => return None,
        })
    }
}

impl Tally {
    /// Takes in the sizes of `more`.
    pub fn add(&mut self, more: Self) {
        if more.count > 0 {
            self.min = if self.count == 0 { more.min } else { self.min.min(more.min) };
            self.max = self.max.max(more.max);
            self.sum = self.sum.saturating_add(more.sum);
            self.count = self.count.saturating_add(more.count);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Numbers {
    pub calls: u64,
    pub exclusive_s: f64,
    pub shortest_s: f64,
    pub longest_s: f64,
}

impl Default for Numbers {
    fn default() -> Self {
        Self { calls: 0, exclusive_s: 0.0, shortest_s: f64::INFINITY, longest_s: 0.0 }
    }
}

/// A thread's rows while parts add to them.
#[derive(Default)]
pub(super) struct Draft {
    pub numbers: ByPath<Numbers>,
    pub open: ByPath<()>,
    pub counts: ByPath<Vec<Counted>>,
    /// The previous thread's column, which the next one usually has too.
    paths: Arc<[u32]>,
}

/// Columns of equal length. The last two are empty if they have nothing to say.
#[derive(Clone, Debug, Default)]
pub(super) struct Rows {
    paths: Arc<[u32]>,
    numbers: Box<[Numbers]>,
    open: Box<[bool]>,
    counts: Box<[Vec<Counted>]>,
}

impl Draft {
    /// Goes on from `rows`: after `exec`, a thread has another part.
    pub fn resume(&mut self, rows: Rows) {
        let paths = || rows.paths.iter().map(|&path| path as usize);
        paths().zip(rows.numbers).for_each(|(path, numbers)| *self.numbers.at(path) = numbers);
        paths().zip(rows.open).filter(|(_, open)| *open).for_each(|(path, _)| _ = self.open.at(path));
        paths().zip(rows.counts).for_each(|(path, counts)| *self.counts.at(path) = counts);
    }

    /// Leaves the draft empty.
    pub fn finish(&mut self) -> Rows {
        let paths = || self.numbers.items().iter().map(|(path, _)| *path);
        if !paths().eq(self.paths.iter().map(|&path| path as usize)) {
            self.paths = paths().map(|path| path as u32).collect();
        }
        let mut rows = Rows { paths: Arc::clone(&self.paths), ..Rows::default() };
        rows.numbers = self.numbers.items().iter().map(|(_, numbers)| *numbers).collect();
        if !self.open.items().is_empty() {
            rows.open = paths().map(|path| self.open.get(path).is_some()).collect();
        }
        if !self.counts.items().is_empty() {
            rows.counts = paths().map(|path| std::mem::take(self.counts.at(path))).collect();
        }
        self.numbers.clear();
        self.open.clear();
        self.counts.clear();
        rows
    }
}

impl Thread {
    /// What it did in each region, once for each path. A worker has no rows for the regions that started it.
    #[inline]
    pub fn visits(&self) -> impl ExactSizeIterator<Item = Visits<'_>> {
        let rows = &self.rows;
        rows.paths.iter().zip(&rows.numbers).enumerate().map(|(index, (&path, numbers))| Visits {
            path: path as usize,
            calls: numbers.calls,
            exclusive_s: numbers.exclusive_s,
            range_s: (numbers.shortest_s <= numbers.longest_s).then_some((numbers.shortest_s, numbers.longest_s)),
            open: rows.open.get(index).is_some_and(|&open| open),
            counts: rows.counts.get(index).map_or(&[], Vec::as_slice),
        })
    }

    /// Whether it left a region open.
    pub(super) fn has_open_visits(&self) -> bool {
        !self.rows.open.is_empty()
    }

    /// Whether its regions counted more than time.
    pub fn has_counts(&self) -> bool {
        !self.rows.counts.is_empty()
    }
}
