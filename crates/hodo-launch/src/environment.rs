//! Tells the recorder in the program what to do.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use hodo_format::adapters::{self, Adapter};
use hodo_format::record::Record;
use hodo_instrument::{Search, Wish};
use hodo_record::settings::{self, Sampled, Settings};

use crate::kit::Kit;

/// Where programs that load the runtime themselves find it.
const LIBRARY: &str = "HODO_LIBRARY";
const TOOLS: &str = "libhodo-tools.so.1";

pub fn describe(command: &mut Command, settings: &Settings) {
    let who = match settings.sampled {
        Sampled::No => "off",
        Sampled::Outside => "outside",
        Sampled::Inside => "on",
    };
    command.env(settings::OUTPUT, &settings.output).env(settings::RUN, &settings.run).env(settings::SAMPLE, who);
    command.env(settings::WITH, adapter_list(&settings.adapters));
    if settings.trace {
        command.env(settings::TRACE, "on");
    }
    // Ranks that the launcher cannot see sample themselves.
    if settings.sampled != Sampled::No {
        let schedule = settings.schedule;
        command.env(settings::START, settings.start_ns.to_string());
        command.env(settings::RATE, (1.0 / schedule.period.as_secs_f64()).to_string());
        command.env(settings::DELAY, schedule.delay.as_secs_f64().to_string());
        command.envs(schedule.duration.map(|duration| (settings::DURATION, duration.as_secs_f64().to_string())));
    }
    command.env_remove(settings::STAGED).envs(settings.stage.iter().map(|stage| (settings::STAGED, stage)));
    let launcher = settings.job.is_none().then(settings::own_identity).flatten();
    command.env_remove(settings::LAUNCHER).envs(launcher.map(|launcher| (settings::LAUNCHER, launcher)));
    command.envs(env::var_os(settings::STAGE).map(|place| (settings::STAGE, place)));
}

pub fn forward_to(command: &mut Command, targets: &[&Adapter]) {
    let names: Vec<_> = targets.iter().map(|target| target.name).collect();
    command.envs((!names.is_empty()).then(|| (settings::FORWARD, names.join(","))));
}

/// The records let the report say so if no process answers the wish.
pub fn instrument(command: &mut Command, wish: &Wish, records: &mut Vec<Record>) {
    for (name, value) in wish.variables() {
        _ = if value.is_empty() { command.env_remove(name) } else { command.env(name, value) };
    }
    records.extend(Search::new(wish.clone()).parts().iter().cloned().map(Record::Sought));
}

/// The value of [`settings::WITH`] that chooses these.
pub fn adapter_list(chosen: &[&Adapter]) -> String {
    let word = |adapter: &&Adapter| match (chosen.contains(adapter), adapter.automatic) {
        (true, false) => Some(adapter.name.into()),
        (true, true) if adapter.when_named.is_some_and(|named| chosen.contains(&named)) => Some(adapter.name.into()),
        (false, true) => Some(format!("no-{}", adapter.name)),
        _ => None,
    };
    adapters::ALL.iter().filter_map(word).collect::<Vec<_>>().join(",")
}

/// Lets the program find the runtime, and makes it load that if there is work to be `done_inside`. Returns its path.
pub fn provide_runtime(
    kit: &Kit,
    adapters: &[&Adapter],
    command: &mut Command,
    done_inside: Vec<&str>,
    records: &mut Vec<Record>,
) -> Option<PathBuf> {
    let runtime = kit.runtime().map_err(|error| error.to_string());
    let unlinked = |work, reason: &str| Record::Warning(format!("only programs linked to libhodo {work}: {reason}"));
    match &runtime {
        Ok(path) => offer(command, path, adapters, records),
        Err(reason) => records.push(unlinked("record regions", reason)),
    }
    if !done_inside.is_empty()
        && let Err(reason) = runtime.clone().and_then(|path| preload(command, &path))
    {
        records.extend(done_inside.into_iter().map(|work| unlinked(work, &reason)));
    }
    runtime.ok()
}

fn offer(command: &mut Command, runtime: &Path, adapters: &[&Adapter], records: &mut Vec<Record>) {
    command.env(LIBRARY, runtime);
    let names_another =
        |name: &&&str| env::var_os(name).is_some_and(|it| !it.is_empty() && !Path::new(&it).ends_with(TOOLS));
    for adapter in adapters {
        // These libraries run one tool, however many a variable lists.
        match adapter.when_named.unwrap_or(adapter).variables.iter().find(names_another) {
            // An adapter that nobody has asked for gives way silently, but a report without the GPU would mislead.
            Some(_) if adapter.automatic && adapter.name != adapters::CUDA.name => {}
            Some(name) => records.push(Record::Warning(format!(
                "{name} names another tool, which was kept; unset it to let hodo measure all of {}",
                adapter.name
            ))),
            None => _ = command.envs(adapter.variables.iter().map(|name| (name, runtime.with_file_name(TOOLS)))),
        }
    }
}

/// Makes every dynamically linked program load the runtime.
fn preload(command: &mut Command, runtime: &Path) -> Result<(), String> {
    if runtime.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
        return Err(format!("LD_PRELOAD cannot name {runtime:?}, which has a space or a colon in it"));
    }
    append(command, "LD_PRELOAD", runtime.as_os_str());
    // The address sanitizer would refuse to start after a preloaded library.
    append(command, "ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
    Ok(())
}

/// Puts LLVM's OpenMP runtime before GCC's, if the adapters ask for that.
pub fn swap_openmp(command: &mut Command, adapters: &[&Adapter]) -> Result<(), String> {
    if adapters.contains(&&adapters::LIBOMP) {
        append(command, "LD_PRELOAD", &crate::libomp::find()?);
    }
    Ok(())
}

fn append(command: &mut Command, name: &str, item: &OsStr) {
    let given = command.get_envs().find(|(known, _)| *known == name).and_then(|(_, list)| list.map(OsStr::to_owned));
    let mut list = given.or_else(|| env::var_os(name)).unwrap_or_default();
    let is_listed = list.as_bytes().split(|&byte| byte == b':').any(|listed| listed == item.as_bytes());
    if !is_listed {
        list.extend((!list.is_empty()).then_some(OsStr::new(":")).into_iter().chain([item]));
    }
    command.env(name, list);
}
