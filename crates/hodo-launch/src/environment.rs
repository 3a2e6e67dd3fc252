//! Tells the recorder in the program what to do.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use hodo_format::adapters::{self, Adapter};
use hodo_format::record::Record;
use hodo_instrument::{Search, Wish};
use hodo_record::settings::{self, Sampled, Settings};

/// Where programs that load the runtime themselves find it.
const LIBRARY: &str = "HODO_LIBRARY";

pub fn describe(command: &mut Command, settings: &Settings) {
    let who = match settings.sampled {
        Sampled::No => "off",
        Sampled::Outside => "outside",
        Sampled::Inside => "on",
    };
    command.env(settings::OUTPUT, &settings.output).env(settings::RUN, &settings.run).env(settings::SAMPLE, who);
    let word = |adapter: &&Adapter| match (settings.adapters.contains(adapter), adapter.automatic) {
        (true, false) => Some(adapter.name.into()),
        (false, true) => Some(format!("no-{}", adapter.name)),
        _ => None,
    };
    command.env(settings::WITH, adapters::ALL.iter().filter_map(word).collect::<Vec<_>>().join(","));
    if settings.trace {
        command.env(settings::TRACE, "on");
    }
    if settings.sampled == Sampled::Inside {
        let schedule = settings.schedule;
        command.env(settings::START, settings.start_ns.to_string());
        command.env(settings::RATE, (1.0 / schedule.period.as_secs_f64()).to_string());
        command.env(settings::DELAY, schedule.delay.as_secs_f64().to_string());
        command.envs(schedule.duration.map(|duration| (settings::DURATION, duration.as_secs_f64().to_string())));
    }
}

/// The records let the report say so if no process answers the wish.
pub fn instrument(command: &mut Command, wish: &Wish, records: &mut Vec<Record>) {
    for (name, value) in wish.variables() {
        _ = if value.is_empty() { command.env_remove(name) } else { command.env(name, value) };
    }
    records.extend(Search::new(wish.clone()).parts().iter().cloned().map(Record::Sought));
}

pub fn offer(command: &mut Command, runtime: &Path, adapters: &[&Adapter]) {
    command.env(LIBRARY, runtime);
    // An adapter that nobody has named gives way to the user's own tool.
    let is_taken = |named: &Adapter| named.variables.iter().any(|name| std::env::var_os(name).is_some());
    for name in adapters.iter().filter(|it| !it.when_named.is_some_and(is_taken)).flat_map(|it| it.variables) {
        command.env(name, runtime.with_file_name("libhodo-tools.so.1"));
    }
}

/// Makes every dynamically linked program load the runtime.
pub fn preload(command: &mut Command, runtime: &Path) -> Result<(), String> {
    if runtime.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
        return Err(format!("LD_PRELOAD cannot name {runtime:?}, which has a space or a colon in it"));
    }
    append(command, "LD_PRELOAD", runtime.as_os_str());
    // The address sanitizer would refuse to start after a preloaded library.
    append(command, "ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
    Ok(())
}

fn append(command: &mut Command, name: &str, item: &OsStr) {
    let mut list = env::var_os(name).unwrap_or_default();
    list.extend((!list.is_empty()).then_some(OsStr::new(":")).into_iter().chain([item]));
    command.env(name, list);
}
