//! Caliper's snapshots of messages and of communication regions, under its names.

use std::cell::RefCell;
use std::collections::BTreeSet;

use hodo_config::Setup;
use hodo_format::adapters::MPI;
use hodo_format::log::Message;
use hodo_format::record::{Entry, Kind, property};
use hodo_record::clock::monotonic_ns;

use super::communicators::Members;
use super::hooks;
use super::job::Job;
use super::traffic::{self, Collective, PATTERNS, Pattern, SNAPSHOTS, is_wanted};

/// Each snapshot holds the list, so that of a larger communicator is left out.
const LONGEST_LIST: usize = 256;

thread_local! {
    /// What has moved in each of the thread's open communication regions, the innermost last.
    static REGIONS: RefCell<Vec<Totals>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct Totals {
    sent: Flow,
    received: Flow,
    collective: Flow,
}

#[derive(Default)]
struct Flow {
    count: u64,
    bytes: u64,
    peers: BTreeSet<u32>,
}

/// Measures what a channel asks for beyond the adapter's usual work.
pub fn serve(setup: &Setup) {
    if setup.adapters.contains(&&MPI) {
        traffic::want(if setup.filter.mpi.hides_messages { 0 } else { SNAPSHOTS });
        traffic::want(if setup.mpi_patterns { PATTERNS } else { 0 });
        hooks::measure_too(&setup.filter.mpi);
    }
}

#[derive(Default)]
struct Snapshot(Vec<Entry>);

impl Snapshot {
    fn with(mut self, name: &str, kind: Kind, properties: u32, value: &[u8]) -> Self {
        let attribute = crate::adapters::thread_attribute(name, kind, properties | property::SKIP_EVENTS);
        self.0.extend(attribute.map(|attribute| Entry { attribute: attribute.id, value: value.into() }));
        self
    }

    fn label(self, name: &str, value: i64) -> Self {
        self.with(name, Kind::Int, 0, &value.to_le_bytes())
    }

    fn value(self, name: &str, value: i32) -> Self {
        self.with(name, Kind::Int, property::AS_VALUE, &i64::from(value).to_le_bytes())
    }

    fn amount(self, name: &str, value: u64) -> Self {
        self.with(name, Kind::Uint, property::AS_VALUE | property::AGGREGATABLE, &value.to_le_bytes())
    }

    fn about(job: &Job, members: &Members) -> Self {
        let (sized, count) = (Self::default().label("mpi.comm.size", members.size.into()), members.peer_count());
        let ranks = || (0..count as i32).map(|peer| members.world_rank(job, peer).map_or(-1, |rank| rank as i32));
        let described = if members.is_like_world(job) {
            sized.with("mpi.comm.is_world", Kind::Bool, 0, &1_u64.to_le_bytes())
        } else if count <= LONGEST_LIST {
            sized.with("mpi.comm.list", Kind::Bytes, 0, &ranks().flat_map(i32::to_le_bytes).collect::<Vec<_>>())
        } else {
            sized
        };
        described.label("mpi.comm", members.number.into())
    }

    fn take(self) {
        hodo_record::mark(&self.0);
    }
}

fn add_to_regions(flow: impl Fn(&mut Totals) -> &mut Flow, bytes: u64, peer: Option<u32>) {
    with_regions(|regions| {
        for flow in regions.iter_mut().map(flow) {
            (flow.count, flow.bytes) = (flow.count + 1, flow.bytes.saturating_add(bytes));
            flow.peers.extend(peer);
        }
    });
}

fn with_regions<R>(work: impl FnOnce(&mut Vec<Totals>) -> R) -> Option<R> {
    is_wanted(PATTERNS).then_some(())?;
    REGIONS.try_with(|regions| Some(work(&mut *regions.try_borrow_mut().ok()?))).ok()?
}

/// `rank` is the other end's in the communicator.
pub fn add_message(job: &Job, members: &Members, rank: i32, &Message { is_sent, peer, tag, bytes, .. }: &Message) {
    add_to_regions(|totals| if is_sent { &mut totals.sent } else { &mut totals.received }, bytes, peer);
    if is_wanted(SNAPSHOTS) {
        let (end, count) = if is_sent { ("mpi.msg.dst", "mpi.send.count") } else { ("mpi.msg.src", "mpi.recv.count") };
        let envelope = Snapshot::about(job, members).value(end, rank).value("mpi.msg.tag", tag);
        envelope.amount("mpi.msg.size", bytes).amount(count, 1).take();
    }
}

pub fn add_collective(job: &Job, collective: &Collective) {
    let Some(members) = &collective.members else { return };
    if !matches!(collective.pattern, Pattern::Init | Pattern::Finalize) {
        add_to_regions(|totals| &mut totals.collective, collective.size.unwrap_or(0), None);
    }
    if is_wanted(SNAPSHOTS) {
        let snapshot = Snapshot::about(job, members).label("mpi.coll.type", collective.pattern as i64);
        let snapshot = collective.size.iter().fold(snapshot, |it, &size| it.amount("mpi.msg.size", size));
        let snapshot = collective.root.iter().fold(snapshot, |it, &root| it.value("mpi.coll.root", root));
        snapshot.amount("mpi.coll.count", 1).take();
    }
}

/// The time, if anybody asks how long receives are posted before the program waits for them.
#[inline(always)]
pub fn gap_clock() -> Option<u64> {
    is_wanted(PATTERNS).then(monotonic_ns)
}

#[cold]
pub fn add_gap(posted_ns: u64, awaited_ns: u64) {
    let snapshot = Snapshot::default().with("async.end", Kind::Text, 0, b"irecv.req_wait_gap");
    snapshot.amount("event.duration.ns", awaited_ns.saturating_sub(posted_ns)).take();
}

/// A communication region has begun.
pub fn begin_pattern() -> Option<()> {
    with_regions(|regions| regions.push(Totals::default()))
}

/// It is about to end.
pub fn end_pattern() -> Option<()> {
    let Totals { sent, received, collective } = with_regions(Vec::pop)??;
    let amounts = [
        ("total.send.count", sent.count),
        ("total.recv.count", received.count),
        ("total.coll.count", collective.count),
        ("total.dest.ranks", sent.peers.len() as u64),
        ("total.src.ranks", received.peers.len() as u64),
        ("mpi.send.size", sent.bytes),
        ("mpi.recv.size", received.bytes),
        ("mpi.coll.size", collective.bytes),
    ];
    amounts.into_iter().fold(Snapshot::default(), |snapshot, (name, value)| snapshot.amount(name, value)).take();
    Some(())
}
