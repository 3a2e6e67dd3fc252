//! The functions that are measured, and what their arguments mean.

use Kind::*;

/// Those of `MPI_Rget_accumulate`.
pub const MOST_ARGUMENTS: usize = 13;

/// What a call does, beyond taking time. A number is the place of an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Timed,
    Init,
    Finalize,
    Abort,
    Send,
    Receive,
    /// It posts a receive.
    Post,
    /// It makes a persistent request.
    PrepareSend {
        in_parts: bool,
    },
    PrepareReceive {
        in_parts: bool,
    },
    /// The place of the source; a status or else a request comes last.
    Exchange {
        source: usize,
        waits: bool,
    },
    /// It takes a message, or with a flag it may.
    Match {
        has_flag: bool,
    },
    ReceiveMatched {
        waits: bool,
    },
    Start,
    StartAll,
    FreeRequest,
    /// A wait; with a flag, a test.
    Complete {
        which: Which,
        has_flag: bool,
    },
    Collective(Shape, Form),
    OneSided(Access),
    /// A status or else a request comes last.
    File {
        writes: bool,
        waits: bool,
    },
    /// All ranks of the first argument make the communicator at this place.
    Derive(usize),
    /// Only its members make it.
    Join(usize),
    FreeCommunicator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Which {
    One,
    All,
    Any,
    Several,
}

/// The order of a collective's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Barrier,
    Broadcast,
    Gather(Counts),
    Scatter(Counts),
    GatherAll(Counts),
    AllToAll(Counts),
    ToNeighbours(Counts),
    Reduce,
    ReduceAll,
    ReduceScatter(Counts),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counts {
    Same,
    /// One for each rank.
    Varying,
    /// A datatype for each too.
    Typed,
}

/// Each has one argument more than the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Blocking,
    Nonblocking,
    Persistent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    OneWay,
    GetAccumulate,
    FetchAndOp,
    CompareAndSwap,
}

const fn collective(shape: Shape) -> Kind {
    Collective(shape, Form::Blocking)
}

/// What they do, how many arguments they have, and their names without `MPI_`. Each also stands for its form with
/// large counts, and a collective for its nonblocking and persistent forms.
const TABLE: &[(Kind, usize, &str)] = &[
    (Init, 2, "Init"),
    (Init, 4, "Init_thread"),
    (Finalize, 0, "Finalize"),
    (Abort, 2, "Abort"),
    // Point to point.
    (Send, 6, "Send Bsend Rsend Ssend"),
    (Send, 7, "Isend Ibsend Irsend Issend"),
    (Receive, 7, "Recv"),
    (Post, 7, "Irecv"),
    (PrepareSend { in_parts: false }, 7, "Send_init Bsend_init Rsend_init Ssend_init"),
    (PrepareSend { in_parts: true }, 9, "Psend_init"),
    (PrepareReceive { in_parts: false }, 7, "Recv_init"),
    (PrepareReceive { in_parts: true }, 9, "Precv_init"),
    (Exchange { source: 8, waits: true }, 12, "Sendrecv"),
    (Exchange { source: 8, waits: false }, 12, "Isendrecv"),
    (Exchange { source: 5, waits: true }, 9, "Sendrecv_replace"),
    (Exchange { source: 5, waits: false }, 9, "Isendrecv_replace"),
    (Match { has_flag: false }, 5, "Mprobe"),
    (Match { has_flag: true }, 6, "Improbe"),
    (ReceiveMatched { waits: true }, 5, "Mrecv"),
    (ReceiveMatched { waits: false }, 5, "Imrecv"),
    (Timed, 2, "Pready Buffer_detach"),
    (Timed, 3, "Parrived Pready_list Pready_range"),
    (Timed, 4, "Probe"),
    (Timed, 5, "Iprobe"),
    // Requests.
    (Start, 1, "Start"),
    (StartAll, 2, "Startall"),
    (FreeRequest, 1, "Request_free"),
    (Complete { which: Which::One, has_flag: false }, 2, "Wait"),
    (Complete { which: Which::One, has_flag: true }, 3, "Test"),
    (Complete { which: Which::All, has_flag: false }, 3, "Waitall"),
    (Complete { which: Which::All, has_flag: true }, 4, "Testall"),
    (Complete { which: Which::Any, has_flag: false }, 4, "Waitany"),
    (Complete { which: Which::Any, has_flag: true }, 5, "Testany"),
    (Complete { which: Which::Several, has_flag: false }, 5, "Waitsome Testsome"),
    (Timed, 1, "Cancel"),
    (Timed, 3, "Request_get_status"),
    // Collectives.
    (collective(Shape::Barrier), 1, "Barrier"),
    (collective(Shape::Broadcast), 5, "Bcast"),
    (collective(Shape::Gather(Counts::Same)), 8, "Gather"),
    (collective(Shape::Gather(Counts::Varying)), 9, "Gatherv"),
    (collective(Shape::Scatter(Counts::Same)), 8, "Scatter"),
    (collective(Shape::Scatter(Counts::Varying)), 9, "Scatterv"),
    (collective(Shape::GatherAll(Counts::Same)), 7, "Allgather Neighbor_allgather"),
    (collective(Shape::GatherAll(Counts::Varying)), 8, "Allgatherv Neighbor_allgatherv"),
    (collective(Shape::AllToAll(Counts::Same)), 7, "Alltoall"),
    (collective(Shape::AllToAll(Counts::Varying)), 9, "Alltoallv"),
    (collective(Shape::AllToAll(Counts::Typed)), 9, "Alltoallw"),
    (collective(Shape::ToNeighbours(Counts::Same)), 7, "Neighbor_alltoall"),
    (collective(Shape::ToNeighbours(Counts::Varying)), 9, "Neighbor_alltoallv"),
    (collective(Shape::ToNeighbours(Counts::Typed)), 9, "Neighbor_alltoallw"),
    (collective(Shape::Reduce), 7, "Reduce"),
    (collective(Shape::ReduceAll), 6, "Allreduce Scan Exscan"),
    (collective(Shape::ReduceScatter(Counts::Same)), 6, "Reduce_scatter_block"),
    (collective(Shape::ReduceScatter(Counts::Varying)), 6, "Reduce_scatter"),
    // One-sided.
    (OneSided(Access::OneWay), 8, "Put Get"),
    (OneSided(Access::OneWay), 9, "Rput Rget Accumulate"),
    (OneSided(Access::OneWay), 10, "Raccumulate"),
    (OneSided(Access::GetAccumulate), 12, "Get_accumulate"),
    (OneSided(Access::GetAccumulate), 13, "Rget_accumulate"),
    (OneSided(Access::FetchAndOp), 7, "Fetch_and_op"),
    (OneSided(Access::CompareAndSwap), 7, "Compare_and_swap"),
    (Timed, 1, "Win_free Win_complete Win_wait Win_sync Win_unlock_all Win_flush_all Win_flush_local_all"),
    (Timed, 2, "Win_fence Win_test Win_unlock Win_lock_all Win_flush Win_flush_local Win_detach Win_set_info"),
    (Timed, 3, "Win_post Win_start Win_create_dynamic Win_attach"),
    (Timed, 4, "Win_lock"),
    (Timed, 6, "Win_create Win_allocate Win_allocate_shared"),
    // Files. Even those that look local may communicate inside, which must not count as the program's doing.
    (File { writes: false, waits: true }, 3, "File_read_all_end File_read_at_all_end File_read_ordered_end"),
    (File { writes: false, waits: true }, 5, "File_read File_read_all File_read_shared File_read_ordered"),
    (File { writes: false, waits: true }, 6, "File_read_at File_read_at_all"),
    (File { writes: false, waits: false }, 5, "File_iread File_iread_all File_iread_shared"),
    (File { writes: false, waits: false }, 6, "File_iread_at File_iread_at_all"),
    (File { writes: true, waits: true }, 3, "File_write_all_end File_write_at_all_end File_write_ordered_end"),
    (File { writes: true, waits: true }, 5, "File_write File_write_all File_write_shared File_write_ordered"),
    (File { writes: true, waits: true }, 6, "File_write_at File_write_at_all"),
    (File { writes: true, waits: false }, 5, "File_iwrite File_iwrite_all File_iwrite_shared"),
    (File { writes: true, waits: false }, 6, "File_iwrite_at File_iwrite_at_all"),
    (Timed, 1, "File_close File_sync"),
    (Timed, 2, "File_delete File_preallocate File_set_size File_get_size File_set_info File_set_atomicity"),
    (Timed, 2, "File_get_position File_get_position_shared"),
    (Timed, 3, "File_seek File_seek_shared"),
    (Timed, 4, "File_read_all_begin File_read_ordered_begin File_write_all_begin File_write_ordered_begin"),
    (Timed, 5, "File_open File_read_at_all_begin File_write_at_all_begin"),
    (Timed, 6, "File_set_view"),
    // Communicators.
    (Derive(1), 2, "Comm_dup"),
    (Derive(1), 3, "Comm_idup"),
    (Derive(2), 3, "Comm_dup_with_info Comm_create Cart_sub Intercomm_merge"),
    (Derive(2), 4, "Comm_idup_with_info"),
    (Derive(3), 4, "Comm_split"),
    (Derive(4), 5, "Comm_split_type"),
    (Derive(5), 6, "Cart_create Graph_create"),
    (Derive(8), 9, "Dist_graph_create"),
    (Derive(9), 10, "Dist_graph_create_adjacent"),
    (Join(1), 2, "Comm_join"),
    (Join(3), 4, "Comm_create_group"),
    (Join(4), 5, "Comm_accept Comm_connect Comm_create_from_group"),
    (Join(5), 6, "Intercomm_create"),
    (Join(6), 8, "Comm_spawn"),
    (Join(7), 8, "Intercomm_create_from_groups"),
    (Join(7), 9, "Comm_spawn_multiple"),
    (FreeCommunicator, 1, "Comm_free Comm_disconnect"),
    (Timed, 1, "Session_finalize"),
    (Timed, 2, "Comm_set_info"),
    (Timed, 3, "Session_init"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Function {
    pub kind: Kind,
    pub arguments: usize,
    /// Whether its counts are `MPI_Count` rather than `int`.
    pub is_large: bool,
}

impl Function {
    /// The table's word on a name such as `MPI_Iallreduce_c`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("MPI_")?;
        let (name, is_large) = name.strip_suffix("_c").map_or((name, false), |stem| (stem, true));
        let row = |fits: &dyn Fn(&str) -> bool| TABLE.iter().find(|(.., names)| names.split(' ').any(fits));
        if let Some(&(kind, arguments, _)) = row(&|known| known == name) {
            return Some(Self { kind, arguments, is_large });
        }
        let (stem, form) = match name.strip_suffix("_init") {
            Some(stem) => (stem, Form::Persistent),
            None => (name.strip_prefix('I')?, Form::Nonblocking),
        };
        let &(Collective(shape, _), arguments, _) = row(&|known| known.eq_ignore_ascii_case(stem))? else {
            return None;
        };
        Some(Self { kind: Collective(shape, form), arguments: arguments + form as usize, is_large })
    }

    /// Any other C function, if a hook that knows nothing of it can pass on its arguments and its result.
    pub fn unlisted(name: &str) -> Option<Self> {
        const UNFIT: [&str; 7] = ["Wtime", "Wtick", "Pcontrol", "_f2c", "_c2f", "_toint", "_fromint"];
        let stem = name.strip_prefix("MPI_")?;
        // Fortran's names are in capitals or have a suffix.
        let is_c = stem.as_bytes().get(1)?.is_ascii_lowercase() && !stem.ends_with("_f") && !stem.contains("f08");
        let fits = is_c && !UNFIT.iter().any(|end| stem.ends_with(end));
        fits.then_some(Self { kind: Timed, arguments: MOST_ARGUMENTS, is_large: false })
    }
}

#[cfg(test)]
mod tests;
