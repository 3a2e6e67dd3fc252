//! Safe forms of the small system calls that several modules need.
#![allow(unsafe_code)]

use object::elf::FileHeader64;
use object::read::elf::FileHeader;

use crate::elf_file::ENDIAN;

/// Reads a clock, in nanoseconds. A thread's CPU clock cannot be read once the thread is gone.
pub(crate) fn read_clock(clock: libc::clockid_t) -> Option<u64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

pub(crate) fn monotonic_ns() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC).unwrap_or(0)
}

pub(crate) fn page_size() -> usize {
    // SAFETY: takes no pointer, and the kernel always supplies this entry.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: takes no argument and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// How much memory this process may lock, or `None` if there is no limit.
pub(crate) fn lock_limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writing, and `geteuid` takes no argument.
    let is_root = unsafe {
        libc::getrlimit(libc::RLIMIT_MEMLOCK, &mut limit);
        libc::geteuid() == 0
    };
    (!is_root && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

/// How many CPUs the host has online.
pub fn online_cpus() -> usize {
    static COUNT: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    // SAFETY: takes no pointer.
    *COUNT.get_or_init(|| unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize)
}

/// The CPUs on which the calling thread may run.
pub(crate) fn allowed_cpus() -> std::io::Result<Vec<u32>> {
    // Room for the kernel's largest NR_CPUS; `cpu_set_t` ends at 1,024.
    let mut mask = [0_u64; 8192 / 64];
    // SAFETY: `mask` is valid for writing as many bytes as we state.
    if unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) } != 0 {
        return Err(std::io::Error::last_os_error());
    }
    Ok((0..8192).filter(|cpu| mask[*cpu as usize / 64] >> (cpu % 64) & 1 == 1).collect())
}

/// This process's vDSO, which is also that of every other 64-bit process on the machine.
pub(crate) fn vdso() -> Option<&'static [u8]> {
    // SAFETY: takes no pointer.
    let start = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as *const FileHeader64<object::LittleEndian>;
    // SAFETY: the entry is null or points at an ELF header that stays mapped and never changes.
    let header = unsafe { start.as_ref() }?;
    let length =
        header.e_shoff(ENDIAN) as usize + usize::from(header.e_shnum(ENDIAN)) * usize::from(header.e_shentsize(ENDIAN));
    // SAFETY: the kernel maps the whole file, whose last part is the section headers.
    Some(unsafe { std::slice::from_raw_parts(start.cast(), length) })
}
