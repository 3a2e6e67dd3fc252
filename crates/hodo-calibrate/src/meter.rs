//! Counts what a kernel does, less the cost of counting.

use std::time::Instant;

use hodo_counters::{Catalog, ErrorKind, Event, Kind, Options, Set};

use crate::Result;
use crate::kernels::{Chain, Code, Kernel};

/// One open event.
pub trait Counter {
    /// How many events happen while `work` runs, and in starting and stopping.
    fn count(&mut self, work: &mut dyn FnMut()) -> Result<u64>;
}

impl Counter for Set {
    fn count(&mut self, work: &mut dyn FnMut()) -> Result<u64> {
        let mut count = [0];
        self.reset()?;
        work();
        self.read(&mut count)?;
        if self.coverage(0) < 1.0 {
            let error = hodo_counters::Error::new(ErrorKind::Conflict, "it had no counter for a part of the time");
            return Err(error.cured_by("stop the other programs that count events").into());
        }
        Ok(count[0])
    }
}

/// Counts nanoseconds.
pub struct Clock;

impl Counter for Clock {
    fn count(&mut self, work: &mut dyn FnMut()) -> Result<u64> {
        let start = Instant::now();
        work();
        Ok(start.elapsed().as_nanos() as u64)
    }
}

pub struct Meter {
    pub counter: Box<dyn Counter>,
    /// Interrupts and neighbours only add events, so the least of so many runs is taken.
    pub runs: u32,
    /// For a rate. A power of two.
    pub iterations: u64,
}

impl Meter {
    pub fn new(counter: impl Counter + 'static) -> Self {
        Self { counter: Box::new(counter), runs: 3, iterations: 1024 }
    }

    /// Opens the event for the calling thread.
    pub fn open(catalog: &Catalog, event: &Event) -> Result<Self> {
        if event.kind != Kind::Sum {
            let cause = "it is a present value, not a count of events";
            return Err(hodo_counters::Error::new(ErrorKind::Unsupported, cause).into());
        }
        Ok(Self::new(Set::open(catalog, std::slice::from_ref(event), &Options::default())?))
    }

    /// The events of `run(long)` beyond those of `run(short)`. Each run gets a state that is made outside the count.
    pub fn difference<T>(
        &mut self,
        [short, long]: [u64; 2],
        mut prepare: impl FnMut() -> T,
        mut run: impl FnMut(u64, &mut T),
    ) -> Result<u64> {
        let mut least = [u64::MAX; 2];
        // The first call faults in the code, and is left out.
        for round in 0..=self.runs {
            for (least, size) in least.iter_mut().zip([short, if round == 0 { short } else { long }]) {
                let mut state = prepare();
                let count = self.counter.count(&mut || run(size, &mut state))?;
                *least = if round == 0 { u64::MAX } else { count.min(*least) };
            }
        }
        Ok(least[1].saturating_sub(least[0]))
    }

    /// The events of so many iterations, if this CPU can run the kernel.
    pub fn total(&mut self, kernel: &Kernel, iterations: u64) -> Result<Option<u64>> {
        let count = || self.difference([2, 2 + iterations], || kernel.operands(), |size, data| kernel.run(size, data));
        kernel.can_run().then(count).transpose()
    }

    /// The events of one iteration, if this CPU can run the kernel.
    pub fn rate(&mut self, kernel: &Kernel) -> Result<Option<f64>> {
        // Guesses at random branches take longer to average out.
        let iterations = self.iterations * if kernel.work.mispredicted > 0.0 { 16 } else { 1 } - 2;
        Ok(self.total(kernel, iterations)?.map(|count| count as f64 / iterations as f64))
    }

    /// The events of one access, out of about so many.
    pub fn per_access(&mut self, chain: &mut Chain, accesses: u64, writes: bool) -> Result<f64> {
        let iterations = accesses.div_ceil(Chain::UNROLLED);
        let count = self.difference([1, 1 + iterations], || (), |size, ()| chain.follow(size, writes))?;
        Ok(count as f64 / (iterations * Chain::UNROLLED) as f64)
    }

    /// The events of one block of code, in a stretch of so many.
    pub fn per_block(&mut self, code: &Code, blocks: usize, skips: bool, passes: u64) -> Result<f64> {
        let count = self.difference([1, 1 + passes], || (), |size, ()| code.run(blocks, skips, size))?;
        Ok(count as f64 / (passes as f64 * blocks as f64))
    }
}
