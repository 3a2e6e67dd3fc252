//! What it takes to read a run's parts a second time, in the terms of its profile. [`crate::trace`] does that.

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::PartName;
use hodo_format::record::{Change, Place, Role};

use super::paths::Places;
use super::processes::ProcessKey;
use super::{Interner, ROOT};

/// See [`super::Profile::sources`].
#[derive(Debug, Default)]
pub struct Sources {
    pub(crate) parts: Vec<Source>,
    /// In the order of their starts.
    images: HashMap<ProcessKey, Vec<Image>>,
    /// Of each regions part, by its process and serial number.
    pub(super) places: HashMap<(ProcessKey, u32), Places>,
    /// For each frame of the merged tree, its call and whether its stack is whole.
    pub(super) stacks: Vec<(usize, bool)>,
    names: Interner<String>,
    has_untraced: bool,
}

#[derive(Debug)]
pub(crate) struct Source {
    pub name: PartName,
    /// The process that it is about: for a launcher, the one that it started.
    pub process: ProcessKey,
    pub rank: Option<u32>,
    /// Visits that are still open last until then, on its host's monotonic clock.
    pub end_ns: u64,
    /// Whether it may have grown since.
    pub live: bool,
    /// Its frames' places in the merged tree.
    pub(super) frames: Box<[u32]>,
}

/// One program of a process: `exec` starts the next.
#[derive(Debug)]
struct Image {
    start_ns: u64,
    name: usize,
    /// By role, whether it wrote a part.
    wrote: [bool; 3],
}

fn launched_pid(part: &Part) -> Option<u32> {
    let seen = part.tasks.first().map(|task| task.pid).or(part.last_seen.first().map(|seen| seen.pid));
    part.exit.map(|exit| exit.pid).or(seen)
}

impl Sources {
    /// Whether every visit was logged, not only the long ones.
    pub fn is_traced(&self) -> bool {
        !self.has_untraced
    }

    /// Launchers' parts come first, then those of samplers.
    pub(super) fn add(
        &mut self,
        (name, part): (&PartName, &Part),
        host: usize,
        end_ns: u64,
        live: bool,
        frames: Box<[u32]>,
    ) {
        let launches = name.role == Role::Launch;
        let process = (host, launched_pid(part).filter(|_| launches).unwrap_or(name.pid));
        if launches {
            self.add_tasks(host, part);
        }
        if !launches || !self.images.contains_key(&process) {
            self.add_writer(process, part);
        }
        self.has_untraced |= !part.threads.is_empty() && part.epochs.iter().any(|epoch| epoch.active && !epoch.traced);
        self.parts.push(Source { name: name.clone(), process, rank: None, end_ns, live, frames });
    }

    fn add_tasks(&mut self, host: usize, part: &Part) {
        let executed = part.task_changes.iter().filter_map(|it| match &it.change {
            Change::Executed(name) => Some((&part.tasks[it.task as usize], it.ns, name)),
            _ => None,
        });
        let born = part.tasks.iter().filter(|task| task.pid == task.tid).map(|task| (task, task.start_ns, &task.name));
        for (task, start_ns, name) in born.chain(executed) {
            let (name, images) = (self.names.number(name.clone()), self.images.entry((host, task.pid)).or_default());
            let place = images.partition_point(|image| image.start_ns <= start_ns);
            images.insert(place, Image { start_ns, name, wrote: [false; 3] });
        }
    }

    /// A program writes one part of each role, so a second one shows an `exec` that no launcher saw.
    fn add_writer(&mut self, process: ProcessKey, part: &Part) {
        let (start_ns, role) = (part.writer.start_ns, part.writer.role as usize);
        let program = part.writer.command.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let (name, images) = (self.names.number(program.into()), self.images.entry(process).or_default());
        let later = images.partition_point(|image| image.start_ns <= start_ns);
        match images.iter_mut().skip(later.saturating_sub(1)).take(2).find(|image| !image.wrote[role]) {
            Some(image) => {
                (image.start_ns, image.wrote[role]) = (image.start_ns.min(start_ns), true);
                image.name = if program.is_empty() { image.name } else { name };
            }
            None => images.insert(later, Image { start_ns, name, wrote: std::array::from_fn(|it| it == role) }),
        }
    }

    /// Which of a process's programs ran at this monotonic time, and its name.
    pub(crate) fn image(&self, process: ProcessKey, ns: u64) -> (usize, &str) {
        let images = self.images.get(&process).map_or(&[][..], Vec::as_slice);
        let number = images.partition_point(|image| image.start_ns <= ns).saturating_sub(1);
        (number, images.get(number).map_or("", |image| &self.names.items[image.name]))
    }

    /// For each node that the part had, the path that its visits count for; the root if for none.
    pub(crate) fn owners(&self, source: &Source) -> Vec<u32> {
        let Some(places) = self.places.get(&(source.process, source.name.serial)) else { return Vec::new() };
        (0..places.paths.len() as u32).map(|node| places.owner(node).unwrap_or(ROOT) as u32).collect()
    }

    /// The path of a place in this process, if it is known.
    pub(crate) fn path(&self, process: ProcessKey, place: Place) -> Option<usize> {
        let (process, serial, node) = match place {
            Place::Outside => return Some(ROOT),
            Place::Inside { serial, node } => (process, serial, node),
            Place::Inherited { pid, serial, node } => ((process.0, pid), serial, node),
            Place::Unknown => return None,
        };
        self.places.get(&(process, serial))?.paths.get(node as usize).map(|&path| path as usize)
    }

    /// The call of a frame that the part had.
    pub(crate) fn call(&self, source: &Source, frame: u32) -> Option<usize> {
        source.frames.get(frame as usize).map(|&frame| self.stacks[frame as usize].0)
    }
}
