//! Collects a sampler's events, with names for addresses.

use std::collections::BTreeMap;

use hodo_sample::symbols::Symbolizer;
use hodo_sample::{Event, Frame, Module, Sink};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Stack {
    pub pid: u32,
    pub tid: u32,
    pub time_ns: u64,
    pub weight_ns: u64,
    /// Innermost first.
    pub functions: Vec<String>,
    pub innermost_module: Option<String>,
    pub whole: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Profile {
    pub stacks: Vec<Stack>,
    pub modules: Vec<String>,
    /// Process, thread and parent process.
    pub spawns: Vec<(u32, u32, u32)>,
    pub exits: Vec<u32>,
    pub names: BTreeMap<u32, String>,
    pub lost: BTreeMap<String, u64>,
}

impl Profile {
    /// The samples taken in a function; there must be some.
    #[track_caller]
    pub fn stacks_in(&self, function: &str) -> Vec<&Stack> {
        let stacks: Vec<_> = self.stacks.iter().filter(|stack| stack.functions[0] == function).collect();
        assert!(!stacks.is_empty(), "nothing in {function}; last {:?}, lost {:?}", self.stacks.last(), self.lost);
        stacks
    }

    /// Asserts that every sample in the first function is whole, and has the others as its nearest callers.
    #[track_caller]
    pub fn assert_calls(&self, chain: &[&str]) {
        for stack in self.stacks_in(chain[0]) {
            assert!(stack.whole && stack.functions.iter().take(chain.len()).eq(chain), "{stack:?}");
        }
    }

    pub fn has_samples_in(&self, function: &str) -> bool {
        self.stacks.iter().any(|stack| stack.functions[0] == function)
    }

    pub fn lost_because(&self, words: &str) -> Option<u64> {
        self.lost.iter().find(|(cause, _)| cause.contains(words)).map(|(_, samples)| *samples)
    }
}

#[derive(Default)]
pub struct Collector {
    modules: Vec<Module>,
    frames: Vec<Vec<Frame>>,
    profile: Profile,
}

impl Collector {
    pub fn into_profile(mut self) -> Profile {
        let symbolizers: Vec<_> = self.modules.iter().map(Symbolizer::open_symbols_only).collect();
        let name = |frame: &Frame| match frame.module.map(|id| &symbolizers[id.0 as usize]) {
            Some(Ok(symbolizer)) => symbolizer.resolve(frame.address).pop().unwrap().function,
            Some(Err(_)) => "[unreadable]".to_owned(),
            None => "[no module]".to_owned(),
        };
        for (stack, frames) in self.profile.stacks.iter_mut().zip(&self.frames) {
            stack.functions = frames.iter().map(name).collect();
        }
        self.profile
    }
}

impl Sink for Collector {
    fn event(&mut self, event: Event<'_>) {
        let profile = &mut self.profile;
        match event {
            Event::Module { id, module } => {
                assert_eq!(id.0 as usize, self.modules.len(), "ids have no gaps");
                self.modules.push(module.clone());
                profile.modules.push(module.path.clone());
            }
            Event::Sample { pid, tid, time_ns, weight_ns, frames, whole } => {
                assert!(frames.iter().filter_map(|frame| frame.module).all(|id| (id.0 as usize) < self.modules.len()));
                let innermost_module = frames[0].module.map(|id| profile.modules[id.0 as usize].clone());
                let functions = Vec::new();
                profile.stacks.push(Stack { pid, tid, time_ns, weight_ns, functions, innermost_module, whole });
                self.frames.push(frames.to_vec());
            }
            Event::Spawn { pid, tid, parent_pid, .. } => profile.spawns.push((pid, tid, parent_pid)),
            Event::Name { tid, name, .. } => drop(profile.names.insert(tid, name.to_owned())),
            Event::Exit { tid, .. } => profile.exits.push(tid),
            Event::Lost { samples, cause } => *profile.lost.entry(cause.to_owned()).or_default() += samples,
        }
    }
}
