//! Runs a program several times, so that its noise can be told from a change.
//!
//! Each run has a launcher of its own. The kernel counts a launcher's memory at the fork as its program's, so one that
//! had grown by naming samples would raise the peak of every later run.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use hodo_format::record::{Series, Status};
use hodo_record::Job;
use hodo_record::settings::new_run_id;
use rustix::fs::{SeekFrom, seek};
use rustix::process::Pid;

use crate::Error;
use crate::signals::Relay;

/// A finished series.
pub struct Repeated {
    /// The last run that was begun.
    pub last: Series,
    /// How its launcher ended.
    pub status: Status,
    /// The signal that stopped the series, such as Ctrl-C's.
    pub interruption: Option<i32>,
}

/// Starts `launcher` for each round, until one fails or hodo is interrupted. Input from a file starts anew each time.
/// Must be called while the process has one thread.
pub fn repeat(rounds: u32, launcher: impl Fn(&Series) -> io::Result<Command>) -> Result<Repeated, Error> {
    if Job::from_environment().is_some() {
        return Err(Error::RepeatedRank);
    }
    let mut relay = Relay::new().map_err(Error::Watch)?;
    let (mut series, input) = (Series { id: new_run_id(), round: 0, rounds }, seek(io::stdin(), SeekFrom::Current(0)));
    loop {
        series.round += 1;
        _ = input.map(|start| seek(io::stdin(), SeekFrom::Start(start)));
        let status = launcher(&series).and_then(|command| follow(command, &mut relay)).map_err(Error::Watch)?;
        let interruption = relay.stop_within(Duration::ZERO);
        if series.round == rounds || status != Status::Code(0) || interruption.is_some() {
            return Ok(Repeated { last: series, status, interruption });
        }
    }
}

fn follow(mut command: Command, relay: &mut Relay) -> io::Result<Status> {
    relay.restore_in(&mut command);
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.signal().map_or(Status::Code(status.code().unwrap_or(0)), Status::Signal));
        }
        relay.wait(Pid::from_child(&child), None, Duration::MAX);
    }
}
