//! `hodo run -p`.

use std::io::{self, Write};
use std::process::ExitCode;

use hodo_format::directory::Choice;
use hodo_launch::{Attach, Running, SampledEvent};
use hodo_record::settings::{self, Schedule};
use hodo_text::printable;

use super::options::{Counted, Recording, Sampler};
use super::summary::show;
use super::{CANNOT_RECORD, fail};
use crate::ERROR;

/// The first option that needs a program which hodo starts.
fn unfit(options: &Recording) -> Option<&'static str> {
    // What a variable asks of every run is no request for this one.
    let is_typed = |words: &[String], variable| !words.is_empty() && !words.iter().cloned().eq(std::env::var(variable));
    let unfit = [
        (options.trace, "--trace"),
        (is_typed(&options.with, settings::WITH), "--with"),
        (is_typed(&options.forward, settings::FORWARD), "--forward"),
        (!options.choosing.is_empty(), "--instrument"),
        (options.count_only == Some(Counted::Regions), "--count-only regions"),
        (options.delay.is_some(), "--delay"),
        (options.watching.is_asked_for(), "--gpus or --gpu-sensors"),
        (matches!(options.sampler, Sampler::Timer), "--sampler timer"),
        (matches!(options.sampler, Sampler::Perf), "--sampler perf"),
    ];
    unfit.into_iter().find(|(is_given, _)| *is_given).map(|(_, option)| option)
}

pub fn run(mut options: Recording, pid: u32) -> ExitCode {
    if let Some(option) = unfit(&options) {
        return fail(&format!("{option} cannot be used with --pid: it needs a program that hodo starts"), ERROR);
    }
    // Here it is the time to watch for, which neither asks for samples nor comes from their variable.
    let duration = options.duration.take();
    if let Err(problem) = options.take_variables() {
        return fail(&problem, ERROR);
    }
    options.sampler = if options.no_sample { Sampler::Auto } else { Sampler::PerfPerThread };
    if let Some(lack) = options.lacks() {
        return fail(&format!("this hodo was built without {lack}"), CANNOT_RECORD);
    }
    let running = match Running::find(pid) {
        Ok(running) => running,
        Err(error) => return fail(&error, error.exit_code()),
    };
    // A process chooses its own name.
    let name = running.name.replace(|it: char| !it.is_alphanumeric() && !"+._-".contains(it), "_");
    let attach = Attach {
        counters: options.counter_names(),
        output: options.output.unwrap_or_else(|| format!("{}.hodo", name.trim_start_matches(['.', '-'])).into()),
        samples: !options.no_sample,
        period: options.period.unwrap_or(Schedule::default().period),
        duration,
        stack_bytes: options.stack_size,
        sampled_event: options.sample_on.map(|name| SampledEvent { name, period: options.every }),
    };
    let announce = || {
        if !options.quiet {
            _ = writeln!(
                io::stderr(),
                "hodo: watching {} ({pid}); Ctrl-C ends only the watch",
                printable(&running.name)
            );
        }
    };
    let summarise = |run: &str| show(&hodo_report::open(&attach.output, Choice::Id(run))?);
    match attach.run(&running, announce) {
        Ok(_) if options.quiet => ExitCode::SUCCESS,
        Ok(run) => summarise(&run).map_or_else(|error| fail(&error, CANNOT_RECORD), |()| ExitCode::SUCCESS),
        Err(error) => fail(&error, error.exit_code()),
    }
}
