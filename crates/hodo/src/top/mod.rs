use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use hodo_format::directory::{Problem, Unreadable};
use hodo_record::settings::parse_seconds;
use hodo_report::terminal::Screen;
use hodo_report::top::{self, Look, Snapshot, Watcher};

use crate::{input, output};

mod interactive;

/// The pause after a reading is at least this many times as long as the reading, whatever the interval.
const THRIFT: u32 = 10;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(50);
/// How soon to look again for a run, or after a failure.
const RETRY: Duration = Duration::from_millis(100);
/// The copy of a staged part may be caught while it changes.
const TRIES: usize = 5;
/// For how long a script waits for a first run.
const USUAL_WAIT: Duration = Duration::from_secs(10);

const HELP: &str = "\
Keys: q quits, s sorts, v or Tab switches the view, i switches between the last interval and the whole run, p pauses. \
Without a terminal, it prints one frame for each interval until the run ends.";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The recording, which need not exist yet [default: the newest *.hodo here]
    #[arg(value_name = "REC")]
    recording: Option<PathBuf>,
    /// The time between two frames. It grows where reading the recording takes long
    #[arg(short = 'n', long, value_name = "SECONDS", default_value = "1", value_parser = parse_seconds)]
    interval: Duration,
    /// Print one frame, which covers the run since its start
    #[arg(long)]
    once: bool,
    /// Give up if the recording has no run after so long [default: never in a terminal, else 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    wait: Option<Duration>,
    #[command(flatten)]
    look: Look,
}

/// Snapshots at a pace that leaves the machine to the job.
struct Feed {
    watcher: Watcher,
    interval: Duration,
    pause: Duration,
    wait: Duration,
}

impl Feed {
    fn next(&mut self) -> Result<Snapshot, Unreadable> {
        sleep(self.pause);
        let (asked, mut failures) = (Instant::now(), 0);
        loop {
            let start = Instant::now();
            match self.watcher.snapshot() {
                Ok(snapshot) => {
                    self.pause = self.interval.max(THRIFT * start.elapsed());
                    return Ok(snapshot);
                }
                Err(error) if is_still_to_come(&error) && asked.elapsed() < self.wait => {}
                Err(error) if is_still_to_come(&error) || failures == TRIES => return Err(error),
                Err(_) => failures += 1,
            }
            sleep(RETRY);
        }
    }
}

fn is_still_to_come(error: &Unreadable) -> bool {
    error.path.try_exists().is_ok_and(|exists| !exists)
        || (matches!(error.problem, Problem::NoParts) && error.path.is_dir())
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let recording = input::named_or_newest(args.recording)?;
    let is_capable = std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    let is_interactive = !args.once && is_capable && io::stdin().is_terminal() && io::stdout().is_terminal();
    let mut feed = Feed {
        watcher: Watcher::new(recording.clone()),
        interval: args.interval.max(SHORTEST_INTERVAL),
        pause: Duration::ZERO,
        wait: args.wait.unwrap_or(if is_interactive { Duration::MAX } else { USUAL_WAIT }),
    };
    if is_interactive {
        return interactive::show(feed, &recording, args.look);
    }
    let (screen, mut now) = (Screen { lines: None, ..output::screen(&io::stdout()) }, feed.next()?);
    let (mut before, mut failure) = (None, Ok(()));
    output::write(None, |out| {
        loop {
            top::write(&now, before.as_ref(), args.look, screen, out)?;
            if args.once || !now.is_running() {
                return Ok(());
            }
            writeln!(out).and_then(|()| out.flush())?;
            match feed.next() {
                Ok(next) => before = Some(std::mem::replace(&mut now, next)),
                Err(error) => {
                    failure = Err(error);
                    return Ok(());
                }
            }
        }
    })?;
    Ok(failure?)
}
