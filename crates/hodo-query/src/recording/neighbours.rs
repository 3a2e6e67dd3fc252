//! What the rows of one part need to know from the other parts of its host. Each is read only when it is needed.

use std::rc::Rc;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::{PartName, Run};
use hodo_format::record::Role;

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
        Self { run, hosts, lives: Lives::default(), kept: [None, None] }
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

    /// When the run began on the part's host.
    pub(super) fn origin_ns(&mut self, name: &'a PartName) -> Result<u64> {
        let Host { first, origin_ns, .. } = *self.host(name);
        let read = || self.read(first.unwrap_or(name)).map(|(part, _)| part.writer.start_ns);
        let origin_ns = origin_ns.map_or_else(read, Ok)?;
        Ok(*self.host(name).origin_ns.insert(origin_ns))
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
