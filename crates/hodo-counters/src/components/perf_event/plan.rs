//! Packs counters into groups. The kernel puts a group on the hardware whole or not at all.

use hodo_perf::{flag, kind};
use hodo_text::printable;

use super::counter::{Bank, Counter, Lane, Role, Span, Wish};
use super::generic::{CYCLES, INSTRUCTIONS};
use crate::{Error, ErrorKind, Result};

/// A counter, with the index of the first wish that needs it.
pub type Member = (usize, Counter);

/// Tells whether counters can count at the same time. An error means that one cannot count at all.
pub type Fits<'a> = &'a mut dyn FnMut(&[Member]) -> Result<bool>;

#[derive(Debug, Default)]
pub struct Plan {
    pub groups: Vec<Vec<Member>>,
    /// One for each wish.
    pub formulas: Vec<Formula>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    /// Weight, group and place in it.
    pub terms: Vec<(i64, usize, usize)>,
    pub groups: Vec<usize>,
    /// For a tied event that takes turns: the group that runs whenever it should.
    pub witness: Option<usize>,
}

/// The counters of one or more wishes in one lane, which stay together.
#[derive(Clone, Default)]
struct Bundle {
    wishes: Vec<usize>,
    members: Vec<Member>,
}

impl Bundle {
    fn with(mut self, other: &Self) -> Self {
        self.wishes.extend(&other.wishes);
        for member in &other.members {
            if self.members.iter().all(|(_, counter)| *counter != member.1 || counter.signal.is_some()) {
                self.members.push(*member);
            }
        }
        // Hardware leads, so that the kernel need not move the group.
        self.members.sort_by_key(|(_, counter)| (counter.lane.bank == Bank::None, counter.role));
        self
    }

    fn of(index: usize, wish: &Wish, lane: Lane) -> Self {
        let own = wish.terms.iter().filter(|(_, counter)| counter.lane == lane);
        Self::default()
            .with(&Self { wishes: vec![index], members: own.map(|&(_, counter)| (index, counter)).collect() })
    }

    fn is_cycles_or_instructions(&self) -> bool {
        // Then the architectural numbers of Intel, AMD and Arm. A wrong guess changes only the order of packing.
        matches!(self.members[..], [(_, counter)] if counter.is_generic(CYCLES) || counter.is_generic(INSTRUCTIONS)
            || (counter.attributes.kind >= kind::RAW && [0x3c, 0xc0, 0x76, 0x11, 0x08].contains(&counter.attributes.config)))
    }
}

pub fn plan(wishes: &[Wish], multiplex: bool, fits: Fits) -> Result<Plan> {
    let mut lanes: Vec<Lane> = Vec::new();
    for (_, counter) in wishes.iter().flat_map(|wish| &wish.terms) {
        if !lanes.contains(&counter.lane) {
            lanes.push(counter.lane);
        }
    }
    let mut packed: Vec<(Lane, Bundle)> = Vec::new();
    for &lane in &lanes {
        let bundles = wishes.iter().enumerate().map(|(index, wish)| Bundle::of(index, wish, lane));
        let bundles = bundles.filter(|bundle| !bundle.members.is_empty()).collect();
        packed.extend(pack(wishes, lane, bundles, multiplex, fits)?.into_iter().map(|group| (lane, group)));
    }
    let mut formulas = vec![Formula::default(); wishes.len()];
    let joins = !multiplex
        && matches!(lanes[..], [one, other] if one.cpu == other.cpu
        && matches!((one.bank, other.bank), (Bank::Core, Bank::None) | (Bank::None, Bank::Core)));
    if joins {
        packed = vec![(lanes[0], packed.iter().fold(Bundle::default(), |all, (_, group)| all.with(group)))];
    }
    for (index, (lane, group)) in packed.iter().enumerate() {
        for &wish in &group.wishes {
            let place = |counter: &Counter| {
                group.members.iter().position(|(owner, it)| it == counter && (it.signal.is_none() || *owner == wish))
            };
            let terms = wishes[wish].terms.iter().filter_map(|(weight, it)| Some((*weight, index, place(it)?)));
            formulas[wish].terms.extend(terms);
            formulas[wish].groups.push(index);
            formulas[wish].witness = packed.iter().position(|(other, group)| other == lane && group.wishes.is_empty());
        }
    }
    Ok(Plan { groups: packed.into_iter().map(|(_, group)| group.members).collect(), formulas })
}

fn pack(wishes: &[Wish], lane: Lane, mut bundles: Vec<Bundle>, multiplex: bool, fits: Fits) -> Result<Vec<Bundle>> {
    let all = bundles.iter().fold(Bundle::default(), Bundle::with);
    if lane.bank == Bank::None || all.members.len() == 1 || fits(&all.members)? {
        return Ok(vec![all]);
    }
    for bundle in &bundles {
        check_alone(&wishes[bundle.wishes[0]], bundle, fits)?;
    }
    if !multiplex {
        return Err(conflict(wishes, &bundles, fits)?);
    }
    // The kernel does not say for how long a thread was on one type of core, but a counter that never yields does.
    let tied = all.wishes.iter().find(|&&wish| lane.bank.is_core() && wishes[wish].span == Span::Tied);
    let witness = tied.map(|&wish| {
        let mut counter = Counter { lane, ..Counter::generic(kind::HARDWARE, INSTRUCTIONS, lane.bank) };
        counter.attributes.flags = flag::EXCLUDE_KERNEL | flag::EXCLUDE_HYPERVISOR | flag::PINNED;
        (wish, counter)
    });
    let mut fits = |group: &Bundle| fits(&[&group.members, witness.as_slice()].concat());
    // Their ratio is the figure that users want most. After them, large bundles first leave the fewest gaps.
    bundles.sort_by_key(|bundle| (!bundle.is_cycles_or_instructions(), usize::MAX - bundle.members.len()));
    let mut groups: Vec<Bundle> = Vec::new();
    'bundles: for bundle in bundles {
        let mut joined: Vec<_> = groups.iter().map(|group| group.clone().with(&bundle)).enumerate().collect();
        joined.sort_by_key(|(at, group)| group.members.len() - groups[*at].members.len());
        for (at, group) in joined {
            if group.members.len() == groups[at].members.len() || fits(&group)? {
                groups[at] = group;
                continue 'bundles;
            }
        }
        if witness.is_some() && !fits(&bundle)? {
            return Err(too_large(&wishes[bundle.wishes[0]], bundle.members.len() + 1));
        }
        groups.push(bundle);
    }
    groups.extend(witness.map(|member| Bundle { wishes: Vec::new(), members: vec![member] }));
    Ok(groups)
}

fn check_alone(wish: &Wish, bundle: &Bundle, fits: Fits) -> Result<()> {
    if fits(&bundle.members)? {
        return Ok(());
    }
    // In a group, the kernel has one answer for an event that is wrong and for one too many.
    for member in bundle.members.iter().filter(|(_, counter)| counter.role == Role::Plain) {
        fits(&[*member])?;
    }
    Err(too_large(wish, bundle.members.len()))
}

fn too_large(wish: &Wish, counters: usize) -> Error {
    let cause = format!("`{}` needs more hardware counters than are free ({counters} at once)", printable(&wish.name));
    Error::new(ErrorKind::Conflict, cause)
        .cured_by("end other measurements, or have root run `sysctl kernel.nmi_watchdog=0`")
}

fn conflict(wishes: &[Wish], bundles: &[Bundle], fits: Fits) -> Result<Error> {
    let mut group = Bundle::default();
    for bundle in bundles {
        group = group.with(bundle);
        if !fits(&group.members)? {
            break;
        }
    }
    let mut names: Vec<_> = group.wishes.iter().map(|&wish| format!("`{}`", printable(&wishes[wish].name))).collect();
    let last = names.pop().unwrap_or_default();
    let cause = format!("{last} does not fit on the hardware counters beside {}", names.join(", "));
    Ok(Error::new(ErrorKind::Conflict, cause)
        .cured_by("count fewer events at once, or let them take turns by multiplexing"))
}
