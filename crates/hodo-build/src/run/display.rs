//! Shows how far a command has come: a bar on a terminal, a line at each tenth elsewhere, or all its output.

use std::io::{self, IsTerminal};

use hodo_text::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::diagnose::ctest;
use crate::diagnose::tools::{self, Progress};
use crate::text::{say, size};

const BAR: &str = "{prefix} [{bar:24}] {percent:>3}% {elapsed:>3} {wide_msg}";
const SPINNER: &str = "{prefix} {spinner} {elapsed:>3} {wide_msg}";

enum Form {
    Bar(ProgressBar),
    Tenths(u64),
    Everything,
}

pub struct Display {
    form: Form,
    /// The outer build's progress, and that of a build inside it whose output is passing.
    outer: Option<Progress>,
    nested: Option<Progress>,
    activity: String,
}

impl Display {
    pub fn new(title: &str, verbose: bool) -> Self {
        let can_draw = io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb");
        let form = if can_draw && !verbose {
            let bar = ProgressBar::no_length().with_style(style(SPINNER)).with_prefix(title.to_owned());
            Form::Bar(bar.with_finish(ProgressFinish::AndClear))
        } else {
            say(title);
            if verbose { Form::Everything } else { Form::Tenths(0) }
        };
        Self { form, outer: None, nested: None, activity: String::new() }
    }

    pub fn line(&mut self, line: &str) {
        if matches!(self.form, Form::Everything) {
            return say(line);
        }
        let counted = || tools::progress(line).or_else(|| test_progress(line));
        let Some((progress, text)) = counted() else {
            // CMake says what it is checking, and cargo what it is compiling.
            if let Some(text) =
                line.strip_prefix("-- ").or(line.strip_prefix("   ").filter(|text| text.starts_with("Compiling ")))
            {
                text.clone_into(&mut self.activity);
            }
            return;
        };
        self.activity = brief(text);
        if !self.is_outer(progress, text) {
            return;
        }
        let (done, total) = match progress {
            Progress::Steps(done, total) => (done.min(total), total.max(1)),
            Progress::Percent(percent) => (percent.min(100), 100),
        };
        let percent = (u128::from(done) * 100 / u128::from(total)) as u64;
        match &mut self.form {
            Form::Bar(bar) => {
                if bar.length().is_none() {
                    bar.set_style(style(BAR));
                }
                bar.set_length(total);
                bar.set_position(done);
            }
            Form::Tenths(shown) if percent / 10 > *shown => {
                *shown = percent / 10;
                say(format_args!("  {percent:3}% {}", printable(&self.activity)));
            }
            _ => {}
        }
    }

    /// An external project counts its own steps from the start.
    fn is_outer(&mut self, progress: Progress, text: &str) -> bool {
        let is_nested = match (progress, self.outer, self.nested) {
            (Progress::Steps(done, total), _, Some(Progress::Steps(was, of))) if total == of && done == was + 1 => true,
            (Progress::Steps(done, total), Some(Progress::Steps(was, of)), _) => total != of && done <= was,
            (Progress::Percent(_), Some(Progress::Steps(..)), _) => true,
            (Progress::Percent(_), _, Some(_)) => !text.contains(" step for '") && !text.starts_with("Completed '"),
            (Progress::Percent(now), Some(Progress::Percent(was)), _) => now < was && !text.starts_with("Built target"),
            (Progress::Steps(..), Some(Progress::Percent(_)), _) => return false,
            (_, None, _) => false,
        };
        self.nested = is_nested.then_some(progress);
        if !is_nested {
            self.outer = Some(progress);
        }
        !is_nested
    }

    pub fn tick(&self, memory: u64) {
        if let Form::Bar(bar) = &self.form {
            let memory = if self.outer.is_some() && memory > 0 { size(memory) } else { String::new() };
            let room = if self.outer.is_some() { 8 } else { 0 };
            bar.set_message(format!("{memory:>room$}  {}", printable(&self.activity)));
            bar.tick();
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ").tick_chars(r"|/-\ ")
}

fn test_progress(line: &str) -> Option<(Progress, &str)> {
    let (_, name, _) = ctest::result(line)?;
    let (done, rest) = line.trim_start().split_once('/')?;
    Some((Progress::Steps(done.parse().ok()?, rest.split(' ').next()?.parse().ok()?), name))
}

/// `Building CXX object CMakeFiles/app.dir/a.cpp.o` is too long for what is left of the line.
fn brief(text: &str) -> String {
    let object = text.strip_prefix("Building ").and_then(|rest| rest.split_once(" object "));
    object.and_then(|(_, object)| crate::diagnose::source_of(object)).unwrap_or_else(|| text.into())
}
