//! Merges the parts' trees of instructions, names each instruction once, and makes one tree of named calls.

use std::sync::Arc;

use foldhash::HashMap;
use hodo_format::Part;
use hodo_format::record::{Change, Code, Frame, Module, Place, Role};

use super::own_frames::{Owner, own_work};
use super::processes::{ProcessKey, Threads};
use super::sources::Sources;
use super::warnings::Warnings;
use super::{Call, Function, Interner, Location, Names, ROOT, Samples};

/// Stands for the outer frames of a stack that could not be followed to its end.
const TRUNCATED: &str = "[truncated]";
const GENERATED: &str = "[generated code]";

/// A module, with the process that sampled itself in it if it has no build id: the file may since have been replaced.
type ModuleKey = (Module, Option<ProcessKey>);

pub(super) struct Stacks {
    modules: Interner<ModuleKey>,
    /// Their modules are numbers of `modules`.
    frames: Interner<Frame>,
    /// `call` is a frame until those have names. A place becomes a path once all regions are known.
    samples: Vec<Samples>,
    places: Vec<Place>,
    /// The names in the parts, and whether a launcher stored them.
    stored: HashMap<Code, (Vec<Location>, bool)>,
}

impl Default for Stacks {
    fn default() -> Self {
        Self {
            modules: Interner::default(),
            frames: Interner::with_root(Frame::default()),
            samples: Vec::new(),
            places: Vec::new(),
            stored: HashMap::default(),
        }
    }
}

fn plain(function: String) -> Vec<Location> {
    vec![Location { function, file: None, line: None }]
}

fn file_name(module: &Module) -> &str {
    module.path.rsplit('/').next().unwrap_or_default()
}

impl Stacks {
    /// Returns the places of the part's frames in the merged tree.
    pub fn add(&mut self, process: ProcessKey, part: &Part, threads: &mut Threads) -> Box<[u32]> {
        let launches = part.writer.role == Role::Launch;
        let key = |module: &Module| (module.clone(), (module.build_id.is_empty() && !launches).then_some(process));
        let modules: Vec<_> = part.modules.iter().map(|module| self.modules.number(key(module)) as u32).collect();
        let merged = |code: Code| Code { module: code.module.map(|number| modules[number as usize]), ..code };

        let text = |number: u32| part.texts[number as usize].clone();
        for symbol in part.symbols.iter().filter(|symbol| !symbol.locations.is_empty()) {
            let locations = symbol.locations.iter();
            let locations =
                locations.map(|at| Location { function: text(at.function), file: at.file.map(text), line: at.line });
            self.stored.entry(merged(symbol.code)).or_insert_with(|| (locations.collect(), launches));
        }
        let mut frames = vec![ROOT];
        for frame in &part.frames[1..] {
            let parent = frames[frame.parent as usize] as u32;
            frames.push(self.frames.number(Frame { parent, code: frame.code.map(merged) }));
        }

        let mut task_names: Vec<_> = part.tasks.iter().map(|task| &task.name).collect();
        for change in &part.task_changes {
            if let Change::Renamed(name) | Change::Executed(name) = &change.change {
                task_names[change.task as usize] = name;
            }
        }
        let (mut task_threads, mut rows) = (vec![None; part.tasks.len()], HashMap::default());
        for sample in &part.samples {
            let row = *rows.entry((sample.task, sample.frame, sample.place)).or_insert_with(|| {
                let (index, task) = (sample.task as usize, &part.tasks[sample.task as usize]);
                let thread = *task_threads[index]
                    .get_or_insert_with(|| threads.number((process.0, task.pid), task.tid, task_names[index]));
                self.samples.push(Samples { thread, call: frames[sample.frame as usize], ..Samples::default() });
                self.places.push(sample.place);
                self.samples.len() - 1
            });
            self.samples[row].count += 1;
            self.samples[row].weight += sample.weight_ns as f64 / if part.sampled_event.is_some() { 1.0 } else { 1e9 };
        }
        frames.into_iter().map(|frame| frame as u32).collect()
    }

    /// A process that samples itself stores no inlined calls or lines, so the file is better if it is provably the same.
    fn locations(&self, number: u32, address: u64, names: Names<'_>, warnings: &mut Warnings) -> Vec<Location> {
        let (module, owner) = &self.modules.items[number as usize];
        let stored = |number: u32| self.stored.get(&Code { module: Some(number), address });
        let shared = if owner.is_some() { self.modules.find(&(module.clone(), None)) } else { Some(number as usize) };
        let from_launcher = shared.and_then(|number| stored(number as u32)).filter(|(_, launcher)| *launcher);
        if let Some((found, _)) = from_launcher.or(stored(number).filter(|_| module.build_id.is_empty())) {
            return found.clone();
        }
        let found =
            names(module, address).or_else(|reason| stored(number).map(|(found, _)| found.clone()).ok_or(reason));
        found.unwrap_or_else(|reason| {
            warnings.add(format!("the functions of {} have no names: {reason}", module.path));
            plain(format!("[{}]", file_name(module)))
        })
    }

    pub fn finish(
        mut self,
        sources: &mut Sources,
        threads: &Threads,
        names: Names<'_>,
        warnings: &mut Warnings,
    ) -> (Vec<Function>, Vec<Call>, Vec<Samples>) {
        let (mut functions, mut files) = (Interner::default(), Interner::<Arc<str>>::default());
        let mut levels_of = |code: Option<Code>| {
            let (module, locations) = match code {
                Some(Code { module: Some(number), address }) => (
                    file_name(&self.modules.items[number as usize].0),
                    self.locations(number, address, names, warnings),
                ),
                Some(_) => ("", plain(GENERATED.into())),
                None => ("", plain(TRUNCATED.into())),
            };
            let level = |location: Location| {
                let file = location.file.map(|file| Arc::clone(files.item_with(file.into(), Arc::clone)));
                (Function { name: location.function, module: module.into() }, file.zip(location.line))
            };
            locations.into_iter().rev().map(level).collect::<Vec<_>>()
        };
        let (mut levels, mut calls, mut stacks) =
            (HashMap::default(), Interner::with_root(Call::default()), vec![(ROOT, true)]);
        // For each frame, its owner and the innermost call that is the program's.
        let mut owners = vec![(Owner::Program, ROOT)];
        for frame in &self.frames.items[1..] {
            let (levels, numbers) = levels.entry(frame.code).or_insert_with(|| (levels_of(frame.code), Vec::new()));
            let (outer, caller) = owners[frame.parent as usize];
            let owner = levels.first().map_or(outer, |(physical, _)| outer.of_callee(physical));
            let call = if owner == Owner::Program {
                numbers.extend(levels[numbers.len()..].iter().map(|(function, _)| functions.number(function.clone())));
                let levels = numbers.iter().zip(&*levels).enumerate();
                levels.fold(caller, |parent, (depth, (&function, (_, source)))| {
                    calls.number(Call { parent, function, inlined: depth > 0, source: source.clone() })
                })
            } else {
                calls.number(Call { parent: caller, function: functions.number(own_work()), ..Call::default() })
            };
            owners.push((owner, if owner == Owner::Program { call } else { caller }));
            stacks.push((call, stacks[frame.parent as usize].1 && frame.code.is_some()));
        }

        for (samples, place) in self.samples.iter_mut().zip(self.places) {
            let path = sources.path(threads.process_of(samples.thread), place);
            let unplaced =
                if place == Place::Unknown { &mut warnings.unplaced_samples } else { &mut warnings.orphaned_samples };
            *unplaced += if path.is_none() { samples.count } else { 0 };
            ((samples.call, samples.whole), samples.path) = (stacks[samples.call], path.unwrap_or(ROOT));
        }
        sources.stacks = stacks;
        (functions.items, calls.items, self.samples)
    }
}
