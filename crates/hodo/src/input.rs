//! The arguments that choose a recording, a run in it, and a part of that run.

use std::fs;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use hodo_format::directory::Choice;
use hodo_query::profile::{Profile, RankSet};
use hodo_record::settings::parse_seconds;
use hodo_report::Filter;
use regex_lite::Regex;

#[derive(clap::Args)]
#[group(id = "input")]
pub struct Args {
    /// The recording [default: the newest *.hodo here]
    #[arg(value_name = "REC")]
    recording: Option<PathBuf>,
    /// Which of its runs, from 1 [default: the newest]
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Only these ranks, such as 0-3,8
    #[arg(long, value_name = "LIST", help_heading = "Filters")]
    rank: Option<RankSet>,
    /// Only threads with a matching name, or with this thread or process number
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    thread: Option<Regex>,
    /// Only matching regions, and what happened inside them
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    region: Option<Regex>,
    /// Only samples with a matching function or module on their stack
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    function: Option<Regex>,
}

impl Args {
    pub fn recording(&self) -> anyhow::Result<PathBuf> {
        named_or_newest(self.recording.clone()).inspect(|path| hodo_record::stage::recover(path))
    }

    pub fn choice(&self) -> Choice<'static> {
        self.run.map_or(Choice::Newest, Choice::Number)
    }

    pub fn open(&self) -> anyhow::Result<Profile> {
        Ok(hodo_report::open(&self.recording()?, self.choice())?)
    }

    pub fn filter(&self) -> Filter {
        Filter {
            rank: self.rank.clone(),
            thread: self.thread.clone(),
            region: self.region.clone(),
            function: self.function.clone(),
        }
    }
}

/// A stretch of the run.
#[derive(clap::Args)]
pub struct Window {
    /// Only events from this many seconds after the run's start
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Filters")]
    from: Option<Duration>,
    /// Only events up to then
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Filters")]
    to: Option<Duration>,
}

impl Window {
    /// The option that asks for one.
    pub fn option(&self) -> Option<&'static str> {
        self.from.map(|_| "--from").or(self.to.map(|_| "--to"))
    }

    /// In nanoseconds since the run's start.
    pub fn range(&self, profile: &Profile) -> anyhow::Result<RangeInclusive<u64>> {
        let ns = |time: Duration| time.as_nanos() as u64;
        let range = self.from.map_or(0, ns)..=self.to.map_or(u64::MAX, ns);
        ensure!(range.start() < range.end(), "the window is empty: --to must be later than --from");
        let wall_s = profile.run.wall_s;
        ensure!(*range.start() as f64 <= wall_s * 1e9, "the window starts after the run's end, at {wall_s:.3} s");
        Ok(range)
    }
}

pub fn named_or_newest(named: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    named.or_else(newest_here).context("there is no recording in this directory; name one")
}

fn newest_here() -> Option<PathBuf> {
    let names = fs::read_dir(".").ok()?.flatten().map(|entry| PathBuf::from(entry.file_name()));
    let recordings =
        names.filter(|name| name.extension().is_some_and(|extension| extension == "hodo") && name.is_dir());
    recordings.max_by_key(|name| fs::metadata(name).and_then(|found| found.modified()).ok())
}
