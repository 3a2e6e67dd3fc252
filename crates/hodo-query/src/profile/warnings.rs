//! Puts into words what a recording lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use hodo_format::adapters::{CALLS, PTHREAD};
use hodo_format::directory::PartName;
use hodo_format::record::Status;
use hodo_format::{Losses, Part};

use super::processes::ProcessKey;
use super::ranks::Programs;
use super::requests::Requests;
use super::{Ending, Interner, Overview, Profile, ROOT, Rank, RankSet, Thread};

/// How many open regions a warning names, and how many warnings of ranks may differ in nothing but numbers.
const NAMED: usize = 3;
/// Stacks that are cut, or samples without a known region, are worth a warning from this share on.
const NOTABLE_SHARE: f64 = 0.01;
/// The kernel's own account of CPU time is coarse: only a larger gap to the samples means something.
const NOTABLE_GAP_S: f64 = 0.1;
const NOTABLE_GAP_SHARE: f64 = 0.2;

#[derive(Default)]
pub(super) struct Warnings {
    /// Each with the processes that said it.
    texts: Interner<String, (String, Vec<ProcessKey>)>,
    losses: Losses,
    requests: Requests,
    throttled: BTreeSet<String>,
    pub unplaced_samples: u64,
    /// Samples whose region is in a part that the recording lacks.
    pub orphaned_samples: u64,
    /// Whether a process with open regions ended with nobody looking.
    pub unseen_end: bool,
}

fn of_ending(ending: Ending, launched: bool, running: usize) -> Option<String> {
    Some(match ending {
        Ending::Unknown if launched => {
            "hodo run was killed; samples and usage end there, and how the program ended is unknown".into()
        }
        Ending::Unknown if running == 0 => {
            "the program did not exit normally: it was killed, or called _exit or exec".into()
        }
        Ending::Ended(Status::Signal(signal)) => {
            format!("signal {signal} killed the program; the counts are exact up to then")
        }
        Ending::Unknown | Ending::Running | Ending::Detached { .. } | Ending::Ended(Status::Code(_)) => return None,
    })
}

/// The warning of a report that was made before these ranks had finished.
pub fn unfinished_ranks(ranks: &RankSet) -> String {
    format!("{} had not finished when this report was made; `hodo report` shows the rest", ranks.in_words())
}

fn of_ranks(ranks: &RankSet, text: String) -> String {
    if ranks.is_empty() { text } else { format!("{}: {text}", ranks.in_words()) }
}

/// Puts the ranks before each text. Many that differ only in numbers, such as a process's, become one.
fn join_ranks(texts: impl Iterator<Item = (String, Vec<u32>)>) -> Vec<String> {
    let mut kinds = Interner::<String, Vec<(String, Vec<u32>)>>::default();
    for (text, ranks) in texts {
        let kind = if ranks.is_empty() { text.clone() } else { text.replace(|c: char| c.is_ascii_digit(), "") };
        kinds.item_with(kind, |_| Vec::new()).push((text, ranks));
    }
    let mut joined = Vec::new();
    for alike in kinds.items {
        let all: RankSet = alike.iter().flat_map(|(_, ranks)| ranks).copied().collect();
        if alike.len() > NAMED && all.len() > NAMED as u64 {
            joined.push(of_ranks(&all, format!("{} (and {} more with other numbers)", alike[0].0, alike.len() - 1)));
        } else {
            joined.extend(alike.into_iter().map(|(text, ranks)| of_ranks(&ranks.into_iter().collect(), text)));
        }
    }
    joined
}

impl Warnings {
    pub fn add(&mut self, text: String) {
        self.texts.number_with(text, |text| (text.clone(), Vec::new()));
    }

    pub fn add_of(&mut self, process: ProcessKey, text: &str) {
        self.texts.item_with(text.into(), |text| (text.clone(), Vec::new())).1.push(process);
    }

    pub fn add_part(&mut self, process: ProcessKey, part: &Part) {
        self.requests.add(part);
        self.throttled.extend(part.throttled.iter().cloned());
        part.warnings.iter().for_each(|text| self.add_of(process, text));
        let (sum, more) = (self.losses, part.losses);
        self.losses = Losses {
            refusal: sum.refusal.or(more.refusal),
            visits: sum.visits.saturating_add(more.visits),
            events: sum.events.saturating_add(more.events),
            records: sum.records.saturating_add(more.records),
            refused_calls: sum.refused_calls.saturating_add(more.refused_calls),
        };
    }

    pub fn add_unborn(&mut self, unborn: &[PartName]) {
        if let Some(first) = unborn.first() {
            let count = unborn.len();
            self.add(format!("{count} of the recording's files, such as {first}, stayed empty: the disk was full, or their process was killed"));
        }
    }

    pub fn add_unsampled(&mut self, processes: usize) {
        if processes > 0 {
            self.add(format!("the regions of {processes} processes have no samples: they ran on another host, in another PID namespace, or after the program"));
        }
    }

    pub fn add_uncounted(&mut self, counters: Vec<&str>) {
        if !counters.is_empty() {
            self.add(format!("the whole run's {} lacks the programs that still run, were killed, called exec or _exit, or did not load libhodo", counters.join(", ")));
        }
    }

    pub fn add_endings(&mut self, run: &Overview, ranks: &[Rank], programs: &Programs, running: usize) {
        if !run.missing_ranks.is_empty() {
            let (missing, size) = (run.missing_ranks.in_words(), run.world_size.unwrap_or(0));
            self.add(format!(
                "{missing} of {size} left no data: never started, ran without hodo, or wrote to another directory"
            ));
        }
        let is_job = ranks.len() > 1;
        let ranks_speak_for_run = is_job && (programs.has_launcher_per_rank() || !programs.launched());
        if !ranks_speak_for_run && let Some(text) = of_ending(run.ending, programs.launched(), running) {
            self.add(text);
        }
        let mut by_text = Interner::<String, (String, Vec<u32>)>::default();
        for rank in ranks.iter().filter(|_| is_job) {
            if let Some(text) = of_ending(rank.ending, programs.has_launcher_per_rank(), 0) {
                by_text.item_with(text, |text| (text.clone(), Vec::new())).1.push(rank.number);
            }
        }
        for (text, numbers) in by_text.items {
            self.add(format!("{}: {text}", RankSet::from_iter(numbers).in_words()));
        }
        let has_failed = matches!(run.ending, Ending::Ended(status) if status != Status::Code(0));
        if let Some((rank, lead_s)) = programs.first_to_die().filter(|_| has_failed && !ranks_speak_for_run) {
            self.add(format!(
                "rank {rank} died first, {:.1} ms before the next; `mpirun ... hodo run` would tell of what",
                1e3 * lead_s
            ));
        }
        let unfinished: RankSet =
            ranks.iter().filter(|rank| is_job && rank.ending == Ending::Running).map(|rank| rank.number).collect();
        if !unfinished.is_empty() && matches!(run.ending, Ending::Ended(_)) {
            self.add(unfinished_ranks(&unfinished));
        } else if running > 0 && matches!(run.ending, Ending::Ended(_)) {
            self.add(format!("the program has ended, but {running} of its processes are still running"));
        }
    }

    pub fn finish(mut self, profile: &Profile, rank_of: impl Fn(ProcessKey) -> Option<u32>) -> Vec<String> {
        std::mem::take(&mut self.requests).failures().for_each(|text| self.add(text));
        self.add_losses();
        self.add_throttled(profile);
        self.add_open_regions(profile);
        self.add_sampling_gaps(profile);
        let with_ranks = |(text, processes): (String, Vec<ProcessKey>)| {
            (text, processes.into_iter().filter(|_| profile.ranks.len() > 1).filter_map(&rank_of).collect())
        };
        join_ranks(self.texts.items.into_iter().map(with_ranks))
    }

    fn add_losses(&mut self) {
        let Losses { refusal, visits, events, records, refused_calls } = self.losses;
        if refused_calls > 0 {
            self.add(format!("{refused_calls} annotations were not recorded: they interrupted another on their thread, or a signal handler had jumped out of one"));
        }
        if self.orphaned_samples > 0 {
            self.add(format!(
                "a .regions file is missing from the recording: {} samples refer to it",
                self.orphaned_samples
            ));
        }
        let counts = [(visits, "region visits"), (events, "timeline events"), (records, "samples or other records")];
        let lost: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        if !lost.is_empty() {
            let cause =
                refusal.map(|errno| format!("the recording could not grow: {}; ", io::Error::from_raw_os_error(errno)));
            let consolation = if visits == 0 { "; region counts are exact" } else { "" };
            self.add(format!("{}lost {}{consolation}", cause.unwrap_or_default(), lost.join(", ")));
        }
    }

    fn add_throttled(&mut self, profile: &Profile) {
        let mut calls: BTreeMap<&str, u64> = self.throttled.iter().map(|name| (name.as_str(), 0)).collect();
        for visits in profile.threads.iter().filter(|_| !self.throttled.is_empty()).flat_map(Thread::visits) {
            calls.entry(&profile.paths[visits.path].name).and_modify(|sum| *sum = sum.saturating_add(visits.calls));
        }
        let names: Vec<_> = calls.iter().map(|(name, calls)| format!("{name:?} after {calls} calls")).collect();
        if !names.is_empty() {
            let names = names.join(", ");
            self.add(format!(
                "tiny and hot functions were throttled; their later calls count as their callers' time: {names}"
            ));
        }
    }

    fn add_open_regions(&mut self, profile: &Profile) {
        let unfinished = || profile.threads.iter().filter(|thread| thread.has_open_visits());
        let mut innermost: BTreeSet<_> =
            unfinished().flat_map(Thread::visits).filter(|visits| visits.open).map(|visits| visits.path).collect();
        // Functions that lead to `exit` or to a thread's end never return, nor do the waits of an idle pool.
        // That is nobody's mistake.
        let has_counts = profile.threads.iter().any(Thread::has_counts);
        if matches!(profile.run.ending, Ending::Ended(Status::Code(_))) && !self.unseen_end && !has_counts {
            innermost.retain(|&path| {
                profile.paths[path]
                    .origin
                    .is_none_or(|origin| ![CALLS.name, PTHREAD.name].contains(&origin.adapter.name))
            });
        }
        innermost.clone().into_iter().for_each(|path| _ = innermost.remove(&profile.paths[path].parent));
        if innermost.is_empty() || profile.run.ending == Ending::Running {
            return;
        }
        let mut names: Vec<_> =
            innermost.iter().take(NAMED).map(|&path| format!("{:?}", profile.paths[path].name)).collect();
        names.extend((innermost.len() > NAMED).then(|| format!("{} more", innermost.len() - NAMED)));
        let until = if self.unseen_end { "was last seen, so their times are lower bounds" } else { "ended" };
        let ranks = unfinished().filter(|_| profile.ranks.len() > 1).filter_map(|thread| thread.rank).collect();
        self.add(of_ranks(
            &ranks,
            format!("regions were left open, and count until their thread {until}: {}", names.join(", ")),
        ));
        if has_counts {
            self.add("the counters of an open region end at its thread's last annotation, unless that thread ended or called exit".into());
        }
    }

    fn add_sampling_gaps(&mut self, profile: &Profile) {
        let count: u64 = profile.samples.iter().map(|samples| samples.count).sum();
        let cut: u64 = profile.samples.iter().filter(|samples| !samples.whole).map(|samples| samples.count).sum();
        let notable = |part: u64| part > 1 && part as f64 > NOTABLE_SHARE * count as f64;
        let period =
            profile.run.sampling.as_ref().filter(|_| profile.run.sampled_event.is_none()).map(|it| it.period_ns);
        for (cause, &lost) in &profile.run.lost_samples {
            // Every rank's threads run for a moment before they are found. Views count that beside the samples.
            if lost == 0 {
                self.add(format!("some samples were lost because {cause}"));
            } else if notable(lost) && period.is_none_or(|ns| lost as f64 * ns as f64 > 1e9 * NOTABLE_GAP_S) {
                self.add(format!("{lost} samples were lost because {cause}"));
            }
        }
        if notable(cut)
            && cut == count
            && profile.calls.iter().all(|call| profile.calls[call.parent].parent == ROOT || call.inlined)
        {
            self.add("no sample has callers: the code has no unwind tables, or hodo was built without call paths (WITH_LIBUNWIND)".into());
        } else if notable(cut) {
            self.add(format!("{cut} of {count} stacks are truncated: they are deeper than the copy (see --stack-size), or have no unwind tables"));
        }
        if notable(self.unplaced_samples) {
            self.add(format!(
                "the region of {} of {count} samples is unknown: the sampler fell behind, or ran out of descriptors",
                self.unplaced_samples
            ));
        }
        let (Some(sampling), Some(usage), Ending::Ended(_) | Ending::Detached { .. }) =
            (&profile.run.sampling, profile.run.usage, profile.run.ending)
        else {
            return;
        };
        let (sampled_s, user_s) =
            (profile.samples.iter().fold(0.0, |sum, samples| sum + samples.weight), usage.user_ns as f64 / 1e9);
        let always_on = profile.run.sampled_event.is_none() && sampling.delay_ns == 0 && sampling.duration_ns.is_none();
        if always_on && self.losses.records == 0 && user_s - sampled_s > NOTABLE_GAP_S.max(NOTABLE_GAP_SHARE * user_s) {
            let unseen = if sampling.method == "timer" { "statically linked or set-uid" } else { "set-uid" };
            self.add(format!("samples cover {sampled_s:.2} of {user_s:.2} s of user CPU time; they miss very short threads and {unseen} programs"));
        }
    }
}
