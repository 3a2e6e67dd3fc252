//! Starting, waiting for and testing requests. Bytes that come in count for the call that sees them arrive.

use hodo_mpi::{Handle, Status};
use smallvec::SmallVec;

use super::call::{Call, StatusRoom};
use super::requests::{self, Pending};
use super::snapshots;
use super::table::Which;
use super::traffic::record_arrival;

/// Calls with more requests than this allocate.
const FEW: usize = 8;

pub fn start(call: &Call<'_>, count: usize, place: usize) -> usize {
    call.run(|| {
        for handle in (0..count).filter_map(|index| call.handle_at(place, index)) {
            let Some(mut pending) = requests::with(|requests| requests.remove(&handle)) else { continue };
            match &mut pending {
                Pending::Send(message) => message.record(call.job),
                Pending::Collective(collective) => collective.record(call.job),
                Pending::Receive(receive) => (receive.is_active, receive.posted_ns) = (true, snapshots::gap_clock()),
                Pending::Arrival | Pending::FileRead | Pending::FileWrite => {}
            }
            requests::with(|requests| requests.insert(handle, pending));
        }
        Some(())
    })
}

pub fn free(call: &Call<'_>) -> usize {
    call.handle_at(0, 0).map(|handle| requests::with(|requests| requests.remove(&handle)));
    call.forward.run()
}

pub fn use_file(call: &Call<'_>, writes: bool, waits: bool) -> usize {
    let (subject, pending) =
        if writes { (call.job.written, Pending::FileWrite) } else { (call.job.read, Pending::FileRead) };
    if !waits {
        return call.run(|| requests::keep(call, pending));
    }
    call.run_for_status(|status| {
        hodo_record::tally(subject, Some(status.bytes));
        Some(())
    })
}

/// The requests of one wait or test, as they were before it.
struct Batch {
    handles: SmallVec<[Handle; FEW]>,
    /// What is pending for each, if threads run at once: another may be given a handle as soon as MPI has freed it.
    taken: Vec<Option<Pending>>,
}

impl Batch {
    #[inline(always)]
    fn take(&mut self, index: usize) -> Option<Pending> {
        let handle = self.handles.get(index)?;
        self.taken.get_mut(index).map_or_else(|| requests::with(|requests| requests.remove(handle)), Option::take)
    }

    fn put_back(&self, index: usize, pending: Pending) {
        self.handles.get(index).map(|&handle| requests::with(|requests| requests.insert(handle, pending)));
    }
}

impl Drop for Batch {
    #[inline(always)]
    fn drop(&mut self) {
        if self.taken.iter().any(Option::is_some) {
            let left = self.handles.iter().zip(self.taken.drain(..));
            requests::with(|requests| requests.extend(left.filter_map(|(&handle, pending)| Some((handle, pending?)))));
        }
    }
}

/// Statuses come last, after the flag if there is one.
pub fn complete(call: &Call<'_>, which: Which, has_flag: bool) -> usize {
    if requests::are_none() {
        return call.forward.run();
    }
    let (count, place) = if which == Which::One { (1, 0) } else { (call.length(0), 1) };
    let mut batch = Batch { handles: SmallVec::new(), taken: Vec::new() };
    (0..count).map_while(|index| call.handle_at(place, index)).for_each(|handle| batch.handles.push(handle));
    if call.job.is_concurrent {
        batch.taken = requests::with(|requests| batch.handles.iter().map(|handle| requests.remove(handle)).collect());
    }
    let mut room: SmallVec<[StatusRoom; FEW]> = SmallVec::new();
    let statuses = call.statuses().unwrap_or_else(|| {
        let wanted = if which == Which::Any { 1 } else { batch.handles.len() };
        (0..wanted).for_each(|_| room.push(StatusRoom::default()));
        room.as_mut_ptr().expose_provenance()
    });
    let began_ns = snapshots::gap_clock();

    call.run_with(call.last(), statuses, |code| {
        let has_statuses = code == 0 || code == call.constants().err_in_status;
        if code == 0 && has_flag && call.int_at(call.last() - 1, 0) == Some(0) {
            return;
        }
        let index_at = |place, index| usize::try_from(call.int_at(place, index)?).ok();
        let done = match which {
            _ if !has_statuses => 0,
            Which::One | Which::Any => 1,
            Which::All => count,
            Which::Several => index_at(2, 0).unwrap_or(0),
        };
        for nth in 0..done {
            let index = match which {
                Which::One | Which::All => Some(nth),
                Which::Any => index_at(2, 0),
                Which::Several => index_at(3, nth),
            };
            let Some((index, pending)) = index.and_then(|index| Some((index, batch.take(index)?))) else { continue };
            let left = match call.status(statuses, nth).filter(|status| code == 0 || status.error == 0) {
                Some(status) => finish(call, pending, status, began_ns),
                None => Some(pending),
            };
            left.into_iter().for_each(|pending| batch.put_back(index, pending));
        }
        if code != 0 {
            // The requests that failed are gone, and brought nothing.
            let is_gone = |&index: &usize| call.handle_at(place, index) == Some(call.constants().request_null);
            (0..count).filter(is_gone).for_each(|index| _ = batch.take(index));
        }
    })
}

/// Returns what stays for the next start of a persistent request.
#[inline(always)]
fn finish(call: &Call<'_>, mut pending: Pending, status: Status, began_ns: Option<u64>) -> Option<Pending> {
    match &mut pending {
        Pending::Arrival => record_arrival(call.job, status, None),
        Pending::Receive(receive) => {
            if std::mem::take(&mut receive.is_active) {
                record_arrival(call.job, status, receive.members.as_deref());
                receive.posted_ns.zip(began_ns).inspect(|&(posted, began)| snapshots::add_gap(posted, began));
            }
            return receive.is_persistent.then_some(pending);
        }
        Pending::FileRead | Pending::FileWrite => {
            let subject = if matches!(pending, Pending::FileRead) { call.job.read } else { call.job.written };
            hodo_record::tally(subject, Some(status.bytes));
        }
        Pending::Send(_) | Pending::Collective(_) => return Some(pending),
    }
    None
}
