//! Which descriptors are files. The kernel is asked once, and again after the descriptor has been closed or replaced.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ops::RangeInclusive;
use std::os::fd::BorrowedFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU32};

use hodo_record::KeepErrno;
use rustix::fs::FileType;

use crate::caliper::services::io::Service;

const UNKNOWN: u16 = 0;
const NO_FILE: u16 = 1;
/// A file on an unknown file system. The numbers above are those of mounts.
const FILE: u16 = 2;

/// The major number of `/dev/null`, `/dev/zero` and `/dev/urandom`, which stand in for files and wait for nobody.
const MEMORY_DEVICES: u32 = 1;

/// Up to the kernel's usual limit. For higher descriptors it is asked each time.
static KINDS: [AtomicU16; 1 << 20] = [const { AtomicU16::new(UNKNOWN) }; 1 << 20];
/// No later entry has been set.
static HIGHEST: AtomicU32 = AtomicU32::new(0);
/// The process whose descriptors they are. A `vfork` child shares the memory, and has descriptors of its own.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub fn follow_forks() {
    extern "C" fn nothing() {}
    extern "C" fn adopt() {
        OWNER.store(std::process::id(), Relaxed);
    }
    adopt();
    hodo_record::on_fork(nothing, nothing, adopt);
}

fn is_owner() -> bool {
    std::process::id() == OWNER.load(Relaxed)
}

#[inline(always)]
fn entry(descriptor: c_int) -> Option<&'static AtomicU16> {
    KINDS.get(descriptor.cast_unsigned() as usize)
}

/// A regular file, a block device or a memory device.
#[derive(Clone, Copy)]
pub struct File(u16);

impl File {
    /// The one that the descriptor stands for.
    #[inline(always)]
    pub fn of(descriptor: c_int) -> Option<Self> {
        let kind = match entry(descriptor).map_or(UNKNOWN, |entry| entry.load(Relaxed)) {
            UNKNOWN => find_out(descriptor),
            known => known,
        };
        (kind >= FILE).then_some(Self(kind))
    }

    /// The same, if the descriptor has been opened or used before.
    pub fn known(descriptor: c_int) -> Option<Self> {
        Some(Self(entry(descriptor)?.load(Relaxed))).filter(|file| file.0 >= FILE && is_owner())
    }

    /// One that has no descriptor.
    pub fn by_name() -> Option<Self> {
        is_owner().then_some(Self(FILE))
    }

    /// The number that Caliper's service has for its file system.
    pub fn mount(self) -> Option<u16> {
        self.0.checked_sub(FILE + 1)
    }
}

#[cold]
fn find_out(descriptor: c_int) -> u16 {
    let _errno = KeepErrno::new();
    if descriptor < 0 || !is_owner() {
        return UNKNOWN;
    }
    // SAFETY: it is not -1, and only goes to a system call that changes nothing and refuses a closed one.
    let Ok(status) = rustix::fs::fstat(unsafe { BorrowedFd::borrow_raw(descriptor) }) else { return UNKNOWN };
    let is_file = match FileType::from_raw_mode(status.st_mode) {
        FileType::RegularFile | FileType::BlockDevice => true,
        FileType::CharacterDevice => rustix::fs::major(status.st_rdev) == MEMORY_DEVICES,
        _ => false,
    };
    let mount = || Service::get()?.mount_of(descriptor)?.checked_add(FILE + 1);
    let kind = if is_file { mount().unwrap_or(FILE) } else { NO_FILE };
    if let Some(entry) = entry(descriptor) {
        HIGHEST.fetch_max(descriptor.cast_unsigned(), Relaxed);
        entry.store(kind, Relaxed);
    }
    kind
}

pub fn forget(descriptors: RangeInclusive<u32>) {
    let last = HIGHEST.load(Relaxed).min(*descriptors.end());
    let entries = KINDS.get(*descriptors.start() as usize..=last as usize).unwrap_or_default();
    entries.iter().for_each(|entry| entry.store(UNKNOWN, Relaxed));
}

pub fn forget_one(descriptor: c_int) {
    forget(descriptor.cast_unsigned()..=descriptor.cast_unsigned());
}

/// Forgets before the call, after which another thread may get the numbers, and again in case one has used them since.
#[inline(always)]
pub fn replacing<R>(descriptors: RangeInclusive<u32>, call: impl FnOnce() -> R) -> R {
    forget(descriptors.clone());
    let result = call();
    forget(descriptors);
    result
}

#[inline(always)]
pub fn replacing_one<R>(descriptor: c_int, call: impl FnOnce() -> R) -> R {
    replacing(descriptor.cast_unsigned()..=descriptor.cast_unsigned(), call)
}
