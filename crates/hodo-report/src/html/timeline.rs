//! The timeline: which threads it shows, and what it says of the rest.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use hodo_query::trace::ALWAYS;
use serde_json::{Value, json};

use super::lanes::{Gatherer, MOST_DEPTH, MOST_LANES, Rows};
use super::table::largest;
use crate::findings::Finding;
use crate::terminal::units::{count, counted, time};
use crate::{Selection, gpu};

const MOST_RANKS: usize = 64;
const MOST_THREADS: usize = 256;

/// Of many ranks, those that findings name and others at equal distances. Of many threads, the busiest.
fn narrow<'a>(selection: &Selection<'a>, findings: &[Finding], notes: &mut Vec<String>) -> Selection<'a> {
    let spaced = selection.ranks.iter().copied().step_by(selection.ranks.len().div_ceil(MOST_RANKS).max(1));
    let ranks: BTreeSet<_> = spaced.chain(findings.iter().filter_map(|finding| finding.rank)).collect();
    if ranks.len() < selection.ranks.len() {
        let (some, all) = (ranks.len(), count(selection.ranks.len() as u64));
        notes.push(format!(
            "It shows {some} of {all} ranks: evenly spaced, and those of findings. --rank chooses others."
        ));
    }
    let all = &selection.profile.threads;
    let mut threads = selection.threads.clone();
    threads.retain(|&thread| all[thread].rank.is_none_or(|rank| ranks.contains(&rank)));
    if threads.len() > MOST_THREADS {
        let number = count(threads.len() as u64);
        notes.push(format!("It shows the {MOST_THREADS} busiest of {number} threads. --thread chooses others."));
        let mut sampled = vec![0.0_f64; all.len()];
        selection.samples.iter().for_each(|row| sampled[row.thread] += row.weight);
        let in_regions_s = |thread: usize| selection.visits(&all[thread]).map(|it| it.exclusive_s).sum();
        let busiest = largest(threads.iter().map(|&thread| sampled[thread].max(in_regions_s(thread))), MOST_THREADS);
        threads = busiest.into_iter().map(|place| threads[place]).collect();
    }
    selection.narrowed(threads, ranks.into_iter().collect())
}

/// How much of what was counted is in the logs. A window, or a choice of lanes, leaves only the first number.
fn about(selection: &Selection<'_>, narrowed: &Selection<'_>, gatherer: &Gatherer<'_>) -> String {
    let is_whole = gatherer.window == ALWAYS
        && narrowed.threads.len() == selection.threads.len()
        && gatherer.lanes.len() <= MOST_LANES;
    let calls = selection.regions().iter().map(|region| region.calls).fold(0, u64::saturating_add);
    let operations = gpu::sum(selection.gpu_work.iter().copied()).count;
    let tally = |shown: u64, all: u64, noun: &str| match shown {
        _ if is_whole && shown < all => Some(format!("{} of {} {noun}s were logged.", count(shown), count(all))),
        0 => None,
        _ => Some(format!("{}.", counted(shown, noun, &format!("{noun}s")))),
    };
    let is_short = is_whole && (gatherer.visits + gatherer.too_deep < calls || gatherer.operations < operations);
    let cause = match selection.profile.sources.is_traced() {
        true => "The trace is incomplete: see the warnings.",
        false => "Short ones need hodo run --trace.",
    };
    let has_samples = gatherer.lanes.iter().any(|lane| lane.samples.is_some());
    let sentences = [
        tally(gatherer.visits + gatherer.too_deep, calls, "visit"),
        tally(gatherer.operations, operations, "GPU operation"),
        is_short.then(|| cause.into()),
        has_samples.then(|| "A thread's last row shows its sampled functions.".into()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The section, and its rows of spans.
pub fn gather(
    selection: &Selection<'_>,
    window: &RangeInclusive<u64>,
    findings: &[Finding],
    rows: &Rows<'_>,
    warnings: &mut Vec<String>,
) -> (Option<Value>, Vec<Vec<i64>>) {
    let (profile, mut notes) = (selection.profile, Vec::new());
    let (from_ns, to_ns) = (*window.start(), (*window.end()).min((profile.run.wall_s * 1e9).ceil() as u64));
    let mut gatherer = Gatherer::new(profile, rows, window, &(from_ns..=to_ns.max(from_ns)));
    if *window != ALWAYS {
        notes.push(
            "Only the timeline keeps to --from and --to, and cuts visits there. The rest is of the whole run.".into(),
        );
    }
    let narrowed = narrow(selection, findings, &mut notes);
    // The other sections need no logs, so a damaged one spoils only this.
    let damage = narrowed.trace(window.clone(), &mut gatherer).err();
    warnings.extend(damage.map(|cause| format!("the timeline is incomplete, since {cause}")));

    let (lanes, plots) = (gatherer.describe_lanes(), gatherer.plots.finish());
    if gatherer.spans.resolution_ns > 0 {
        let resolution = time(gatherer.spans.resolution_ns as f64 / 1e9);
        notes.push(format!(
            "Coarsened: neighbours that together last under {resolution} are merged. --from and --to show a stretch in more detail."
        ));
    }
    if gatherer.too_deep > 0 {
        let visits = counted(gatherer.too_deep, "visit", "visits");
        notes.push(format!("It lacks {visits} nested deeper than {MOST_DEPTH} levels. --region starts further in."));
    }
    if gatherer.too_crowded > 0 {
        let ranges = counted(gatherer.too_crowded, "detached range", "detached ranges");
        notes.push(format!("It lacks {ranges}: a thread has {MOST_DEPTH} rows for those. --region chooses some."));
    }
    if gatherer.lanes.len() > MOST_LANES {
        notes.push(format!("It shows the first {MOST_LANES} of {} lanes.", count(gatherer.lanes.len() as u64)));
    }
    notes.extend(gatherer.plots.are_too_many.then(|| "Some counters found no room for their plots.".into()));

    let about = about(selection, &narrowed, &gatherer);
    let section = (!lanes.is_empty() || !plots.is_empty())
        .then(|| json!({"about": about, "notes": notes, "from": from_ns, "to": to_ns, "lanes": lanes, "plots": plots}));
    (section, gatherer.spans.into_words())
}
