//! The readers of recordings. An input's first byte chooses a part of the sample recordings; the rest replaces it.

use std::fs;
use std::io::sink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::ValueEnum;
use hodo_format::directory::{Choice, PartName};
use hodo_query::recording::export_cali;
use hodo_report::terminal::{self, Options, View};
use hodo_report::{Filter, Selection, folded, html, json, perfetto};

use crate::{Target, paths};

/// Larger samples would only slow the search.
const LARGEST_SEED: u64 = 64 << 10;

pub const RECORDING: Target = Target {
    name: "recording",
    read: |input| {
        let Some((&choice, bytes)) = input.split_first() else { return false };
        let (chosen, directory) = (&PARTS[usize::from(choice) % PARTS.len()], tempfile::tempdir().unwrap());
        let place = |part: &Path| directory.path().join(part.file_name().unwrap());
        for part in PARTS.iter().filter(|part| run_of(part) == run_of(chosen)) {
            fs::copy(part, place(part)).unwrap();
        }
        fs::write(place(chosen), bytes).unwrap();
        [show(directory.path()), export_cali(directory.path(), Choice::Newest, sink()).is_ok()] == [true; 2]
    },
    seeds: || (0..).zip(&*PARTS).map(|(choice, part)| [vec![choice], fs::read(part).unwrap()].concat()).collect(),
};

static PARTS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let recordings = paths("tests/data/recordings", "hodo");
    let parts = recordings.iter().flat_map(|recording| paths(recording.to_str().unwrap(), ""));
    parts.filter(|part| run_of(part).is_some() && part.metadata().unwrap().len() <= LARGEST_SEED).collect()
});

fn run_of(part: &Path) -> Option<String> {
    Some(PartName::parse(part.file_name()?.to_str()?)?.run)
}

fn show(recording: &Path) -> bool {
    let Ok(profile) = hodo_report::open(recording, Choice::Newest) else { return false };
    let selection = Selection::new(&profile, &Filter::default());
    for &view in View::value_variants() {
        terminal::write(&selection, &Options { view, ..Options::default() }, &mut sink()).unwrap();
    }
    json::write(&selection, true, &mut sink()).unwrap();
    folded::write(&selection, true, &mut sink()).unwrap();
    let page = html::Options { filter: &Filter::default(), window: 0..=u64::MAX, with_source: false };
    let streams = [html::write(&selection, &page, &mut sink()), perfetto::write(&selection, page.window, &mut sink())];
    streams.iter().all(Result::is_ok)
}
