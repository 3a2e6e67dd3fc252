//! What the rows of one part need to know from the other parts of its host. Each is read only when it is needed.

use std::rc::Rc;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::{PartName, Run};
use hodo_format::record::Role;
use hodo_format::timeline::Clocks;

use crate::Result;
use crate::lives::Lives;

#[derive(Default)]
struct Host<'a> {
    first: Option<&'a PartName>,
    /// The parts of launchers and samplers whose word on the processes has not been noted.
    unheard: Vec<&'a PartName>,
    regions: HashMap<u32, Vec<&'a PartName>>,
    origin_ns: Option<u64>,
}

pub(super) struct Neighbours<'a> {
    run: &'a Run,
    hosts: HashMap<&'a str, Host<'a>>,
    lives: Lives,
    /// That of the run's first host, with which the others are aligned.
    clocks: Option<Clocks>,
    /// The latest regions part and the latest other one, which most runs ask for again.
    kept: [Option<(&'a PartName, Rc<Part>, bool)>; 2],
}

impl<'a> Neighbours<'a> {
    pub(super) fn new(run: &'a Run) -> Self {
        let mut hosts: HashMap<&str, Host<'_>> = HashMap::default();
        for name in &run.parts {
            let host = hosts.entry(&name.host).or_default();
            match name.role {
                Role::Regions => host.regions.entry(name.pid).or_default().push(name),
                Role::Samples | Role::Launch => host.unheard.push(name),
            }
            host.first = host.unheard.first().copied().or(host.first).or(Some(name));
        }
        Self { run, hosts, lives: Lives::default(), clocks: None, kept: [None, None] }
    }

    /// One part, and whether its writer is still running.
    pub(super) fn read(&mut self, name: &'a PartName) -> Result<(Rc<Part>, bool)> {
        let place = &mut self.kept[usize::from(name.role == Role::Regions)];
        let (_, part, live) = match place.take().filter(|(known, ..)| *known == name) {
            Some(kept) => place.insert(kept),
            None => place.insert(self.run.read(name).map(|(part, live)| (name, Rc::new(part), live))?),
        };
        Ok((part.clone(), *live))
    }

    fn host(&mut self, name: &'a PartName) -> &mut Host<'a> {
        self.hosts.entry(&name.host).or_default()
    }

    /// When the run began, on the clock of the part's host.
    pub(super) fn origin_ns(&mut self, name: &'a PartName) -> Result<u64> {
        if let Some(origin_ns) = self.host(name).origin_ns {
            return Ok(origin_ns);
        }
        let (mut origin_ns, earliest) = (self.start_ns(name)?, &self.run.parts[0]);
        if name.host != earliest.host {
            let first_ns = self.origin_ns(earliest)?;
            if self.clocks.is_none() {
                let mut clocks = Clocks::default();
                clocks.add(&*self.timekeeper(earliest)?);
                self.clocks = Some(clocks);
            }
            let mut clocks = self.clocks.clone().unwrap_or_default();
            clocks.add(&*self.timekeeper(name)?);
            let timeline = clocks.align();
            let (here, there) =
                (timeline.common_ns(&name.host, origin_ns), timeline.common_ns(&earliest.host, first_ns));
            origin_ns = origin_ns.saturating_add(there).saturating_sub(here);
        }
        Ok(*self.host(name).origin_ns.insert(origin_ns))
    }

    fn start_ns(&mut self, name: &'a PartName) -> Result<u64> {
        let first = self.host(name).first.unwrap_or(name);
        Ok(self.read(first)?.0.writer.start_ns)
    }

    /// A part of the same host that met other ranks, if there is one.
    fn timekeeper(&mut self, name: &'a PartName) -> Result<Rc<Part>> {
        let mut names: Vec<_> = self.host(name).regions.values().flatten().copied().collect();
        names.sort_by_key(|name| (name.pid, name.serial));
        for other in names {
            let (part, _) = self.read(other)?;
            if !part.rendezvous.is_empty() {
                return Ok(part);
            }
        }
        Ok(self.read(name)?.0)
    }

    /// Up to when the part's open visits last.
    pub(super) fn end_ns(&mut self, name: &'a PartName, part: &Part, live: bool) -> Result<u64> {
        if part.end.is_none() {
            for other in std::mem::take(&mut self.host(name).unheard) {
                let (other, _) = self.read(other)?;
                self.lives.note(&other);
            }
        }
        Ok(self.lives.until(part, live).ns)
    }

    /// The regions parts of one process, with their serial numbers.
    pub(super) fn regions_of(&self, host: &str, pid: u32) -> impl Iterator<Item = Result<(u32, Part)>> {
        let names = self.hosts.get(host).and_then(|host| host.regions.get(&pid));
        names.into_iter().flatten().map(|name| Ok((name.serial, self.run.read(name)?.0)))
    }
}
