//! Point-to-point calls. Most start with a buffer, a count, a datatype, a rank, a tag and a communicator.

use std::sync::{Arc, LazyLock, Mutex};

use foldhash::HashMap;
use hodo_mpi::{Abi, Handle};

use super::call::Call;
use super::communicators::Members;
use super::requests::{self, Pending, Receive};
use super::traffic::{Outgoing, members_for_details, record_arrival};
use super::{lock, snapshots};

const COUNT: usize = 1;
const RANK: usize = 3;
const COMMUNICATOR: usize = 5;

/// The messages that a probe has taken, and that are yet to be received.
static MATCHED: LazyLock<Mutex<HashMap<Handle, Option<Arc<Members>>>>> = LazyLock::new(Mutex::default);

#[inline(always)]
pub fn send(call: &Call<'_>) -> usize {
    call.run(|| Outgoing::of(call, RANK, COMMUNICATOR, || call.bytes(COUNT)).map(|message| message.record(call.job)))
}

#[inline(always)]
pub fn receive(call: &Call<'_>) -> usize {
    call.run_for_status(|status| {
        has_source(call, RANK)?;
        record_arrival(call.job, status, members_for_details(call, COMMUNICATOR).as_deref());
        Some(())
    })
}

/// Libraries give all receives from `MPI_PROC_NULL` one request, and not always the right status.
#[inline(always)]
fn has_source(call: &Call<'_>, place: usize) -> Option<()> {
    (call.int(place) != call.constants().proc_null).then_some(())
}

#[inline(always)]
fn posted(members: Option<Arc<Members>>) -> Pending {
    match (members, snapshots::gap_clock()) {
        (None, None) => Pending::Arrival,
        (members, posted_ns) => {
            Pending::Receive(Box::new(Receive { is_persistent: false, is_active: true, members, posted_ns }))
        }
    }
}

pub fn post(call: &Call<'_>) -> usize {
    call.run(|| {
        has_source(call, RANK)?;
        requests::keep(call, posted(members_for_details(call, COMMUNICATOR)))
    })
}

/// With partitions, their number comes before the count.
pub fn prepare_send(call: &Call<'_>, in_parts: bool) -> usize {
    let shift = usize::from(in_parts);
    let bytes = || match in_parts {
        true => call.bytes_of(call.large_count(2).checked_mul(call.length(1) as u64)?, call.handle(3)),
        false => call.bytes(COUNT),
    };
    call.run(|| {
        requests::keep(call, Pending::Send(Box::new(Outgoing::of(call, RANK + shift, COMMUNICATOR + shift, bytes)?)))
    })
}

pub fn prepare_receive(call: &Call<'_>, in_parts: bool) -> usize {
    let shift = usize::from(in_parts);
    call.run(|| {
        has_source(call, RANK + shift)?;
        let members = members_for_details(call, COMMUNICATOR + shift);
        let receive = Receive { is_persistent: true, is_active: false, members, posted_ns: None };
        requests::keep(call, Pending::Receive(Box::new(receive)))
    })
}

pub fn exchange(call: &Call<'_>, source: usize, waits: bool) -> usize {
    let communicator = source + 2;
    let send = || {
        Outgoing::of(call, RANK, communicator, || call.bytes(COUNT)).inspect(|message| message.record(call.job));
        has_source(call, source).map(|()| members_for_details(call, communicator))
    };
    if waits {
        return call
            .run_for_status(|status| send().map(|members| record_arrival(call.job, status, members.as_deref())));
    }
    call.run(|| {
        let members = send()?;
        if call.job.library.abi != Abi::Mpich {
            return requests::keep(call, posted(members));
        }
        // The status of such a request is that of an earlier one.
        warn_once!("the messages that MPI_Isendrecv received are not counted: MPICH does not tell their sizes");
        None
    })
}

/// The arguments are a source, a tag, a communicator, perhaps a flag, a message and a status.
pub fn match_one(call: &Call<'_>, has_flag: bool) -> usize {
    call.run(|| {
        has_source(call, 0).filter(|()| !has_flag || call.int_at(3, 0) != Some(0))?;
        let (message, members) = (call.handle_at(call.last() - 1, 0)?, members_for_details(call, 2));
        lock(&MATCHED).insert(message, members);
        Some(())
    })
}

pub fn receive_matched(call: &Call<'_>, waits: bool) -> usize {
    match call.handle_at(3, 0).and_then(|message| lock(&MATCHED).remove(&message)) {
        None => call.forward.run(),
        Some(members) if waits => call.run_for_status(|status| {
            record_arrival(call.job, status, members.as_deref());
            Some(())
        }),
        Some(members) => call.run(|| requests::keep(call, posted(members))),
    }
}
