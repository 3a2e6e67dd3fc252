//! Turns the options into a launch.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use hodo_counters::{Catalog, Sysroot, split_names};
use hodo_format::adapters;
use hodo_launch::{Events, Launch, Method, SampledEvent};
use hodo_record::settings::{self, Schedule};

use super::features::lacked_feature;
use super::options::{Counted, Recording, Sampler};
use super::{CANNOT_RECORD, fail};
use crate::ERROR;

impl Recording {
    /// Says on stderr what is wrong with the options.
    pub(super) fn plan(mut self, name: &OsStr, program: &OsStr, arguments: &[OsString]) -> Result<Launch, ExitCode> {
        if let Some(lack) = self.lacks() {
            return Err(fail(&format!("this hodo was built without {lack}"), CANNOT_RECORD));
        }
        if self.no_sample && self.duration.is_some() {
            return Err(fail(&"--duration is the time to sample for, so it cannot be used with --no-sample", ERROR));
        }
        self.take_variables().map_err(|problem| fail(&problem, ERROR))?;
        let method = match self.sampler {
            Sampler::Auto if !cfg!(feature = "libpfm") => Method::Timer,
            Sampler::Auto => Method::Automatic,
            Sampler::Perf => Method::PerfPerCpu,
            Sampler::PerfPerThread => Method::PerfPerThread,
            Sampler::Timer if self.sample_on.is_some() => return Err(fail(&"timers cannot sample on an event", ERROR)),
            Sampler::Timer => Method::Timer,
        };
        let mut problem = None;
        let mut adapters = settings::choose_adapters(&self.with.join(","), |text| problem = Some(text));
        let forward = settings::choose_forwarding(&self.forward.join(","), |text| problem = Some(text));
        if let Some(lack) = forward.iter().copied().find_map(lacked_feature) {
            return Err(fail(&format!("this hodo was built without {lack}"), CANNOT_RECORD));
        }
        if let Some(problem) = problem {
            return Err(fail(&problem, ERROR));
        }
        // CUPTI's profiler stalls the GPU at each read, and may refuse to work beside its tracing.
        if self.counts_on_cuda() && self.named_adapters().all(|named| *named != adapters::CUDA) {
            adapters.retain(|adapter| **adapter != adapters::CUDA);
        }
        let wish = match self.choosing.wish() {
            Ok(wish) => wish,
            Err(error) => return Err(fail(&error, ERROR)),
        };
        let period = self.period.unwrap_or(Schedule::default().period);
        let insists = self.named_adapters().any(|named| adapters.contains(&named));
        let names = self.counter_names();
        Ok(Launch {
            program: program.into(),
            arguments: arguments.into(),
            output: self
                .output
                .or_else(hodo_launch::enclosing_recording)
                .unwrap_or_else(|| Path::new(name).with_added_extension("hodo")),
            trace: self.trace,
            adapters,
            forward,
            insists,
            series: None,
            wish,
            method: (cfg!(feature = "sampler") && !self.no_sample).then_some(method),
            schedule: Schedule { period, delay: self.delay.unwrap_or_default(), duration: self.duration },
            stack_bytes: self.stack_size,
            has_chosen_rate: self.period.is_some(),
            sampled_event: self.sample_on.map(|name| SampledEvent { name, period: self.every }),
            sensors: self.watching.wanted(),
            events: Events {
                names,
                for_regions: self.count_only != Some(Counted::Run),
                for_run: self.count_only != Some(Counted::Regions),
            },
        })
    }

    fn counts_on_cuda(&self) -> bool {
        let is_cuda =
            |name| Catalog::new(&Sysroot::from_environment()).component("cuda").is_ok_and(|it| it.may_have(name));
        self.counters
            .iter()
            .flat_map(|list| split_names(list))
            .filter_map(|name| name.rsplit(":::").next())
            .any(is_cuda)
    }
}
