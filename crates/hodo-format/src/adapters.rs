//! What measures a program without annotations, and the names by which readers know its work.
//!
//! The launcher, the runtime and the readers all go by this list.

/// One source of regions and amounts.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Adapter {
    /// Its name for `--with`.
    pub name: &'static str,
    /// What it measures.
    pub description: &'static str,
    /// Whether it runs unless the user turns it off.
    pub automatic: bool,
    /// Whether it sees nothing in a build without interception.
    pub needs_hooks: bool,
    /// The attributes of the nodes that it puts on the call path.
    pub attributes: &'static [&'static str],
    /// For an interface that programs annotate with: the attribute of its ranges, which hodo's own views show as plain
    /// regions. Each named domain has another, with a dot and its name after this.
    pub ranges: Option<&'static str>,
    /// The variables through which another library finds it: each names `libhodo-tools.so.1`.
    pub variables: &'static [&'static str],
    /// What an automatic one does beyond that when the user names it.
    pub when_named: Option<&'static Adapter>,
}

const PLAIN: Adapter = Adapter {
    name: "",
    description: "",
    automatic: false,
    needs_hooks: false,
    attributes: &[],
    ranges: None,
    variables: &[],
    when_named: None,
};

const HOOKED: Adapter = Adapter { needs_hooks: true, ..PLAIN };

/// A node's value is the name of the C function, such as `MPI_Send`.
pub const MPI: Adapter = Adapter {
    name: "mpi",
    description: "MPI calls, and who sends how much to whom",
    automatic: true,
    attributes: &["mpi.function"],
    ..HOOKED
};

/// It adds only [`SPAWNER`] nodes.
pub const WORKERS: Adapter =
    Adapter { name: "workers", description: "Which region started each thread's work", automatic: true, ..HOOKED };

/// The values of `omp.region` start with `omp parallel`; those of `omp.sync` are waits, such as `omp barrier`.
pub const OPENMP: Adapter = Adapter {
    name: "openmp",
    description: "OpenMP's parallel regions, work and barriers",
    attributes: &["omp.region", "omp.work", "omp.sync"],
    variables: &["OMP_TOOL_LIBRARIES"],
    ..HOOKED
};

/// It adds nothing itself: the launcher preloads the library.
pub const LIBOMP: Adapter =
    Adapter { name: "libomp", description: "Runs GCC's OpenMP code on LLVM's runtime, which tells more", ..PLAIN };

/// A node's value is the name of the C function that waited, such as `pthread_mutex_lock`.
pub const PTHREAD: Adapter = Adapter {
    name: "pthread",
    description: "Waits for locks, conditions and threads",
    attributes: &["pthread.function"],
    ..HOOKED
};

/// A node's value is the name of the C function, such as `write`.
pub const IO: Adapter =
    Adapter { name: "io", description: "File I/O calls and their bytes", attributes: &["io.function"], ..HOOKED };

/// It adds only amounts.
pub const MALLOC: Adapter =
    Adapter { name: "malloc", description: "Allocations, their bytes and the high-water mark", ..HOOKED };

/// Kokkos's own regions are plain regions.
///
/// Older releases know only the second variable. Newer ones warn of it, and some abort if another tool is chosen too.
pub const KOKKOS: Adapter = Adapter {
    name: "kokkos",
    description: "Kokkos kernels and regions",
    automatic: true,
    attributes: &["kokkos.kernel"],
    variables: &["KOKKOS_TOOLS_LIBS"],
    when_named: Some(&Adapter { name: "kokkos", variables: &["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"], ..PLAIN }),
    ..PLAIN
};

/// It adds only metadata.
pub const ADIAK: Adapter = Adapter { name: "adiak", description: "Adiak's metadata", automatic: true, ..PLAIN };

/// A node's value is the demangled name of an instrumented function.
pub const CALLS: Adapter = Adapter {
    name: "calls",
    description: "Calls of the functions that --instrument chooses",
    attributes: &["function"],
    ..HOOKED
};

/// A node's value is the name of the runtime's or the driver's function, such as `cudaMemcpy`.
pub const CUDA: Adapter = Adapter {
    name: "cuda",
    description: "CUDA calls, and the kernels and copies on NVIDIA's GPUs",
    automatic: true,
    attributes: &["cuda.function"],
    variables: &["CUDA_INJECTION64_PATH"],
    ..PLAIN
};

/// A node's value is the name of HIP's function, such as `hipMemcpy`.
///
/// It has no variable here, as ROCm aborts if that is set where it has no rocprofiler-sdk.
pub const ROCM: Adapter = Adapter {
    name: "rocm",
    description: "HIP calls, and the kernels and copies on AMD's GPUs",
    automatic: true,
    attributes: &["hip.function"],
    when_named: Some(&Adapter { name: "rocm", ..PLAIN }),
    ..PLAIN
};

/// Its ranges are regions.
pub const NVTX: Adapter = Adapter {
    name: "nvtx",
    description: "NVTX ranges",
    automatic: true,
    ranges: Some("nvtx.range"),
    variables: &["NVTX_INJECTION64_PATH"],
    when_named: Some(&Adapter { name: "nvtx", variables: &["NVTX_INJECTION64_PATH"], ..PLAIN }),
    ..PLAIN
};

/// Its ranges are regions.
pub const ROCTX: Adapter =
    Adapter { name: "roctx", description: "ROCTx ranges", automatic: true, ranges: Some("roctx.range"), ..HOOKED };

/// Its tasks are regions. It is not automatic, since TBB and OpenMP runtimes do extra work for any collector.
pub const ITT: Adapter = Adapter {
    name: "itt",
    description: "Intel ITT tasks",
    ranges: Some("itt.task"),
    variables: &["INTEL_LIBITTNOTIFY64"],
    ..PLAIN
};

/// Every adapter.
pub const ALL: &[&Adapter] = &[
    &MPI, &WORKERS, &OPENMP, &LIBOMP, &PTHREAD, &IO, &MALLOC, &KOKKOS, &ADIAK, &CALLS, &CUDA, &ROCM, &NVTX, &ROCTX,
    &ITT,
];

/// A hidden attribute on the call path, whose value is the number of an earlier node of the same part: the thread works
/// for that one. hodo's own views continue the path from there. The node's own calls and time count nowhere.
pub const SPAWNER: &str = "hodo.spawner";

/// The attributes whose [amounts](crate::record::Subject::Amounts) hodo's own views show. Each amount is in bytes.
pub mod amount {
    /// A point-to-point message that arrived. Those that left are [`crate::record::Subject::SentTo`].
    pub const MPI_RECEIVED: &str = "mpi.bytes.received";
    /// One that left for a process outside `MPI_COMM_WORLD`, such as a spawned one.
    pub const MPI_SENT_OUTSIDE: &str = "mpi.bytes.sent_outside";
    /// What a rank gave to a collective call.
    pub const MPI_COLLECTIVE: &str = "mpi.bytes.collective";
    /// What a one-sided call moved.
    pub const MPI_ONE_SIDED: &str = "mpi.bytes.one_sided";
    /// What a call read from a file, with or without MPI.
    pub const READ: &str = "io.bytes.read";
    /// What a call wrote to one.
    pub const WRITTEN: &str = "io.bytes.written";
    /// One allocation.
    pub const ALLOCATED: &str = "alloc.bytes";
    /// What the process had allocated in all at some moment. Only the largest has a meaning.
    pub const IN_USE: &str = "alloc.in_use";
    /// One of Kokkos's deep copies.
    pub const KOKKOS_COPIED: &str = "kokkos.bytes.copied";
    /// One of its allocations, in any memory space.
    pub const KOKKOS_ALLOCATED: &str = "kokkos.bytes.allocated";
}

impl Adapter {
    /// The adapter of this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|adapter| adapter.name.eq_ignore_ascii_case(name))
    }

    /// The adapter that puts this attribute on the call path.
    pub fn of_attribute(name: &str) -> Option<&'static Self> {
        let is_range =
            |stem| name.strip_prefix(stem).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('.'));
        ALL.iter().copied().find(|adapter| adapter.attributes.contains(&name) || adapter.ranges.is_some_and(is_range))
    }
}
