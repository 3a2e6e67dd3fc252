use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;
use hodo_report::terminal::{self, Options, Screen, View};
use hodo_report::{Selection, html, json};
use hodo_text::printable;

use crate::{cli, input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What the text shows [default: summary]
    #[arg(long, value_enum)]
    view: Option<View>,
    /// Show each thread by itself
    #[arg(long)]
    per_thread: bool,
    /// At most this many rows in a table of the text
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Hide rows of the text with a smaller share
    #[arg(long, value_name = "PERCENT", value_parser = cli::percent)]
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
    use Format::{Html, Json, Text};
    let window = args.window.option();
    cli::refuse_unused(
        args.format,
        &[
            ("--view", args.view.is_some(), &[Text]),
            ("--top", args.top.is_some(), &[Text]),
            ("--min-percent", args.min_percent.is_some(), &[Text]),
            ("--per-thread", args.per_thread, &[Text, Json]),
            ("--no-source", args.no_source, &[Html]),
            (window.unwrap_or_default(), window.is_some(), &[Html]),
        ],
    )?;
    let profile = args.input.open()?;
    let (window, view) = (args.window.range(&profile)?, args.view.unwrap_or_default());
    let filter = &args.input.filter();
    let (selection, path) = (Selection::new(&profile, filter), args.output.as_deref());
    let screen = if output::is_stdout(path) { output::screen(&io::stdout()) } else { Screen::default() };
    let options = Options { view, per_thread: args.per_thread, top: args.top, min_percent: args.min_percent, screen };
    let mut quoted = Vec::new();
    output::write(path, |out| match args.format {
        Text => terminal::write(&selection, &options, out),
        Json => json::write(&selection, args.per_thread, out),
        Html => {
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
