//! One GPU's counting. CUPTI allows one session for it, so all readers share that, and it collects all their metrics.

use std::cell::RefCell;
use std::collections::HashMap;

use hodo_vendor::Library;

use super::perfworks::{Chip, Request};
use super::session::{self, Session};
use crate::gpus::cuda_driver::{Context, Driver};
use crate::{Error, ErrorKind, Result};

thread_local! {
    /// The context that this thread last had on each device, when it opened an event.
    static SEEN: RefCell<HashMap<usize, Context>> = RefCell::default();
}

/// What the calls on one GPU go through.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub driver: &'a Driver,
    pub cupti: Library,
    pub chip: &'a Chip,
    pub device: usize,
}

#[derive(Default)]
pub struct Station {
    session: Option<(Session, Context)>,
    metrics: Vec<Metric>,
    /// Counts are missing, so the present readers fail from now on.
    failure: Option<Error>,
}

struct Metric {
    request: Request,
    readers: usize,
    /// The total if it is additive, else the latest that was a number.
    value: f64,
}

pub fn note_context(driver: &Driver) {
    _ = SEEN.try_with(|seen| seen.borrow_mut().extend(driver.current().map(|(context, device)| (device, context))));
}

impl Tools<'_> {
    /// The thread's present or latest context on this device, if that still exists.
    fn own_context(self) -> Option<Context> {
        note_context(self.driver);
        let seen = SEEN.try_with(|seen| seen.borrow().get(&self.device).copied()).ok()??;
        self.driver.within(seen, || Ok(self.driver.current())).ok()?.filter(|&(_, on)| on == self.device).map(|_| seen)
    }
}

impl Station {
    pub fn is_busy(&self) -> bool {
        self.session.is_some()
    }

    fn requests(&self) -> Vec<Request> {
        self.metrics.iter().map(|metric| metric.request).collect()
    }

    /// Adds a reader of these metrics. If that fails, the others go on.
    pub fn join(&mut self, tools: Tools<'_>, requests: &[Request]) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if self.session.is_none() && !self.metrics.is_empty() {
            return Err(Error::new(ErrorKind::System, "the process is ending"));
        }
        let context = match (tools.own_context(), &self.session) {
            (Some(own), Some((_, running))) if own != *running => {
                return Err(Error::new(ErrorKind::Conflict, "the GPU is being counted for another of CUDA's contexts"));
            }
            (_, &Some((_, context))) | (Some(context), None) => context,
            (None, None) => tools.driver.primary(tools.device)?,
        };
        let mut all = self.requests();
        for request in requests {
            all.extend((!all.contains(request)).then_some(request));
        }
        if all.len() > self.metrics.len() {
            tools.chip.check_one_pass(&all)?;
            self.collect(tools)?;
            self.stop(tools);
            if let Err(error) = self.begin(tools, context, &all) {
                let before = self.requests();
                self.failure = (!before.is_empty()).then(|| self.begin(tools, context, &before).err()).flatten();
                return Err(error);
            }
            let known = self.metrics.len();
            self.metrics.extend(all[known..].iter().map(|&request| Metric { request, readers: 0, value: 0.0 }));
        }
        self.metrics.iter_mut().filter(|it| requests.contains(&it.request)).for_each(|metric| metric.readers += 1);
        Ok(())
    }

    /// Metrics stay in the session until its last reader has left.
    pub fn leave(&mut self, tools: Tools<'_>, requests: &[Request]) {
        self.metrics.iter_mut().filter(|it| requests.contains(&it.request)).for_each(|metric| metric.readers -= 1);
        if self.metrics.iter().all(|metric| metric.readers == 0) {
            self.stop(tools);
            *self = Self::default();
        }
    }

    fn begin(&mut self, tools: Tools<'_>, context: Context, requests: &[Request]) -> Result<()> {
        let begin =
            || Session::begin(tools.cupti, tools.chip.images(requests, Some(&session::available(tools.cupti)?))?);
        self.session = Some((tools.driver.within(context, begin)?, context));
        Ok(())
    }

    /// Ends the session. The values stay as they are.
    pub fn stop(&mut self, tools: Tools<'_>) {
        if let Some((session, context)) = self.session.take() {
            _ = tools.driver.within(context, || session.end());
        }
    }

    /// Brings the values up to date.
    pub fn collect(&mut self, tools: Tools<'_>) -> Result<()> {
        let requests = self.requests();
        if let Some((session, context)) = &mut self.session {
            let values = tools.driver.within(*context, || session.collect(|data| tools.chip.evaluate(&requests, data)));
            self.failure = values.and_then(|values| self.accept(&values)).err();
        }
        self.failure.clone().map_or(Ok(()), Err).inspect_err(|_| self.stop(tools))
    }

    fn accept(&mut self, values: &[f64]) -> Result<()> {
        for (metric, &value) in self.metrics.iter_mut().zip(values) {
            match (metric.request.is_additive(), value.is_finite()) {
                (true, true) => metric.value += value,
                (true, false) => {
                    return Err(Error::new(ErrorKind::System, "CUPTI has collected no value for a counter"));
                }
                (false, true) => metric.value = value,
                (false, false) => {}
            }
        }
        Ok(())
    }

    /// The sum of these metrics, which have a reader.
    pub fn value(&self, requests: &[Request]) -> f64 {
        self.metrics.iter().filter(|metric| requests.contains(&metric.request)).map(|metric| metric.value).sum()
    }
}
