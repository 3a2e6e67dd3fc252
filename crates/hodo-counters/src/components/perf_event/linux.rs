//! The real kernel.

use std::io;
use std::os::fd::RawFd;

use hodo_perf::Attributes;
use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;
use rustix::thread::{Timespec, nanosleep};

use super::descriptor::{Descriptor, high_number};
use super::kernel::{Group, Kernel, Loss, Place, count_of};
use super::origin::Origin;
use super::user_read::Pages;

/// While a thread that inherited a group starts or ends, the kernel refuses to add up the group.
const RETRIES: u32 = 20_000;
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000 };

pub struct Linux;

pub struct OpenGroup {
    leader: Descriptor,
    followers: Vec<Descriptor>,
    pages: Option<Pages>,
    origin: Origin,
    is_closed: bool,
}

impl Kernel for Linux {
    type Group = OpenGroup;

    fn open(&self, attributes: &Attributes, place: Place) -> io::Result<OpenGroup> {
        let leader = Descriptor::new(hodo_perf::open(attributes, place.thread, place.cpu, None)?)?;
        Ok(OpenGroup { leader, followers: Vec::new(), pages: None, origin: Origin::here(), is_closed: false })
    }
}

impl OpenGroup {
    #[inline(always)]
    fn is_whole(&self, answer: rustix::io::Result<usize>, words: &[u64]) -> bool {
        answer == Ok(size_of_val(words)) && words.get(count_of(0) + 1) == Some(&self.leader.id)
    }

    #[cold]
    fn recover(&mut self, mut answer: rustix::io::Result<usize>, words: &mut [u64]) -> Result<(), Loss> {
        for _ in 0..RETRIES {
            if self.leader.checked().is_none() {
                // Asking before each read would double its cost, so a file of the program gets its bytes back.
                if let Ok(taken @ 1..) = answer {
                    let _ = seek(self.leader.unchecked(), SeekFrom::Current(-(taken as i64)));
                }
                self.is_closed = true;
                return Err(Loss::Closed);
            }
            match answer {
                _ if self.is_whole(answer, words) => return Ok(()),
                Ok(0) => return Err(Loss::Evicted),
                // Members are missing.
                Ok(_) => return Err(Loss::Closed),
                Err(Errno::CHILD) => drop(nanosleep(&PAUSE)),
                Err(errno) => return Err(Loss::Failed(errno.raw_os_error())),
            }
            answer = self.leader.read(words);
        }
        Err(Loss::Failed(libc::ECHILD))
    }
}

impl Group for OpenGroup {
    fn add(&mut self, attributes: &Attributes, place: Place) -> io::Result<()> {
        let event = hodo_perf::open(attributes, place.thread, place.cpu, Some(self.leader.unchecked()))?;
        self.followers.push(Descriptor::new(event)?);
        Ok(())
    }

    fn settle(&mut self, reads_in_user_space: bool) {
        let lowest = high_number(1 + self.followers.len());
        [&mut self.leader].into_iter().chain(&mut self.followers).for_each(|event| event.move_up(lowest));
        if reads_in_user_space {
            self.pages = Pages::map([&self.leader].into_iter().chain(&self.followers).map(Descriptor::unchecked));
        }
    }

    fn signal(&mut self, member: usize, signal: i32) -> io::Result<RawFd> {
        let event = member.checked_sub(1).map_or(&self.leader, |follower| &self.followers[follower]);
        hodo_perf::signal_this_thread(event.unchecked(), signal).map(|()| event.number)
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<(), Loss> {
        // A forked child shares the events with its parent, whose they are.
        if !self.origin.is_this_process() {
            return Ok(());
        }
        let leader = self.leader.checked().ok_or(Loss::Closed)?;
        hodo_perf::set_enabled(leader, enabled).map_err(|error| Loss::Failed(error.raw_os_error().unwrap_or(0)))
    }

    #[inline(always)]
    fn read(&mut self, words: &mut [u64]) -> Result<(), Loss> {
        if self.pages.as_ref().is_some_and(|pages| pages.read(words)) {
            return Ok(());
        }
        if self.is_closed {
            return Err(Loss::Closed);
        }
        let answer = self.leader.read(words);
        if self.is_whole(answer, words) { Ok(()) } else { self.recover(answer, words) }
    }
}
