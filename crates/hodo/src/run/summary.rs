//! What is made of a run once it has ended.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hodo_format::directory::Choice;
use hodo_launch::Turn;
use hodo_query::profile::{Ending, Profile, RankSet, unfinished_ranks};
use hodo_query::trace::ALWAYS;
use hodo_report::terminal::{self, Options, Screen};
use hodo_report::{Filter, Selection};

use crate::output;

pub struct Results {
    pub quiet: bool,
    pub perfetto: Option<Option<PathBuf>>,
}

pub fn summarise(recording: &Path, turn: &Turn, results: &Results) -> anyhow::Result<()> {
    let mut profile = hodo_report::open(recording, Choice::Id(&turn.run))?;
    // Once a run has ended, its profile names the ranks that still run.
    let is_named = |number: u32| {
        matches!(profile.run.ending, Ending::Ended(_))
            && profile.rank(number).is_some_and(|rank| rank.ending == Ending::Running)
    };
    let late: RankSet = turn.late.iter().copied().filter(|&number| !is_named(number)).collect();
    profile.warnings.extend((!late.is_empty()).then(|| unfinished_ranks(&late)));
    if !profile.run.missing_ranks.is_empty() || (turn.started_ranks && profile.run.world_size.is_none()) {
        profile.warnings.extend(turn.advice.clone());
    }
    let shown = if results.quiet { Ok(()) } else { show(&profile) };
    if let Some(name) = &results.perfetto {
        let path = recording
            .join(name.clone().unwrap_or_else(|| format!("perfetto-trace-{}.proto", profile.run.number.0).into()));
        crate::export::timeline(&Selection::new(&profile, &Filter::default()), ALWAYS, Some(&path))?;
        if !results.quiet {
            writeln!(io::stderr(), "hodo: open {path:?} at ui.perfetto.dev")?;
        }
    }
    shown
}

pub fn show(profile: &Profile) -> anyhow::Result<()> {
    let selection = Selection::new(profile, &Filter::default());
    say(|screen, out| terminal::write(&selection, &Options { screen, ..Options::default() }, out))
}

/// One write to stderr, after a blank line that also ends whatever the program left unfinished.
pub fn say(content: impl FnOnce(Screen, &mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut text = b"\n".to_vec();
    content(output::screen(&io::stderr()), &mut text)?;
    Ok(io::stderr().write_all(&text)?)
}
