//! Where the output goes. No process overwrites another's file, or moves one of its own run.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hodo_record::complain;

use super::plan::Plan;
use crate::output::{Bounded, flush_stdout, local_time};
use crate::papi::clocks;

const DIRECTORY: &str = "papi_hl_output";
const BUFFER_BYTES: usize = 64 << 10;

type Output<'a> = BufWriter<Bounded<'a>>;

/// Renames the directory if an earlier run left it: it is older than this process, and holds this rank's file.
///
/// Ranks that come at once all choose the same new name, and a rename onto a directory with files fails. So one of
/// them moves it, and none moves the directory that a quicker one has made since.
pub fn set_earlier_run_aside(plan: &Plan) {
    let directory = plan.directory.join(DIRECTORY);
    let Ok(old) = fs::symlink_metadata(&directory) else { return };
    let has_own = plan.rank.is_none_or(|rank| directory.join(format!("rank_{rank:06}.json")).exists());
    if !has_own || !old.is_dir() || old.modified().is_ok_and(|date| date >= clocks::date_of_loading()) {
        return;
    }
    let stem = format!("{DIRECTORY}-{}", local_time(old.mtime(), c"%Y%m%d-%H%M%S"));
    for attempt in 1.. {
        let aside = plan.directory.join(if attempt == 1 { stem.clone() } else { format!("{stem}-{attempt}") });
        let is_another_runs = || fs::metadata(&aside).is_ok_and(|there| there.ino() != old.ino());
        if fs::rename(&directory, &aside).is_ok() || !is_another_runs() {
            return;
        }
    }
}

/// A forked child leaves its rank's name to its parent, which is usually the later to write.
fn create(directory: &Path, rank: Option<u32>, is_forked: bool) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(directory)?;
    let process = std::process::id();
    let number = rank.unwrap_or(process % 1_000_000);
    let plain = (rank.is_none() || !is_forked).then(|| format!("rank_{number:06}.json"));
    for name in plain.into_iter().chain((process..).map(|unique| format!("rank_{number:06}_{unique:07}.json"))) {
        match File::create_new(directory.join(&name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (directory.join(name), file)),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

fn fill(file: File, write: impl Fn(&mut Output) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, Bounded(&file));
    write(&mut out).and_then(|()| out.flush())
}

pub fn save(plan: &Plan, is_forked: bool, write: impl Fn(&mut Output) -> io::Result<()>) {
    let directory = plan.directory.join(DIRECTORY);
    let saved = create(&directory, plan.rank, is_forked).and_then(|(path, file)| {
        // A cut file would stop the reading of all ranks.
        fill(file, &write).inspect_err(|_| _ = fs::remove_file(&path)).map(|()| path)
    });
    match saved {
        Ok(path) if plan.is_verbose => complain(&format!("PAPI's regions are in {}", path.display())),
        Ok(_) => {}
        Err(error) => complain(&format!("cannot save PAPI's regions in {}: {error}", directory.display())),
    }
    if plan.prints_report {
        flush_stdout();
        let report = |out: &mut Output| out.write_all(b"\n\nPAPI-HL Output:\n").and_then(|()| write(out));
        _ = rustix::stdio::stdout().try_clone_to_owned().and_then(|copy| fill(copy.into(), report));
    }
}
