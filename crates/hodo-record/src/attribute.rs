use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hodo_format::adapters::Adapter;
use hodo_format::record::{self, Kind, property};

/// The id of `region`, the attribute that every process has.
pub(crate) const REGION: u32 = 0;

const CHUNK: usize = 512;
const CHUNKS: usize = 2048;

/// Grows without moving, so that it can be read without a lock.
static TABLE: [OnceLock<Box<[OnceLock<Attribute>]>>; CHUNKS] = [const { OnceLock::new() }; CHUNKS];

/// A name for values. It lasts as long as the process, and keeps its id in a forked child.
#[derive(Debug)]
pub struct Attribute {
    /// Its number in this process and in its part.
    pub id: u32,
    /// Its name, type and properties.
    pub definition: record::Attribute,
    /// The adapter that puts it on the call path.
    pub adapter: Option<&'static Adapter>,
    /// Whether statistics are kept apart by its value.
    tagged: AtomicBool,
}

/// Where an attribute's values live.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Path,
    Thread,
    Process,
    Global,
}

impl Attribute {
    /// The attribute with this id, if there is one.
    #[inline]
    pub fn get(id: u32) -> Option<&'static Self> {
        TABLE.get(id as usize / CHUNK)?.get()?[id as usize % CHUNK].get()
    }

    /// Enters the attribute in the table, unless that is full.
    pub(crate) fn register(id: u32, definition: record::Attribute) -> Option<&'static Self> {
        let chunk = TABLE.get(id as usize / CHUNK)?.get_or_init(|| (0..CHUNK).map(|_| OnceLock::new()).collect());
        let adapter = Adapter::of_attribute(&definition.name);
        Some(chunk[id as usize % CHUNK].get_or_init(|| Self {
            id,
            definition,
            adapter,
            tagged: AtomicBool::new(false),
        }))
    }

    pub(crate) fn region() -> record::Attribute {
        let properties = property::NESTED | property::SCOPE_THREAD;
        record::Attribute::new("region", Kind::Text, properties)
    }

    #[inline]
    pub(crate) fn has(&self, property: u32) -> bool {
        self.definition.properties & property != 0
    }

    #[inline]
    pub(crate) fn role(&self) -> Role {
        if self.has(property::GLOBAL) {
            Role::Global
        } else if self.has(property::NESTED) {
            Role::Path
        } else if self.definition.properties & property::SCOPE_MASK == property::SCOPE_PROCESS {
            Role::Process
        } else {
            Role::Thread
        }
    }

    pub(crate) fn holds_tallies(&self) -> bool {
        self.definition.kind == Kind::Uint && self.has(property::AGGREGATABLE) && self.has(property::AS_VALUE)
    }

    /// Whether a demand keeps statistics apart by it, or adds up its values in snapshots.
    pub fn tagged(&self) -> bool {
        self.tagged.load(Ordering::Relaxed)
    }

    pub(crate) fn set_tagged(&self, tagged: bool) {
        self.tagged.store(tagged, Ordering::Relaxed);
    }
}
