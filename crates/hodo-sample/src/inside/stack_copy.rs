//! Copies the calling thread's stack without knowing where it ends. Safe in a signal handler, but sets errno.
#![allow(unsafe_code)]

use crate::os;

/// No supported kernel has smaller pages.
const PROBE_STEP: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// `process_vm_readv`, which stops at the first unreadable page.
    Kernel,
    /// Test each page, then copy it; for sandboxes that forbid the above.
    Probing,
}

impl Method {
    pub fn best() -> Self {
        let source = [0_u8; 8];
        let copied = copy_by_kernel(os::thread_id(), source.as_ptr().expose_provenance(), &mut [0; 8]);
        if copied == source.len() { Self::Kernel } else { Self::Probing }
    }
}

/// Copies the memory above `stack_pointer`, and returns how many bytes there were.
pub(super) fn copy(method: Method, tid: u32, stack_pointer: usize, buffer: &mut [u8]) -> usize {
    // glibc keeps a thread's descriptor at the top of its stack, and the kernel its random bytes above main's.
    // SAFETY: neither call takes a pointer, a lock or memory.
    let tops = unsafe { [libc::pthread_self() as usize, libc::getauxval(libc::AT_RANDOM) as usize] };
    let room = tops.into_iter().filter_map(|top| top.checked_sub(stack_pointer)).min().unwrap_or(usize::MAX);
    let length = room.min(buffer.len());
    match method {
        Method::Kernel => copy_by_kernel(tid, stack_pointer, &mut buffer[..length]),
        Method::Probing => copy_by_probing(stack_pointer, &mut buffer[..length]),
    }
}

fn copy_by_kernel(tid: u32, source: usize, buffer: &mut [u8]) -> usize {
    let to = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let from = libc::iovec { iov_base: source as *mut _, iov_len: buffer.len() };
    // SAFETY: the kernel writes only to `buffer`, and checks the source itself.
    let copied = unsafe { libc::process_vm_readv(tid as libc::pid_t, &to, 1, &from, 1, 0) };
    copied.max(0) as usize
}

fn copy_by_probing(source: usize, buffer: &mut [u8]) -> usize {
    let mut copied = 0;
    while copied < buffer.len() && is_readable((source + copied) & !(PROBE_STEP - 1)) {
        let length = (PROBE_STEP - (source + copied) % PROBE_STEP).min(buffer.len() - copied);
        for (address, byte) in (source + copied..).zip(&mut buffer[copied..copied + length]) {
            // SAFETY: the page was readable just now, and a running thread's stack is not unmapped. The read is
            // volatile because the memory is the program's, and other threads may write to it.
            *byte = unsafe { (address as *const u8).read_volatile() };
        }
        copied += length;
    }
    copied
}

/// `rt_sigprocmask` reads the new mask before it rejects an unknown operation, and no sandbox forbids it.
fn is_readable(page: usize) -> bool {
    const NO_SUCH_OPERATION: libc::c_int = -1;
    // SAFETY: the call always fails, and so changes nothing.
    let status = unsafe { libc::syscall(libc::SYS_rt_sigprocmask, NO_SUCH_OPERATION, page, 0_usize, 8_usize) };
    status == -1 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EINVAL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copying_stops_at_an_unreadable_page() {
        let page = os::page_size();
        let mut memory = memmap2::MmapMut::map_anon(3 * page).unwrap();
        memory.fill(7);
        // SAFETY: the last page is ours, and is not touched again.
        assert_eq!(unsafe { libc::mprotect(memory.as_mut_ptr().add(2 * page).cast(), page, libc::PROT_NONE) }, 0);
        let start = memory.as_ptr().expose_provenance();
        for method in [Method::best(), Method::Probing] {
            let mut buffer = vec![0; 3 * page];
            assert_eq!(copy(method, os::thread_id(), start + 24, &mut buffer), 2 * page - 24, "{method:?}");
            assert!(buffer[..2 * page - 24].iter().all(|&byte| byte == 7));
            assert_eq!(copy(method, os::thread_id(), start + 2 * page, &mut buffer), 0);
            assert_eq!(copy(method, os::thread_id(), 0, &mut buffer), 0);
        }
    }
}
