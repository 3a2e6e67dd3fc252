use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use clap::ValueEnum;
use hodo_report::terminal::{self, Options, Screen, View};
use hodo_report::{Selection, html, json};
use hodo_text::printable;

use crate::{input, output};

#[derive(clap::Args)]
pub struct Args {
    /// Who reads it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What the text shows
    #[arg(long, value_enum, default_value_t = View::Summary)]
    view: View,
    /// Show each thread by itself
    #[arg(long)]
    per_thread: bool,
    /// At most this many rows in a table of the text
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Hide rows of the text with a smaller share
    #[arg(long, value_name = "PERCENT")]
    min_percent: Option<f64>,
    /// Quote no source code in the page
    #[arg(long)]
    no_source: bool,
    #[command(flatten)]
    input: input::Args,
    #[command(flatten)]
    window: input::Window,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// One web page that needs nothing else
    Html,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let window = args.window.range()?;
    ensure!(args.format == Format::Html || !args.window.is_given(), "only the timeline of html takes --from and --to");
    let profile = args.input.open()?;
    let wall_s = profile.run.wall_s;
    ensure!(*window.start() as f64 <= wall_s * 1e9, "the window starts after the run's end, at {wall_s:.3} s");
    let filter = &args.input.filter();
    let (selection, path) = (Selection::new(&profile, filter), args.output.as_deref());
    let screen = if output::is_stdout(path) { output::screen(&io::stdout()) } else { Screen::default() };
    let options =
        Options { view: args.view, per_thread: args.per_thread, top: args.top, min_percent: args.min_percent, screen };
    let mut quoted = Vec::new();
    output::write(path, |out| match args.format {
        Format::Text => terminal::write(&selection, &options, out),
        Format::Json => json::write(&selection, args.per_thread, out),
        Format::Html => {
            let options = html::Options { filter, window, with_source: !args.no_source };
            html::write(&selection, &options, out).map(|files| quoted = files)
        }
    })?;
    if !quoted.is_empty() {
        let files: String = quoted.iter().map(|file| format!("\n  {}", printable(file))).collect();
        _ = writeln!(io::stderr(), "hodo: the page quotes lines of these files; --no-source leaves them out:{files}");
    }
    Ok(())
}
