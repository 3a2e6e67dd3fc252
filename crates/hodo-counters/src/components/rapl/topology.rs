//! Which CPUs are in which package.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::{Advice, Source, list, number};
use crate::{Result, Sysroot};

const ADVICE: Advice = Advice {
    absent: "mount /sys, or set HODO_SYSROOT to a directory that holds it",
    forbidden: "run outside a sandbox that hides /sys",
};

pub struct Package {
    pub id: u64,
    /// In rising order, and at least one.
    cpus: Vec<u32>,
    directory: PathBuf,
}

pub fn packages(root: &Sysroot) -> Result<Vec<Package>> {
    let directory = root.join("sys/devices/system/cpu");
    let mut packages: BTreeMap<u64, Vec<u32>> = BTreeMap::new();
    for cpu in list(&directory, &ADVICE)?.iter().filter_map(|name| name.strip_prefix("cpu")?.parse().ok()) {
        // An offline CPU has no topology.
        if let Some(id) = place(&directory, cpu, "physical_package_id") {
            packages.entry(id).or_default().push(cpu);
        }
    }
    if packages.is_empty() {
        return Err(ADVICE.lacks("the kernel does not say which package a CPU is in"));
    }
    Ok(packages.into_iter().map(|(id, cpus)| Package { id, cpus, directory: directory.clone() }).collect())
}

fn place(directory: &Path, cpu: u32, file: &str) -> Option<u64> {
    Source::new(directory.join(format!("cpu{cpu}/topology/{file}")), &ADVICE).parse(number).ok()
}

impl Package {
    pub fn first_cpu(&self) -> u32 {
        self.cpus[0]
    }

    /// The first CPU for each value of this topology file.
    pub fn one_cpu_for_each(&self, file: &str) -> Vec<u32> {
        let parts: BTreeMap<_, _> =
            self.cpus.iter().rev().map(|&cpu| (place(&self.directory, cpu, file), cpu)).collect();
        parts.into_values().collect()
    }
}
