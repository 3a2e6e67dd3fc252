//! The frames on a screen of their own. Keys, signals and snapshots each come from a thread, so none holds up another.

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{Sender, channel};
use std::{panic, thread};

use clap::ValueEnum;
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::style::{Print, Stylize};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};
use hodo_report::terminal::Screen;
use hodo_report::top::{self, Look, Snapshot};
use hodo_text::shorten;
use signal_hook::consts::signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::Feed;
use crate::output;

enum Message {
    Snapshot(Box<Snapshot>),
    Input(Event),
    Signal(i32),
    Failure(anyhow::Error),
}

#[derive(Default)]
struct State {
    look: Look,
    /// The latest snapshot, and the one before it.
    now: Option<Snapshot>,
    before: Option<Snapshot>,
    is_paused: bool,
}

fn take_terminal() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), terminal::EnterAlternateScreen, terminal::DisableLineWrap, cursor::Hide)
}

fn restore_terminal() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        _ = execute!(io::stdout(), cursor::Show, terminal::EnableLineWrap, terminal::LeaveAlternateScreen);
        _ = terminal::disable_raw_mode();
    }
}

fn forward(sender: &Sender<Message>, mut next: impl FnMut() -> anyhow::Result<Message> + Send + 'static) {
    let sender = sender.clone();
    thread::spawn(move || while sender.send(next().unwrap_or_else(Message::Failure)).is_ok() {});
}

pub fn show(feed: Feed, recording: &Path, look: Look) -> anyhow::Result<()> {
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        restore_terminal();
        report_panic(panic);
        std::process::exit(101);
    }));
    let mut state = State { look, ..State::default() };
    let result = state.follow(feed, recording);
    restore_terminal();
    result?;
    // The end stays on the screen.
    let (last, screen) =
        (state.now.filter(|now| !now.is_running()), Screen { lines: None, ..output::screen(&io::stdout()) });
    last.map_or(Ok(()), |last| output::write(None, |out| top::write(&last, None, state.look, screen, out)))
}

fn next<T: ValueEnum + PartialEq>(value: T) -> T {
    T::value_variants().iter().cycle().skip_while(|other| **other != value).nth(1).cloned().unwrap_or(value)
}

impl State {
    fn follow(&mut self, mut feed: Feed, recording: &Path) -> anyhow::Result<()> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
        take_terminal()?;
        let (sender, messages) = channel();
        forward(&sender, move || Ok(Message::Signal(signals.forever().next().unwrap_or(SIGTERM))));
        forward(&sender, || Ok(Message::Input(event::read()?)));
        forward(&sender, move || Ok(Message::Snapshot(feed.next()?.into())));
        loop {
            self.draw(recording)?;
            match messages.recv()? {
                Message::Snapshot(_) if self.is_paused => {}
                Message::Snapshot(snapshot) => self.before = self.now.replace(*snapshot),
                Message::Input(Event::Key(KeyEvent { code, modifiers, .. })) => match (code, modifiers) {
                    (KeyCode::Char('c' | 'd'), KeyModifiers::CONTROL)
                    | (KeyCode::Char('q' | 'Q') | KeyCode::Esc, _) => return Ok(()),
                    (KeyCode::Char('z'), KeyModifiers::CONTROL) => obey(SIGTSTP)?,
                    (KeyCode::Char('s'), _) => self.look.order = next(self.look.order),
                    (KeyCode::Char('v') | KeyCode::Tab, _) => self.look.panel = next(self.look.panel),
                    (KeyCode::Char('i'), _) => self.look.since_start ^= true,
                    (KeyCode::Char('p' | ' '), _) => self.is_paused ^= true,
                    _ => {}
                },
                Message::Input(_) => {}
                Message::Signal(signal) => obey(signal)?,
                Message::Failure(error) => return Err(error),
            }
        }
    }

    fn draw(&self, recording: &Path) -> io::Result<()> {
        let size = terminal::size().ok().filter(|&(columns, lines)| columns > 0 && lines > 0);
        let (columns, lines) = size.unwrap_or((80, 24));
        let screen = Screen {
            columns: Some(columns.into()),
            lines: Some(usize::from(lines) - 1),
            ..output::screen(&io::stdout())
        };
        let (mut frame, mut out) = (Vec::new(), Vec::new());
        match &self.now {
            Some(now) => top::write(now, self.before.as_ref(), self.look, screen, &mut frame)?,
            None => writeln!(frame, "Waiting for a run in {recording:?}")?,
        }
        let name =
            |value: Option<clap::builder::PossibleValue>| value.map(|it| it.get_name().to_owned()).unwrap_or_default();
        let keys = format!(
            "q quit  s sort: {}  v view: {}  i span: {}  p {}",
            name(self.look.order.to_possible_value()),
            name(self.look.panel.to_possible_value()),
            if self.look.since_start { "whole run" } else { "interval" },
            if self.is_paused { "PAUSED" } else { "pause" },
        );
        let frame = String::from_utf8_lossy(&frame);
        // Each line is cleared by itself, since clearing the screen would flicker.
        for (row, line) in (0..lines - 1).zip(frame.lines().chain(std::iter::repeat(""))) {
            queue!(out, cursor::MoveTo(0, row), Clear(ClearType::CurrentLine), Print(line))?;
        }
        let keys = shorten(&keys, columns.into()).into_owned().reverse();
        queue!(out, cursor::MoveTo(0, lines - 1), Clear(ClearType::CurrentLine), Print(keys))?;
        io::stdout().write_all(&out).and_then(|()| io::stdout().flush())
    }
}

/// Dies or stops as the signal says, with the terminal as it was.
fn obey(signal: i32) -> io::Result<()> {
    restore_terminal();
    emulate_default_handler(signal)?;
    take_terminal()
}
