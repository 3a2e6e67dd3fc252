//! The services that follow the program's I/O and memory, Kokkos and Adiak.

use crate::reader::Reader;

/// Adiak's general and performance values.
const CATEGORIES: [i32; 2] = [2, 3];

/// Which of them a channel has.
#[derive(Debug)]
pub struct Hooked {
    /// `io`.
    pub io: bool,
    /// `sysalloc`.
    pub heap: bool,
    /// `alloc`.
    pub allocations: bool,
    /// Whether it takes a snapshot for each allocation and release.
    pub allocation_snapshots: bool,
    /// Whether it names the blocks that a snapshot's addresses lie in.
    pub resolves_addresses: bool,
    /// `allocstats`.
    pub allocation_statistics: bool,
    /// Whether snapshots hold `alloc.region.highwatermark`, and `mem.active`.
    pub levels: [bool; 2],
    /// `kokkostime`.
    pub kokkos_kernels: bool,
    /// `kokkoslookup`.
    pub kokkos_memory: bool,
    /// The categories for `adiak_import`.
    pub adiak_categories: Vec<i32>,
    /// `adiak_export`.
    pub exports_to_adiak: bool,
}

impl Hooked {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Self {
        let marks = reader.switch_of("alloc", "RECORD_HIGHWATERMARK", false)
            | reader.switch_of("allocstats", "RECORD_HIGHWATERMARK", false);
        Self {
            allocation_snapshots: reader.switch_of("alloc", "TRACK_ALLOCATIONS", true),
            resolves_addresses: reader.switch_of("alloc", "RESOLVE_ADDRESSES", false),
            levels: [marks, reader.switch_of("alloc", "RECORD_ACTIVE_MEM", false)],
            io: reader.has("io"),
            heap: reader.has("sysalloc"),
            allocations: reader.has("alloc"),
            allocation_statistics: reader.has("allocstats"),
            kokkos_kernels: reader.has("kokkostime"),
            kokkos_memory: reader.has("kokkoslookup"),
            adiak_categories: if reader.has("adiak_import") { categories(reader) } else { Vec::new() },
            exports_to_adiak: reader.has("adiak_export"),
        }
    }
}

fn categories(reader: &mut Reader<'_>) -> Vec<i32> {
    let parse = |text: &str| crate::cursor::split_list(text, ",").iter().map(|word| word.trim().parse().ok()).collect();
    reader.read("CALI_ADIAK_IMPORT_CATEGORIES", "numbers with commas between them", parse).unwrap_or(CATEGORIES.into())
}
