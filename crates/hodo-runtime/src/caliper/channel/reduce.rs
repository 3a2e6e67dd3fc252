//! When a channel's outputs are made of all ranks' rows, and what becomes of them if that cannot be done.
#![cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "nothing notices the end of MPI"))]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use hodo_config::{Output, Share};
use hodo_mpi::Communicator;
use hodo_query::{Error, Ranks, Result};

use super::rows::Reading;
use super::{job, outputs};
use crate::caliper::config::{log, startup};
use crate::caliper::state;

const TIMEOUT: &str = "CALI_MPIREPORT_TIMEOUT";
/// How long a rank waits at `MPI_Finalize` for the others, if an output is due then.
const PATIENCE: Duration = Duration::from_secs(600);
/// The same if the program may or may not flush later.
const PATIENCE_IN_DOUBT: Duration = Duration::from_secs(30);

/// What has become of a channel's outputs for all ranks.
#[derive(Clone, Default)]
pub enum Reduced {
    #[default]
    Never,
    /// The program has flushed them.
    ByProgram,
    /// They were made at `MPI_Finalize`, and wait for a flush. Only the root has their texts.
    Held(Arc<Vec<Vec<u8>>>),
    /// They were written as they stood at `MPI_Finalize`, and never are again.
    ForGood,
}

fn note(reading: &Reading, reduced: Reduced) {
    state::with(|state| state.channels.get(reading.channel.id).map(|channel| channel.reduced = reduced));
}

fn chosen<'a>(reading: &'a Reading, shares: &'a [Share]) -> impl Iterator<Item = &'a Output> {
    reading.channel.setup.outputs.iter().filter(|output| shares.contains(&output.share))
}

fn joint(reading: &Reading) -> impl Iterator<Item = &Output> {
    chosen(reading, &[Share::AllRanks, Share::OnlyWithMpi])
}

fn write_own(reading: &Reading) {
    chosen(reading, &[Share::Own]).for_each(|output| outputs::write(reading, output, &Ranks::ALONE, None));
}

/// Writes a channel's outputs. While MPI runs, that is collective, unless the process `is_ending`.
pub fn flush(reading: &Reading, is_ending: bool) {
    log::detail(&format!("{}: Flushing Caliper data", reading.channel.setup.name));
    let Some(library) = job::library().filter(|_| reading.channel.setup.reduces()) else {
        let serial = chosen(reading, &[Share::Own, Share::OnlyWithoutMpi, Share::AllRanks]);
        return serial.for_each(|output| outputs::write(reading, output, &Ranks::ALONE, None));
    };
    write_own(reading);
    match (&reading.channel.reduced, library.is_active()) {
        (Reduced::Held(texts), _) => {
            for (output, text) in joint(reading).zip(texts.iter()) {
                outputs::deliver(reading, &output.target, None, |out| out.write_all(text).map_err(Error::Write));
            }
            note(reading, Reduced::ForGood);
        }
        (Reduced::ForGood, _) => {}
        (Reduced::ByProgram, false) if is_ending => {}
        // Its communicator may hold only some ranks.
        _ if reading.channel.is_steered && !is_ending => {}
        (_, false) => write_apart(reading, "MPI is already finalized"),
        (_, true) if is_ending => write_apart(reading, "it ends without MPI_Finalize"),
        (_, true) => flush_over(reading, Some(&library.world()), None),
    }
}

/// Writes the outputs for all ranks of `communicator`, or for this one, to their targets or to `text`.
pub fn flush_over(reading: &Reading, communicator: Option<&Communicator>, mut text: Option<&mut Vec<u8>>) {
    let joined = communicator.map_or(Ok(Ranks::ALONE), Ranks::of).and_then(|ranks| {
        let is_common = !agree(&ranks, &[(reading, true)])?.is_empty();
        for output in joint(reading).filter(|_| is_common) {
            match text.as_deref_mut() {
                Some(text) => text.extend(render(reading, output, &ranks).unwrap_or_default()),
                None => outputs::write(reading, output, &ranks, None),
            }
        }
        Ok(is_common)
    });
    match joined {
        Ok(true) => {}
        Ok(false) => write_apart(reading, "the ranks flush different channels"),
        Err(error) => write_apart(reading, &error.to_string()),
    }
    note(reading, Reduced::ByProgram);
}

/// The text of an output, on the root.
fn render(reading: &Reading, output: &Output, ranks: &Ranks) -> Option<Vec<u8>> {
    let (mut text, name) = (Vec::new(), &reading.channel.setup.name);
    let made = outputs::make(reading, &output.content, ranks, &mut text);
    made.unwrap_or_else(|error| log::problem(&format!("{name}: the output is incomplete: {error}")));
    ranks.is_root().then_some(text)
}

/// Saves this rank's part of what should have been written once for all.
fn write_apart(reading: &Reading, cause: &str) {
    let place = job::likely_place();
    if place.size == Some(1) {
        return joint(reading).for_each(|output| outputs::write(reading, output, &Ranks::ALONE, None));
    }
    log::problem(&format!("{}: rank {} writes only its own data: {cause}", reading.channel.setup.name, place.rank));
    let serial = chosen(reading, &[Share::OnlyWithoutMpi, Share::AllRanks]);
    serial.for_each(|output| outputs::write(reading, output, &Ranks::ALONE, Some(place.rank)));
}

/// Reduces the channels that are due now, and those that the program has started but not flushed.
pub fn at_finalize() {
    state::guarded(|| {
        let library = job::place().and(job::library())?;
        // The service `mpiflush`. Its outputs for all ranks are among those below.
        for id in state::with(|state| state.channels.flushed_on_finalize())? {
            Reading::of(id, false).iter().for_each(write_own);
        }
        let pending = state::with(|state| state.channels.due_at_finalize())?;
        // They are read first, so that waiting for the others is no part of an open region.
        let mut readings: Vec<_> = pending.into_iter().filter_map(|id| Some((Reading::of(id, true)?, true))).collect();
        let unstarted = startup::unread_plans().into_iter().map(Reading::idle);
        readings.extend(unstarted.filter(|reading| reading.channel.is_due_at_finalize()).map(|it| (it, false)));

        let is_due = readings.iter().map(|(reading, _)| reading.channel.setup.writes_on_finalize).max()?;
        let patience = asked_patience().unwrap_or(if is_due { PATIENCE } else { PATIENCE_IN_DOUBT });
        let all: Vec<_> = readings.iter().map(|(reading, has_run)| (reading, *has_run)).collect();
        let done = match library.all_ranks_arrive(patience) {
            Ok(true) => Ranks::of(&library.world()).and_then(|ranks| reduce_common(&ranks, &all)),
            Ok(false) => Err(Error::Ranks(format!(
                "not all ranks came to MPI_Finalize with this configuration within {} s ({TIMEOUT})",
                patience.as_secs_f64()
            ))),
            Err(error) => Err(error.into()),
        };
        for (index, &(reading, has_run)) in all.iter().enumerate() {
            let is_left = has_run && !done.as_ref().is_ok_and(|done| done.contains(&index));
            let cause = done.as_ref().map_or_else(Error::to_string, |_| "not all ranks have this channel".into());
            if is_left && reading.channel.setup.writes_on_finalize {
                write_apart(reading, &cause);
                note(reading, Reduced::ForGood);
            } else if is_left {
                log::problem(&format!(
                    "{}: a flush will write only this rank's data: {cause}",
                    reading.channel.setup.name
                ));
            }
        }
        Some(())
    });
}

fn asked_patience() -> Option<Duration> {
    let text = startup::variable(TIMEOUT)?;
    let patience = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    if patience.is_none() {
        log::problem(&hodo_config::invalid(TIMEOUT, &text, "seconds"));
    }
    patience
}

/// Returns the places in `all` of those that were reduced.
fn reduce_common(ranks: &Ranks, all: &[(&Reading, bool)]) -> Result<Vec<usize>> {
    let common = agree(ranks, all)?;
    for reading in common.iter().map(|&index| all[index].0) {
        if reading.channel.setup.writes_on_finalize {
            joint(reading).for_each(|output| outputs::write(reading, output, ranks, None));
            note(reading, Reduced::ForGood);
        } else {
            let texts = joint(reading).filter_map(|output| render(reading, output, ranks)).collect();
            note(reading, Reduced::Held(Arc::new(texts)));
        }
    }
    Ok(common)
}

/// Of channels that have or have not run here: the places of those that all ranks have and some have run, in one order.
fn agree(ranks: &Ranks, all: &[(&Reading, bool)]) -> Result<Vec<usize>> {
    // An entry is a channel's key, and whether it has run. Its queries make the key; its targets may differ by rank.
    const ENTRY: usize = 9;
    let mut keys: Vec<[u8; 8]> = Vec::new();
    for (reading, _) in all {
        let mut hasher = DefaultHasher::new();
        joint(reading).for_each(|output| format!("{:?}", output.content).hash(&mut hasher));
        let variants = (0..).map(|repeat| hasher.finish().wrapping_add(repeat).to_le_bytes());
        keys.extend({ variants }.find(|key| !keys.contains(key)));
    }
    let own = keys.iter().zip(all).flat_map(|(key, &(_, has_run))| key.iter().copied().chain([has_run.into()]));
    let intersect = |ours: &mut Vec<u8>, theirs: Vec<u8>| {
        let shared = |entry: &[u8; ENTRY]| {
            let other = theirs.as_chunks::<ENTRY>().0.iter().find(|other| other[..8] == entry[..8])?;
            Some(*entry.max(other))
        };
        *ours = ours.as_chunks().0.iter().filter_map(shared).flatten().collect();
    };
    let common = ranks.broadcast(ranks.combine(own.collect(), intersect)?)?;
    let run = common.as_chunks::<ENTRY>().0.iter().filter(|entry| entry[8] != 0);
    Ok(run.filter_map(|entry| keys.iter().position(|key| *key == entry[..8])).collect())
}
