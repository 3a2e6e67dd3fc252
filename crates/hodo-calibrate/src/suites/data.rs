//! `.data.reads` and `.data.writes`: the events of one access as a chain of pointers outgrows each cache.

use std::sync::Barrier;
use std::thread;

use super::{Settings, Subject};
use crate::kernels::{Chain, Layout};
use crate::meter::{Clock, Meter};
use crate::{Error, Result, machine};

/// CAT's numbers for the two orders of a chain.
const RANDOM: u32 = 3;
const SEQUENTIAL: u32 = 4;
const SMALL_BLOCK_PAGES: usize = 16;

/// The same file with nanoseconds for events.
pub fn latencies(settings: &Settings) -> Result<String> {
    let clock = Subject { open: &|| Ok(Meter::new(Clock)), is_shared: false };
    Ok(run(&clock, settings, false, 4)?.join("\n") + "\n")
}

pub fn run(subject: &Subject, settings: &Settings, writes: bool, decimals: usize) -> Result<Vec<String>> {
    let Settings { caches, cpus, .. } = settings;
    let sizes = caches.sweep();
    let largest = sizes.iter().copied().max().unwrap_or(0);
    if !machine::has_room_for(largest.saturating_mul(cpus.len())) {
        return Err(Error::Setup(format!(
            "{} buffers of {largest} bytes would take over half of the memory; use fewer threads, or set the caches' sizes or MM_SPLIT in .cat_cfg",
            cpus.len()
        )));
    }
    let mut chains = cpus.iter().map(|_| Chain::new(largest)).collect::<Result<Vec<_>>>()?;

    let cores: String = cpus.iter().map(|cpu| format!(" {cpu}")).collect();
    let levels: String = caches.data_sizes().iter().zip(1..).map(|(size, level)| format!(" L{level}:{size}")).collect();
    let mut lines = vec![format!("# Core:{cores}"), format!("#{levels}")];
    for (pattern, stride, pages) in patterns(caches.line, caches.pages_per_block) {
        // A straight chain has no blocks. Its header holds the number that CAT's does.
        let shown =
            pages.map_or((SMALL_BLOCK_PAGES.pow(2) as f64) / caches.pages_per_block as f64, |pages| pages as f64);
        lines.push(format!("# PTRN={pattern}, STRIDE={stride}, PPB={shown:.6}, ThreadCount={}", cpus.len()));
        for &size in &sizes {
            let layout = Layout { size, stride, block: pages.map(|pages| pages * rustix::param::page_size()) };
            let rates = on_all_threads(subject, settings, &mut chains, layout, writes)?;
            let cells: String = rates.iter().map(|rate| format!(" {rate:.decimals$}")).collect();
            lines.push(format!("{size}{cells}"));
        }
    }
    Ok(lines)
}

fn patterns(line: usize, most_pages: usize) -> Vec<(u32, usize, Option<usize>)> {
    let strides = [line, 2 * line];
    let random = strides
        .into_iter()
        .flat_map(|stride| [most_pages, SMALL_BLOCK_PAGES].map(|pages| (RANDOM, stride, Some(pages))));
    random.chain(strides.map(|stride| (SEQUENTIAL, stride, None))).collect()
}

/// Each thread follows its own chain, and all start together, so that they press on the caches that they share.
fn on_all_threads(
    subject: &Subject,
    settings: &Settings,
    chains: &mut [Chain],
    layout: Layout,
    writes: bool,
) -> Result<Vec<f64>> {
    let sharers = if subject.is_shared { chains.len() as f64 } else { 1.0 };
    let is_cached = settings.caches.data_sizes().iter().any(|&size| layout.size <= size);
    let start = Barrier::new(chains.len());
    let measure = |chain: &mut Chain, cpu| {
        machine::stay_on(cpu);
        chain.lay(layout);
        let meter = (subject.open)();
        if is_cached {
            chain.follow(chain.links().div_ceil(Chain::UNROLLED), writes);
        }
        start.wait();
        let accesses = if settings.quick { 1 << 16 } else { (2 * chain.links()).clamp(1 << 20, 1 << 22) };
        Ok(Meter { runs: settings.runs, ..meter? }.per_access(chain, accesses, writes)? / sharers)
    };
    thread::scope(|scope| {
        let work = chains.iter_mut().zip(&settings.cpus);
        let threads: Vec<_> = work.map(|(chain, &cpu)| scope.spawn(move || measure(chain, cpu))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a kernel's thread does not panic")).collect()
    })
}
