//! What procfs and sysfs say about the machine's counters. Nothing is read until it is needed.

use std::fs;
use std::sync::OnceLock;

use super::counter::Bank;
use super::pmu::{self, Class, Pmu};
use crate::Sysroot;

pub struct Machine {
    pub root: Sysroot,
    pmus: OnceLock<Vec<Pmu>>,
    is_virtual: OnceLock<bool>,
}

impl Machine {
    pub fn new(root: &Sysroot) -> Self {
        Self { root: root.clone(), pmus: OnceLock::new(), is_virtual: OnceLock::new() }
    }

    pub fn text(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    pub fn pmus(&self) -> &[Pmu] {
        self.pmus.get_or_init(|| pmu::all(&self.root))
    }

    /// One PMU for each type of core.
    pub fn cores(&self) -> impl Iterator<Item = &Pmu> {
        self.pmus().iter().filter(|pmu| pmu.class == Class::Core)
    }

    pub fn is_hybrid(&self) -> bool {
        self.cores().nth(1).is_some()
    }

    pub fn bank(&self, pmu: &Pmu) -> Bank {
        match pmu.class {
            Class::Core if self.is_hybrid() => Bank::CoreType(pmu.kind),
            Class::Core => Bank::Core,
            Class::Machine => Bank::Machine(pmu.kind),
            Class::Counterless => Bank::None,
            Class::Other => Bank::Other(pmu.kind),
        }
    }

    pub fn has_watchdog(&self) -> bool {
        self.text("proc/sys/kernel/nmi_watchdog").is_some_and(|setting| setting.trim() == "1")
    }

    pub fn is_online(&self, cpu: u32) -> bool {
        // A CPU that is offline has no topology.
        self.root.join(format!("sys/devices/system/cpu/cpu{cpu}/topology")).exists()
    }

    pub fn is_virtual(&self) -> bool {
        *self.is_virtual.get_or_init(|| {
            let has =
                |path, words: &[&str]| self.text(path).is_some_and(|text| words.iter().any(|word| text.contains(word)));
            has("proc/cpuinfo", &[" hypervisor"])
                || has("sys/class/dmi/id/sys_vendor", &["QEMU", "Amazon EC2", "Google", "Microsoft", "VMware"])
                || has("sys/firmware/devicetree/base/compatible", &["dummy-virt"])
        })
    }
}
