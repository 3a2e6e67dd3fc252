//! From flags and variables to the arguments of `hodo run` or `hodo instrument`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use hodo_text::did_you_mean;

use super::config::Config;
use super::parsing::Parsed;
use super::settings::{Notes, Setting, Settings};
use super::variables::{self, Means};
use super::{Tool, output_name, presets, rocm};

/// The ratio of that tool's two default thresholds.
const BYTES_PER_INSTRUCTION: u64 = 4;

pub fn translate(tool: Tool, parsed: &mut Parsed, notes: &mut Notes) -> anyhow::Result<Vec<String>> {
    if let Some(command) = parsed.asked("command").filter(|_| parsed.command.is_empty()) {
        parsed.command = command.iter().flat_map(|line| line.split_whitespace()).map(Into::into).collect();
    }
    let program = parsed.command.first().with_context(|| format!("{} needs a program, after --", tool.name()))?;
    let program = Path::new(program).file_name().unwrap_or(program).to_string_lossy().into_owned();
    let only_samples = match parsed.asked("mode").and_then(<[_]>::last).map(String::as_str) {
        None | Some("trace") => false,
        Some("sampling") => true,
        Some(other) => bail!("no equivalent of --mode {other}: hodo has trace and sampling"),
    };
    let choice = if tool == Tool::Instrument { choice(parsed, &program, only_samples)? } else { Vec::new() };
    let settings = gather(parsed, tool == Tool::Sample || only_samples, notes)?;

    let mut arguments = vec!["instrument".into()];
    if parsed.asked("simulate").is_some() {
        arguments.push("--simulate".into());
    } else if let Some(names) = parsed.asked("rewrite") {
        arguments.push(format!("--output={}", names.last().cloned().unwrap_or(format!("{program}.inst"))));
        parsed.asked("env").inspect(|_| notes.add("--env", "a copy holds no variables; set them when it runs"));
    } else {
        arguments = vec!["run".into()];
        arguments.extend(output_name::of(&settings, &program, notes).map(|path| format!("--output={path}")));
        arguments.extend(recording(&settings, notes)?);
        arguments.extend(sampling(&settings, notes)?);
        arguments.extend(sensors(&settings, notes)?);
    }
    Ok([arguments, choice].concat())
}

/// A running process can be sampled and counted, but gets no instrumentation.
pub fn attach(tool: Tool, parsed: &mut Parsed, notes: &mut Notes) -> anyhow::Result<Vec<String>> {
    let pid =
        parsed.asked("pid").and_then(<[_]>::last).with_context(|| format!("{} needs -p PID", tool.name()))?.clone();
    ensure!(parsed.asked("rewrite").or(parsed.asked("simulate")).is_none(), "-p cannot be used with -o or --simulate");
    if tool == Tool::Instrument {
        notes.add("instrumenting with -p", "hodo samples a running process instead");
    }
    // The program's name only told that tool where to find the symbols.
    parsed.command.clear();
    let settings = gather(parsed, true, notes)?;
    let mut arguments = vec!["run".into(), format!("--pid={pid}")];
    arguments.extend(output_name::of(&settings, &pid, notes).map(|path| format!("--output={path}")));
    for option in [recording(&settings, notes)?, sampling(&settings, notes)?].concat() {
        match option.split('=').next() {
            Some("--trace") => {}
            Some("--perfetto") if option == "--perfetto" => {}
            Some("--with" | "--forward" | "--delay" | "--perfetto") => {
                notes.add(&option, "it needs a program that hodo starts")
            }
            _ => arguments.push(option),
        }
    }
    Ok(arguments)
}

/// Flags come before variables, those before a preset, and that before files.
fn gather(parsed: &mut Parsed, is_sampler: bool, notes: &mut Notes) -> anyhow::Result<Settings> {
    let mut flags = std::mem::take(&mut parsed.settings);
    for assignment in parsed.asked("env").unwrap_or_default().to_vec() {
        let (name, value) = assignment.split_once('=').context("--env takes NAME=VALUE")?;
        flags.set_if_prefixed(name, value);
        parsed.environment.push((name.into(), value.into()));
    }
    if let Some(timers) = parsed.asked("sample") {
        flags.set("USE_SAMPLING", "on", "--sample");
        for timer in timers {
            ensure!(timer == "cputime" || timer == "realtime", "--sample takes cputime or realtime, not {timer:?}");
            flags.set(&format!("SAMPLING_{}", timer.to_uppercase()), "on", &format!("--sample {timer}"));
        }
    }
    if let Some(domains) = parsed.asked("rocm") {
        flags.set("USE_ROCM", "on", "--rocm");
        flags.set("ROCM_DOMAINS", &domains.join(","), "--rocm");
    }
    if let Some(metrics) = parsed.asked("gpu") {
        flags.set("USE_AMD_SMI", "on", "--gpu");
        if !metrics.is_empty() {
            flags.set("AMD_SMI_METRICS", &metrics.join(","), "--gpu");
        }
    }
    let given = Settings::from_environment().under(flags);
    let by_variable = || Vec::from_iter(given.get("CONFIG_FILE").map(|list| list.value.clone()));
    let files = parsed.asked("config").filter(|files| !files.is_empty()).map_or_else(by_variable, Vec::from);
    let mut config = if given.is_on("SUPPRESS_CONFIG")? { Config::default() } else { Config::read(&files, notes)? };
    if is_sampler {
        config.settings.set("USE_SAMPLING", "on", "the command");
    }
    let preset = presets::settings(parsed.asked("preset").unwrap_or_default(), notes)?;
    let settings = config.settings.under(preset).under(given);

    parsed.environment.splice(..0, config.environment);
    parsed.environment.extend(settings.is_on("MONOCHROME")?.then(|| ("NO_COLOR".into(), "1".into())));
    let verbosity = settings.get("VERBOSE").map(Setting::number).transpose()?;
    parsed.is_verbose = settings.is_on("DEBUG")? || verbosity.is_some_and(|level| level > 0.0);
    Ok(settings)
}

fn choice(parsed: &Parsed, program: &str, only_samples: bool) -> anyhow::Result<Vec<String>> {
    let mut options = match parsed.asked("restrict") {
        _ if only_samples => vec!["--instrument=^main$".into()],
        Some(patterns) => patterns.iter().map(|pattern| format!("--instrument={pattern}")).collect(),
        None => vec!["--instrument-default".into()],
    };
    ensure!(!options.is_empty(), "--function-restrict needs a value");
    options.extend(parsed.passed.iter().cloned());
    options.extend(parsed.asked("exe-only").map(|_| format!("--instrument-only-in=^{}$", regex_lite::escape(program))));
    let threshold = |key, unit: u64| {
        let parse = |text: &String| text.parse::<u64>().with_context(|| format!("{text:?} is no number of {key}"));
        anyhow::Ok(parsed.asked(key).and_then(<[_]>::last).map(parse).transpose()?.map(|it| it.saturating_mul(unit)))
    };
    let bytes = threshold("bytes", 1)?.max(threshold("instructions", BYTES_PER_INSTRUCTION)?);
    options.extend(bytes.map(|bytes| format!("--instrument-min-size={bytes}")));
    Ok(options)
}

/// All but the output and the samples.
fn recording(settings: &Settings, notes: &mut Notes) -> anyhow::Result<Vec<String>> {
    let mut adapters = BTreeSet::from_iter(rocm::left_out(settings, notes));
    for (name, setting) in &settings.0 {
        match variables::find(name) {
            Some(Means::Adapter("mpi")) => adapters.extend((!setting.switch()?).then_some("no-mpi")),
            Some(Means::Adapter("rocm")) => adapters.extend((!setting.switch()?).then_some("no-rocm")),
            Some(Means::Adapter("roctx")) => adapters.extend((!setting.switch()?).then_some("no-roctx")),
            Some(Means::Adapter(adapter)) => adapters.extend(setting.switch()?.then_some(adapter)),
            Some(Means::Always(reason)) if !setting.switch()? => notes.add(&format!("{}=off", setting.origin), reason),
            Some(Means::Lacks(reason)) if !setting.is_off() => notes.add(&setting.origin, reason),
            Some(_) => {}
            None => {
                let advice = did_you_mean(name, variables::each().map(|(name, _)| name));
                notes.add(&setting.origin, &format!("hodo knows no such variable{advice}"));
            }
        }
    }
    let profiles = settings.is_on("PROFILE")? || settings.is_on("FLAT_PROFILE")?;
    let mut options = match (settings.switch("TRACE")?.unwrap_or(!profiles), settings.get("PERFETTO_FILE")) {
        (true, None) => vec!["--trace".into(), "--perfetto".into()],
        (true, Some(file)) => vec!["--trace".into(), format!("--perfetto={}", file.value)],
        (false, file) => {
            file.inspect(|file| notes.add(&file.origin, "tracing is off; -T or ROCPROFSYS_TRACE switches it on"));
            Vec::new()
        }
    };
    options.extend((!adapters.is_empty()).then(|| format!("--with={}", Vec::from_iter(adapters).join(","))));
    let of_cpu = settings.get("PAPI_EVENTS").into_iter().flat_map(Setting::words).map(String::from);
    let events = Vec::from_iter(of_cpu.chain(rocm::events(settings)?));
    options.extend((!events.is_empty()).then(|| format!("--counters={}", events.join(","))));
    Ok(options)
}

fn sensors(settings: &Settings, notes: &mut Notes) -> anyhow::Result<Vec<String>> {
    let words = |setting: &Setting| {
        let words = setting.value.split(|it: char| it.is_whitespace() || ",;".contains(it)).filter(|it| !it.is_empty());
        Vec::from_iter(words.map(str::to_lowercase))
    };
    let switch = settings.switch("USE_AMD_SMI")?.or(settings.switch("USE_ROCM_SMI")?);
    let gpus = settings.get("SAMPLING_GPUS").map(|list| words(list).join(",")).filter(|list| !list.is_empty());
    let mut gpus = if switch == Some(false) { Some("none".into()) } else { gpus.or(switch.map(|_| "all".into())) };
    let mut options = Vec::new();
    if let Some(list) = settings.get("AMD_SMI_METRICS").or(settings.get("ROCM_SMI_METRICS")) {
        for word in words(list) {
            let sensor = match word.as_str() {
                "all" => "use,memory,power,energy,temperature,clock",
                "busy" => "use",
                "mem_usage" => "memory",
                "power" => "power,energy",
                "temp" => "temperature",
                "none" => continue,
                _ => {
                    notes.add(&format!("{word} in {}", list.origin), "hodo has busy, mem_usage, power and temp");
                    continue;
                }
            };
            options.push(format!("--gpu-sensors={sensor}"));
        }
        gpus = if options.is_empty() { Some("none".into()) } else { gpus };
    }
    options.extend(gpus.map(|gpus| format!("--gpus={gpus}")));
    Ok(options)
}

fn sampling(settings: &Settings, notes: &mut Notes) -> anyhow::Result<Vec<String>> {
    let (by_wall_time, by_event) = (settings.is_on("SAMPLING_REALTIME")?, settings.is_on("SAMPLING_OVERFLOW")?);
    let has_timer = by_wall_time || by_event || settings.is_on("SAMPLING_CPUTIME")?;
    let is_on = settings.switch("USE_SAMPLING")?.unwrap_or(has_timer);
    let mut options = Vec::from_iter((!is_on).then(|| "--no-sample".to_owned()));
    for (name, setting) in &settings.0 {
        let option = match variables::find(name) {
            Some(Means::Sampling(option)) => option,
            _ if name == "SAMPLING_OVERFLOW_FREQ" => "--every",
            _ => continue,
        };
        let number = setting.number()?;
        if number <= 0.0 {
            continue;
        } else if !is_on {
            notes.add(&setting.origin, "sampling is off; -S or ROCPROFSYS_USE_SAMPLING switches it on");
        } else if option == if by_event { "--rate" } else { "--every" } {
            notes.add(&setting.origin, "a run samples either by time or on an event");
        } else {
            options.push(format!("{option}={number}"));
        }
    }
    if let Some(setting) = settings.get("SAMPLING_REALTIME").filter(|_| is_on && by_wall_time) {
        notes.add(&setting.origin, "hodo samples by CPU time instead");
    }
    match settings.get("SAMPLING_OVERFLOW_EVENT") {
        Some(event) if is_on && by_event => options.push(format!("--sample-on={}", event.value)),
        None if is_on && by_event => {
            bail!("sampling on overflow needs an event, in ROCPROFSYS_SAMPLING_OVERFLOW_EVENT")
        }
        Some(event) => notes.add(&event.origin, "sampling on overflow is off"),
        None => {}
    }
    Ok(options)
}
