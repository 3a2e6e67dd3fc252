//! The lines above and below every view: what ran, what it used, and what to doubt.

use std::collections::BTreeSet;
use std::io;

use hodo_format::record::{Status, Usage};
use hodo_query::profile::{Ending, Interner, Overview, Profile, RankSet};

use super::page::{ALERT, FAINT, PLAIN, Page, STRONG};
use super::units::{self, bytes, counted, time};

const SPARKLINE_CELLS: usize = 16;
/// Fewer readings make no picture.
const FEWEST_READINGS: usize = 4;
const MOST_METADATA: usize = 12;
const MOST_HOSTS: usize = 3;

/// The names that all architectures share.
const SIGNALS: [&str; 15] =
    ["HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM"];

/// The command line, as a shell would take it.
pub fn command(run: &Overview) -> String {
    run.command.iter().map(|word| hodo_text::shell_word(word)).collect::<Vec<_>>().join(" ")
}

pub fn cpu_s(usage: &Usage) -> f64 {
    (usage.user_ns as f64 + usage.system_ns as f64) / 1e9
}

pub fn ending(ending: Ending) -> String {
    match ending {
        Ending::Running => "still running".into(),
        Ending::Unknown => "end unknown".into(),
        Ending::Detached { ended: false } => "left running".into(),
        Ending::Detached { ended: true } => "ended, status unknown".into(),
        Ending::Ended(Status::Code(code)) => format!("exit code {code}"),
        Ending::Ended(Status::Signal(signal)) => {
            let name = SIGNALS.get((signal as usize).wrapping_sub(1)).map(|name| format!(" (SIG{name})"));
            format!("killed by signal {signal}{}", name.unwrap_or_default())
        }
    }
}

/// How many ranks ran, and where.
pub fn job(profile: &Profile) -> Option<String> {
    let hosts = Vec::from_iter(profile.ranks.iter().map(|rank| &*rank.host).collect::<BTreeSet<_>>());
    let hosts = if hosts.len() > MOST_HOSTS { counted(hosts.len() as u64, "host", "hosts") } else { hosts.join(", ") };
    (!profile.ranks.is_empty()).then(|| format!("{} on {hosts}", counted(profile.ranks.len() as u64, "rank", "ranks")))
}

/// The ranks that failed or are missing.
pub fn mishaps(profile: &Profile) -> Vec<String> {
    let mut by_ending = Interner::<String, (String, Vec<u32>)>::default();
    let is_notable =
        |ending| profile.ranks.len() > 1 && !matches!(ending, Ending::Running | Ending::Ended(Status::Code(0)));
    for rank in profile.ranks.iter().filter(|rank| is_notable(rank.ending)) {
        by_ending.item_with(ending(rank.ending), |text| (text.clone(), Vec::new())).1.push(rank.number);
    }
    let failed = by_ending.items.into_iter().map(|(text, ranks)| (RankSet::from_iter(ranks), text));
    let all = failed.chain([(profile.run.missing_ranks.clone(), "missing".into())]);
    all.filter(|(ranks, _)| !ranks.is_empty()).map(|(ranks, text)| format!("{}: {text}", ranks.in_words())).collect()
}

pub fn head(page: &mut Page<'_>, profile: &Profile) -> io::Result<()> {
    let run = &profile.run;
    page.line(STRONG, &command(run))?;
    let span = run.attached.map_or("wall".into(), |pid| format!("of process {pid}"));
    let mut facts = vec![ending(run.ending), format!("{} {span}", time(run.wall_s))];
    facts.extend(run.usage.iter().flat_map(|usage| {
        let in_kernel = 100.0 * units::share(usage.system_ns as f64 / 1e9, cpu_s(usage));
        [
            format!("{} CPU ({in_kernel:.0}% kernel)", time(cpu_s(usage))),
            format!("{} peak memory", bytes(usage.peak_resident_bytes)),
        ]
    }));
    facts.extend(job(profile));
    facts.extend(
        (run.processes > profile.ranks.len().max(1)).then(|| counted(run.processes as u64, "process", "processes")),
    );
    facts.extend(
        (profile.threads.len() > run.processes).then(|| counted(profile.threads.len() as u64, "thread", "threads")),
    );
    page.flow(PLAIN, " · ", facts)?;
    page.flow(ALERT, " · ", mishaps(profile))?;

    let mut details = sparklines(run);
    if let Some(usage) = &run.usage {
        details.push(counted(usage.minor_faults.saturating_add(usage.major_faults), "page fault", "page faults"));
        details.push(counted(
            usage.voluntary_switches.saturating_add(usage.involuntary_switches),
            "switch",
            "switches",
        ));
        details
            .extend(usage.io_bytes.map(|(read, written)| format!("{} read, {} written", bytes(read), bytes(written))));
    }
    page.flow(PLAIN, " · ", details)?;
    let mut metadata: Vec<_> =
        run.metadata.iter().take(MOST_METADATA).map(|(name, (_, value))| format!("{name}={value}")).collect();
    metadata
        .extend((run.metadata.len() > MOST_METADATA).then(|| format!("{} more", run.metadata.len() - MOST_METADATA)));
    page.flow(PLAIN, " · ", metadata)
}

/// CPU use and resident memory over equal stretches of the run.
fn sparklines(run: &Overview) -> Vec<String> {
    let readings: Vec<_> = run.usage_over_time.iter().filter(|usage| usage.resident_bytes > 0).collect();
    let Some(last) = readings.last().filter(|_| readings.len() >= FEWEST_READINGS) else { return Vec::new() };
    let cells = SPARKLINE_CELLS.min(readings.len());
    let (mut cpu, mut memory) = (vec![0.0; cells], vec![0.0_f64; cells]);
    let cell_at = |usage: &Usage| units::share(usage.ns as f64, last.ns as f64) * cells as f64;
    for (before, after) in [&Usage::default()].into_iter().chain(readings.iter().copied()).zip(&readings) {
        let (from, to) = (cell_at(before), cell_at(after));
        for cell in from as usize..(to.ceil() as usize).min(cells) {
            let overlap = to.min(cell as f64 + 1.0) - from.max(cell as f64);
            cpu[cell] += (cpu_s(after) - cpu_s(before)) * units::share(overlap, to - from);
            memory[cell] = memory[cell].max(after.resident_bytes as f64);
        }
    }
    vec![format!("CPU {}", units::sparkline(&cpu)), format!("memory {}", units::sparkline(&memory))]
}

pub fn foot(page: &mut Page<'_>, profile: &Profile) -> io::Result<()> {
    let run = &profile.run;
    page.blank()?;
    profile.warnings.iter().try_for_each(|text| page.paragraph(ALERT, &format!("warning: {text}")))?;
    let of_runs = if run.number.1 > 1 { format!(", run {} of {}", run.number.0, run.number.1) } else { String::new() };
    let of_cpu = run
        .usage
        .filter(|usage| cpu_s(usage) > run.overhead_s)
        .map(|usage| format!(" ({} of CPU time)", units::percent(run.overhead_s, cpu_s(&usage))));
    let facts = [
        format!("{}{of_runs}", run.recording.display()),
        crate::json::start_time(run),
        run.host.clone(),
        run.cpu.clone(),
        format!("hodo's overhead about {}{}", time(run.overhead_s), of_cpu.unwrap_or_default()),
    ];
    page.flow(FAINT, " · ", facts.into_iter().filter(|fact| !fact.is_empty()))
}
