//! One thread's regions. The page faults of hodo's own work do not count in those that stay open meanwhile.

use std::sync::Arc;

use hodo_counters::Kind;
use hodo_record::complain;
use hodo_text::{printable, some_of};

use super::log::{Log, Record, Spill};
use super::plan::{CLOCKS, Plan, Style};
use crate::papi::counters::Counters;
use crate::papi::error::Failure;
use crate::papi::{clocks, library, sets};

const FIRST_EVENT: usize = CLOCKS.len();
const MOST_NAMED: usize = 5;

pub struct Regions {
    plan: Arc<Plan>,
    meter: Meter,
    /// The first `depth` are open; the others lend their buffers to later visits.
    stack: Vec<Visit>,
    depth: usize,
    next_id: u64,
    log: Log,
}

#[derive(Default)]
struct Visit {
    record: Record,
    start: Vec<u64>,
    /// [`Meter::losses`] at its begin.
    losses: u64,
}

#[derive(Default)]
struct Meter {
    is_started: bool,
    counters: Option<Counters>,
    /// The clocks, and the events without hodo's own part.
    sample: Vec<u64>,
    /// What to take from each of the counters' sums.
    hidden: Vec<u64>,
    /// Grows whenever counts go missing.
    losses: u64,
}

impl Meter {
    fn start_if_stopped(&mut self, plan: &Plan) {
        if std::mem::replace(&mut self.is_started, true) {
            return;
        }
        self.sample.resize(plan.width(), 0);
        self.hidden.resize(plan.columns.len(), 0);
        if !plan.columns.is_empty() {
            sets::release_idle();
            let events = plan.columns.iter().map(|column| column.event.clone()).collect();
            let opened = Counters::open(&library::lock().catalog, events, &plan.options);
            match opened.and_then(|mut counters| counters.warm_up().map(|()| counters)) {
                Ok(counters) => self.counters = Some(counters),
                Err(failure) => self.lose(&failure),
            }
            self.hide();
        }
    }

    #[cold]
    fn lose(&mut self, failure: &Failure) {
        if self.losses == 0 {
            complain(&format!("PAPI's regions that are open now get times but no counts: {}", failure.cause));
        }
        // Counters that were lost may open again; those that did not open will not.
        self.is_started = self.counters.take().is_none();
        self.losses += 1;
    }

    fn read(&mut self, mut take: impl FnMut(&mut u64, &mut u64, u64, Kind)) {
        let Some(counters) = &mut self.counters else { return };
        if let Err(failure) = counters.read() {
            return self.lose(&failure);
        }
        let readings = counters.values().iter().zip(counters.events());
        for ((total, hidden), (&value, event)) in
            self.sample[FIRST_EVENT..].iter_mut().zip(&mut self.hidden).zip(readings)
        {
            take(total, hidden, value, event.kind);
        }
    }

    fn read_events(&mut self) {
        self.read(|total, hidden, value, _| *total = value.wrapping_sub(*hidden));
    }

    /// Leaves out what was counted since the latest read.
    fn hide(&mut self) {
        self.read(|total, hidden, value, kind| match kind {
            Kind::Sum => *hidden = value.wrapping_sub(*total),
            _ => *total = value,
        });
    }

    fn read_clocks(&mut self) {
        self.sample[..FIRST_EVENT].copy_from_slice(&[clocks::real_cyc(), clocks::real_nsec()]);
    }

    /// Adds to the visit's record what has changed since its begin.
    fn account(&mut self, visit: &mut Visit, plan: &Plan) {
        let first = visit.record.values.len();
        visit.record.values.extend(self.sample.iter().zip(&visit.start).map(|(now, start)| now.wrapping_sub(*start)));
        self.counters.iter_mut().for_each(Counters::doubt_estimates);
        visit.record.lacks_counts |= visit.losses != self.losses || self.is_started && self.counters.is_none();
        for (index, column) in plan.columns.iter().enumerate() {
            let (now, start) = (self.sample[FIRST_EVENT + index], visit.start[FIRST_EVENT + index]);
            let value = &mut visit.record.values[first + FIRST_EVENT + index];
            match (column.style, column.event.kind, &mut self.counters) {
                (Style::Instant, ..) => *value = now,
                (Style::Average, ..) => *value = now.midpoint(start),
                (_, Kind::Real, _) => *value = (f64::from_bits(now) - f64::from_bits(start)).to_bits(),
                (_, _, Some(counters)) if now == start => counters.doubt_standstill(index),
                _ => {}
            }
        }
    }
}

impl Regions {
    pub fn new(plan: Arc<Plan>, spill: Arc<Spill>) -> Self {
        Self { plan, meter: Meter::default(), stack: Vec::new(), depth: 0, next_id: 0, log: Log::new(spill) }
    }

    pub fn has_begun(&self) -> bool {
        self.next_id > 0
    }

    pub fn is_counting(&self) -> bool {
        self.meter.counters.is_some()
    }

    pub fn open_names(&self) -> Vec<Vec<u8>> {
        self.stack[..self.depth].iter().map(|visit| visit.record.name.clone()).collect()
    }

    pub fn begin(&mut self, name: &[u8]) {
        self.meter.start_if_stopped(&self.plan);
        // Leaving out hodo's work costs a second read, which is about as much as that work, page faults aside.
        let hides = self.depth > 0 && self.plan.counts_faults;
        if hides {
            self.meter.read_events();
        }
        if self.depth == self.stack.len() {
            self.stack.push(Visit::default());
        }
        let parent = self.depth.checked_sub(1).map(|outer| self.stack[outer].record.id);
        let visit = &mut self.stack[self.depth];
        visit.record.renew(self.next_id, parent, name);
        visit.start.clone_from(&self.meter.sample);
        (self.depth, self.next_id) = (self.depth + 1, self.next_id + 1);
        hodo_record::begin_region(name);

        if hides {
            self.meter.hide()
        } else {
            self.meter.read_events()
        }
        // That read may have found the counters closed.
        self.meter.start_if_stopped(&self.plan);
        self.meter.read_clocks();
        visit.start.copy_from_slice(&self.meter.sample);
        visit.losses = self.meter.losses;
    }

    /// Adds a sample to the innermost open region of this name, and returns its place.
    fn sample(&mut self, name: &[u8]) -> Option<usize> {
        let place = self.stack[..self.depth].iter().rposition(|visit| visit.record.name == name)?;
        self.meter.read_clocks();
        self.meter.read_events();
        self.meter.account(&mut self.stack[place], &self.plan);
        Some(place)
    }

    /// Returns whether the region is open.
    pub fn read(&mut self, name: &[u8]) -> bool {
        let is_open = self.sample(name).is_some();
        if is_open && self.plan.counts_faults {
            self.meter.hide();
        }
        is_open
    }

    /// Returns whether the region was open. Those that began inside it stay open.
    pub fn end(&mut self, name: &[u8]) -> bool {
        let Some(place) = self.sample(name) else { return false };
        hodo_record::end_region(name);
        let has_spilled = !self.plan.is_off && self.log.add(&self.stack[place].record, self.next_id);
        self.stack[place..self.depth].rotate_left(1);
        self.depth -= 1;
        if self.depth > 0 && (has_spilled || self.plan.counts_faults) {
            self.meter.hide();
        }
        true
    }

    /// Gives the counters back until the next begin. Returns whether it had them.
    pub fn stop(&mut self) -> bool {
        self.meter.read_events();
        self.meter.counters = None;
        std::mem::take(&mut self.meter.is_started)
    }

    /// Ends the regions that are still open, and frees all but the records.
    pub fn finish(&mut self) {
        if self.depth > 0 && !self.plan.is_off {
            self.meter.read_clocks();
            self.meter.read_events();
            for visit in &mut self.stack[..self.depth] {
                self.meter.account(visit, &self.plan);
                self.log.add(&visit.record, self.next_id);
            }
            let quoted = |visit: &Visit| format!("`{}`", printable(&String::from_utf8_lossy(&visit.record.name)));
            let names = some_of(self.stack[..self.depth].iter().map(quoted), MOST_NAMED);
            complain(&format!("no PAPI_hl_region_end came for {names}: counted up to the thread's end"));
        }
        (self.meter, self.stack, self.depth) = Default::default();
        self.log.shrink();
    }

    /// At exit. What the thread records later goes nowhere.
    pub fn hand_over(&mut self) -> Log {
        self.finish();
        self.log.take()
    }

    /// In a forked child.
    pub fn abandon(&mut self) {
        self.meter.counters = None;
    }
}
