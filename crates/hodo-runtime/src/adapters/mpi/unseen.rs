//! Says so when a rank has used MPI in a way that no hook can see.
#![allow(unsafe_code)]

use std::fs::File;

use hodo_mpi::Library;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use super::hooks;
use super::job::Job;

/// Called at exit. Only a process that a launcher has started looks, so that others pay nothing.
pub fn warn_of_unseen_calls() {
    let is_rank = || hodo_record::start().is_some_and(|settings| settings.job.is_some());
    if !hooks::is_measuring() || Job::known().is_some() || !is_rank() {
        return;
    }
    let reason = if has_mpi_inside() == Some(true) {
        "MPI is linked statically; link it as a shared library"
    } else if Library::loaded().is_ok_and(Library::is_initialized) {
        "the program reaches MPI through dlsym"
    } else {
        return;
    };
    hodo_record::warn(format!("MPI's calls were not measured: {reason}"));
}

/// A stripped program does not tell.
fn has_mpi_inside() -> Option<bool> {
    // SAFETY: the kernel lets nobody write to a program that is running.
    let file = unsafe { memmap2::Mmap::map(&File::open("/proc/self/exe").ok()?) }.ok()?;
    let program = ElfFile64::<Endianness, _>::parse(&*file).ok()?;
    let mut functions = program.symbols().filter(|symbol| symbol.is_definition() && !symbol.is_local());
    Some(functions.any(|symbol| matches!(symbol.name_bytes(), Ok(b"PMPI_Init" | b"PMPI_Init_thread"))))
}
