//! The line on which a rank's program asks for the report before it calls `MPI_Abort`, which kills all launchers.

use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixListener;
use std::thread::sleep;
use std::time::Duration;

use crate::meeting::{Meeting, Turn};

/// `mpirun` drops the output that it has not passed on when it ends the job.
const TO_PASS_ON: Duration = Duration::from_millis(100);

pub struct AbortLine<'a> {
    listener: UnixListener,
    meeting: &'a Meeting,
    report: &'a dyn Fn(&Turn),
}

impl<'a> AbortLine<'a> {
    /// Without a line, the program aborts at once.
    pub fn open(meeting: &'a Meeting, report: &'a dyn Fn(&Turn)) -> Option<Self> {
        let listener = UnixListener::bind_addr(&meeting.abort_line().ok()?).ok()?;
        listener.set_nonblocking(true).ok()?;
        Some(Self { listener, meeting, report })
    }

    /// If the program is calling, lets it go on once this launcher or another has reported.
    pub fn answer(&self) {
        // Anyone on the node can call, but only a rank can write to the recording.
        if let Some((mut program, _)) = self.listener.accept().ok().filter(|_| self.meeting.is_aborted()) {
            self.meeting.conclude(true).iter().for_each(self.report);
            sleep(TO_PASS_ON);
            _ = program.write_all(b".");
        }
    }
}

impl AsFd for AbortLine<'_> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}
