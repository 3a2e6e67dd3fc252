//! Opens events: tries which fit together, and starts their groups.

use std::io;

use hodo_perf::{Attributes, flag, kind};

use super::counter::{Bank, Counter, Role, Wish};
use super::generic::{CONTEXT_SWITCHES, CYCLES};
use super::kernel::{Group, Kernel, Loss, Place, READ_FORMAT, RUNNING, count_of};
use super::machine::Machine;
use super::plan::{Member, plan};
use super::reader::{self, Recipe, Source};
use super::refusal;
use super::switches::Switches;
use crate::{Error, ErrorKind, Options, Reader, Result, Target};

/// Packing takes time in the square of their number.
const MOST_EVENTS: usize = 512;

pub struct Opening<'a, K> {
    pub kernel: &'a K,
    pub machine: &'a Machine,
    pub options: &'a Options,
}

/// The place in its group of the member that the kernel refused, and the reason.
type Refused = (usize, io::Error);

impl<K: Kernel> Opening<'_, K> {
    pub fn open(&self, mut wishes: Vec<Wish>) -> Result<Box<dyn Reader>> {
        if wishes.len() > MOST_EVENTS {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("at most {MOST_EVENTS} events can be counted at once"),
            ));
        }
        for wish in wishes.iter_mut().filter(|wish| self.needs_own_switches(wish)) {
            wish.terms.clear();
        }
        let plan = plan(&wishes, self.options.multiplex, &mut |members| self.fits(&wishes, members))?;
        let (mut sources, mut signals) = (Vec::new(), Vec::new());
        for members in &plan.groups {
            let (mut source, place) = (self.source(&wishes, members)?, self.place(&members[0].1));
            for (at, &(wish, counter)) in members.iter().enumerate() {
                if let Some(signal) = counter.signal {
                    let refused = |error| {
                        refusal::explain(
                            self.machine,
                            &wishes[wish].name,
                            &counter.attributes,
                            counter.lane.bank,
                            place,
                            &error,
                        )
                    };
                    signals.push((source.group.signal(at, signal).map_err(refused)?, wish));
                }
            }
            sources.push(source);
        }
        let recipe = |(formula, wish): (_, &Wish)| {
            let switches = wish.terms.is_empty().then(|| Switches::new(self.options)).flatten();
            switches.map_or(Recipe::Sum { formula, span: wish.span, missed_ns: 0 }, Recipe::Switches)
        };
        let recipes = plan.formulas.into_iter().zip(&wishes).map(recipe).collect();
        for (source, members) in sources.iter_mut().zip(&plan.groups) {
            if !self.starts_at_exec(&members[0].1) {
                source.group.set_enabled(true)?;
            }
        }
        Ok(reader::new(sources, recipes, signals))
    }

    /// Whether an event opens, found without a trace in the program's table of descriptors.
    pub fn check(&self, wish: &Wish) -> Result<()> {
        let wishes = std::slice::from_ref(wish);
        let plan = plan(wishes, false, &mut |members| self.fits(wishes, members))?;
        plan.groups.iter().try_for_each(|members| self.fits(wishes, members).map(drop))
    }

    fn place(&self, counter: &Counter) -> Place {
        let cpu = counter.lane.cpu;
        match (counter.lane.bank, self.options.target) {
            (Bank::Machine(_), _) => Place { thread: None, cpu },
            (_, Target::Cpu(target)) => Place { thread: None, cpu: cpu.or(Some(target)) },
            (_, Target::Attached(thread)) => Place { thread: Some(thread), cpu },
            (_, Target::Thread | Target::Process | Target::Children) => Place { thread: Some(0), cpu },
        }
    }

    fn starts_at_exec(&self, counter: &Counter) -> bool {
        self.options.target == Target::Children && self.place(counter).thread.is_some()
    }

    fn inheritance(&self, place: Place) -> u64 {
        match self.options.target {
            _ if place.thread.is_none() => 0,
            Target::Children => flag::INHERIT | flag::ENABLE_ON_EXEC,
            _ if self.options.inherit => flag::INHERIT,
            Target::Process => flag::INHERIT | flag::INHERIT_THREAD,
            _ => 0,
        }
    }

    fn counts_only_this_thread(&self) -> bool {
        self.options.target == Target::Thread && !self.options.inherit
    }

    fn needs_own_switches(&self, wish: &Wish) -> bool {
        let [(1, counter @ Counter { attributes, signal: None, .. })] = wish.terms[..] else { return false };
        (attributes.kind, attributes.config, counter.lane.cpu) == (kind::SOFTWARE, CONTEXT_SWITCHES, None)
            && Switches::new(self.options).is_some()
            && self
                .group(&[attributes], self.place(&counter))
                .is_err_and(|(_, error)| error.raw_os_error() == Some(libc::EACCES))
    }

    /// Opens a group switched off, so that all members start at the same instant.
    fn group(&self, members: &[Attributes], place: Place) -> std::result::Result<K::Group, Refused> {
        let leader = Attributes { flags: members[0].flags | flag::DISABLED, read_format: READ_FORMAT, ..members[0] };
        let mut group = self.kernel.open(&leader, place).map_err(|error| (0, error))?;
        for (at, member) in members.iter().enumerate().skip(1) {
            let flags = member.flags & !(flag::PINNED | flag::ENABLE_ON_EXEC);
            group
                .add(&Attributes { flags, read_format: READ_FORMAT, ..*member }, place)
                .map_err(|error| (at, error))?;
        }
        Ok(group)
    }

    fn source(&self, wishes: &[Wish], members: &[Member]) -> Result<Source<K::Group>> {
        let counters = || members.iter().map(|(_, counter)| counter);
        let place = self.place(&members[0].1);
        let reads_in_user_space = self.counts_only_this_thread()
            && counters().all(|counter| counter.lane.bank.is_core() && counter.role == Role::Plain);
        let complete = |counter: &Counter| Attributes {
            flags: counter.attributes.flags | self.inheritance(place),
            config1: counter.attributes.config1 | if reads_in_user_space { counter.user_read_bits } else { 0 },
            ..counter.attributes
        };
        let attributes: Vec<_> = counters().map(complete).collect();
        let mut group = self.group(&attributes, place).map_err(|(at, error)| {
            let (wish, counter) = members[at];
            refusal::explain(self.machine, &wishes[wish].name, &attributes[at], counter.lane.bank, place, &error)
        })?;
        group.settle(reads_in_user_space);
        let pauses = counters().any(|counter| counter.lane.bank != Bank::None || counter.signal.is_some());
        let words = vec![0; count_of(members.len())].into();
        Ok(Source { group, words, pauses: pauses && !self.starts_at_exec(&members[0].1) })
    }

    /// The kernel accepts any group that fits an idle PMU, though the NMI watchdog may hold a counter for good. So
    /// this runs the group for an instant, pinned: it then goes before all that would take turns with it.
    fn fits(&self, wishes: &[Wish], members: &[Member]) -> Result<bool> {
        let (first, target) = (members[0].1, self.place(&members[0].1));
        let place = Place { thread: target.thread.map(|_| 0), ..target };
        let silent = |(_, counter): &Member| Attributes { sample_period: 0, ..counter.attributes };
        let mut attributes: Vec<_> = members.iter().map(silent).collect();
        attributes[0].flags |= flag::PINNED;
        let mut group = match self.group(&attributes, place) {
            Ok(group) => group,
            Err((1.., error)) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOSPC)) => return Ok(false),
            Err((at, error)) => {
                let (wish, counter) = members[at];
                return Err(refusal::explain(
                    self.machine,
                    &wishes[wish].name,
                    &attributes[at],
                    counter.lane.bank,
                    place,
                    &error,
                ));
            }
        };
        if first.lane.bank == Bank::None {
            return Ok(true);
        }
        let mut words = vec![0; count_of(members.len())];
        match group.set_enabled(true).and_then(|()| group.read(&mut words)) {
            Err(Loss::Evicted) => Ok(false),
            Err(loss) => Err(loss.into()),
            // The thread is on another type of core, so all that can be done is to leave room.
            Ok(()) if words[RUNNING] == 0 && first.lane.bank.is_core() && self.machine.has_watchdog() => {
                let watchdog = Counter::generic(kind::HARDWARE, CYCLES, first.lane.bank).attributes;
                let flags = flag::EXCLUDE_KERNEL | flag::EXCLUDE_HYPERVISOR;
                Ok(group.add(&Attributes { flags, ..watchdog }, place).is_ok())
            }
            Ok(()) => Ok(true),
        }
    }
}
