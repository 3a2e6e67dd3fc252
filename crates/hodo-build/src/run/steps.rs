//! Times and weighs a build's steps by looking at their processes, which leaves their commands as they are.

use std::collections::HashMap;

use hodo_text::shorten;
use procfs::process::Stat;
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;

use super::family;
use crate::diagnose::{source_of, target_of};

/// Each child of one of these is a step.
const BUILD_TOOLS: [&str; 6] = ["ninja", "ninja-build", "samu", "make", "gmake", "cargo"];
const LONGEST_NAME: usize = 100;

#[derive(Clone, Default, Serialize)]
pub struct Step {
    /// Its source, else what it makes, else its command.
    pub name: String,
    pub target: Option<String>,
    #[serde(rename = "wall_s")]
    pub seconds: f64,
    #[serde(rename = "peak_resident_bytes")]
    pub peak_bytes: u64,
    /// Whether it runs a compiler or linker.
    #[serde(skip)]
    pub compiles: bool,
    /// Whether it only runs another build.
    #[serde(skip)]
    nests: bool,
}

/// By the first process's id and start.
#[derive(Default)]
pub struct Steps(HashMap<(i32, u64), Step>);

impl Steps {
    /// Returns the bytes that all the processes have in memory.
    pub fn sample(&mut self, members: &HashMap<i32, Stat>) -> u64 {
        let is_tool = |pid: &i32| members.get(pid).is_some_and(|process| BUILD_TOOLS.contains(&process.comm.as_str()));
        let since_boot = clock_gettime(ClockId::Boottime);
        let now = since_boot.tv_sec as f64 + since_boot.tv_nsec as f64 * 1e-9;
        let mut by_age: Vec<_> = members.iter().filter(|(_, process)| !family::has_ended(process)).collect();
        by_age.sort_by_key(|&(pid, process)| (process.starttime, pid));
        let mut totals = HashMap::new();
        for (&pid, _) in by_age {
            let line =
                std::iter::successors(Some(pid), |pid| Some(members[pid].ppid).filter(|up| members.contains_key(up)));
            let Some(first) = line.take(members.len()).find(|pid| is_tool(&members[pid].ppid)) else { continue };
            // Between fork and exec a step still has the tool's name and memory.
            if pid == first && is_tool(&pid) {
                self.0.remove(&(first, members[&first].starttime));
                continue;
            }
            let start = members[&first].starttime;
            let step = self.0.entry((first, start)).or_default();
            let (resident, highest) = family::memory(pid);
            let total = totals.entry(first).or_insert(0);
            *total += resident;
            step.peak_bytes = step.peak_bytes.max(*total).max(highest);
            step.seconds =
                ((now - start as f64 / rustix::param::clock_ticks_per_second() as f64) * 100.0).round() / 100.0;
            step.nests |= is_tool(&pid);
            if !step.compiles {
                step.name_after(&family::arguments(pid));
            }
        }
        totals.values().sum()
    }

    pub fn finish(self) -> Vec<Step> {
        self.0.into_values().filter(|step| (step.compiles || !step.nests) && !step.name.is_empty()).collect()
    }
}

impl Step {
    fn name_after(&mut self, arguments: &[String]) {
        let after = |option: &str| arguments.iter().skip_while(|word| *word != option).nth(1);
        if let Some(name) = after("--crate-name") {
            (self.name, self.compiles) = (format!("crate {name}"), true);
        } else if let Some(output) = after("-o") {
            let last_object =
                || arguments.iter().rev().filter(|word| word.ends_with(".o")).find_map(|word| target_of(word));
            let source = after("-c").filter(|source| source.starts_with('/')).cloned().or_else(|| source_of(output));
            self.target = target_of(output).or_else(last_object).map(Into::into);
            (self.name, self.compiles) = (source.unwrap_or_else(|| format!("making {output}")), true);
        } else if let Some((program, rest)) = arguments.split_first().filter(|_| self.name.is_empty()) {
            let command = match rest {
                [option, script] if option == "-c" => script
                    .split_once(" && ")
                    .filter(|_| script.starts_with("cd "))
                    .map_or(&**script, |(_, rest)| rest)
                    .into(),
                _ => format!("{} {}", program.rsplit('/').next().unwrap_or(program), rest.join(" ")),
            };
            self.name = shorten(command.trim(), LONGEST_NAME).into();
        }
    }
}
