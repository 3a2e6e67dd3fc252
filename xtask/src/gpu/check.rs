//! Runs `gpu_check.h` under hodo, and compares what hodo says with what the program says it did.
//!
//! The tests compile this file too.

use std::ffi::OsString;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use hodo_format::directory::{Choice, Run};
use serde_json::Value;

/// A vendor's twin of the check. Its program is `gpu_check_ADAPTER.c`.
pub struct Vendor {
    pub adapter: &'static str,
    /// A component, and its events for device 0 with their plausible values. The first is the size of the memory.
    sensors: (&'static str, &'static [(&'static str, RangeInclusive<f64>)]),
    /// A component, and its event that counts the threads that were launched, or their waves.
    counters: (&'static str, &'static str),
}

pub const VENDORS: &[Vendor] = &[
    Vendor {
        adapter: "cuda",
        sensors: (
            "nvml",
            &[
                ("device_0:total_memory", SAME_MEMORY),
                ("device_0:power", 1e3..=2e6),
                ("device_0:temperature", 5.0..=110.0),
                ("device_0:sm_clock", 100.0..=5000.0),
            ],
        ),
        counters: ("cuda", "smsp__threads_launched.sum:device=0"),
    },
    Vendor {
        adapter: "rocm",
        sensors: (
            "rocm_smi",
            &[
                ("mem_total_VRAM:device=0", SAME_MEMORY),
                ("busy_percent:device=0", 0.0..=100.0),
                ("temp_current:device=0:sensor=1", 5e3..=110e3),
            ],
        ),
        counters: ("rocm", "SQ_WAVES:device=0"),
    },
];

/// As a multiple of what the program is told. The driver keeps some for itself.
const SAME_MEMORY: RangeInclusive<f64> = 0.95..=1.15;
/// By how much a kernel's length may be off: a part of it, and what starting and ending takes.
const LENGTH_TOLERANCE: (f64, f64) = (0.02, 100e-6);
/// How far an operation may lie outside its region.
const ALIGNMENT_NS: i64 = 100_000;

pub enum Outcome {
    /// With what was found.
    Passed(Vec<String>),
    Skipped(String),
}

pub type Part = fn(&Check<'_>) -> Result<Outcome>;
pub const PARTS: [(&str, Part); 3] = [("tracing", tracing), ("sensors", sensors), ("counters", counters)];

impl Vendor {
    fn program(&self) -> String {
        format!("gpu_check_{}", self.adapter)
    }

    pub fn compile(&self, sources: &Path, directory: &Path) -> Result<()> {
        let mut cc = Command::new("cc");
        cc.args(["-O1", "-Wall", "-Wextra", "-o"]).arg(directory.join(self.program()));
        stdout(cc.arg(sources.join(self.program() + ".c")).arg("-ldl")).map(drop)
    }
}

pub struct Check<'a> {
    pub vendor: &'a Vendor,
    pub hodo: &'a Path,
    /// It has the program, and gets the recordings.
    pub directory: &'a Path,
    pub variables: Vec<(&'static str, OsString)>,
}

fn stdout(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Check<'_> {
    fn hodo(&self, words: &str) -> Result<String> {
        let mut hodo = Command::new(self.hodo);
        stdout(hodo.args(words.split_whitespace()).current_dir(self.directory).envs(self.variables.iter().cloned()))
    }

    /// Why `hodo avail` finds that this adapter or component cannot work.
    fn obstacle(&self, section: &str, name: &str) -> Result<Option<String>> {
        let listing: Value = serde_json::from_str(&self.hodo(&format!("avail {section} -r ^{name}$ --format json"))?)?;
        let reason = |row: &Value| row["reason"].as_str().map(String::from);
        Ok(items(&listing[section]).next().map_or(Some(format!("this hodo was built without {name}")), reason))
    }

    fn recording(&self, part: &str) -> String {
        format!("{}-{part}.hodo", self.vendor.adapter)
    }

    /// What the program printed, and the report.
    fn record(&self, part: &str, flags: &str) -> Result<(String, Value)> {
        let recording = self.recording(part);
        _ = fs::remove_dir_all(self.directory.join(&recording));
        let said = self.hodo(&format!("run -o {recording} {flags} -- ./{}", self.vendor.program()))?;
        Ok((said, serde_json::from_str(&self.hodo(&format!("report {recording} --format json"))?)?))
    }
}

fn said_number(said: &str, name: &str) -> Result<f64> {
    Ok(said.lines().find_map(|line| line.strip_prefix(name)).context("the program said too little")?.trim().parse()?)
}

fn region<'a>(report: &'a Value, name: &str) -> Result<&'a Value> {
    items(&report["regions"]).find(|it| it["path"] == Value::from([name])).with_context(|| format!("no region {name}"))
}

/// All findings go into the error, since a turn on a GPU machine may be hard to get.
fn judge(findings: Vec<(bool, String)>) -> Result<Outcome> {
    let has_passed = findings.iter().all(|(holds, _)| *holds);
    let marked = |(holds, text)| if holds { text } else { format!("WRONG: {text}") };
    let lines: Vec<_> = findings.into_iter().map(marked).collect();
    if has_passed { Ok(Outcome::Passed(lines)) } else { bail!(lines.join("\n")) }
}

fn tracing(check: &Check<'_>) -> Result<Outcome> {
    if let Some(reason) = check.obstacle("adapters", check.vendor.adapter)? {
        return Ok(Outcome::Skipped(reason));
    }
    let (said, report) = check.record("tracing", "--trace")?;
    let (gpu, warnings) = (&report["gpu"], &report["warnings"]);
    ensure!(!gpu.is_null(), "the report has no GPU work; it warns: {warnings}");
    let spans = spans(&check.directory.join(check.recording("tracing")))?;
    let device = &gpu["devices"][0];
    let overlap_s = gpu["time_s"].as_f64().zip(device["busy_s"].as_f64()).map_or(0.0, |(sum, busy)| sum - busy);
    let depth = items(&report["regions"]).map(|region| items(&region["path"]).count()).max().unwrap_or(0);
    let mut findings = vec![
        (depth == 2, format!("regions and calls nest {depth} deep; known: 2")),
        (device["model"].as_str().is_some_and(|name| !name.is_empty()), format!("the device is {}", device["model"])),
        (gpu["kernels"][0]["name"] == "spin", format!("the kernel is {}", gpu["kernels"][0]["name"])),
        (items(&gpu["dropped"]).next().is_none(), format!("dropped: {}", gpu["dropped"])),
        (overlap_s > 0.01, format!("the streams overlap for {overlap_s:.3} s")),
    ];
    for line in said.lines().filter_map(|line| line.strip_prefix("work ")) {
        findings.extend(compare(line, gpu, &spans)?);
    }
    findings.extend(items(warnings).map(|warning| (true, format!("hodo warns: {warning}"))));
    judge(findings)
}

/// The outermost region, the start and the end of each operation in the trace.
fn spans(recording: &Path) -> Result<Vec<(String, i64, i64)>> {
    let (run, mut spans) = (Run::find(recording, Choice::Newest)?, Vec::new());
    for name in &run.parts {
        let (part, _) = run.read(name)?;
        part.read_gpu_log(|key, logged| -> Result<()> {
            let outermost = key.site.and_then(|site| part.ancestry(site.node).last());
            let region = outermost.map(|node| part.display(&part.nodes[node as usize].entry)).unwrap_or_default();
            spans.push((region, logged.start_ns.cast_signed(), logged.end_ns.cast_signed()));
            Ok(())
        })?;
    }
    Ok(spans)
}

/// Checks one `work` line.
fn compare(line: &str, gpu: &Value, spans: &[(String, i64, i64)]) -> Result<[(bool, String); 2]> {
    let words: Vec<_> = line.split(' ').collect();
    let numbers: Vec<i64> = words.iter().skip(2).map(|word| word.parse()).collect::<Result<_, _>>()?;
    let (&[name, kind, ..], &[count, length_ns, bytes, from, to]) = (&words[..], &numbers[..]) else {
        bail!("the program said {line:?}");
    };
    let activities = ["kernels", "copies", "others"].into_iter().flat_map(|list| items(&gpu[list]));
    let of_kind = activities.filter(|it| it["kind"] == kind || it["direction"] == kind);
    let is_here = |row: &&Value| row["path"] == Value::from([name]);
    let rows: Vec<_> = of_kind.flat_map(|it| items(&it["regions"])).filter(is_here).collect();
    let [found, seconds, moved] = ["count", "time_s", "bytes"]
        .map(|key| rows.iter().filter_map(|row| row[key].as_f64()).fold(0.0, |sum, it| sum + it));
    let (mean_s, length_s) = (seconds / found.max(1.0), length_ns as f64 / 1e9);
    let is_right = (found, moved) == (count as f64, (count * bytes) as f64)
        && mean_s > 0.0
        && (length_ns == 0 || (mean_s - length_s).abs() <= LENGTH_TOLERANCE.0 * length_s + LENGTH_TOLERANCE.1);
    let totals = format!(
        "{name}: {found} × {kind} of {mean_s:.6} s and {} bytes; known: {count} of {} and {bytes} bytes",
        moved / found.max(1.0),
        if length_ns == 0 { "any length".into() } else { format!("{length_s} s") },
    );

    let own = || spans.iter().filter(|(region, ..)| region == name);
    let (lead, lag) = (own().map(|span| span.1 - from).min(), own().map(|span| to - span.2).min());
    let is_inside = own().count() as i64 == count && lead.min(lag) >= Some(-ALIGNMENT_NS);
    let [lead, lag] = [lead, lag].map(|ns| ns.unwrap_or(0) / 1000);
    let alignment = format!("{name}: its trace starts {lead} µs after the region, and ends {lag} µs before it");
    Ok([(is_right, totals), (is_inside, alignment)])
}

fn sensors(check: &Check<'_>) -> Result<Outcome> {
    let (component, events) = check.vendor.sensors;
    if let Some(reason) = check.obstacle("components", component)? {
        return Ok(Outcome::Skipped(reason));
    }
    let names: Vec<_> = events.iter().map(|(event, _)| format!("{component}:::{event}")).collect();
    let flags = format!("--with no-{} --counters {}", check.vendor.adapter, names.join(","));
    let (said, report) = check.record("sensors", &flags)?;
    let (counts, memory) = (&region(&report, "overlap")?["counters"], said_number(&said, "memory")?);
    let units = [memory].into_iter().chain(std::iter::repeat(1.0));
    let finding = |((name, (_, plausible)), unit): ((&String, &(_, RangeInclusive<f64>)), f64)| {
        (counts[name].as_f64().is_some_and(|it| plausible.contains(&(it / unit))), format!("{name}: {}", counts[name]))
    };
    judge(names.iter().zip(events).zip(units).map(finding).collect())
}

fn counters(check: &Check<'_>) -> Result<Outcome> {
    let (component, event) = check.vendor.counters;
    if let Some(reason) = check.obstacle("components", component)? {
        return Ok(Outcome::Skipped(reason));
    }
    let name = format!("{component}:::{event}");
    let (said, report) = check.record("counters", &format!("--count-only regions --counters {name}"))?;
    let (count, threads) = (&region(&report, "kernels")?["counters"][&name], said_number(&said, "threads")?);
    let known = threads / said_number(&said, "wave").unwrap_or(1.0);
    judge(vec![(count.as_f64() == Some(known), format!("{name}: {count}; known: {known}"))])
}
