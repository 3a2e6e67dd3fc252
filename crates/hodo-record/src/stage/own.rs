//! The stage of a measured process: its launcher's, or else one that a thread of its own tends.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread};

use procfs::process::Process;

use super::{LOCK, ROUND, Stage, place, recover};
use crate::settings::Settings;
use crate::{background, complain, mapping};

const COPIER_STACK: usize = 256 << 10;

/// See the module.
#[derive(Clone)]
pub struct Staged {
    pub directory: PathBuf,
    recording: PathBuf,
    /// Empty if the launcher copies, and once the process has finished.
    own: Arc<Mutex<Option<Stage>>>,
}

impl Staged {
    /// Nothing if the recording needs no stage.
    pub fn find(settings: &Settings) -> io::Result<Option<Self>> {
        let recording = settings.output.clone();
        // The launcher may be on another node, or gone, and the program may have named another recording.
        let serves = |stage: &&PathBuf| {
            let name = stage.file_name().unwrap_or_default().to_string_lossy();
            place::prefix(&recording).is_ok_and(|prefix| name.starts_with(&prefix))
                && stage.parent().is_some_and(|home| crate::private::check(home).is_ok())
                && stage.join(LOCK).exists()
        };
        if let Some(directory) = settings.stage.as_ref().filter(serves).cloned() {
            return Ok(Some(Self { directory, recording, own: Arc::default() }));
        }
        let Some(mut stage) = Stage::open(&recording)? else { return Ok(None) };
        stage.lock.take().as_ref().map(mapping::pin).transpose()?;
        let staged = Self { directory: stage.directory.clone(), recording, own: Arc::new(Mutex::new(Some(stage))) };
        let shared = Arc::clone(&staged.own);
        // Without the thread, the copy at the end remains.
        _ = background::spawn("copier", COPIER_STACK, move || tend(&shared));
        Ok(Some(staged))
    }

    /// Copies what nobody else will: the process's own parts, and those of children that ended with `_exit`.
    pub fn finish(&self) {
        let (pid, own) = (Some(std::process::id()), self.own.lock().unwrap_or_else(PoisonError::into_inner).take());
        let is_own = own.is_some();
        if let Some(mut stage) = own.or_else(|| Stage::adopt(self.directory.clone(), &self.recording)) {
            stage.close(pid, |text| complain(&text));
        }
        if is_own {
            recover(&self.recording);
        }
    }
}

/// Returns whether it stopped because the program has ended.
fn tend(stage: &Mutex<Option<Stage>>) -> bool {
    while !program_has_ended() {
        thread::sleep(ROUND);
        match &mut *stage.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(stage) => stage.tend(),
            None => return false,
        }
    }
    true
}

/// Whether main has called `pthread_exit`, and only hodo's threads are left.
fn program_has_ended() -> bool {
    let Ok(process) = Process::myself() else { return false };
    let is_done = |stat: procfs::process::Stat| stat.state == 'Z' || stat.comm.starts_with(background::PREFIX);
    process.task_main_thread().and_then(|main| main.stat()).is_ok_and(|stat| stat.state == 'Z')
        && process.tasks().is_ok_and(|tasks| tasks.flatten().filter_map(|task| task.stat().ok()).all(is_done))
}
