//! Measures the rates that `matching` asks for.

use std::cell::RefCell;

use crate::caches::Caches;
use crate::kernels::{Chain, Code, Kernel, Layout, map};
use crate::matching::{Rates, Walk};
use crate::meter::Meter;
use crate::{Result, machine};

const ACCESSES: u64 = 1 << 15;
/// More than a first-level TLB holds, yet with one line each they fit the first cache, and fill no huge page.
const SPREAD_PAGES: usize = 256;
const NEW_PAGES: usize = 128;

/// The memory of the probes, which is set up when the first event needs it and kept for the others.
pub struct Probes<'a> {
    caches: &'a Caches,
    chains: RefCell<Vec<Chain>>,
    code: RefCell<Option<Code>>,
}

impl<'a> Probes<'a> {
    pub fn new(caches: &'a Caches) -> Self {
        Self { caches, chains: RefCell::default(), code: RefCell::default() }
    }

    pub fn with(&self, meter: Meter) -> impl Rates {
        Measured { probes: self, meter }
    }

    fn data_curve(&self, meter: &mut Meter, writes: bool) -> Result<Vec<f64>> {
        let (mut chains, sizes) = (self.chains.borrow_mut(), self.caches.data_plateaus());
        if chains.is_empty() && machine::has_room_for(sizes.iter().sum()) {
            // Every other line, as a miss may fetch its neighbour too.
            let (stride, block) =
                (2 * self.caches.line, Some(self.caches.pages_per_block * rustix::param::page_size()));
            *chains = sizes.iter().map(|&size| chain(Layout { size, stride, block })).collect::<Result<_>>()?;
        }
        let caches = chains.len().saturating_sub(1);
        let rate = |(level, chain): (usize, &mut Chain)| {
            // Some replacement policies keep a line only once it has been used again.
            let passes = if level < caches { 3 } else { 0 };
            chain.follow(1 + passes * chain.links() / Chain::UNROLLED, writes);
            meter.per_access(chain, ACCESSES, writes)
        };
        chains.iter_mut().enumerate().map(rate).collect()
    }

    fn code_curve(&self, meter: &mut Meter) -> Result<Vec<f64>> {
        let lengths: Vec<_> = self.caches.code_plateaus().iter().map(|size| size / Code::BLOCK_BYTES).collect();
        let Some(&longest) = lengths.iter().max() else { return Ok(Vec::new()) };
        let mut kept = self.code.borrow_mut();
        if kept.is_none() && machine::has_room_for(longest * Code::BLOCK_BYTES) {
            // A system that refuses executable memory still has the other probes.
            *kept = Code::new(longest).ok();
        }
        let Some(code) = kept.as_ref() else { return Ok(Vec::new()) };
        lengths.iter().map(|&blocks| meter.per_block(code, blocks, false, ACCESSES.div_ceil(blocks as u64))).collect()
    }
}

fn chain(layout: Layout) -> Result<Chain> {
    let mut chain = Chain::new(layout.size)?;
    chain.lay(layout);
    Ok(chain)
}

struct Measured<'a> {
    probes: &'a Probes<'a>,
    meter: Meter,
}

impl Rates for Measured<'_> {
    fn of_loop(&mut self, kernel: &Kernel) -> Result<Option<f64>> {
        self.meter.rate(kernel)
    }

    fn by_level(&mut self, walk: Walk) -> Result<Vec<f64>> {
        match walk {
            Walk::Reads | Walk::Writes => self.probes.data_curve(&mut self.meter, walk == Walk::Writes),
            Walk::Code => self.probes.code_curve(&mut self.meter),
        }
    }

    fn across_pages(&mut self) -> Result<f64> {
        // The extra line spreads the links over the sets of the cache.
        let stride = rustix::param::page_size() + self.probes.caches.line;
        let size = SPREAD_PAGES * stride;
        self.meter.per_access(&mut chain(Layout { size, stride, block: Some(size) })?, ACCESSES, false)
    }

    fn of_new_pages(&mut self) -> Result<f64> {
        let page = rustix::param::page_size();
        let mut memory = map(2 * (self.meter.runs as usize + 1) * NEW_PAGES * page)?;
        // It fails only where there are no huge pages.
        _ = memory.advise(memmap2::Advice::NoHugePage);
        let mut unused = memory.chunks_exact_mut(NEW_PAGES * page);
        let touch = |pages, memory: &mut &mut [u8]| {
            memory.iter_mut().step_by(page).take(pages as usize).for_each(|byte| *byte = 1);
            std::hint::black_box(memory);
        };
        let count =
            self.meter.difference([0, NEW_PAGES as u64], || unused.next().expect("each run has its pages"), touch)?;
        Ok(count as f64 / NEW_PAGES as f64)
    }
}
