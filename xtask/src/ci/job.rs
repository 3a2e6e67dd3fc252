//! The jobs, and the few facts about components that the tree does not tell.

use std::path::{Path, PathBuf};

use super::tree::{COMPONENTS, TestProgram, Tree};

/// Components that share one job, which has the name of the first.
const KERNEL: [&str; 3] = ["perf_event", "perf_event_uncore", "sysdetect"];
/// That job's test programs, and what only they use.
const KERNEL_TESTS: [&str; 2] = ["software", "hardware"];
const KERNEL_SUPPORT: &str = "crates/hodo-counters/tests/kernel_support";

const CALIBRATION: [&str; 3] = ["crates/hodo-calibrate", "crates/hodo/src/calibrate.rs", "tests/calibrate"];

/// The labels of self-hosted runners, each with the components that are active only on such a machine.
pub const RUNNERS: [(&str, &[&str]); 7] = [
    ("amd", &["rocm", "rocm_smi"]),
    ("infiniband", &["infiniband"]),
    ("lustre", &["lustre"]),
    ("nvidia", &["cuda", "nvml"]),
    ("pmu", &["perf_event_uncore"]),
    ("power", &["powercap_ppc", "sensors_ppc"]),
    ("rapl", &["powercap", "rapl"]),
];

/// What the full suite builds together for a runner. A component joins once it exists.
const SETS: [(&str, &[&str]); 3] = [
    ("amd", &["perf_event", "perf_event_uncore", "sysdetect", "powercap", "rapl", "rocm", "rocm_smi"]),
    ("infiniband", &["infiniband"]),
    ("nvidia", &["cuda", "nvml"]),
];

/// The labels of the runners that have GPUs.
const WITH_GPUS: [&str; 2] = ["amd", "nvidia"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suite {
    Component,
    Cat,
    Framework,
    Spack,
    Analysis,
}

impl Suite {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A task of `cargo xtask` that builds in its own way, so that one cell of a matrix is enough for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Test,
    Pmu,
    Gpu,
}

impl Task {
    pub fn command(self) -> String {
        format!("cargo xtask {self:?}").to_lowercase()
    }
}

/// One way to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub debug: bool,
    pub shlib: bool,
}

const MATRIX: [Cell; 4] = [
    Cell { debug: true, shlib: true },
    Cell { debug: true, shlib: false },
    Cell { debug: false, shlib: true },
    Cell { debug: false, shlib: false },
];

impl Cell {
    pub fn words(self) -> [&'static str; 2] {
        [if self.debug { "debug" } else { "release" }, if self.shlib { "shared" } else { "static" }]
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    pub name: String,
    pub suite: Suite,
    pub components: Vec<String>,
    /// The label of the runner on which all of it can run.
    pub hardware: Option<&'static str>,
    /// The files and folders that select it. With none, it is part of the full suite.
    pub paths: Vec<PathBuf>,
    /// The names of its test programs, as cargo knows them.
    tests: Vec<String>,
    tasks: Vec<Task>,
}

/// The label of the runner that a component needs, if it needs one.
pub fn hardware(component: &str) -> Option<&'static str> {
    RUNNERS.iter().find(|(_, components)| components.contains(&component)).map(|(label, _)| *label)
}

/// Every job of this tree.
pub fn all(tree: &Tree) -> Vec<Job> {
    let everything: Vec<_> = tree.components.iter().map(String::as_str).collect();
    let kernel = Job::with(tree, KERNEL[0], Suite::Component, &KERNEL).owning(tree, &[KERNEL_SUPPORT]);
    let mut jobs = vec![Job { tasks: vec![Task::Pmu], ..kernel }];
    let alone = everything.iter().filter(|name| !KERNEL.contains(name));
    jobs.extend(alone.map(|name| Job::with(tree, name, Suite::Component, &[name]).owning(tree, &[])));
    let cat = Job { hardware: Some("pmu"), tests: vec!["calibrate".into()], ..Job::new("cat", Suite::Cat) };
    jobs.push(cat.owning(tree, &CALIBRATION));

    let framework = Job::with(tree, "framework", Suite::Framework, &everything);
    jobs.push(Job { hardware: None, tasks: vec![Task::Test, Task::Pmu], ..framework });
    let sets = SETS.map(|(label, members)| Job {
        hardware: Some(label),
        tasks: Vec::from_iter(WITH_GPUS.contains(&label).then_some(Task::Gpu)),
        ..Job::with(tree, &format!("framework-{label}"), Suite::Framework, members)
    });
    jobs.extend(sets.into_iter().filter(|set| !set.components.is_empty()));
    jobs.extend([Job::new("spack", Suite::Spack), Job::new("analysis", Suite::Analysis)]);
    jobs
}

impl Job {
    fn new(name: &str, suite: Suite) -> Self {
        let name = name.into();
        Self { name, suite, components: vec![], hardware: None, paths: vec![], tests: vec![], tasks: vec![] }
    }

    /// A job for those of these components that exist.
    fn with(tree: &Tree, name: &str, suite: Suite, wanted: &[&str]) -> Self {
        let components: Vec<_> = wanted.iter().filter_map(|name| tree.components.get(*name).cloned()).collect();
        let mut tests = components.clone();
        if wanted.contains(&KERNEL[0]) {
            tests.extend(KERNEL_TESTS.map(String::from));
        }
        let hardware = components.iter().find_map(|name| hardware(name));
        Self { components, hardware, tests, ..Self::new(name, suite) }
    }

    /// Gives it its components' folders and data, its test programs, and `more`.
    fn owning(self, tree: &Tree, more: &[&str]) -> Self {
        let folders = |name| [COMPONENTS, "tests/data"].map(|parent| Path::new(parent).join(name));
        let sources = self.test_programs(tree).map(|program| program.source.clone());
        let paths = self.components.iter().flat_map(folders).chain(sources).chain(more.iter().map(PathBuf::from));
        Self { paths: paths.collect(), ..self }
    }

    pub fn test_programs<'a>(&self, tree: &'a Tree) -> impl Iterator<Item = &'a TestProgram> {
        tree.test_programs.iter().filter(|program| self.tests.contains(&program.name))
    }

    /// The first is the one to run if none is named.
    pub fn cells(&self) -> &'static [Cell] {
        match self.suite {
            Suite::Component | Suite::Cat | Suite::Framework => &MATRIX,
            Suite::Spack => &[Cell { debug: false, shlib: true }],
            Suite::Analysis => &MATRIX[..1],
        }
    }

    pub fn tasks(&self, cell: Cell) -> &[Task] {
        if cell == MATRIX[0] { &self.tasks } else { &[] }
    }

    /// The time limit, which allows for a build from nothing on two cores.
    pub fn minutes(&self, cell: Cell) -> usize {
        let own = if self.suite == Suite::Spack { 90 } else { 30 };
        own + 45 * self.tasks(cell).len()
    }
}
