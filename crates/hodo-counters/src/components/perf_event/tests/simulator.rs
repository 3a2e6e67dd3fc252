//! A kernel with a few hardware counters, which groups get in turns of a millisecond.

use std::io;
use std::os::fd::RawFd;
use std::sync::{Arc, Mutex, MutexGuard};

use hodo_perf::{Attributes, flag, kind};

use super::super::kernel::{ENABLED, Group, Kernel, Loss, Place, RUNNING, count_of};
use super::trees::BIG;

const TURN_NS: u64 = 1_000_000;

#[derive(Clone)]
pub struct Simulator(Arc<Mutex<World>>);

#[derive(Default)]
pub struct World {
    /// Of each PMU. The NMI watchdog holds one of them, which the kernel forgets when it accepts a group.
    counters: usize,
    /// The PMU of the core that the thread is on.
    core: u32,
    turn: usize,
    /// Raw events that the CPU lacks.
    pub lacks: Vec<u64>,
    pub groups: Vec<State>,
    pub reads: usize,
}

#[derive(Default)]
pub struct State {
    pub members: Vec<Attributes>,
    pub is_open: bool,
    pub reads_in_user_space: bool,
    is_enabled: bool,
    is_evicted: bool,
    enabled_ns: u64,
    running_ns: u64,
}

pub struct Handle(Simulator, usize);

/// How often an event happens in a turn.
pub fn rate(config: u64) -> u64 {
    (config & 0xffff) + 1000
}

fn pmu(member: &Attributes) -> Option<u32> {
    match (member.kind, member.config >> 32) {
        (kind::SOFTWARE, _) => None,
        (kind::HARDWARE | kind::CACHE, 0) => Some(BIG),
        (kind::HARDWARE | kind::CACHE, pmu) => Some(pmu as u32),
        (pmu, _) => Some(pmu),
    }
}

impl State {
    fn size(&self) -> usize {
        self.members.iter().filter_map(pmu).count()
    }

    fn is_pinned(&self) -> bool {
        self.members[0].flags & flag::PINNED != 0
    }

    fn may_run_on(&self, core: u32) -> bool {
        self.is_open && self.is_enabled && self.members.iter().filter_map(pmu).all(|pmu| pmu == core)
    }
}

impl Simulator {
    pub fn new(counters: usize) -> Self {
        Self(Arc::new(Mutex::new(World { counters, core: BIG, ..World::default() })))
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    /// The members of each open group.
    pub fn groups(&self) -> Vec<Vec<Attributes>> {
        self.world().groups.iter().filter(|group| group.is_open).map(|group| group.members.clone()).collect()
    }

    /// Lets the thread run for some turns on a core with this PMU.
    pub fn run(&self, core: u32, turns: u64) {
        let world = &mut *self.world();
        world.core = core;
        for _ in 0..turns {
            world.groups.iter_mut().filter(|group| group.is_enabled).for_each(|group| group.enabled_ns += TURN_NS);
            let ready = world.groups.iter_mut().filter(|group| group.may_run_on(core));
            let (mut queue, mut flexible): (Vec<_>, Vec<_>) = ready.partition(|it| it.is_pinned() || it.size() == 0);
            let first = world.turn % flexible.len().max(1);
            flexible.rotate_left(first);
            queue.extend(flexible);
            let mut free = world.counters - 1;
            for group in queue {
                let Some(left) = free.checked_sub(group.size()) else { break };
                (free, group.running_ns) = (left, group.running_ns + TURN_NS);
            }
            world.turn += 1;
        }
    }
}

impl Kernel for Simulator {
    type Group = Handle;

    fn open(&self, attributes: &Attributes, place: Place) -> io::Result<Handle> {
        self.world().groups.push(State { is_open: true, ..State::default() });
        let mut handle = Handle(self.clone(), self.world().groups.len() - 1);
        handle.add(attributes, place).map(|()| handle)
    }
}

impl Group for Handle {
    fn add(&mut self, attributes: &Attributes, _: Place) -> io::Result<()> {
        let world = &mut *self.0.world();
        if world.lacks.contains(&attributes.config) {
            return Err(io::Error::from_raw_os_error(libc::ENOENT));
        }
        let group = &mut world.groups[self.1];
        let clashes = |own| group.size() == world.counters || group.members.iter().filter_map(pmu).any(|it| it != own);
        if pmu(attributes).is_some_and(clashes) {
            return Err(io::Error::from_raw_os_error(libc::EINVAL));
        }
        group.members.push(*attributes);
        Ok(())
    }

    fn settle(&mut self, reads_in_user_space: bool) {
        self.0.world().groups[self.1].reads_in_user_space = reads_in_user_space;
    }

    fn signal(&mut self, member: usize, _: i32) -> io::Result<RawFd> {
        Ok((self.1 * 100 + member) as RawFd)
    }

    fn set_enabled(&mut self, enabled: bool) -> Result<(), Loss> {
        let world = &mut *self.0.world();
        let group = &mut world.groups[self.1];
        group.is_enabled = enabled;
        if group.is_pinned() && group.may_run_on(world.core) {
            group.is_evicted = group.size() >= world.counters;
            group.running_ns += 1;
        }
        Ok(())
    }

    fn read(&mut self, words: &mut [u64]) -> Result<(), Loss> {
        let world = &mut *self.0.world();
        world.reads += 1;
        let group = &world.groups[self.1];
        (words[ENABLED], words[RUNNING]) = (group.enabled_ns, group.running_ns);
        for (at, member) in group.members.iter().enumerate() {
            words[count_of(at)] = group.running_ns / TURN_NS * rate(member.config);
        }
        if group.is_evicted { Err(Loss::Evicted) } else { Ok(()) }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Ok(mut world) = self.0.0.lock() {
            world.groups[self.1].is_open = false;
        }
    }
}
