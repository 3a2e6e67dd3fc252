//! The services `alloc` and `allocstats`. They hear of the blocks that are named, and with `sysalloc` of the heap's.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use hodo_config::Hooked;
use hodo_format::record::property::{NESTED, SKIP_EVENTS};
use hodo_format::record::{Entry, Kind};
use hodo_record::{Attribute, KeepErrno};

use super::{AMOUNT, NUMBER, define, levels, number, text};
use crate::caliper::state;

// What channels have asked for.
const HEAP: u8 = 1;
const STATISTICS: u8 = 2;
const TALLIES: u8 = 4;
const SNAPSHOTS: u8 = 8;
const ADDRESSES: u8 = 16;
/// These need an entry in the ledger for each block, and so its lock.
#[cfg(feature = "intercept")]
const EACH_BLOCK: u8 = TALLIES | SNAPSHOTS | ADDRESSES;

static WANTED: AtomicU8 = AtomicU8::new(0);
/// Set once one of the two services runs.
static ATTRIBUTES: OnceLock<Option<Attributes>> = OnceLock::new();

struct Attributes {
    count: &'static Attribute,
    size: &'static Attribute,
    tally: &'static Attribute,
    allocation: &'static Attribute,
    release: &'static Attribute,
    uid: &'static Attribute,
    address: &'static Attribute,
    total_size: &'static Attribute,
}

#[derive(Clone, Default)]
pub struct Block {
    pub label: Vec<u8>,
    pub size: u64,
    pub element_size: u64,
    /// More for its snapshots.
    pub detail: Option<Entry>,
}

#[derive(Clone)]
struct Followed {
    block: Block,
    uid: u64,
    /// The hash of the call path that allocated it.
    owner: u64,
    is_named: bool,
}

#[derive(Default)]
pub struct Ledger {
    /// By address, and whether it is named: the program may name a block of the heap.
    blocks: BTreeMap<(usize, bool), Followed>,
    /// The bytes that each owner holds.
    held: foldhash::HashMap<u64, u64>,
    latest_uid: u64,
}

fn wants(what: u8) -> bool {
    WANTED.load(Relaxed) & what != 0
}

fn attributes() -> Option<&'static Attributes> {
    ATTRIBUTES.get()?.as_ref()
}

pub fn start(hooked: &Hooked, reads: &dyn Fn(&str) -> bool) {
    if hooked.allocations || hooked.allocation_statistics {
        ATTRIBUTES.get_or_init(|| {
            Some(Attributes {
                count: define("alloc.count", Kind::Uint, AMOUNT)?,
                size: define("alloc.size", Kind::Uint, AMOUNT)?,
                tally: define("alloc.tally", Kind::Uint, AMOUNT)?,
                allocation: define("mem.alloc", Kind::Text, SKIP_EVENTS)?,
                release: define("mem.free", Kind::Text, SKIP_EVENTS)?,
                uid: define("alloc.uid", Kind::Uint, NUMBER)?,
                address: define("alloc.address", Kind::Address, NUMBER)?,
                total_size: define("alloc.total_size", Kind::Int, AMOUNT)?,
            })
        });
    }
    let wishes = [
        (HEAP, hooked.heap),
        (STATISTICS, hooked.allocation_statistics && (reads("alloc.count") || reads("alloc.size"))),
        (TALLIES, hooked.allocation_statistics && reads("alloc.tally")),
        (SNAPSHOTS, hooked.allocation_snapshots),
        (ADDRESSES, hooked.resolves_addresses),
    ];
    wishes.into_iter().filter(|(_, is_wished)| *is_wished).for_each(|(bit, _)| _ = WANTED.fetch_or(bit, Relaxed));
}

#[cfg(feature = "intercept")]
#[inline(always)]
pub fn follows_heap() -> bool {
    wants(HEAP)
}

#[cfg(feature = "intercept")]
pub fn heap_grew(function: &std::ffi::CStr, address: usize, size: usize, in_use: u64) {
    levels::rise(in_use);
    count(size as u64);
    if wants(EACH_BLOCK) {
        let block = Block { label: function.to_bytes().into(), size: size as u64, element_size: 1, detail: None };
        add(address, block, false);
    }
}

#[cfg(feature = "intercept")]
pub fn heap_shrank(address: usize) {
    // The ledger's lock comes before the recorder's.
    if wants(EACH_BLOCK) && !hodo_record::busy() {
        remove(address, false);
    }
}

/// Follows a block that the program names, if a service runs. It replaces an earlier one at that address.
pub fn track(address: usize, block: Block) {
    if attributes().is_some() {
        untrack(address);
        count(block.size);
        add(address, block, true);
    }
}

pub fn untrack(address: usize) {
    remove(address, true);
}

fn count(size: u64) {
    if let Some(attributes) = attributes().filter(|_| wants(STATISTICS)) {
        hodo_record::observe(attributes.count, 1);
        hodo_record::observe(attributes.size, size);
    }
}

fn call_path() -> u64 {
    let is_on_path =
        |entry: &Entry| Attribute::get(entry.attribute).is_some_and(|it| it.definition.properties & NESTED != 0);
    let path: Vec<_> = hodo_record::context().into_iter().take_while(is_on_path).collect();
    foldhash::quality::FixedState::default().hash_one(path)
}

fn add(address: usize, block: Block, is_named: bool) -> Option<()> {
    let (_errno, attributes) = (KeepErrno::new(), attributes()?);
    let owner = if wants(TALLIES) { call_path() } else { 0 };
    let (followed, held) = state::with(|state| {
        let ledger = &mut state.allocations;
        ledger.latest_uid += 1;
        let held = ledger.held.entry(owner).or_default();
        *held = held.wrapping_add(block.size);
        let followed = Followed { block, uid: ledger.latest_uid, owner, is_named };
        ledger.blocks.insert((address, is_named), followed.clone());
        (followed, *held)
    })?;
    if wants(TALLIES) {
        hodo_record::observe(attributes.tally, held);
    }
    followed.announce(attributes, attributes.allocation, address, followed.block.size);
    Some(())
}

fn remove(address: usize, is_named: bool) -> Option<()> {
    let (_errno, attributes) = (KeepErrno::new(), attributes()?);
    let followed = state::with(|state| {
        let followed = state.allocations.blocks.remove(&(address, is_named))?;
        state.allocations.held.entry(followed.owner).and_modify(|held| *held = held.wrapping_sub(followed.block.size));
        Some(followed)
    })??;
    followed.announce(attributes, attributes.release, address, followed.block.size.wrapping_neg());
    Some(())
}

impl Followed {
    /// As in Caliper, the snapshot shows the level before the change.
    fn announce(&self, attributes: &Attributes, event: &Attribute, address: usize, change: u64) {
        if wants(SNAPSHOTS) {
            let mut entries = Vec::from_iter(self.block.detail.clone());
            entries.extend([
                text(event, &self.block.label),
                number(attributes.total_size, change),
                number(attributes.uid, self.uid),
                number(attributes.address, address as u64),
            ]);
            hodo_record::mark(&entries);
        }
        if self.is_named {
            levels::NAMED.fetch_add(change, Relaxed);
            levels::rise(levels::heap());
        }
    }
}

/// Takes a snapshot. If that is asked for, it says which block each of its memory addresses lies in.
pub fn take_snapshot(mut entries: Vec<Entry>) {
    if wants(ADDRESSES) {
        entries.extend(entries.iter().filter_map(resolve).flatten().collect::<Vec<_>>());
    }
    hodo_record::mark(&entries);
}

fn resolve(entry: &Entry) -> Option<Vec<Entry>> {
    let attribute = &Attribute::get(entry.attribute)?.definition;
    let mut classes = attribute.metadata.iter().filter_map(|fact| Attribute::get(fact.attribute));
    classes.find(|class| class.definition.name == "class.memoryaddress")?;
    let address = usize::from_le_bytes(entry.value[..].try_into().ok()?);
    let (offset, Followed { block, uid, .. }) = state::with(|state| {
        let (&(start, _), followed) = state.allocations.blocks.range(..=(address, true)).next_back()?;
        Some(((address - start) as u64, followed.clone())).filter(|(offset, _)| *offset < followed.block.size)
    })??;
    let about = |prefix: &str, kind, properties| define(&format!("{prefix}#{}", attribute.name), kind, properties);
    let found = [
        text(about("alloc.label", Kind::Text, SKIP_EVENTS)?, &block.label),
        number(about("alloc.uid", Kind::Uint, NUMBER)?, uid),
        number(about("alloc.index", Kind::Uint, NUMBER)?, offset.checked_div(block.element_size)?),
    ];
    Some(block.detail.into_iter().chain(found).collect())
}
