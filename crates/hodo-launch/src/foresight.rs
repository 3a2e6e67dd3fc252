//! Tells from a command whether it may come to use MPI or ROCTx, so that no other program needs to load the runtime.

use std::collections::HashSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{Access, access};

/// See the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prospect {
    /// Nothing points to MPI.
    Serial,
    /// It links MPI, is an interpreter that can load it, or is a script that mentions it.
    MayUseMpi,
    /// One of its words is `mpirun` or the like.
    StartsRanks,
}

/// Each also with a suffix after a dot, a dash or an underscore, as in `mpirun.mpich`.
const STARTERS: [&str; 10] =
    ["mpirun", "mpiexec", "orterun", "prterun", "oshrun", "srun", "aprun", "jsrun", "ibrun", "flux"];
/// Each also with a version. They take far longer to start than the runtime to load.
const INTERPRETERS: [&str; 5] = ["python", "pypy", "ipython", "julia", "Rscript"];

/// A millisecond for each file, and a microsecond for each word, bound what looking ahead costs.
const MOST_FILES: usize = 16;
const MOST_WORDS: usize = 10_000;
const SCRIPT_BYTES: u64 = 1 << 20;

/// Also says whether a program that it met links ROCTx.
pub fn foresee<'a>(command: impl Iterator<Item = &'a OsString> + Clone) -> (Prospect, bool) {
    let command = command.take(MOST_WORDS / 100);
    if command.clone().any(|word| is_starter(&name_of(word))) {
        return (Prospect::StartsRanks, false);
    }
    let mut search = Search::default();
    let leads = |word: &OsString| search.follow(word, find_program(word)) || search.read(word.as_bytes());
    let prospect = if command.into_iter().any(leads) { Prospect::MayUseMpi } else { Prospect::Serial };
    (prospect, search.met_roctx)
}

/// The file that a shell would run for this word.
pub fn find_program(word: &OsStr) -> Option<PathBuf> {
    if word.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(word)).filter(|path| path.exists());
    }
    let directories = env::var_os("PATH").unwrap_or("/bin:/usr/bin".into());
    env::split_paths(&directories)
        .map(|directory| Path::new(".").join(directory).join(word))
        .find(|path| path.is_file())
}

/// Whether this file name is that of an MPI library: `libmpi.so`, `libmpich.so`, `libmpi_gnu_123.so` and so on.
pub fn is_mpi_library(path: &str) -> bool {
    let suffix = path.rsplit('/').next().and_then(|name| name.strip_prefix("libmpi"));
    suffix.is_some_and(|rest| [".so", "_", "ch", "fort", "cxx"].iter().any(|start| rest.starts_with(start)))
}

/// Whether this file name is that of one of the two ROCTx libraries.
pub fn is_roctx_library(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    ["libroctx64", "librocprofiler-sdk-roctx"].iter().any(|stem| name.starts_with(stem))
}

fn name_of(word: &OsStr) -> String {
    Path::new(word).file_name().unwrap_or_default().to_string_lossy().into()
}

fn is_starter(name: &str) -> bool {
    name.split(['.', '-', '_']).next().is_some_and(|stem| STARTERS.contains(&stem) && (stem != "flux" || stem == name))
}

#[derive(Default)]
struct Search {
    files: HashSet<PathBuf>,
    words: usize,
    met_roctx: bool,
}

impl Search {
    /// Whether this word of a command or script, which names `file` if any, leads to MPI.
    fn follow(&mut self, word: &OsStr, file: Option<PathBuf>) -> bool {
        let name = name_of(word);
        if is_starter(&name) || INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        {
            return true;
        }
        // `sh job.sh` finds its script here, and needs no right to execute it.
        let is_script = name.ends_with(".sh");
        let file = file.or_else(|| is_script.then(|| word.into()));
        let Some(file) = file.filter(|file| file.is_file() && (is_script || access(file, Access::EXEC_OK).is_ok()))
        else {
            return false;
        };
        if self.files.len() >= MOST_FILES || !self.files.insert(file.clone()) {
            return false;
        }
        let (Ok(mut opened), mut text) = (File::open(&file), Vec::new()) else { return false };
        _ = opened.by_ref().take(4).read_to_end(&mut text);
        if text == b"\x7fELF" {
            let listing = libraries_of(&file);
            self.met_roctx |= listing.split_whitespace().any(is_roctx_library);
            return listing.split_whitespace().any(is_mpi_library);
        }
        _ = opened.take(SCRIPT_BYTES).read_to_end(&mut text);
        self.read(&text)
    }

    /// Whether this shell text leads to MPI. Of the programs that it names, only those with a path are looked into.
    fn read(&mut self, text: &[u8]) -> bool {
        let words = text.split(|byte| byte.is_ascii_whitespace() || b"\"'`;|&(){}<>=$!".contains(byte));
        words.filter(|word| !word.is_empty()).any(|word| {
            self.words += 1;
            let is_variable = [&b"MPIRUN"[..], b"MPIEXEC", b"MPI_"].iter().any(|start| word.starts_with(start));
            let (has_path, word) = (word.contains(&b'/'), OsStr::from_bytes(word));
            self.words <= MOST_WORDS && (is_variable || self.follow(word, has_path.then(|| word.into())))
        })
    }
}

/// Asks hodo's own loader, as `ldd` would. It runs nothing of the file.
pub fn libraries_of(program: &Path) -> String {
    let list = |loader| Command::new(loader).arg("--list").arg(program).stdin(Stdio::null()).output().ok();
    loader().and_then(list).map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

fn loader() -> Option<PathBuf> {
    let myself = procfs::process::Process::myself().ok()?;
    let base = *myself.auxv().ok()?.get(&libc::AT_BASE)?;
    match myself.maps().ok()?.into_iter().find(|map| map.address.0 == base)?.pathname {
        procfs::process::MMapPath::Path(path) => Some(path),
        _ => None,
    }
}
