//! What a one-sided call moves: the bytes that go to the target, and those that come back.

use super::call::Call;
use super::table::Access;

pub fn run(call: &Call<'_>, access: Access) -> usize {
    call.run(|| {
        let target = match access {
            Access::OneWay | Access::FetchAndOp => 3,
            Access::CompareAndSwap => 4,
            Access::GetAccumulate => 6,
        };
        (call.int(target) >= 0).then(|| hodo_record::tally(call.job.one_sided, moved(call, access)))
    })
}

fn moved(call: &Call<'_>, access: Access) -> Option<u64> {
    // With `MPI_NO_OP` nothing goes out, and the arguments for that mean nothing.
    let only_reads = |operation| call.handle(operation) == call.constants().no_op;
    match access {
        Access::OneWay => call.bytes(1),
        Access::GetAccumulate if only_reads(10) => call.bytes(8),
        Access::GetAccumulate => call.bytes(8)?.checked_add(call.bytes(1)?),
        Access::FetchAndOp => call.bytes_of(if only_reads(5) { 1 } else { 2 }, call.handle(2)),
        Access::CompareAndSwap => call.bytes_of(3, call.handle(3)),
    }
}
