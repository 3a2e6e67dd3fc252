//! A process that copies the launcher's stage to the recording.
//!
//! A slow server then never holds up the sampler. And since it has a session of its own, it outlives the `SIGKILL` that
//! `mpirun` sends to a rank's process group, and saves what the rank has left.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread::sleep;

use hodo_record::stage::{ROUND, Stage};
use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::stdio;

pub struct Copier {
    pub directory: PathBuf,
    line: UnixStream,
}

impl Copier {
    /// Nothing if the recording needs no stage. Must be called while the process has one thread.
    pub fn start(recording: &Path) -> io::Result<Option<Self>> {
        let Some(stage) = Stage::open(recording)? else { return Ok(None) };
        let (line, theirs) = UnixStream::pair()?;
        let launcher = std::process::id();
        match fork()? {
            Some(parent) => _ = waitpid(Some(parent), WaitOptions::empty()),
            // As a grandchild, it counts for nothing in what the launcher's children used.
            None => {
                if !matches!(fork(), Ok(Some(_))) {
                    detach(&[theirs.as_raw_fd(), stage.lock().map_or(-1, File::as_raw_fd)]);
                    serve(stage, theirs, launcher);
                }
                // SAFETY: ending without exit handlers is always sound.
                unsafe { libc::_exit(0) }
            }
        }
        Ok(Some(Self { directory: stage.directory().into(), line }))
    }

    /// Waits until the recording has everything, and says on stderr what it lacks.
    pub fn finish(mut self) {
        let mut complaints = String::new();
        _ = self.line.write_all(b".").and_then(|()| self.line.read_to_string(&mut complaints));
        complaints.lines().for_each(hodo_record::complain);
    }
}

fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the process has one thread, so the child may run any code.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

/// `mpirun` waits until all have closed a rank's descriptors.
fn detach(kept: &[RawFd]) {
    // SAFETY: the call takes nothing.
    unsafe { libc::setsid() };
    crate::signals::disguise(c"stage-copier");
    let open = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2 && !kept.contains(descriptor)) {
        // SAFETY: this process never returns to the code that owns them.
        unsafe { libc::close(descriptor) };
    }
    _ = File::open("/dev/null")
        .map(|null| [stdio::dup2_stdin, stdio::dup2_stdout, stdio::dup2_stderr].map(|dup| dup(&null)));
}

fn serve(mut stage: Stage, mut line: UnixStream, launcher: u32) {
    _ = line.set_read_timeout(Some(ROUND));
    let mut word = [0];
    while line.read(&mut word).is_err_and(|error| error.kind() != io::ErrorKind::ConnectionReset) {
        stage.tend();
    }
    let runs = stage.close(Some(launcher), |text| _ = writeln!(line, "{text}"));
    _ = line.shutdown(Shutdown::Both);
    // The program may outlive a killed launcher, and a daemon the program.
    if runs {
        while stage.has_writers() {
            sleep(ROUND / 5);
            stage.tend();
        }
        stage.close(Some(launcher), drop);
    }
}
