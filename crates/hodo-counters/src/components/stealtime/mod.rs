//! Time that a hypervisor kept this machine's CPUs waiting, from `/proc/stat`.

#[cfg(test)]
mod tests;

use crate::files::{Advice, Files, Gauge, Offer, Parsed, Ratio, Source, number, row};
use crate::{Kind, Result, Sysroot};

pub const FILES: Files = Files { name: "stealtime", description: "Time that the hypervisor gave to others", offers };

/// After user, nice, system, idle, iowait, irq and softirq.
const STEAL_COLUMN: usize = 7;

fn offers(root: &Sysroot) -> Result<Vec<Offer>> {
    let source = Source::new(root.join("proc/stat"), &Advice::PROC);
    let tick = Ratio { times: 1_000_000, over: rustix::param::clock_ticks_per_second().max(1) };
    let offer = |name: String, whom: String, label: String| {
        let gauge = Gauge::parsed(source.clone(), move |content| Ok(tick.of(stolen_ticks(content, &label)?)));
        Offer::new(Kind::Sum, name, format!("Time stolen from {whom}"), "us", gauge)
            .noting(format!("It rises in steps of {} us.", tick.of(1)))
    };
    let text = source.text()?;
    let cpus = text.lines().filter_map(|line| line.strip_prefix("cpu")?.split(' ').next()?.parse::<u32>().ok());
    // PAPI numbers the CPUs from 1.
    let each = cpus.map(|cpu| offer(format!("CPU{}", u64::from(cpu) + 1), format!("cpu{cpu}"), format!("cpu{cpu}")));
    Ok(std::iter::once(offer("TOTAL".into(), "all CPUs".into(), "cpu".into())).chain(each).collect())
}

fn stolen_ticks(content: &[u8], label: &str) -> Parsed<u64> {
    let mut columns = row(content, label).ok_or_else(|| format!("has no line for {label}, which may be offline"))?;
    number(columns.nth(STEAL_COLUMN).ok_or("has no column for stolen time")?)
}
