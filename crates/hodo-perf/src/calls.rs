//! The system calls. Those on an open event go through rustix, which leaves `errno` alone.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use rustix::ioctl::{Getter, IntegerSetter, Opcode, ioctl, opcode};

use crate::Attributes;

const FLAG_FD_CLOEXEC: libc::c_ulong = 1 << 3;
const ENABLE: Opcode = opcode::none(b'$', 0);
const DISABLE: Opcode = opcode::none(b'$', 1);
const ID: Opcode = opcode::read::<*mut u64>(b'$', 7);

const F_SETSIG: libc::c_int = 10;
const F_SETOWN_EX: libc::c_int = 15;
const F_OWNER_TID: libc::c_int = 0;

/// Opens an event for a thread (0 is the calling one, `None` all) on a CPU (`None` is any), alone or in a group.
pub fn open(
    attributes: &Attributes,
    thread: Option<u32>,
    cpu: Option<u32>,
    leader: Option<BorrowedFd>,
) -> io::Result<OwnedFd> {
    // A number that wrapped to -1 would mean all.
    let number = |it: Option<u32>| it.map_or(-1, |number| i32::try_from(number).unwrap_or(i32::MAX));
    let (thread, cpu, leader) = (number(thread), number(cpu), leader.map_or(-1, |leader| leader.as_raw_fd()));
    let mut attributes = Attributes { size: size_of::<Attributes>() as u32, ..*attributes };
    // SAFETY: the attributes are as long as their `size` says, and the kernel may write to them.
    let descriptor =
        unsafe { libc::syscall(libc::SYS_perf_event_open, &raw mut attributes, thread, cpu, leader, FLAG_FD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) })
}

/// Switches an event and its inherited copies. A group follows its leader.
pub fn set_enabled(event: BorrowedFd, enabled: bool) -> io::Result<()> {
    // SAFETY: these requests take flags, not a pointer.
    Ok(unsafe {
        match enabled {
            true => ioctl(event, IntegerSetter::<ENABLE>::new_usize(0)),
            false => ioctl(event, IntegerSetter::<DISABLE>::new_usize(0)),
        }
    }?)
}

/// The number that no other event has had since the boot. Any other kind of file gives an error.
pub fn id(event: BorrowedFd) -> io::Result<u64> {
    // SAFETY: this request stores one u64.
    Ok(unsafe { ioctl(event, Getter::<ID, u64>::new()) }?)
}

/// Makes each overflow of the event send a signal to the calling thread, with this descriptor in `si_fd`.
pub fn signal_this_thread(event: BorrowedFd, signal: i32) -> io::Result<()> {
    let owner = [F_OWNER_TID, rustix::thread::gettid().as_raw_nonzero().get()];
    let event = event.as_raw_fd();
    // SAFETY: `owner` is laid out as `f_owner_ex`; the other requests take numbers.
    let failed = unsafe {
        libc::fcntl(event, F_SETOWN_EX, owner.as_ptr()) < 0
            || libc::fcntl(event, F_SETSIG, signal) < 0
            || libc::fcntl(event, libc::F_SETFL, libc::O_ASYNC) < 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}
