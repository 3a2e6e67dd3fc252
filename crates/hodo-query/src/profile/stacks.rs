//! Merges the parts' trees of instructions into one tree of named calls.

use std::sync::Arc;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::directory::PartName;
use hodo_format::record::{Change, Code, Module, Place, Role};

use super::merge::{ProcessKey, Threads};
use super::regions::Regions;
use super::warnings::Warnings;
use super::{Call, Function, Interner, Location, Names, ROOT, Samples};

/// Stands for the outer frames of a stack that could not be followed to its end.
const TRUNCATED: &str = "[truncated]";
const GENERATED: &str = "[generated code]";

pub(super) struct Stacks {
    functions: Interner<Function>,
    calls: Interner<Call>,
    files: Interner<Arc<str>>,
    /// By thread, call and place. A place becomes a path once all regions are known.
    samples: Interner<(usize, usize, Place), (ProcessKey, Place, Samples)>,
    /// The names that the launcher stored, also for other parts' instructions.
    launcher_names: HashMap<Module, HashMap<u64, Vec<Location>>>,
    /// The modules that could not be named, and why.
    unnamed: Vec<String>,
}

impl Default for Stacks {
    fn default() -> Self {
        Self {
            functions: Interner::default(),
            calls: Interner::with_root(Call::default()),
            files: Interner::default(),
            samples: Interner::default(),
            launcher_names: HashMap::default(),
            unnamed: Vec::new(),
        }
    }
}

fn stored_names(part: &Part) -> HashMap<Module, HashMap<u64, Vec<Location>>> {
    let text = |number: u32| part.texts[number as usize].clone();
    let mut by_number = vec![HashMap::default(); part.modules.len()];
    for symbol in part.symbols.iter().filter(|symbol| !symbol.locations.is_empty()) {
        let locations = symbol.locations.iter().map(|at| Location {
            function: text(at.function),
            file: at.file.map(text),
            line: at.line,
        });
        symbol
            .code
            .module
            .inspect(|&module| _ = by_number[module as usize].insert(symbol.code.address, locations.collect()));
    }
    part.modules.iter().cloned().zip(by_number).collect()
}

impl Stacks {
    pub fn add(&mut self, name: &PartName, part: &Part, threads: &mut Threads, names: Names<'_>) {
        let mut own_names = stored_names(part);
        if name.role == Role::Launch {
            self.launcher_names.extend(own_names.drain());
        }
        let mut levels: HashMap<Option<Code>, Vec<Call>> = HashMap::default();
        let mut stacks = vec![(ROOT, true)];
        for frame in &part.frames[1..] {
            let levels = levels.entry(frame.code).or_insert_with(|| {
                let (module, locations) = match frame.code {
                    Some(Code { module: Some(number), address }) => {
                        let module = &part.modules[number as usize];
                        let stored = own_names.get(module).and_then(|known| known.get(&address));
                        (
                            module.path.rsplit('/').next().unwrap_or_default(),
                            self.locations(module, address, stored, names),
                        )
                    }
                    Some(_) => ("", vec![plain(GENERATED.into())]),
                    None => ("", vec![plain(TRUNCATED.into())]),
                };
                (0..)
                    .zip(locations.into_iter().rev())
                    .map(|(depth, location)| self.level(module, location, depth > 0))
                    .collect()
            });
            let (caller, whole) = stacks[frame.parent as usize];
            let call = levels.iter().fold(caller, |parent, level| self.calls.number(Call { parent, ..level.clone() }));
            stacks.push((call, whole && frame.code.is_some()));
        }

        let mut task_names: Vec<_> = part.tasks.iter().map(|task| &task.name).collect();
        for change in &part.task_changes {
            if let Change::Renamed(name) | Change::Executed(name) = &change.change {
                task_names[change.task as usize] = name;
            }
        }
        let mut task_threads = vec![None; part.tasks.len()];
        for sample in &part.samples {
            let (index, (call, whole)) = (sample.task as usize, stacks[sample.frame as usize]);
            let task = &part.tasks[index];
            let thread = *task_threads[index]
                .get_or_insert_with(|| threads.number(&name.host, task.pid, task.tid, task_names[index]));
            let new = |_: &_| {
                ((name.host.clone(), task.pid), sample.place, Samples { thread, call, whole, ..Samples::default() })
            };
            let (_, _, samples) = self.samples.item_with((thread, call, sample.place), new);
            samples.count += 1;
            samples.weight += sample.weight_ns as f64 / if part.sampled_event.is_some() { 1.0 } else { 1e9 };
        }
    }

    /// A process that samples itself stores no inlined calls or lines, so the file is better if it is provably the same.
    fn locations(
        &mut self,
        module: &Module,
        address: u64,
        stored: Option<&Vec<Location>>,
        names: Names<'_>,
    ) -> Vec<Location> {
        let from_launcher = self.launcher_names.get(module).and_then(|known| known.get(&address));
        if let Some(found) = from_launcher.or(stored.filter(|_| module.build_id.is_empty())) {
            return found.clone();
        }
        names(module, address).or_else(|reason| stored.cloned().ok_or(reason)).unwrap_or_else(|reason| {
            let text = format!("the functions of {} have no names: {reason}", module.path);
            if !self.unnamed.contains(&text) {
                self.unnamed.push(text);
            }
            vec![plain(format!("[{}]", module.path.rsplit('/').next().unwrap_or_default()))]
        })
    }

    fn level(&mut self, module: &str, location: Location, inlined: bool) -> Call {
        let function = self.functions.number(Function { name: location.function, module: module.into() });
        let file = location.file.map(|file| Arc::clone(self.files.item_with(file.into(), Arc::clone)));
        Call { parent: ROOT, function, inlined, source: file.zip(location.line) }
    }

    pub fn finish(self, regions: &Regions, warnings: &mut Warnings) -> (Vec<Function>, Vec<Call>, Vec<Samples>) {
        self.unnamed.into_iter().for_each(|text| warnings.add(text));
        let place = |(process, place, samples): (ProcessKey, Place, Samples)| {
            let path = match place {
                Place::Outside => Some(ROOT),
                Place::Inside { serial, node } => regions.path(process, serial, node),
                Place::Inherited { pid, serial, node } => regions.path((process.0, pid), serial, node),
                Place::Unknown => None,
            };
            let unplaced =
                if place == Place::Unknown { &mut warnings.unplaced_samples } else { &mut warnings.orphaned_samples };
            *unplaced += if path.is_none() { samples.count } else { 0 };
            Samples { path: path.unwrap_or(ROOT), ..samples }
        };
        (self.functions.items, self.calls.items, self.samples.items.into_iter().map(place).collect())
    }
}

fn plain(function: String) -> Location {
    Location { function, file: None, line: None }
}
