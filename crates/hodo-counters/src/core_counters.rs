//! How many hardware counters a core has, and whether a program may read them itself.

use crate::{Catalog, Options, Sysroot, sysfs};

/// More than any core has.
const MOST: usize = 32;
/// Every counter of every maker takes this number; what it counts does not matter.
const ANY_EVENT: usize = 0xc5;
/// The threshold on x86, and unused on Arm. It keeps the events apart, so that each takes a counter.
const SPARE_BITS: u32 = 24;

/// What a core's PMU offers this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoreCounters {
    /// How many hardware events of its own choice open together. Fixed counters come on top.
    pub count: usize,
    /// Whether the kernel's settings allow reading them without a system call.
    pub read_in_user_space: bool,
}

impl CoreCounters {
    /// Opens ever more events, until they no longer fit.
    pub fn probe(catalog: &Catalog, root: &Sysroot) -> Self {
        let mut events = Vec::new();
        let one_more_fits = |index: &usize| {
            let event = catalog.find(&format!("perf_event:::r{:x}", index << SPARE_BITS | ANY_EVENT));
            event.map(|event| events.push(event)).and_then(|()| catalog.open(&events, &Options::default())).is_ok()
        };
        let count = (0..MOST).take_while(one_more_fits).count();
        let setting = |path: &str| sysfs::text(root.join(path));
        // Only root may read x86's switch, which is on unless somebody turned it off.
        let is_off = |pmu| setting(&format!("sys/bus/event_source/devices/{pmu}/rdpmc")).is_some_and(|it| it == "0");
        let is_allowed = match cfg!(target_arch = "x86_64") {
            true => !["cpu", "cpu_core"].into_iter().any(is_off),
            false => setting("proc/sys/kernel/perf_user_access").is_some_and(|it| it == "1"),
        };
        Self { count, read_in_user_space: count > 0 && is_allowed }
    }
}
